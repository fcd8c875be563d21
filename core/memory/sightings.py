"""Where each finding was shown, and so whether a fault keeps coming back."""

from collections.abc import Sequence
from datetime import timedelta

from core.domain.clock import from_millis, to_millis
from core.domain.digests import digest_of
from core.domain.layout import Layout, Link, first_of, note
from core.domain.phrases import ago
from core.domain.report import Report
from core.store.audiences import heard_by
from core.store.database import Row, Transaction
from core.turn import Turn

_WINDOW = timedelta(days=30)
_LINKS_SHOWN = 5
_ORDINALS = ["Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth", "Ninth"]


def _episode_of(report: Report) -> str:
    """The same for every report about one outbreak of a fault; empty where none was found."""
    starts = sorted(
        (suspect.asset.urn, evidence.rule, str(evidence.at))
        for suspect in report.suspects
        for evidence in suspect.evidence[:1]
    )
    return digest_of(starts) if starts else ""


def result_key(report: Report) -> str:
    """What a vote is about: one outbreak, or one day's "no cause found"."""
    return _episode_of(report) or f"{report.concern} {report.as_of:%Y-%m-%d}"


def note_sighting(
    tx: Transaction, turn: Turn, report: Report, finding_id: str, from_memory: bool
) -> None:
    shown = [report.id, finding_id, report.subject.urn, _episode_of(report)]
    where = [turn.question.thread, turn.question.permalink, turn.audience.key]
    tx.execute(
        "INSERT INTO sightings"
        " (report, finding, subject, episode, thread, permalink, audience, from_memory, began_at,"
        " as_of, seen_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (report) DO NOTHING",
        [*shown, *where, int(from_memory), *_period(report), to_millis(turn.now)],
    )


def _period(report: Report) -> tuple[int, int]:
    """For how long the chief suspect is known to have been at fault."""
    starts = [e.at for suspect in report.suspects[:1] for e in suspect.evidence if e.at]
    return to_millis(min([*starts, report.as_of])), to_millis(report.as_of)


def _outbreaks(report: Report, earlier: Sequence[Row]) -> int:
    """Counts separate faults. Evidence changes while one lasts, so overlapping periods are one."""
    periods = {_episode_of(report): _period(report)}
    for row in earlier:
        began, seen = periods.get(row["episode"], (row["began_at"], row["as_of"]))
        periods[row["episode"]] = min(began, row["began_at"]), max(seen, row["as_of"])
    count, until = 0, None
    for began, seen in sorted(periods.values()):
        if until is None or began > until:
            count += 1
        until = max(seen, until or seen)
    return count


def recurrence(tx: Transaction, turn: Turn, report: Report) -> Layout:
    """A note on this asset's earlier faults and threads. Each outbreak counts once."""
    if not report.suspects:
        return ()
    heard, who = heard_by(turn.audience)  # a fault is counted wherever it was asked about
    rows = tx.all(
        f"SELECT episode, thread, MIN(CASE WHEN {heard} THEN permalink END) AS permalink,"
        " MIN(seen_at) AS seen_at, MIN(began_at) AS began_at, MAX(as_of) AS as_of"
        " FROM sightings WHERE subject = ? AND seen_at >= ? AND episode <> '' AND report <> ?"
        " GROUP BY episode, thread ORDER BY seen_at DESC",
        [*who, report.subject.urn, to_millis(turn.now - _WINDOW), report.id],
    )
    elsewhere = (row for row in rows if row["permalink"] and row["thread"] != turn.question.thread)
    threads = list({row["thread"]: row for row in elsewhere}.values())
    earlier = [
        Link(f"thread {number} ({ago(from_millis(row['seen_at']), turn.now)})", row["permalink"])
        for number, row in enumerate(threads, 1)
    ]
    links = first_of(earlier, _LINKS_SHOWN)
    if (outbreaks := _outbreaks(report, rows)) > 1:
        count = f"{_nth(outbreaks)} time in 30 days that {report.subject.name} has had a fault."
        return (note(count, *((" Earlier: ", *links, ".") if links else ())),)
    return (note("The same fault was asked about in ", *links, "."),) if links else ()


def voters(tx: Transaction, turn: Turn, report: Report, is_right: bool) -> list[str]:
    """The people whose latest vote on the same result is `is_right`."""
    heard, who = heard_by(turn.audience)
    rows = tx.all(
        f"SELECT person, CASE WHEN {heard} THEN name ELSE 'Someone' END AS name, is_right"
        " FROM votes WHERE subject = ? AND episode = ? AND voted_at >= ? ORDER BY voted_at",
        [*who, report.subject.urn, result_key(report), to_millis(turn.now - _WINDOW)],
    )
    latest = {row["person"]: row for row in rows}.values()
    return list(dict.fromkeys(row["name"] for row in latest if row["is_right"] == is_right))


def judgements(tx: Transaction, turn: Turn, report: Report) -> Layout:
    verdicts = {False: "marked the same result as wrong", True: "confirmed the same result"}
    return tuple(
        note(f"{', '.join(names)} {said}.")
        for is_right, said in verdicts.items()
        if (names := voters(tx, turn, report, is_right))
    )


def _nth(number: int) -> str:
    if number - 2 < len(_ORDINALS):
        return _ORDINALS[number - 2]
    suffix = (
        "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    )
    return f"{number}{suffix}"
