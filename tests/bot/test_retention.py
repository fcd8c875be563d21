"""The daily sweep deletes what is old, and nothing that something else rests on."""

import json
import re

import pytest

from core.memory.grounding import Facet, Ground, digest_state
from core.memory.ledger import with_ledger
from core.store.migrate import tables
from core.store.retention import prune
from tests.support.deployment import ROOT


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr("core.store.retention._BATCH", 2)


def test_every_table_has_a_stated_retention():
    section = (ROOT / "docs/deployment.md").read_text("utf-8").partition("## Retention")[2]
    cells = re.findall(r"(?m)^\| (`.*?) \|", section.partition("\n## ")[0])
    assert set(re.findall(r"\w+", " ".join(cells))) == set(tables())


async def test_old_reports_go_unless_a_finding_or_a_proposal_rests_on_them(site, _database_url):
    async def column(sql):
        return {next(iter(row.values())) for row in await site.bot.services.db.all(sql)}

    async def sweep(days):
        await site.stop()
        site.clock.advance(days=days)
        await site.start(database_url=_database_url)

    await site.start(database_url=_database_url)
    report, *_ = await site.ask("why is revenue stale?")
    for _ in range(5):
        await site.ask("check again", thread=report)
    every, audited = (
        await column("SELECT id FROM reports"),
        await column("SELECT key FROM audit_log"),
    )
    needed = await column("SELECT source FROM proposals WHERE source <> ''")
    await site.bot.services.db.execute("DELETE FROM proposals WHERE source > ?", [min(needed)])
    findings = await column("SELECT body FROM findings")
    needed = {min(needed)} | {json.loads(body)["report_id"] for body in findings}

    await sweep(days=89)
    assert await column("SELECT id FROM reports") == every and len(every) == 6
    assert not await column("SELECT thread FROM threads")
    await sweep(days=2)
    assert await column("SELECT id FROM reports") == needed
    assert await column("SELECT report FROM sightings") == needed
    assert await column("SELECT key FROM audit_log") >= audited
    await site.stop()


async def test_a_state_goes_once_no_finding_rests_on_it(any_db, clock):
    async def rest(finding, value):
        state = {"id": (value, value)}
        facet, digest = next(iter(Facet)), digest_state(state)
        grounds = {"urn": Ground("urn", "orders", {facet: digest}, {facet: state})}
        await with_ledger(any_db, lambda ledger: ledger.set_grounds(finding, grounds))

    async def after_a_sweep():
        await prune(any_db, clock())
        rows = await any_db.all("SELECT state FROM facet_states")
        return "".join(sorted(json.loads(row["state"])["id"][0] for row in rows))

    for finding, value in ("1a", "1b", "1c", "2d", "3e", "4f"):
        await rest(finding, value)
    assert await after_a_sweep() == "abcdef"
    await rest("5", "a")
    await rest("5", "f")  # as if the next sweep had read the grounds before they named "a"
    assert await after_a_sweep() == "acdef"
    assert await after_a_sweep() == "cdef"
