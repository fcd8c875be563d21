"""Checks a site's Slack app, DataHub, model and database, and changes none of them."""

import asyncio
import os
import re
import sqlite3
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Set
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path

import aiohttp
from slack_sdk.errors import SlackApiError

from bot import coverage, probes
from bot.settings import Settings, SettingsError, secret
from bot.slack.api import SlackApi
from bot.slack.scopes import BOT_SCOPES, ESSENTIALS, EXTRAS, turned_off
from bot.wiring import (
    connect_database,
    datahub_address,
    open_catalog,
    open_database,
    open_model,
    sqlite_path,
)
from core.catalog.datahub import checkup
from core.catalog.datahub.catalog import DataHubCatalog
from core.catalog.datahub.privileges import PRIVILEGES
from core.catalog.protocol import Catalog, CatalogError
from core.domain.clock import system_clock
from core.domain.entities import Query
from core.domain.errors import MyceliumError
from core.domain.phrases import counted
from core.domain.urns import Kind, id_of
from core.llm.protocol import ModelError
from core.matching.encoder import MISSING, model_files
from core.store.database import StoreError
from core.store.migrate import MIGRATIONS

_DEADLINE_SECONDS = 20
_OLDEST_DATAHUB = (1, 0)
# What each feature needs, by its name in a policy: any one of the privileges will do.
_TO_READ = {
    "View Dataset Operations": {"VIEW_DATASET_OPERATIONS"},
    "View Dataset Profile": {"VIEW_DATASET_PROFILE"},
    "View Dataset Usage": {"VIEW_DATASET_USAGE"},
}


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"  # it works, with less
    FAIL = "FAIL"


@dataclass(frozen=True, slots=True)
class Check:
    verdict: Verdict
    text: str


_Checks = AsyncIterator[Check]


async def examine(settings: Settings) -> dict[str, list[Check]]:
    """Each area's checks stop at the first failure that leaves nothing more to learn."""

    async def run(area: Callable[[Settings], _Checks]) -> list[Check]:
        checks = []
        is_import = area is _datahub and settings.mycelium_catalog  # as slow as its files are big
        try:
            async with asyncio.timeout(None if is_import else _DEADLINE_SECONDS):
                async for check in area(settings):
                    checks.append(check)
        except MyceliumError as error:
            checks.append(_fail(str(error)))
        except TimeoutError:
            checks.append(_fail(f"No answer in {_DEADLINE_SECONDS} s. Check the network."))
        return checks

    areas = {"Slack": _slack, "DataHub": _datahub, "Model": _model, "Database": _database}
    return dict(zip(areas, await asyncio.gather(*map(run, areas.values())), strict=True))


async def examine_deeply(settings: Settings) -> dict[str, list[Check]]:
    """Only reads. No address, token, user or asset is named, so that it can be published."""
    if not (address := datahub_address(settings)):
        raise SettingsError("--deep tests a live DataHub. Set DATAHUB_GMS_URL, and no catalogue.")
    catalog = DataHubCatalog(*address, as_of=settings.mycelium_as_of)
    try:
        release, _ = await checkup.identify(catalog.client)
        number = re.match(r"v?\d+(\.\d+)+", release)  # a private build's suffix may name its site
        title = (
            f"Mycelium {version('mycelium-bot')} on DataHub {number[0] if number else 'unknown'}"
        )
        return {title: [(_ok if o.worked else _fail)(o.text) async for o in probes.probe(catalog)]}
    except CatalogError as error:
        return {"DataHub": [_fail(f"{error.summary}. Run this without --deep for the remedy.")]}
    finally:
        await catalog.close()


async def _slack(settings: Settings) -> _Checks:
    if not secret(settings.slack_bot_token):
        raise SettingsError(
            "SLACK_BOT_TOKEN is not set, and `serve` needs it: docs/slack-setup.md."
        )
    async with SlackApi.connect(settings) as api:
        yield _ok(f"The bot's token works in {api.identity.url}.")
        try:
            header = {k.lower(): v for k, v in (await api.client.auth_test()).headers.items()}
            granted = set(re.findall(r"[^\s,]+", header.get("x-oauth-scopes", "")))
            remedy = "Update the app from `mycelium manifest`, then install it again."
            for say, features in ((_fail, ESSENTIALS), (_note, EXTRAS)):
                if off := turned_off(features, granted):
                    yield say(f"Missing scopes turn off: {off}. {remedy}")
            if granted >= BOT_SCOPES:
                yield _ok(f"It has all {len(BOT_SCOPES)} scopes.")
            yield await _slack_events(settings, api)
        except (aiohttp.ClientError, SlackApiError):
            yield _fail("Slack stopped answering. Run this again.")


async def _slack_events(settings: Settings, api: SlackApi) -> Check:
    if app_token := secret(settings.slack_app_token):
        try:
            await api.client.apps_connections_open(app_token=app_token)  # gives an address only
        except SlackApiError as error:
            return _fail(
                f"Slack refused SLACK_APP_TOKEN ({error.response.get('error')}). Under Basic "
                "Information, make an app-level token with the scope connections:write."
            )
        return _ok("The app's token works for Socket Mode.")
    if secret(settings.slack_signing_secret):
        return _ok("Events will come by HTTP. Only a real one can prove SLACK_SIGNING_SECRET.")
    return _fail("No events can arrive. Set SLACK_APP_TOKEN, or SLACK_SIGNING_SECRET for HTTP.")


async def _datahub(settings: Settings) -> _Checks:
    if address := datahub_address(settings):
        catalog = DataHubCatalog(*address)
        try:
            async for check in _server(settings, catalog):
                yield check
        finally:
            await catalog.close()
    elif settings.mycelium_catalog:
        async for check in _files(settings, settings.mycelium_catalog):
            yield check
    else:
        yield _fail("No catalogue is set. Set DATAHUB_GMS_URL, or MYCELIUM_CATALOG for files.")
        return
    if not settings.datahub_frontend_url:
        yield _note("Answers will have no links. Set DATAHUB_FRONTEND_URL to DataHub's UI.")


async def _files(settings: Settings, source: str) -> _Checks:
    if re.fullmatch(r"[\w-]+", source) and source.lower() != "sample" and not Path(source).exists():
        yield _note(f"{source} is no file, so the bot will fetch a datapack of that name.")
        return
    with tempfile.TemporaryDirectory() as folder:
        spare = settings.model_copy(update={"mycelium_data_dir": Path(folder)})
        catalog = await open_catalog(spare)
        try:
            yield _ok(f"MYCELIUM_CATALOG is {source}, so no live DataHub is used.")
            for check in await _coverage(catalog):
                yield check
        finally:
            await catalog.close()


async def _coverage(catalog: Catalog) -> list[Check]:
    return [(_note if line.is_gap else _ok)(line.text) for line in await coverage.measure(catalog)]


async def _server(settings: Settings, catalog: DataHubCatalog) -> _Checks:
    client = catalog.client
    release, user = await checkup.identify(client)
    yield _ok(f"{client.host} answers, and knows the bot as {id_of(user)}.")
    if not (number := re.match(r"v?(\d+)\.(\d+)", release)):
        yield _note(f"Its version is unclear ({release or 'none given'}); the queries will tell.")
    elif (int(number[1]), int(number[2])) < _OLDEST_DATAHUB:
        yield _fail(f"It is version {release}. Upgrade to 1.0 or later.")
    else:
        yield _ok(f"It is version {release}.")
    if documents := await catalog.has_documents():
        yield _ok("It has documents.")
    else:
        yield _note("It has no documents, which came in 1.4: a report is saved as a link to Slack.")
    objections = await checkup.objections(client, documents)
    for name, objection in objections.items():
        if objection:
            yield _fail(
                f"Its schema rejects {name}: {objection} "
                "Upgrade Mycelium, or report this line with DataHub's version."
            )
    if not any(objections.values()):
        yield _ok(f"Its schema accepts all {len(objections)} queries and mutations.")
    [hits] = await catalog.search([Query((Kind.DATASET,), limit=1)])
    if not hits.entities:
        yield _fail("Search finds no dataset. Ingest some, or give the bot's user the Reader role.")
        return
    yield _ok(f"Search finds {counted(hits.total, 'dataset')}.")
    if user == checkup.SYSTEM_USER:
        yield _ok("Authentication is off, so the bot may read and change anything.")
    else:
        held = await checkup.granted(client, user, hits.entities[0].urn)
        for check in _privileges(held, settings.mycelium_writeback_enabled, documents):
            yield check
        if settings.mycelium_writeback_enabled and not await checkup.may_place_incidents(
            client, user
        ):
            yield _note(
                "DataHub will choose each incident's URN, so its text will end with a reference "
                "by which the bot finds it again. Edit Entity on incidents avoids that."
            )
    if not settings.mycelium_writeback_enabled:
        yield _note("Write-back is off. MYCELIUM_WRITEBACK_ENABLED=true turns it on.")
    for check in await _coverage(catalog):
        yield check


def _privileges(held: set[str], writes: bool, documents: bool) -> list[Check]:
    def lacking(needs: Mapping[str, Set[str]]) -> str:
        return ", ".join(name for name, enough in needs.items() if not enough & held)

    reading = _ok("The bot may read operations, profiles and usage.")
    if names := lacking(_TO_READ):
        reading = _fail(
            f"The bot lacks {names}, and DataHub hides those with no error. "
            "Grant that in a policy, under Settings > Permissions."
        )
    if not writes:
        return [reading]
    needs = {name: each for name, each in PRIVILEGES.items() if documents or "Document" not in name}
    if names := lacking(needs):
        return [reading, _fail(f"Write-back lacks {names}. Give the bot's user the Editor role.")]
    return [reading, _ok("The bot may make every kind of change.")]


async def _model(settings: Settings) -> _Checks:
    is_fetched = await asyncio.to_thread(model_files, may_download=False)
    yield _ok("MiniLM, which reads questions, is on disk.") if is_fetched else _note(MISSING)
    # The call is counted against a budget, which must not be the site's own.
    with tempfile.TemporaryDirectory() as folder:
        spare = {"database_url": None, "mycelium_data_dir": Path(folder)}
        settings = settings.model_copy(update=spare | {"mycelium_llm_daily_calls": 1})
        async with await open_database(settings) as db:
            if not (model := open_model(settings, db, system_clock)):
                yield _note("No model is set. Every fact is still there, in plainer words.")
                return
            try:
                await model.complete("Reply with one word.", "Are you there?")
            except ModelError as error:
                raise ModelError(
                    f"{error} Check the provider's key and base URL, or set MYCELIUM_LLM=none."
                ) from None
            finally:
                await model.close()
    yield _ok(f"{model.name} answers with this key.")


async def _database(settings: Settings) -> _Checks:
    if secret(settings.database_url):
        name, applied = "PostgreSQL", await _postgres_migrations(settings)
    else:
        path = sqlite_path(settings)
        name, applied = f"SQLite at {path}", await asyncio.to_thread(_sqlite_migrations, path)
    known = {path.stem for path in MIGRATIONS}
    if applied - known:
        yield _fail(f"{name} comes from a newer Mycelium. Upgrade, or restore an older backup.")
    elif applied == known:
        yield _ok(f"{name} is up to date.")
    else:
        yield _ok(f"{name} will be {'upgraded' if applied else 'set up'} at the next start.")


async def _postgres_migrations(settings: Settings) -> set[str]:
    async with connect_database(settings) as db:
        [state] = await db.all(
            "SELECT to_regclass('migrations') AS started, "
            "has_schema_privilege(current_schema(), 'CREATE') AS may_create"
        )
        if not state["may_create"]:
            raise StoreError("The user in DATABASE_URL cannot make tables. Grant it CREATE.")
        rows = await db.all("SELECT name FROM migrations") if state["started"] else []
        return {row["name"] for row in rows}


def _sqlite_migrations(path: Path) -> set[str]:
    path = path.absolute()
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))
    if not os.access(nearest, os.W_OK) or nearest.is_dir() == (nearest == path):
        raise StoreError(f"{path} cannot be written. Set MYCELIUM_DATA_DIR to a folder that can.")
    if nearest != path:
        return set()
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as db:
            started = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchone()
            return (
                {name for (name,) in db.execute("SELECT name FROM migrations")}
                if started
                else set()
            )
    except sqlite3.Error as error:
        raise StoreError(
            f"{path} cannot be read: {error}. Move it away, then run `mycelium db restore`."
        ) from None


def _ok(text: str) -> Check:
    return Check(Verdict.OK, text)


def _note(text: str) -> Check:
    return Check(Verdict.NOTE, text)


def _fail(text: str) -> Check:
    return Check(Verdict.FAIL, text)
