"""Checks a live DataHub's version, schema and privileges, or that the files can be imported."""

import re
import tempfile
from collections.abc import Mapping, Set
from pathlib import Path

from bot.doctor import coverage
from bot.doctor.checks import Check, Checks, fail, note, ok
from bot.settings import Settings
from bot.wiring import (
    datahub_address,
    open_catalog,
)
from core.catalog.datahub import checkup
from core.catalog.datahub.catalog import DataHubCatalog
from core.catalog.datahub.privileges import PRIVILEGES
from core.domain.entities import Query
from core.domain.phrases import counted
from core.domain.urns import Kind, id_of

_OLDEST_DATAHUB = (1, 0)
# What each feature needs, by its name in a policy: any one of the privileges will do.
_TO_READ = {
    "View Dataset Operations": {"VIEW_DATASET_OPERATIONS"},
    "View Dataset Profile": {"VIEW_DATASET_PROFILE"},
    "View Dataset Usage": {"VIEW_DATASET_USAGE"},
}


async def check_catalog(settings: Settings) -> Checks:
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
        yield fail("No catalogue is set. Set DATAHUB_GMS_URL, or MYCELIUM_CATALOG for files.")
        return
    if not settings.datahub_frontend_url:
        yield note("Answers will have no links. Set DATAHUB_FRONTEND_URL to DataHub's UI.")


async def _files(settings: Settings, source: str) -> Checks:
    if re.fullmatch(r"[\w-]+", source) and source.lower() != "sample" and not Path(source).exists():
        yield note(f"{source} is no file, so the bot will fetch a datapack of that name.")
        return
    with tempfile.TemporaryDirectory() as folder:
        spare = settings.model_copy(update={"mycelium_data_dir": Path(folder)})
        catalog = await open_catalog(spare)
        try:
            yield ok(f"MYCELIUM_CATALOG is {source}, so no live DataHub is used.")
            for check in await coverage.measure(catalog):
                yield check
        finally:
            await catalog.close()


async def _server(settings: Settings, catalog: DataHubCatalog) -> Checks:
    client = catalog.client
    release, user = await checkup.identify(client)
    yield ok(f"{client.host} answers, and knows the bot as {id_of(user)}.")
    if not (number := re.match(r"v?(\d+)\.(\d+)", release)):
        yield note(f"Its version is unclear ({release or 'none given'}); the queries will tell.")
    elif (int(number[1]), int(number[2])) < _OLDEST_DATAHUB:
        yield fail(f"It is version {release}. Upgrade to 1.0 or later.")
    else:
        yield ok(f"It is version {release}.")
    if documents := await catalog.has_documents():
        yield ok("It has documents.")
    else:
        yield note("It has no documents, which came in 1.4: a report is saved as a link to Slack.")
    objections = await checkup.objections(client, documents)
    for name, objection in objections.items():
        if objection:
            yield fail(
                f"Its schema rejects {name}: {objection} "
                "Upgrade Mycelium, or report this line with DataHub's version."
            )
    if not any(objections.values()):
        yield ok(f"Its schema accepts all {len(objections)} queries and mutations.")
    [hits] = await catalog.search([Query((Kind.DATASET,), limit=1)])
    if not hits.entities:
        yield fail("Search finds no dataset. Ingest some, or give the bot's user the Reader role.")
        return
    yield ok(f"Search finds {counted(hits.total, 'dataset')}.")
    if user == checkup.SYSTEM_USER:
        yield ok("Authentication is off, so the bot may read and change anything.")
    else:
        held = await checkup.granted(client, user, hits.entities[0].urn)
        for check in _privileges(held, settings.mycelium_writeback_enabled, documents):
            yield check
        if settings.mycelium_writeback_enabled and not await checkup.may_place_incidents(
            client, user
        ):
            yield note(
                "DataHub will choose each incident's URN, so its text will end with a reference "
                "by which the bot finds it again. Edit Entity on incidents avoids that."
            )
    if not settings.mycelium_writeback_enabled:
        yield note("Write-back is off. MYCELIUM_WRITEBACK_ENABLED=true turns it on.")
    for check in await coverage.measure(catalog):
        yield check


def _privileges(held: set[str], writes: bool, documents: bool) -> list[Check]:
    def lacking(needs: Mapping[str, Set[str]]) -> str:
        return ", ".join(name for name, enough in needs.items() if not enough & held)

    reading = ok("The bot may read operations, profiles and usage.")
    if names := lacking(_TO_READ):
        reading = fail(
            f"The bot lacks {names}, and DataHub hides those with no error. "
            "Grant that in a policy, under Settings > Permissions."
        )
    if not writes:
        return [reading]
    needs = {name: each for name, each in PRIVILEGES.items() if documents or "Document" not in name}
    if names := lacking(needs):
        return [reading, fail(f"Write-back lacks {names}. Give the bot's user the Editor role.")]
    return [reading, ok("The bot may make every kind of change.")]
