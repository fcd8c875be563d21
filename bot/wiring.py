"""The one place where the parts are made and joined."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from blocks.markdown import to_markdown
from bot.settings import Settings, SettingsError, secret
from core.agent.agent import Agent
from core.approvers import ApprovalPolicy
from core.assistant import Assistant
from core.catalog.protocol import Catalog
from core.domain.clock import Clock, system_clock
from core.domain.conventions import Conventions
from core.domain.people import Directory
from core.following.follower import FOLLOW, Follower
from core.following.record import Record
from core.investigation.investigator import Investigator
from core.investigation.report_store import Reports
from core.investigation.trails import Trails
from core.llm.protocol import Model
from core.memory.answers import KeptAnswers
from core.memory.handlers import Memory
from core.routing.router import Router
from core.store.database import Database
from core.store.migrate import migrate
from core.store.reminders import Reminder, Reminders, Step
from core.store.sqlite import SqliteDatabase
from core.store.threads import Threads
from core.subscriptions.checking import check_subscriptions
from core.subscriptions.digests import check_digests
from core.subscriptions.handlers import Subscriptions
from core.subscriptions.rows import DIGEST, SUBSCRIPTION
from core.turn import Turn
from core.writeback.handlers import WriteBack

Progress = Callable[[int, int], None]  # done, of how many
# Gets the due reminders of its kind together. Those that it leaves out, or fails on, come again.
Check = Callable[[Turn, Sequence[Reminder]], Awaitable[Sequence[Step]]]


@dataclass(frozen=True)
class Services:
    settings: Settings
    db: Database
    assistant: Assistant
    checks: dict[str, Check] = field(default_factory=dict)  # by the kind of reminder


@asynccontextmanager
async def open_services(
    settings: Settings,
    directory: Directory | None = None,
    clock: Clock = system_clock,
    progress: Progress | None = None,
) -> AsyncIterator[Services]:
    async with AsyncExitStack() as stack:
        db = await stack.enter_async_context(await open_database(settings))
        if model := open_model(settings, db, clock):
            stack.push_async_callback(model.close)
        catalog = await open_catalog(settings, progress)
        stack.push_async_callback(catalog.close)
        assistant = build_assistant(settings, db, catalog, model, directory, clock)
        checks: dict[str, Check] = {
            FOLLOW: assistant.follower.check,
            SUBSCRIPTION: check_subscriptions,
            DIGEST: check_digests,
        }
        yield Services(settings, db, assistant, checks)


def build_assistant(
    settings: Settings,
    db: Database,
    catalog: Catalog,
    model: Model | None,
    directory: Directory | None,
    clock: Clock,
) -> Assistant:
    reports, trails = Reports(db), Trails(db)
    policy = ApprovalPolicy(
        directory, settings.mycelium_approvers, settings.mycelium_require_second_person
    )
    investigator = Investigator(trails)
    memory = Memory(db, investigator, reports, trails, policy, settings.mycelium_deployment)
    writeback = WriteBack(
        db,
        reports,
        memory,
        trails,
        policy,
        render=partial(to_markdown, frontend=settings.datahub_frontend_url),
        enabled=settings.mycelium_writeback_enabled,
    )
    conventions = Conventions(
        settings.mycelium_sla_property,
        settings.mycelium_quality_property,
        settings.mycelium_escalation_property,
    )
    agent = None
    if model and settings.mycelium_llm_use == "full":
        agent = Agent(
            memory, investigator, writeback, KeptAnswers(db), settings.mycelium_llm_seconds
        )
    return Assistant(
        catalog=catalog,
        model=model,
        conventions=conventions,
        clock=clock,
        threads=Threads(db),
        router=Router(reports, settings.mycelium_writeback_enabled),
        investigator=investigator,
        reports=reports,
        memory=memory,
        writeback=writeback,
        follower=Follower(Reminders(db), Record(db), Threads(db), memory, writeback),
        subscriptions=Subscriptions(Reminders(db), not settings.mycelium_channels),
        agent=agent,
    )


def sqlite_path(settings: Settings) -> Path:
    return settings.mycelium_data_dir / "mycelium.db"


def connect_database(settings: Settings) -> Database:
    """Without migrating it."""
    if not (url := secret(settings.database_url)):
        return SqliteDatabase(sqlite_path(settings))
    try:
        from core.store.postgres import PostgresDatabase
    except ImportError:
        raise SettingsError(
            "DATABASE_URL needs the postgres extra. In the clone, run: pip install '.[postgres]'"
        ) from None
    return PostgresDatabase(url)


async def open_database(settings: Settings) -> Database:
    db = connect_database(settings)
    try:
        await migrate(db)
    except BaseException:
        await db.close()
        raise
    return db


def datahub_address(settings: Settings) -> tuple[str, str] | None:
    """The live server's URL and token, unless files were chosen instead."""
    if settings.mycelium_catalog:
        return None
    if settings.datahub_gms_url:
        return settings.datahub_gms_url, secret(settings.datahub_gms_token)
    from core.catalog.datahub.config import read_datahubenv

    return read_datahubenv()


async def open_catalog(settings: Settings, progress: Progress | None = None) -> Catalog:
    """The sample catalogue where no other is configured."""
    if address := datahub_address(settings):
        from core.catalog.datahub.catalog import DataHubCatalog

        return DataHubCatalog(*address, as_of=settings.mycelium_as_of)
    from core.catalog.embedded.catalog import EmbeddedCatalog

    source = settings.mycelium_catalog or "sample"
    folder, as_of = settings.mycelium_data_dir, settings.mycelium_as_of
    return await asyncio.to_thread(EmbeddedCatalog.open, source, folder, as_of, progress)


def open_model(settings: Settings, db: Database, clock: Clock) -> Model | None:
    keys = {
        "anthropic": secret(settings.anthropic_api_key),
        "openai": secret(settings.openai_api_key),
        "deepseek": secret(settings.deepseek_api_key),
    }
    provider: str = settings.mycelium_llm
    if provider == "auto":
        provider = next((name for name, key in keys.items() if key), "none")
    if provider == "none":
        return None
    if not keys[provider]:
        raise SettingsError(
            f"MYCELIUM_LLM is {provider}, but {provider.upper()}_API_KEY is not set. "
            "Set the key, or MYCELIUM_LLM=none."
        )
    from core.llm.budget import BudgetedModel
    from core.llm.providers import connect

    urls = {"anthropic": settings.anthropic_base_url, "openai": settings.openai_base_url}
    name, seconds = settings.mycelium_llm_model, settings.mycelium_llm_seconds / 3
    model = connect(provider, keys[provider], name, urls.get(provider, ""), seconds)
    return BudgetedModel(model, db, settings.mycelium_llm_daily_calls, clock)
