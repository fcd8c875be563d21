"""From the wishes in a message to their requests."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.conversation import Answer, Cost, Route
from core.domain.entities import Part
from core.domain.layout import Code, text_of
from core.domain.requests import (
    ProposeColumnDescriptions,
    ProposeDeprecation,
    ProposeDescription,
    ProposeIncident,
    ProposeLabels,
    ProposeResolution,
    Request,
)
from core.routing.changes.appeals import Appeal, appeal_in
from core.routing.changes.gathering import asset_in, gathered
from core.routing.changes.labelling import read_labels
from core.routing.changes.moods import Mood
from core.routing.changes.targets import find_target, find_targets, is_named
from core.routing.changes.wish import Wish
from core.routing.changes.wishes import read_wishes
from core.routing.changes.words import (
    ACTS,
    LABELS,
    Words,
    at_index,
    first,
    holds,
    past,
    spelled,
    trimmed,
)
from core.routing.reading import Reading, Subject
from core.turn import Turn
from core.writeback.drafting import DRAFT_PARTS
from core.writeback.handlers import NOBODY, OFF, refused

_Read = list[Request] | Answer | None


async def read_changes(
    turn: Turn, wishes: Sequence[Wish], appeal: Appeal | None, may_write: bool
) -> Reading | Answer | None:
    """None where it is, after all, a question or talk among people."""
    if (text := _with_emails(turn)) and not any(wish.text for wish in wishes):
        wishes = read_wishes(text)
        appeal = appeal_in(text, wishes) if appeal and not appeal.text else appeal
    read = await _read_all(turn, wishes, may_write) if wishes else None
    # A description's text, or the column that it is for, may stand in another clause.
    is_whole = all(w.kind != "description" or (w.text and is_named(w.words)) for w in wishes)
    # What "fix that" asks for depends on what the asset has.
    is_whole = is_whole and all(w.act != "swap" or any(x.is_name for x in w.words) for w in wishes)
    if not appeal or (read and len(wishes) > 1) or (isinstance(read, Reading) and is_whole):
        return read
    is_refused = isinstance(read, Answer) and read.route is Route.WRITEBACK
    if is_refused and (appeal.kind == "deprecation" or not (may_write and turn.question.asker)):
        return read
    if read and any(_is_dictation(w) and holds(trimmed(w.words), "and") for w in wishes):
        return read  # one text for "orders and refunds" is not for orders alone
    if isinstance(wish := await gathered(turn, appeal), Answer):
        return read or (wish if may_write and turn.question.asker else None)
    # A lookup that has spent its requests stops telling namesakes apart, and a write must not.
    again = await _read_all(replace(turn, cost=Cost()), [wish], may_write) if wish else None
    return again if isinstance(again, Reading) or not read else read


async def _read_all(turn: Turn, wishes: Sequence[Wish], may_write: bool) -> Reading | Answer | None:
    question, requests = turn.question, list[Request]()
    refusal = None if may_write and question.asker else refused(NOBODY if may_write else OFF)
    is_plain = wishes[0].is_direct and (question.addressed or _is_dictation(wishes[0]))
    is_plain = is_plain and await _has_asset(turn, wishes[0])
    if refusal and is_plain:
        return refusal
    if not question.addressed and (refusal or wishes[0].clause.mood not in (Mood.ORDER, Mood.PLEA)):
        return None
    for wish in wishes:
        is_placed = is_named(wish.words) or holds(wish.words, "pronoun")
        is_placed = is_placed or any(word.is_identifier for word in wish.before)
        if wish.follows and not requests:
            break
        if not (is_placed or wish.is_direct or wish.kind in LABELS):
            continue
        if requests:  # "tag orders as PII and make Ana its owner"
            asset = getattr(requests[-1], "asset", None)
            turn = replace(turn, context=replace(turn.context, subject=asset, column=""))
        read = await _read(turn, wish)
        if isinstance(read, Answer):
            is_choice = read.route is Route.CLARIFY and read.pending
            is_told = is_plain or (question.addressed and (is_choice or requests))
            return refusal or read if is_told else None
        requests += read or ()
    return refusal or Reading(_merged(requests)) if requests else None


async def _has_asset(turn: Turn, wish: Wish) -> bool:
    """Data holds owners, labels and domains too: "I need to tag each ride by city" seeks a table.

    So a plan for a label, or an order that gives examples, must name an asset or point at one.
    """
    is_order = wish.clause.mood in (Mood.ORDER, Mood.PLEA) and not holds(wish.words, "relative")
    if is_order or wish.kind not in LABELS:
        return True
    words = (*wish.before, *wish.words)
    is_pointed = holds(words, "pronoun", "thing") or not holds(wish.words, "of")
    if (turn.context.subject and is_pointed) or turn.question.subject:
        return True
    is_spelled = any(w.has("address") or (w.is_identifier and "_" in w.text) for w in words)
    return is_spelled or bool(await asset_in(turn, words))


def _with_emails(turn: Turn) -> str:
    """The message with an email for each mention, since a name may hold any punctuation."""
    text, people = turn.question.text, [p for p in turn.question.mentioned if p.email]
    for person in sorted(people, key=lambda person: -len(person.name)):
        text = text.replace(f"@{person.name}", person.email)
    return text if people else ""


def _merged(requests: Sequence[Request]) -> tuple[Request, ...]:
    """The labels of one asset or column make one proposal."""
    merged: dict[object, Request] = {}
    for request in requests:
        if not isinstance(request, ProposeLabels):
            merged[request] = request
            continue
        if isinstance(old := merged.get((request.asset, request.column)), ProposeLabels):
            both = {
                "add": "\n".join([*old.added, *request.added]),
                "remove": "\n".join([*old.removed, *request.removed]),
                "role": old.role or request.role,
                "takes_over": old.takes_over or request.takes_over,
            }
            merged[old.asset, old.column] = old.model_copy(update=both)
        else:
            merged[request.asset, request.column] = request
    return tuple(merged.values())


def _is_dictation(wish: Wish) -> bool:
    return wish.kind == "description" and bool(wish.text)


async def _read(turn: Turn, wish: Wish) -> _Read:
    readers = {"description": _description, "incident": _incident, "deprecation": _deprecation}
    return await readers.get(wish.kind, read_labels)(turn, wish)


def _about(turn: Turn, subject: Subject) -> dict[str, str]:
    return {"asset": turn.keep(subject.asset, subject.parts), "remark": text_of(subject.caveat)}


async def _description(turn: Turn, wish: Wish) -> _Read:
    if wish.act == "remove":
        return refused("I do not erase descriptions. Do that in DataHub, or dictate another.")
    if wish.act == "draft" and holds(wish.words, "columns"):
        words = tuple(word for word in wish.words if not word.has("columns", "empty"))
        subject = await find_target(turn, words, wish.before, DRAFT_PARTS)
        if isinstance(subject, Answer):
            return subject
        return [ProposeColumnDescriptions(**_about(turn, subject))]
    parts = DRAFT_PARTS if wish.act == "draft" else [Part.SCHEMA]
    words = tuple(word for word in wish.words if not word.has("myself", "columns"))
    if isinstance(subject := await find_target(turn, words, wish.before, parts), Answer):
        return subject
    if wish.is_vague:
        name = ".".join(filter(None, [subject.asset.name, subject.column]))
        whole, more = f"set the description of {name} to: …", f"add to the description of {name}: …"
        return refused("Which words exactly shall I write? Say ", Code(whole), " or ", Code(more))
    manner = {"append": "append", "draft": "draft"}.get(wish.act, "replace")
    fields = {"text": wish.text, "column": subject.column, "manner": manner}
    return [ProposeDescription.model_validate(_about(turn, subject) | fields)]


async def _incident(turn: Turn, wish: Wish) -> _Read:
    words, text, context = trimmed(wish.words), wish.text, wish.before
    names = [word for word in words if word.is_identifier]
    if len(names) == 1 and sum(word.is_name for word in words[: words.index(names[0])]) > 1:
        # "... for doubled rows in orders"
        words, text = (names[0],), text or spelled(words)
    if not is_named(words) and not any(word.is_identifier for word in context):
        is_told = any(word.is_identifier for word in wish.after) and not turn.context.subject
        context = wish.after if is_told or not (context or turn.context.subject) else context
    if isinstance(subject := await find_target(turn, words, context, [Part.SIGNALS]), Answer):
        return subject
    if wish.act == "remove":
        return [ProposeResolution(text=text, **_about(turn, subject))]
    after_colon = wish.before[first(wish.before, "break") :]
    told = trimmed(after_colon) or trimmed(wish.before)
    if not text and sum(word.is_name for word in told) > 1:  # "orders is empty, raise an incident"
        text = spelled(told)
    fields = {"text": text, "priority": wish.priority}
    return [ProposeIncident.model_validate(_about(turn, subject) | fields)]


async def _deprecation(turn: Turn, wish: Wish) -> _Read:
    is_pair = sum(word.is_identifier for word in (*wish.before, *wish.words)) > 1
    heir = _successor(wish.after) or (_successor(wish.before) if is_pair else ())
    context = tuple(word for word in wish.before if word not in heir)
    if isinstance(subjects := await find_targets(turn, wish.words, context, ()), Answer):
        return subjects
    if any(subject.column for subject in subjects):
        return refused("I deprecate whole assets only. Say so in the column's description.")
    successor, text = "", wish.text
    if heir:
        # The choice that a button has made is of the asset, not of its successor.
        aside = replace(turn, question=replace(turn.question, subject=None))
        found = await find_target(aside, heir, (), ())
        idle = ("successor", "filler", "be", "thing", "of", "mark", "courtesy", "pronoun", *ACTS)
        is_all = heir[0] in wish.after and all(w in heir or w.has(*idle) for w in wish.after)
        if isinstance(found, Subject) and not found.column:
            successor = turn.keep(found.asset, found.parts)
            text = "" if is_all else text
        elif is_all and heir[0].is_identifier:
            told = "I could not tell which asset its successor is: "
            return refused(told, Code(spelled(heir)), ". Give its full name or link.")
    fields = {"deprecated": wish.act == "add", "text": text, "successor": successor}
    return [ProposeDeprecation.model_validate(_about(turn, each) | fields) for each in subjects]


def _successor(words: Words) -> Words:
    swap = first(words, "swap")  # "replace it with"
    is_swap = at_index(words, swap + 1).has("pronoun") and at_index(words, swap + 2).has("as")
    cue = swap + 2 if is_swap else first(words, "successor")
    before = cue - 1 - past(words[:cue][::-1], "filler", "as")
    if cue < len(words) and holds(words[before:cue], "as") and words[before].is_identifier:
        return (words[before],)  # "orders_v2 as its successor"
    start = past(words, "filler", "be", "break", start=cue + 1)
    if at_index(words, start).is_identifier:
        return (words[start],)
    end = next((i for i in range(start, len(words)) if not words[i].is_name), len(words))
    return words[start:end]
