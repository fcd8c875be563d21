"""`mycelium demo`: the real bot, the Slack stand-in and a page, all on loopback."""

import asyncio
import contextlib
import signal
import socket
import webbrowser
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from aiohttp import web

from bot.cli.output import progress_bar
from bot.sandbox.page import Page
from bot.sandbox.story import SkippingClock, Story, plan_story
from bot.sandbox.workspace import Workspace
from bot.server import running
from bot.settings import Settings, SettingsError
from bot.suggestions import suggest
from bot.wiring import open_catalog

# Only these are taken from the user's settings, so that one added later cannot reach anything real.
_KEPT_SETTINGS = (
    "mycelium_catalog",
    "mycelium_as_of",
    "mycelium_sla_property",
    "mycelium_quality_property",
    "mycelium_escalation_property",
    "mycelium_llm",
    "anthropic_",
    "openai_",
    "deepseek_",
)


async def run_demo(settings: Settings, open_browser: bool) -> None:
    """Runs until it is interrupted, and keeps nothing."""
    async with open_demo(settings) as url:
        stopped, loop = asyncio.Event(), asyncio.get_running_loop()
        with contextlib.suppress(NotImplementedError):  # on Windows, Ctrl-C cancels the task
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, stopped.set)
        source = settings.mycelium_catalog or "the sample catalogue"
        click.echo(f"The demo is at {url} (catalogue: {source}). Ctrl-C stops it; nothing is kept.")
        if open_browser:
            await asyncio.to_thread(webbrowser.open, url)
        await stopped.wait()


@contextlib.asynccontextmanager
async def open_demo(settings: Settings) -> AsyncIterator[str]:
    """Yields the page's address."""
    async with contextlib.AsyncExitStack() as stack:
        listener = stack.enter_context(_listen(settings))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="mycelium-demo-")))
        clock = SkippingClock()
        slack = await stack.enter_async_context(Workspace(clock))
        settings = _isolated(
            settings,
            **slack.settings(),
            port=0,
            mycelium_data_dir=folder,
            mycelium_writeback_enabled=True,
            datahub_frontend_url=url,  # so that links to DataHub open in the side panel
        )
        with progress_bar("Importing the catalogue") as progress:
            catalog = await open_catalog(settings, progress)
        stack.push_async_callback(catalog.close)
        story = Story(slack, await plan_story(catalog), clock)
        settings = settings.model_copy(update={"mycelium_approvers": story.approvers})
        bot = await stack.enter_async_context(running(settings, clock))
        slack.connect(bot.port)

        slack.events.unfurl_domains = ["127.0.0.1"]
        # The sample has its story. Of their own catalogue, people want to ask first.
        suggested = [] if settings.mycelium_catalog == "sample" else await suggest(catalog)
        page = Page(slack, story, bot, [f"@mycelium {question}" for question in suggested])
        runner = web.AppRunner(page.application(url), access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listener).start()
        yield url


def _isolated(settings: Settings, **own: Any) -> Settings:
    """Every field is given, so neither the environment nor `.env` can add to them."""
    values = {
        name: getattr(settings, name)
        if name.startswith(_KEPT_SETTINGS)
        else field.get_default(call_default_factory=True)
        for name, field in Settings.model_fields.items()
    }
    values["mycelium_catalog"] = settings.mycelium_catalog or "sample"
    return Settings(**values | own)


def _listen(settings: Settings) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", settings.port))
    except OSError as error:
        if "port" not in settings.model_fields_set:
            return socket.create_server(("127.0.0.1", 0))
        raise SettingsError(
            f"Port {settings.port} is in use or not allowed. Choose another with --port."
        ) from error
