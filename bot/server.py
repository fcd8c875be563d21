"""The running bot: Slack's events in, the worker, and the HTTP routes."""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from aiohttp import web

from bot import heap
from bot.health import Health
from bot.http import build_app
from bot.logs import configure_logs
from bot.metrics import Metrics
from bot.settings import Settings, SettingsError, secret
from bot.slack.api import SlackApi
from bot.slack.handler import SlackHandler
from bot.slack.intake import Intake
from bot.slack.people import SlackDirectory
from bot.slack.posting import Poster
from bot.slack.requests import Kind, Request, enqueue
from bot.slack.rounds import Rounds
from bot.slack.transport import bolt_app, http_events, socket_mode
from bot.wiring import Services, datahub_address, open_services
from bot.worker import Worker
from core.domain.clock import Clock, system_clock
from core.store.database import StoreError
from core.store.jobs import Jobs

_WARM_UP_SECONDS = 1.5
# Procfile platforms kill a process 30 s after SIGTERM.
_DRAIN_REQUESTS_SECONDS, _DRAIN_JOBS_SECONDS, _EXIT_SECONDS = 2, 17, 24
# Heroku, Render, Railway, Fly, Cloud Run, Koyeb and Scalingo each set one of these.
_PLATFORM_VARIABLES = (
    *("DYNO", "RENDER", "RAILWAY_PROJECT_ID", "FLY_APP_NAME"),
    *("K_SERVICE", "KOYEB_APP_NAME", "SCALINGO_APPLICATION_ID"),
)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Bot:
    port: int
    services: Services
    _worker: Worker
    _rounds: Rounds

    async def idle(self) -> None:
        """Returns once no reminder or job is due or running."""
        await self._rounds.go()
        await self._worker.idle()


@asynccontextmanager
async def running(settings: Settings, clock: Clock = system_clock) -> AsyncIterator[Bot]:
    _check(settings)
    async with AsyncExitStack() as stack:
        api = await stack.enter_async_context(SlackApi.connect(settings))
        directory = SlackDirectory(api, clock)
        services = await stack.enter_async_context(open_services(settings, directory, clock))
        warm_up = services.assistant.router.warm_up()
        warming = await stack.enter_async_context(_in_background(warm_up))
        # Loading competes with the first answers, so a short wait here is repaid at once.
        await asyncio.wait([warming], timeout=_WARM_UP_SECONDS)

        jobs = Jobs(services.db, clock)
        metrics = Metrics(services.assistant, jobs)
        measured = replace(services, assistant=metrics.assistant)
        poster = Poster(api, directory, settings.datahub_frontend_url)
        worker = Worker(jobs, SlackHandler(measured, poster, jobs, metrics.ask))
        rounds = Rounds(services.assistant, services.checks, poster, jobs, worker.wake)
        app = bolt_app(settings, api, Intake(services, poster, jobs, worker.wake))
        events = http_events(app) if secret(settings.slack_signing_secret) else None
        health = Health(services.db, api)
        site = build_app(settings, metrics, health, events)

        # The port comes first: a second copy started by mistake must not take the first's jobs.
        stack.push_async_callback(worker.drain, _DRAIN_JOBS_SECONDS)
        port = await stack.enter_async_context(_listening(site, settings))
        await _queue_sweep(jobs)
        await worker.start()
        await stack.enter_async_context(_in_background(_sweep_daily(jobs)))
        await stack.enter_async_context(_in_background(rounds.keep_going()))
        await stack.enter_async_context(_in_background(health.keep_watch()))
        if app_token := secret(settings.slack_app_token):
            await stack.enter_async_context(socket_mode(app, api, app_token, health))
        transport = "Socket Mode" if app_token else "HTTP events"
        log.info("Mycelium is running on http://%s:%d, with %s", settings.host, port, transport)
        yield Bot(port, services, worker, rounds)


async def serve(settings: Settings) -> None:
    """Runs until SIGTERM or Ctrl-C, then finishes the work in hand."""
    heap.return_freed_blocks()
    configure_logs(settings)
    stop = asyncio.Event()
    async with running(settings), _in_background(heap.keep_small()):
        for number in (signal.SIGTERM, signal.SIGINT):
            with suppress(NotImplementedError):  # on Windows, Ctrl-C cancels this task instead
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await stop.wait()
        log.info("Stopping")
        last_resort = threading.Timer(_EXIT_SECONDS, _exit_now)
        last_resort.daemon = True
        last_resort.start()


def _exit_now() -> None:
    """A thread that waits for a dead disk or network cannot be stopped. Owed work is stored."""
    log.error("Still busy after %d s, so exiting at once", _EXIT_SECONDS)
    os._exit(1)


def _check(settings: Settings) -> None:
    if not secret(settings.slack_bot_token):
        raise SettingsError(
            "SLACK_BOT_TOKEN is not set. Copy the xoxb- token from the Slack app's "
            "OAuth & Permissions page, or try `mycelium demo`, which needs no Slack."
        )
    if not (secret(settings.slack_app_token) or secret(settings.slack_signing_secret)):
        raise SettingsError(
            "Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP events. "
            "Both are on the Slack app's Basic Information page."
        )
    if not (settings.mycelium_catalog or datahub_address(settings)):
        raise SettingsError(
            "No catalogue is set. Set DATAHUB_GMS_URL, or MYCELIUM_CATALOG to metadata files "
            "or to `sample`."
        )
    if not secret(settings.database_url) and any(map(os.environ.get, _PLATFORM_VARIABLES)):
        log.warning(
            "This platform wipes its disk at every restart, and with it the findings, proposals "
            "and audit log in SQLite. Set DATABASE_URL, or put MYCELIUM_DATA_DIR on a volume."
        )


@asynccontextmanager
async def _listening(app: web.Application, settings: Settings) -> AsyncIterator[int]:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_DRAIN_REQUESTS_SECONDS)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port, backlog=1024).start()
        except OSError as error:
            raise SettingsError(
                f"Cannot listen on {settings.host}:{settings.port} ({error.strerror}). "
                "Set another PORT or HOST."
            ) from None
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


@asynccontextmanager
async def _in_background(work: Coroutine[Any, Any, None]) -> AsyncIterator[asyncio.Task[None]]:
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.wait([task])


async def _queue_sweep(jobs: Jobs) -> None:
    """Every replica asks for it; the date in the key makes it one job."""
    await enqueue(jobs, f"sweep:{jobs.clock():%Y-%m-%d}", Request(Kind.SWEEP), lane="sweep")


async def _sweep_daily(jobs: Jobs) -> None:
    while True:
        await asyncio.sleep(600)
        with suppress(StoreError):
            await _queue_sweep(jobs)
