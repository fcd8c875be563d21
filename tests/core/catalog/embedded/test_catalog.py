"""Importing again, sharing a folder, and keeping approved writes."""

import asyncio
import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from core.catalog.embedded.catalog import EmbeddedCatalog
from core.catalog.protocol import CatalogRefusal, WriteConflict
from core.domain.entities import Part, Query, WebLink
from core.domain.errors import InputError
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDescription,
    SetIncidentState,
    SetLink,
    SetNumber,
    SetTag,
)
from tests.support import metadata as md

NOW = datetime(2026, 5, 4, 9, tzinfo=UTC)
ORDERS, USERS = md.dataset_urn("shop.orders"), md.dataset_urn("shop.users")
PATH = "[version=2.0].[type=struct].order.[type=string].a/b"
REPORT, INCIDENT, HOT = "urn:li:document:report", "urn:li:incident:late", "urn:li:tag:hot"
RECORDS = md.dataset(ORDERS, description="Ingested", columns=[PATH]) + md.term("Revenue", "Old")
WRITES = [
    SetDescription(ORDERS, "Approved", ""),
    SetDescription(ORDERS, "A column", "", PATH),
    SaveDocument(REPORT, "Report", "Findings", (ORDERS,)),
    SetLink(ORDERS, "https://example.com/a", "Thread"),
    SetTag(ORDERS, HOT),
    SetNumber(ORDERS, "acme.heat", "Heat", 2.5),
    RaiseIncident(INCIDENT, ORDERS, "Late", "Since Monday"),
    SetIncidentState(INCIDENT, active=False),
]


@pytest.fixture
async def reopen(tmp_path):
    """Opens one data folder again, after saving new records if there are any."""
    opened = []

    def open_again(records=None, name="catalog.json", progress=None):
        if records is not None:
            (tmp_path / name).write_text(json.dumps(records))
        opened.append(EmbeddedCatalog.open(str(tmp_path / name), tmp_path / "data", None, progress))
        return opened[-1]

    yield open_again
    for catalog in opened:
        await catalog.close()


async def read(catalog, urn=ORDERS):
    return (await catalog.get([urn], list(Part)))[urn]


async def test_only_changed_files_are_imported_again(reopen):
    steps = []
    running = reopen(RECORDS, progress=lambda *step: steps.append(step))
    assert steps == sorted(steps) and steps[-1] == (100, 100)
    steps.clear()
    assert (await read(reopen(progress=lambda *step: steps.append(step)))).exists and not steps
    reopen(md.dataset(USERS))
    assert [entity.urn for entity in (await running.search([Query()]))[0].entities] == [USERS]


async def test_every_write_shows_once_and_survives_new_files(reopen):
    catalog = reopen(RECORDS)
    for write in WRITES * 2:
        await catalog.write(write)
    written = await read(catalog)
    assert (written.description, written.columns[0].description) == ("Approved", "A column")
    assert [(each.title, each.text) for each in written.documents] == [("Report", "Findings")]
    assert written.links == (WebLink("https://example.com/a", "Thread"),)
    assert [tag.name for tag in written.tags] == ["hot"]
    assert [(each.label, each.values) for each in written.properties] == [("Heat", (2.5,))]
    assert [(each.title, each.active) for each in written.incidents] == [("Late", False)]
    assert (await catalog.search([Query(phrases=("approved",))]))[0].total == 1

    assert await read(reopen(RECORDS + md.dataset(USERS))) == written
    assert await read(reopen(RECORDS, name="renamed.json")) == written
    newer = md.dataset(ORDERS, columns=[PATH], tags=["pii"])
    assert [tag.name for tag in (await read(reopen(newer))).tags] == ["pii", "hot"]


async def test_writes_wait_for_an_asset_that_an_import_lacks(reopen):
    catalog = reopen(RECORDS)
    for write in WRITES:
        await catalog.write(write)
    without = await reopen(md.dataset(USERS)).get([ORDERS, REPORT, INCIDENT, HOT])
    assert not any(entity.exists for entity in without.values())
    assert (await read(reopen(RECORDS))).description == "Approved"


async def test_every_write_can_be_taken_back(reopen):
    catalog = reopen(RECORDS)
    for write in [
        *WRITES,
        SetDescription(ORDERS, "", "Approved"),
        SaveDocument(REPORT, "Report", "Findings", (ORDERS,), published=False),
        SetLink(ORDERS, "https://example.com/a", "Thread", present=False),
        SetTag(ORDERS, HOT, present=False),
        SetNumber(ORDERS, "acme.heat", "Heat", None),
    ]:
        await catalog.write(write)
    orders = await read(reopen(RECORDS + md.dataset(USERS)))
    assert orders.description == "Ingested"
    assert orders.documents == orders.links == orders.tags == orders.properties == ()
    assert not (await read(catalog, REPORT)).published


async def test_a_term_has_one_text(reopen):
    catalog, term = reopen(RECORDS), "urn:li:glossaryTerm:Revenue"
    await catalog.write(SetDescription(term, "New", "Old"))
    written = await read(catalog, term)
    assert (written.ingested_description, written.edited_description) == ("New", "New")


@pytest.mark.parametrize(
    ("write", "error"),
    [
        (SetDescription(ORDERS, "Mine", "Stale"), WriteConflict),
        (SetDescription(ORDERS, "Mine", "", "gone"), CatalogRefusal),
        (SetDescription(USERS, "Mine", ""), CatalogRefusal),
        (SetIncidentState(INCIDENT, active=False), CatalogRefusal),
        (SaveDocument(ORDERS, "Title", "Text", ()), CatalogRefusal),
        (SetTag(ORDERS, "hot"), CatalogRefusal),
        (SetNumber(ORDERS, "acme.heat", "Heat", float("nan")), CatalogRefusal),
    ],
)
async def test_a_refused_write_leaves_no_trace(write, error, reopen):
    before = await read(catalog := reopen(RECORDS))
    with pytest.raises(error):
        await catalog.write(write)
    assert await read(reopen(RECORDS + md.dataset(USERS))) == before


async def test_of_racing_writes_one_wins(reopen):
    catalogs = [reopen(RECORDS), reopen()]
    writes = (catalogs[n % 2].write(SetDescription(ORDERS, f"Text {n}", "")) for n in range(6))
    outcomes = await asyncio.gather(*writes, return_exceptions=True)
    assert sum(isinstance(outcome, WriteConflict) for outcome in outcomes) == 5
    assert (await read(catalogs[0])).description == f"Text {outcomes.index(None)}"


def test_processes_that_start_together_import_once(tmp_path):
    tables = (md.dataset(md.dataset_urn(f"shop.t{n}"), columns=["id"]) for n in range(1000))
    (tmp_path / "c.json").write_text(json.dumps([record for each in tables for record in each]))
    script = """if True:
        import asyncio, pathlib
        from core.catalog.embedded.catalog import EmbeddedCatalog, Query
        steps = []
        catalog = EmbeddedCatalog.open("c.json", pathlib.Path(), None, lambda *s: steps.append(s))
        print(asyncio.run(catalog.search([Query()]))[0].total, bool(steps), end="")"""
    command = [sys.executable, "-c", script]
    started = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(3)]
    outputs = sorted(process.communicate()[0] for process in started)
    assert outputs == [b"1000 False", b"1000 False", b"1000 True"]


async def test_a_crash_during_an_import_loses_nothing(reopen, tmp_path):
    running = reopen(RECORDS)
    await running.write(WRITES[0])
    (tmp_path / "catalog.json").write_text(json.dumps(RECORDS + md.dataset(USERS)))
    script = """if True:
        import os, pathlib
        from core.catalog.embedded.catalog import EmbeddedCatalog
        die_when_indexed = lambda done, total: done == total and os._exit(9)
        EmbeddedCatalog.open("catalog.json", pathlib.Path("data"), None, die_when_indexed)"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    assert (await read(running)).description == "Approved"
    assert not (await read(running, USERS)).exists
    assert (await read(reopen(), USERS)).exists
    assert (await read(running)).description == "Approved"


def test_an_export_of_nothing_is_pointed_out(reopen, caplog):
    reopen([])
    assert "describes no entity" in caplog.text


def test_now_is_the_newest_activity_unless_it_is_pinned(make_catalog):
    hour = timedelta(hours=1)
    assert make_catalog(RECORDS).as_of is None
    far = NOW.replace(year=2099)
    records = md.dataset(ORDERS, modified=NOW) + md.operations(ORDERS, [far])
    catalog = make_catalog(records)
    assert catalog.as_of == NOW
    catalog.ingest(md.runs(md.job_urn("load"), [(NOW + hour, "SUCCESS")]))
    assert catalog.as_of == NOW + hour
    catalog.ingest(md.profiles(ORDERS, [(NOW + 2 * hour, 1)]))
    assert catalog.as_of == NOW + 2 * hour
    assert make_catalog(records, as_of=NOW - hour).as_of == NOW - hour


def test_an_unusable_data_folder_names_its_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="MYCELIUM_DATA_DIR"):
        EmbeddedCatalog.open("sample", tmp_path / "file")


async def test_a_repeated_read_is_shared_until_any_process_changes_the_file(tmp_path):
    urn, source = md.dataset_urn("shop.orders"), tmp_path / "records.json"
    source.write_text(json.dumps(md.dataset(urn, description="Old.")))
    ours, theirs = (EmbeddedCatalog.open(str(source), tmp_path / "data") for _ in range(2))
    first = (await ours.get([urn]))[urn]
    assert (await ours.get([urn]))[urn] is first
    theirs.ingest(md.dataset(urn, description="New."))
    assert (await ours.get([urn]))[urn].description == "New."
    await ours.close()
    await theirs.close()
