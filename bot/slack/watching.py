"""Channels whose alerts are triaged with no mention, and storms of alerts with one origin."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from core.domain.clock import to_millis
from core.domain.layout import EntityLink, Layout, Link, link, paragraph
from core.domain.report import Report
from core.store.database import Database, Transaction

_STORM = timedelta(hours=1)  # after this long, the same origin is worth a report and a ping again


@dataclass(frozen=True)
class Watches:
    db: Database

    async def has(self, channel: str) -> bool:
        return bool(await self.db.one("SELECT * FROM slack_watches WHERE channel = ?", [channel]))

    async def add(self, channel: str, person: str) -> None:
        await self.db.execute(
            "INSERT INTO slack_watches (channel, person) VALUES (?, ?)"
            " ON CONFLICT (channel) DO NOTHING",
            [channel, person],
        )

    async def remove(self, channel: str) -> bool:
        return bool(await self.db.execute("DELETE FROM slack_watches WHERE channel = ?", [channel]))

    async def pointer(self, channel: str, permalink: str, now: datetime, report: Report) -> Layout:
        """A line that points to the report on an earlier alert; nothing if this one leads."""
        origins = [suspect.asset for suspect in report.suspects] or [report.subject]
        millis = to_millis(now)

        def leading_alerts(tx: Transaction) -> list[str]:
            tx.lock("storms")
            tx.execute("DELETE FROM slack_storms WHERE began_at < ?", [to_millis(now - _STORM)])
            leaders = []
            for origin in origins:
                tx.execute(
                    "INSERT INTO slack_storms (channel, origin, permalink, began_at)"
                    " VALUES (?, ?, ?, ?) ON CONFLICT (channel, origin) DO NOTHING",
                    [channel, origin.urn, permalink, millis],
                )
                sql = "SELECT permalink FROM slack_storms WHERE channel = ? AND origin = ?"
                leaders.append(tx.all(sql, [channel, origin.urn])[0]["permalink"])
            return leaders

        leaders = await self.db.transaction(leading_alerts)
        if permalink in leaders:
            return ()
        subject = link(report.subject)
        origin = EntityLink(origins[0].name, origins[0].urn)
        cause = (" traces to the same origin, ", origin) if report.suspects else (" alerted again",)
        earlier = Link("the report on the earlier alert", leaders[0])
        return (paragraph(f"{report.severity}: ", subject, *cause, ". See ", earlier, "."),)
