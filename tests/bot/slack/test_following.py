"""After a report: the sample's faults are mended in one order or another."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from core.catalog import sample
from core.catalog.protocol import CatalogError
from tests.support import metadata as m
from tests.support.commands import run

NOW = datetime(2026, 3, 10, 8, tzinfo=UTC)
LOAD, BUILD = sample.LOADS, sample.BUILDS
WHY = "why is daily_revenue stale?"


class Incident:
    def __init__(self, site, database_url=None):
        self.site, self.minutes, self._url = site, 0, database_url or None
        self.maya = site.slack.add_person("Maya Lindqvist", "maya@example.com")

    async def start(self):
        await self.site.start(
            mycelium_catalog="sample", mycelium_as_of=None, database_url=self._url
        )
        self.assistant = self.site.bot.services.assistant

    async def ask(self, text=WHY, **where):
        return (await self.site.ask(text, **where))[0]

    async def news(self, *reruns, records=(), **later):
        """What the bot posts once these have run, and it has had time to look."""
        seen = len(self.site.slack.state.messages)
        for name in reruns:
            self.minutes += 30
            self.assistant.catalog.ingest(sample.rerun(name, NOW + timedelta(minutes=self.minutes)))
        self.assistant.catalog.ingest(records)
        await self.site.settle(**later or {"minutes": 17})
        return self.site.slack.state.messages[seen:]

    async def record(self):
        return (await self.site.command("status")).words.partition("Diagnoses: ")[2].split("\n")[0]

    async def trail(self):
        return (await self.site.bot.services.db.one("SELECT MAX(weight) AS w FROM trails"))["w"]


@pytest.fixture
async def incident(site):
    await (followed := Incident(site)).start()
    return followed


async def test_from_the_report_to_its_fixed(site, _database_url):
    await (incident := Incident(site, _database_url)).start()
    report = await incident.ask()
    raised = (await site.ask("raise an incident", report))[-1]
    await site.slack.react(incident.maya, raised, "white_check_mark")
    await site.settle()
    assert await incident.news() == []
    assert await incident.record() == "0 borne out, 0 refuted, 1 open (1 still being followed)"
    before = await incident.trail()

    [origin] = await incident.news(*LOAD)
    assert origin.thread_ts == report.thread_ts and "origin has recovered" in origin.words
    assert "rerun, in this order: fct_payments, daily_revenue." in origin.words
    assert await incident.news(BUILD[0]) == []

    await site.stop()
    await incident.start()
    fixed, resolve, save = await incident.news(BUILD[1])
    assert "It's fixed" in fixed.words and "Time to recovery: 32 hours" in fixed.words
    assert "Resolve an incident on daily_revenue" in resolve.words
    assert "Timeline" in save.words and "recovered" in save.words
    for card in (resolve, save):
        await site.slack.react(incident.maya, card, "white_check_mark")
        await site.settle()
        assert card.words.startswith("Done")
    assert await incident.news(days=4) == []
    assert await incident.record() == "1 borne out, 0 refuted, 0 open"
    assert await incident.trail() > before
    await site.slack.open_home(site.asker)
    await site.settle()
    assert "1 borne out" in str(site.slack.state.homes[site.asker])


async def test_each_thread_is_told_once_and_the_diagnosis_counts_once(incident):
    first, second, left = [await incident.ask() for _ in range(3)]
    await incident.ask("check again", thread=first)
    await incident.ask("leave this thread", thread=left)
    news = await incident.news(*LOAD, *BUILD)
    fixed = [each.thread_ts for each in news if "It's fixed" in each.words]
    assert sorted(fixed) == [first.thread_ts, second.thread_ts] and len(news) == 3
    assert await incident.record() == "1 borne out, 0 refuted, 0 open"


async def test_recovering_without_the_origin_refutes_it(incident):
    await incident.ask()
    before = await incident.trail()
    fixed, _ = await incident.news("raw.payments", *BUILD)
    assert "not as I expected" in fixed.words and "still failed its last 2 runs" in fixed.words
    assert await incident.record() == "0 borne out, 1 refuted, 0 open"
    assert await incident.trail() < before / 2
    assert (await incident.assistant.memory.counts())["rejected"] == 1


async def test_an_origin_that_is_only_reported_late_still_bears_it_out(incident):
    await incident.ask()
    await incident.news("raw.payments", *BUILD)
    [late] = await incident.news(records=sample.rerun("load_payments", NOW + timedelta(minutes=29)))
    assert "bears the diagnosis out" in late.words
    assert await incident.record() == "1 borne out, 0 refuted, 0 open"


async def test_a_rebuild_from_a_stalled_source_fixes_nothing(incident):
    await incident.ask()
    assert await incident.news(*BUILD) == []
    [origin] = await incident.news(*LOAD)
    assert "rerun, in this order: fct_payments, daily_revenue." in origin.words


async def test_a_fault_that_outlasts_its_origin_refutes_it(incident):
    await incident.ask("why is station_availability wrong?")
    await incident.news("raw.dock_events")
    rebuilt = list(sample.rerun("marts.station_availability", NOW + timedelta(hours=1)))
    for record in rebuilt:
        if record["aspectName"] == "datasetProfile":
            record["aspect"]["json"]["rowCount"] = 12_000
    [said] = await incident.news(records=rebuilt)
    assert "Not fixed" in said.words and "12,000 rows" in said.words
    assert await incident.record() == "0 borne out, 1 refuted, 0 open"


async def test_each_origin_of_a_digest_is_followed(incident):
    await incident.site.command("watch")
    await incident.site.slack.say(incident.site.monitor, "Failed: daily_revenue, dim_riders")
    await incident.site.settle()
    fixed, _ = await incident.news("raw.riders", "marts.dim_riders")
    assert "It's fixed. dim_riders" in fixed.words
    assert "not yet well: rider_retention." in fixed.words
    assert await incident.record() == "1 borne out, 0 refuted, 1 open (1 still being followed)"


async def test_it_says_once_when_the_fault_reaches_something_critical(incident):
    await incident.ask("why is stg_trips wrong?")
    assert await incident.record() == "none followed yet"
    trips = m.dataset_urn("larkspur.raw.trips")
    failed = [*m.assertion(trips, "enough rows", [(NOW - timedelta(hours=1), "FAILURE")])]
    await incident.news(records=failed)
    await incident.ask("why is stg_trips wrong?")
    assert await incident.news() == []
    shrunk = list(sample.rerun("marts.fct_trips", NOW + timedelta(hours=1)))
    for record in shrunk:
        if record["aspectName"] == "datasetProfile":
            record["aspect"]["json"]["rowCount"] = 900
    [spread] = await incident.news(records=shrunk)
    assert "spreading" in spread.words and "fct_trips holds 900 rows" in spread.words
    assert await incident.news("raw.stations") == []


async def test_it_backs_off_shares_its_reads_and_stops_after_three_days(incident, monkeypatch):
    for asset in ("daily_revenue", "station_availability"):
        await incident.ask(f"why is {asset} wrong?")
    await incident.news()
    reads, get = [], incident.assistant.catalog.get

    async def counted(urns, *more):
        reads.append(urns)
        if len(reads) == 2:
            raise CatalogError("DataHub is away.")
        return await get(urns, *more)

    monkeypatch.setattr(incident.assistant.catalog, "get", counted)
    await incident.news(hours=2)
    for _ in range(32):
        assert await incident.news(minutes=1) == []
    assert len(reads) == 3
    assert ["stopped following" in each.words for each in await incident.news(days=3)] == [True] * 2
    assert await incident.record() == "0 borne out, 0 refuted, 2 open"
    assert await incident.news(*LOAD, *BUILD) == []


async def test_what_was_ruled_out_or_asked_in_private_is_not_followed(incident):
    report = await incident.ask("why is station_availability wrong?")
    await incident.ask("it's not dock_events", thread=report)
    await incident.site.command(f"triage {WHY}")
    assert await incident.news("raw.dock_events", *LOAD, *BUILD) == []


async def test_a_fault_that_began_in_the_subject_is_fixed_with_no_verdict(incident):
    await incident.ask("why is fleet_health missing rows?")
    fixed, _ = await incident.news("marts.fleet_health")
    assert "It's fixed. fleet_health" in fixed.words
    assert await incident.record() == "0 borne out, 0 refuted, 1 open"


async def test_a_dashboard_recovers_with_the_last_table_before_it(incident):
    await incident.ask("why is Dispatch Board wrong?")
    [origin] = await incident.news("raw.dock_events")
    assert "rerun, in this order: station_availability." in origin.words
    fixed, _ = await incident.news("marts.station_availability")
    assert "Dispatch Board reads from it" in fixed.words


async def test_a_relapse_is_a_new_storm(incident):
    site = incident.site
    await site.command("watch")
    await site.slack.say(site.monitor, "load_payments failed")
    await site.settle()
    await incident.news(*LOAD)
    again = list(sample.rerun("load_payments", NOW + timedelta(hours=2)))
    again[-1]["aspect"]["json"]["result"]["type"] = "FAILURE"
    await incident.news(records=again)
    alert = await site.slack.say(site.monitor, "load_payments failed")
    await site.settle()
    assert "failed its last run" in site.slack.replies(alert)[0].words


async def test_an_origin_that_is_only_seen_hours_after_the_build_bears_it_out(incident):
    await incident.ask("why is dim_riders wrong?")
    seen = sample.rerun("raw.riders", NOW + timedelta(hours=6))
    unwritten = [record for record in seen if record["aspectName"] != "operation"]
    fixed, _ = await incident.news("marts.dim_riders", records=unwritten)
    assert "bears the diagnosis out" in fixed.words


async def test_the_command_line_shows_the_record(incident, monkeypatch):
    await incident.ask()
    await incident.news(*LOAD, *BUILD)
    monkeypatch.setenv("MYCELIUM_DATA_DIR", str(incident.site.folder / "data"))
    shown = await asyncio.to_thread(run, "status")
    assert "Diagnoses: 1 borne out, 0 refuted, 0 open" in shown.stdout


async def test_a_direct_message_hears_the_news_and_nobody_else_does(incident):
    asked = await incident.site.slack.dm(incident.site.asker, WHY)
    await incident.site.settle()
    news = await incident.news(*LOAD, *BUILD)
    assert "It's fixed" in news[0].words and {each.channel for each in news} == {asked.channel}
    assert "what happened" not in (await incident.site.command("pending", incident.maya)).words
