"""Follows a diagnosis after its report, until the data is right again or three days have passed."""

import asyncio
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from core.catalog.protocol import CatalogError
from core.domain.assets import Asset
from core.domain.conversation import Question
from core.domain.digests import digest_of
from core.domain.entities import Entity, Part, Ref
from core.domain.report import Case, Investigation, Report
from core.domain.urns import Kind, Urn, kind_of
from core.following import wording
from core.following.followed import Followed, Outcome
from core.following.record import FOLLOWED_FOR, Record
from core.following.recovery import Grounds, Look, start_of
from core.health.examination import EVIDENCE_PARTS, Examination, examine
from core.health.rules import deprecated, rating
from core.investigation.investigator import rediagnose
from core.investigation.tuning import CLOCK_SLACK, ONE_BATCH
from core.memory.handlers import Memory
from core.store.codec import from_json, to_json
from core.store.reminders import Notice, Reminder, Reminders, Step, backed_off
from core.store.threads import Threads
from core.turn import Turn
from core.writeback.handlers import WriteBack

FOLLOW = "follow"
MOST_FOLLOWED = 500
_SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(minutes=1), timedelta(minutes=16)
_GLANCE = frozenset({Part.SIGNALS, Part.SCHEMA})
_NEVER_MENDED = (deprecated.RULE.name, rating.RULE.name)
log = logging.getLogger(__name__)

Entities = Mapping[Urn, Entity]


def _dumped(followed: Followed) -> str:
    return to_json(followed, exclude_defaults=True)


@dataclass(frozen=True)
class Follower:
    reminders: Reminders
    record: Record
    threads: Threads
    memory: Memory
    writeback: WriteBack

    async def begin(self, turn: Turn, investigation: Investigation) -> None:
        """One row for each origin in a thread. It reads nothing from the catalogue."""
        question = turn.question
        reader = question.channel or (question.asker.id if question.asker else "")
        if not (reader and question.permalink):  # an answer that was private has no thread to tell
            return
        for urn in investigation.report.excluded:
            await self.reminders.remove(_key(question.thread, urn))
        for each in (investigation, *investigation.separate):
            report = each.report
            if not report.suspects or report.suspects[0].evidence[0].rule in _NEVER_MENDED:
                continue
            if await self.reminders.count(FOLLOW) >= MOST_FOLLOWED:
                log.warning("%d diagnoses are being followed, so this one is not", MOST_FOLLOWED)
                return
            followed = await asyncio.to_thread(_started, turn, each)
            await self.record.open(followed, turn.now)
            key, due = _key(question.thread, followed.origin.asset.urn), turn.now + _SHORTEST_PAUSE
            await self.reminders.add(key, FOLLOW, reader, _dumped(followed), turn.now, due)

    async def check(self, turn: Turn, due: Sequence[Reminder]) -> list[Step]:
        """Reads every path's signals together, and all the evidence only where they changed."""
        rows = [(each, from_json(Followed, each.state)) for each in due]
        try:
            seen = await _read(turn, (urn for _, f in rows for urn in f.watched), _GLANCE)
            prints = await asyncio.to_thread(lambda: [_print(turn, f, seen) for _, f in rows])
            stirred = {
                reminder.id: replace(followed, fingerprint=new)
                for (reminder, followed), new in zip(rows, prints, strict=True)
                if new != followed.fingerprint
            }
            grounds = (urn for each in stirred.values() for urn in _checked(each.report))
            seen |= await _read(turn, grounds, EVIDENCE_PARTS - {Part.DOCUMENTS})
        except CatalogError as error:
            log.warning("Diagnoses could not be followed up: %s", error)
            seen, stirred = {}, {}
        steps = []
        for reminder, followed in rows:
            notices: tuple[Notice, ...] = ()
            if (new := stirred.get(reminder.id)) and _is_readable(new.report, seen):
                followed, notices = await self._look(turn, new, seen)
            steps.append(await self._step(turn, reminder, followed, notices))
        return steps

    async def _look(
        self, turn: Turn, was: Followed, seen: Entities
    ) -> tuple[Followed, tuple[Notice, ...]]:
        """Every effect here is safe to repeat, since the step may be lost before it is stored."""
        grounds = await asyncio.to_thread(_grounds, turn, was.report, seen, was.watched)
        look = Look(was, grounds)
        now, reached = look.next(), look.spread()
        now = replace(now, spread=(*now.spread, *(ref.urn for ref, _ in reached)))
        key = f"{FOLLOW}:{now.key}:{now.audience.key}"  # so that its threads share one proposal
        asked = Question(key=key, thread=now.thread, permalink=now.permalink, audience=now.audience)
        turn = replace(turn, question=asked)
        if await self.record.update(now, turn.now):
            await self.memory.weigh(turn, now.report, now.outcome is Outcome.BORNE_OUT)
        is_fixed = bool(now.subject_at and not was.subject_at)
        rest = await _still_faulty(turn, now) if is_fixed else []
        body = (*wording.news(look, now, rest), *wording.spreading(now, reached))
        if not body or await self._has_left(now):
            return now, ()
        proposals = await self._closing_proposals(turn, look, now) if is_fixed else ()
        return replace(now, told_at=turn.now), (Notice(body, now.thread, proposals),)

    async def _closing_proposals(self, turn: Turn, look: Look, now: Followed) -> tuple[str, ...]:
        began = (now.origin.evidence[0].at or now.report.as_of) - CLOCK_SLACK
        readings = (look.grounds.readings.get(ref.urn) for ref in now.origin.path)
        incidents = [
            (reading.asset, incident)
            for reading in readings
            if reading and not look.fault(reading.asset.urn)
            for incident in reading.asset.incidents
            if incident.active and (incident.opened or began) >= began
        ]
        account, message = wording.account(now), wording.resolution(now)
        return await self.writeback.offer_ending(turn, now.report, account, incidents, message)

    async def _step(
        self, turn: Turn, reminder: Reminder, followed: Followed, notices: tuple[Notice, ...]
    ) -> Step:
        is_over = bool(followed.subject_at and followed.origin_at)
        if not is_over and turn.now - reminder.created >= FOLLOWED_FOR:
            farewell = wording.giving_up(followed, FOLLOWED_FOR.days)
            is_over = True
            if farewell and not await self._has_left(followed):
                notices += (Notice(farewell, followed.thread),)
        since = followed.told_at or reminder.created  # after news, more is likely soon
        due = None if is_over else backed_off(turn.now, since, _SHORTEST_PAUSE, LONGEST_PAUSE)
        return Step(reminder, _dumped(followed), due, notices)

    async def _has_left(self, followed: Followed) -> bool:
        context = await self.threads.load(followed.thread)
        return bool(context and context.has_left)


def _key(thread: str, origin: Urn) -> str:
    return f"{FOLLOW}:{thread}:{digest_of(origin)[:24]}"


def _started(turn: Turn, investigation: Investigation) -> Followed:
    report, origin = investigation.report, investigation.report.suspects[0]
    entities = {u: replace(a.main, twins=a.twins[1:]) for u, a in investigation.assets.items()}
    grounds = _grounds(turn, report, entities, ())
    told = {report.subject.urn: report.symptoms, origin.asset.urn: origin.evidence[:1]}
    starts = {
        ref.urn: start_of(grounds, ref.urn, tuple(e.rule for e in told.get(ref.urn, ())))
        for ref in origin.path
        if ref.urn in grounds.readings
    }
    return Followed(report, turn.question.thread, turn.question.permalink, starts, turn.audience)


def _checked(report: Report) -> list[Urn]:
    return [node.asset.urn for node in report.graph if node.visited]


def _is_readable(report: Report, seen: Entities) -> bool:
    """What could not be read is neither well nor ill, so the look is made again."""
    subject = seen[report.subject.urn]
    path = (Asset.of(seen[ref.urn]) for ref in report.suspects[0].path)
    is_whole = all(asset.unread.isdisjoint({Part.CARD, Part.SIGNALS}) for asset in path)
    return subject.is_live and is_whole


def _grounds(turn: Turn, report: Report, seen: Entities, beside: Iterable[Urn]) -> Grounds:
    case = Case(Asset.of(seen[report.subject.urn]), report.concern, "", report.column)
    diagnosis = rediagnose(turn, case, report, seen)
    others = _examined(turn, (urn for urn in beside if urn not in diagnosis.readings), seen)
    signs = {urn: reading.signs for urn, reading in others.items()}
    return Grounds({**others, **diagnosis.readings}, {**signs, **diagnosis.signs}, turn.data_now)


def _examined(turn: Turn, urns: Iterable[Urn], seen: Entities) -> dict[Urn, Examination]:
    there = (urn for urn in urns if seen[urn].is_live)
    return {urn: examine(turn.patient(Asset.of(seen[urn]))) for urn in there}


def _print(turn: Turn, followed: Followed, seen: Entities) -> str:
    def state(reading: Examination) -> object:
        asset, signs = reading.asset, [sign.summary for sign in reading.signs]
        latest = (asset.runs, asset.profiles, asset.operations, *(c.results for c in asset.checks))
        return signs, [each[:1] for each in latest], [column.name for column in asset.columns]

    return digest_of([state(each) for each in _examined(turn, followed.watched, seen).values()])


async def _still_faulty(turn: Turn, followed: Followed) -> list[Ref]:
    """The origin's other tables, which a storm or a digest may have been about."""
    path = set(followed.origin.path)
    refs = [r for r in followed.report.impact.assets if kind_of(r.urn) is Kind.DATASET]
    urns = [ref.urn for ref in refs if ref not in path]
    try:
        readings = _examined(turn, urns, await _read(turn, urns, _GLANCE))
    except CatalogError:
        return []
    return [r.asset.ref for r in readings.values() if r.faults]


async def _read(turn: Turn, urns: Iterable[Urn], parts: Collection[Part]) -> dict[Urn, Entity]:
    wanted, found = sorted(set(urns)), dict[Urn, Entity]()
    for start in range(0, len(wanted), ONE_BATCH):
        found |= await turn.catalog.get(wanted[start : start + ONE_BATCH], parts)
    return found
