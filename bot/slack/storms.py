"""Alerts with one origin are one incident: one report, whose count is kept up to date."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from bot.slack.api import SlackAway, SlackError, SlackRefusal
from bot.slack.delivery import Delivery
from bot.slack.posting import Message, Posted, Poster
from bot.slack.requests import Kind, Place, Request, payload_of
from core.domain.clock import from_millis, to_millis
from core.domain.entities import Ref
from core.domain.layout import Layout, Link, Strong, first_of, link, paragraph
from core.domain.phrases import counted, timestamp
from core.domain.report import Report
from core.store.database import Row, Transaction
from core.store.jobs import Jobs

COUNTED_EVERY = timedelta(seconds=10)  # all edits share Slack's 50 a minute
_CALM = timedelta(minutes=90)  # ends a storm; an hourly monitor keeps one going
_LONGEST = timedelta(days=1)  # after which it is worth a report and a ping again
_SAME_CAUSE_FOR = timedelta(minutes=2)  # so soon, another alert on an asset is not investigated
_REACTIONS = 20  # in one storm; approvals need the rest of Slack's 50 a minute
_EMOJI = "link"
_ASSETS_SHOWN = 8
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Storms:
    """A storm is known by the permalink of its first alert."""

    poster: Poster
    delivery: Delivery
    jobs: Jobs

    async def has_seen(self, place: Place) -> bool:
        sql = "SELECT 1 FROM slack_alerts WHERE channel = ? AND thread_ts = ? LIMIT 1"
        return bool(await self.jobs.db.one(sql, [place.channel, place.thread_ts]))

    async def fold(self, alert: Request, assets: Sequence[Ref], report: Report | None) -> bool:
        """Whether an earlier report covers this alert.

        Asked before its `report` is made, that is so only if its assets were just investigated.
        """
        channel, own = alert.place.channel, self.poster.permalink(alert.place, alert.ts)

        def join(tx: Transaction) -> int:
            """Its place in the storm, from 1. 0 where it leads one, or must be investigated."""
            tx.lock(f"storms {channel}")
            self._end_storms(tx, channel)
            if report:
                storms = [self._storm_of(tx, channel, urn, own) for urn in _origins(report)]
            else:
                storms = [self._recent_storm(tx, channel, asset) or own for asset in assets]
            if own in storms and not report:
                return 0
            storm, now = own if own in storms else storms[0], to_millis(self.jobs.clock())
            for asset in assets:
                tx.execute(
                    "INSERT INTO slack_alerts"
                    " (channel, thread_ts, asset, name, storm, is_investigated, seen_at)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                    [
                        channel,
                        alert.place.thread_ts,
                        asset.urn,
                        asset.name,
                        storm,
                        int(bool(report)),
                        now,
                    ],
                )
            for each in set(storms):
                tx.execute("UPDATE slack_storms SET last_at = ? WHERE permalink = ?", [now, each])
            if storm == own:
                return 0
            self._queue_count(tx, channel, storm)
            sql = "SELECT 1 FROM slack_alerts WHERE storm = ? GROUP BY thread_ts LIMIT ?"
            return len(tx.all(sql, [storm, _REACTIONS + 2]))

        number = await self.jobs.db.transaction(join)
        if 0 < number <= _REACTIONS + 1:
            try:
                where = {"channel": channel, "timestamp": alert.place.thread_ts}
                await self.poster.api.call("reactions.add", patient=False, name=_EMOJI, **where)
            except SlackError as error:
                log.info("An alert got no reaction: %s", error)
        return number > 0

    async def show_count(self, storm: str) -> None:
        place, key = _first_alert(storm)
        job, db = await self.jobs.find(key), self.jobs.db
        if job and job.state in ("ready", "running"):
            raise SlackAway("The report that the count belongs in is not posted yet.")
        outcome = self.delivery.saved(job) if job else None
        [known] = await db.all(
            "SELECT MAX(report_ts) AS ts FROM slack_storms WHERE permalink = ?", [storm]
        )
        posted = Posted(place.channel, known["ts"]) if known["ts"] else None
        posted = posted or (await self.poster.find(place, key, job.created_at) if job else None)
        if (
            posted
            and outcome
            and outcome.message
            and await self._edit(storm, posted, outcome.message)
        ):
            await db.execute(
                "UPDATE slack_storms SET report_ts = ? WHERE permalink = ?", [posted.ts, storm]
            )
        else:  # the report is gone, so the next alert gets one of its own
            await db.execute("DELETE FROM slack_storms WHERE permalink = ?", [storm])

    async def _edit(self, storm: str, posted: Posted, report: Message) -> bool:
        place = _first_alert(storm)[0]
        rows = await self.jobs.db.all(
            "SELECT * FROM slack_alerts WHERE storm = ? AND thread_ts <> ? ORDER BY thread_ts",
            [storm, place.thread_ts],
        )
        if not rows:
            return True
        count = await self.poster.render(self._count(place, rows))
        blocks = [*report.blocks[:2], *count.blocks, *report.blocks[2:]]  # under the verdict
        plain = f"{count.plain}\n{report.plain}"
        try:
            await self.poster.update(posted, replace(report, blocks=blocks, plain=plain))
        except SlackRefusal as error:
            if error.code != "message_not_found":
                raise
            return False
        return True

    def _count(self, place: Place, rows: Sequence[Row]) -> Layout:
        assets = list(dict.fromkeys(Ref(row["asset"], row["name"]) for row in rows))
        alerts = counted(len({row["thread_ts"] for row in rows}), "more alert")
        latest = self.poster.permalink(Place(place.channel), rows[-1]["thread_ts"])
        when = timestamp(from_millis(max(row["seen_at"] for row in rows)))
        names = first_of([*map(link, assets)], _ASSETS_SHOWN)
        said = (Strong(f"{alerts} with this origin"), ", on ", *names, ". ")
        return (paragraph(*said, Link("The latest", latest), f" came at {when}."),)

    def _end_storms(self, tx: Transaction, channel: str) -> None:
        now = self.jobs.clock()
        tx.execute(
            "DELETE FROM slack_storms WHERE channel = ? AND (last_at < ? OR began_at < ?"
            " OR EXISTS (SELECT 1 FROM diagnoses WHERE origin = slack_storms.origin"
            "  AND recovered_at >= slack_storms.began_at))",
            [channel, to_millis(now - _CALM), to_millis(now - _LONGEST)],
        )

    def _storm_of(self, tx: Transaction, channel: str, origin: str, own: str) -> str:
        sql = "SELECT permalink FROM slack_storms WHERE channel = ? AND origin = ?"
        for row in tx.all(sql, [channel, origin]):
            if _is_reported(tx, row["permalink"]):
                return str(row["permalink"])
            tx.execute("DELETE FROM slack_storms WHERE permalink = ?", [row["permalink"]])
        now = to_millis(self.jobs.clock())
        tx.execute(
            "INSERT INTO slack_storms (channel, origin, permalink, began_at, last_at)"
            " VALUES (?, ?, ?, ?, ?)",
            [channel, origin, own, now, now],
        )
        return own

    def _recent_storm(self, tx: Transaction, channel: str, asset: Ref) -> str:
        rows = tx.all(
            "SELECT storm FROM slack_alerts WHERE channel = ? AND asset = ? AND is_investigated = 1"
            " AND seen_at > ? AND storm IN (SELECT permalink FROM slack_storms)"
            " ORDER BY seen_at DESC LIMIT 1",
            [channel, asset.urn, to_millis(self.jobs.clock() - _SAME_CAUSE_FOR)],
        )
        return rows[0]["storm"] if rows and _is_reported(tx, rows[0]["storm"]) else ""

    def _queue_count(self, tx: Transaction, channel: str, storm: str) -> None:
        """The alerts of one interval share a job, which runs when the interval is over."""
        interval, passed = divmod(self.jobs.clock() - from_millis(0), COUNTED_EVERY)
        key, delay = f"count:{storm}:{interval}", COUNTED_EVERY * 1.1 - passed
        payload = payload_of(Request(Kind.COUNT, place=Place(channel), text=storm))
        self.jobs.insert(tx, key, Kind.COUNT.value, payload, f"count:{storm}", delay=delay)


def _origins(report: Report) -> list[str]:
    """An asset with no known cause stands for itself."""
    first = report.suspects[0].asset if report.suspects else report.subject
    others = (each.origin or each.asset.urn for each in report.covered)
    return list(dict.fromkeys([first.urn, *others]))


def _is_reported(tx: Transaction, storm: str) -> bool:
    """A report that could not be posted must not silence the alerts after it."""
    return not tx.all(
        "SELECT 1 FROM jobs WHERE key = ? AND state = 'dead'", [_first_alert(storm)[1]]
    )


def _first_alert(storm: str) -> tuple[Place, str]:
    """Its thread, and the key of the job that reported on it."""
    found = re.search(r"/(\w+)/p(\d+)(\d{6})(?:\?thread_ts=([\d.]+))?", storm)
    assert found, "the bot made this link"
    channel, ts = found[1], f"{found[2]}.{found[3]}"
    return Place(channel, found[4] or ts), f"{Kind.ALERT}:{channel}:{ts}"
