"""“Tell me when…”, “if…, ping us” and “watch…”."""

import re
from dataclasses import dataclass

from core.domain.conversation import Answer, Route
from core.domain.errors import InputError
from core.domain.layout import Buttons, Layout, link, note, paragraph
from core.domain.phrases import quoted
from core.domain.requests import Subscribe, SubscribeToDigest
from core.domain.urns import DATA_KINDS
from core.routing.reading import Reading, Subject
from core.routing.subscribing.conditions import Condition, read_condition, subjects_of, with_titles
from core.routing.subscribing.digests import SCOPES
from core.routing.subscribing.words import Words
from core.subscriptions.events import CHANGES
from core.turn import Turn

_STANDING = {"fresh": "updated", "well": "broken"}
_OFFERS = {"fresh": "Is next updated", "broken": "Breaks", " ".join(CHANGES): "Changes"}


@dataclass(frozen=True)
class _Wish:
    frame: Words  # how it is asked, and for whom
    condition: Words
    has_when: bool = True


async def read_wish(turn: Turn, words: Words, earlier: Words) -> Reading | Answer | None:
    is_for_others = re.search(
        r"(?i)\b(?:tell|notify|ping|alert|let) [@#](?!this\b|here\b)\w", turn.question.text
    )
    if is_for_others and words.has(r"^\w+(?: \S+){1,4} {when}") and not words.has("{question}"):
        raise InputError("I can tell you, or the channel that asks. Others must ask themselves.")
    if not (wish := _wish_in(words)) or words.has("^{watch} {this_place}$"):
        return None
    wanted = wish.condition.before(r"(?<=\S )(?:{purpose}|[.;!?])")
    for_channel = wish.frame.whose == "channel" or wanted.has("{channel}$")
    about = wanted.without("^(?!{limit}){when}|^{news}|{channel}$")
    if about.has("^{likewise}"):  # "has it landed? ping me when it does"
        about = earlier.without("{question_of}|{question}")
    if not _is_about_later(wish, wanted, read_condition(about)):
        return None
    condition = read_condition(await with_titles(turn, about))
    name = condition.name or earlier.first_name
    if isinstance(subjects := await subjects_of(turn, name), Answer):
        is_unsure = wish.frame.has("^{following}") and not name.has("X")
        is_choice = subjects.route is Route.CLARIFY and subjects.pending
        return None if is_unsure and not is_choice else subjects
    events = condition.events
    if not wish.has_when:
        in_frame = read_condition(wish.frame.without("{notice}|{who}|^\\w+")).events
        events = events or in_frame or frozenset({"broken", *CHANGES})
    if not wish.has_when or words.has("{always}"):
        events = frozenset(_STANDING.get(event, event) for event in events)
    return _subscription(
        turn, subjects, events, condition.stray, for_channel, wish.frame.has("{directly}")
    )


def _wish_in(words: Words) -> _Wish | None:
    if parts := words.split(r"^{ask}(?: {soon})*(?= {when}(?!\S))"):
        return _Wish(*parts[1:])
    last = r"(?:{opening} )*{ask}(?: {soon})*(?=$| [,.]| {purpose})"
    if words.has("^{when}") and (parts := words.split(last)):
        return _Wish(parts[1], parts[0])
    if parts := words.split(r"^(?:{notify}|{wishing} hear)(?= {about}(?!\S))") or words.split(
        "^{watch}"
    ):
        if more := parts[2].split("(?:{either} )?{ask}(?= {when})"):  # "…and tell us if it breaks"
            return _Wish(more[1].without("{either}"), more[0] + more[2])
        return _Wish(*parts[1:], has_when=False)
    return None


def _is_about_later(wish: _Wish, wanted: Words, condition: Condition) -> bool:
    """“Tell me when it was updated” and “tell me if it is fresh” ask for an answer now."""
    frame = wish.frame
    if not wish.has_when:
        is_named = condition.name or wanted.has("{it}")
        if frame.has("^{following}"):
            return bool(is_named) and not condition.stray
        is_remark = len(frame.tokens) < 3 and not frame.whose and not frame.has("{watch}")
        return not is_remark and not (frame.has("{plainly}") and not wanted.has("{future}"))
    if wanted.has("{you}") and not condition.events:
        return False
    if not frame.has("{plainly}") or wanted.has("{future}|^{always}|^{unmistakably}"):
        return True
    if wanted.has("{question}|{recurring}"):
        return False
    if wanted.has("^{if}"):
        is_feared = frame.has("{know}") and wanted.has("{being} (?:{late}|{broken})")
        is_event = wanted.has("{happens}") and not wanted.has("{being}|{holding}")
        return (is_feared or is_event) and (not condition.stray or wanted.has("{limit}"))
    is_past = wanted.has("{past}") and not wanted.has("{being}|{having}|{happens}")
    is_known = bool(condition.events) or wanted.has("{limit}") or frame.has("{know}")
    return is_known and not is_past and not wanted.has("^{when} {being}")


def _subscription(
    turn: Turn,
    subjects: list[Subject],
    events: frozenset[str],
    stray: Words,
    for_channel: bool,
    directly: bool,
) -> Reading | Answer:
    first = subjects[0]
    if first.asset.kind not in DATA_KINDS:
        said = paragraph(link(first.asset), f" is a {first.asset.sort}, and I watch single assets.")
        offer = SubscribeToDigest(asset=first.asset.urn, for_channel=for_channel)
        offers = [Buttons((offer.button("Send a morning digest of it"),))]
        return Answer(Route.SUBSCRIPTION, (said, *(offers if first.asset.kind in SCOPES else ())))
    if first.column and events & {"schema", "deprecation"} and events <= set(CHANGES):
        events = frozenset({"schema"})
    urn, *others = dict.fromkeys(turn.keep(each.asset, each.parts) for each in subjects)
    request = Subscribe(
        asset=urn,
        events=" ".join(sorted(events)),
        column=first.column,
        for_channel=for_channel,
        directly=directly,
        others=tuple(others),
    )
    if not events or stray.has("{limit}"):
        choices = (request.model_copy(update={"events": e}).button(t) for e, t in _OFFERS.items())
        said = paragraph("I cannot watch for that. I can tell when ", link(first.asset), ":")
        return Answer(Route.SUBSCRIPTION, (said, Buttons(tuple(choices))), (urn,))
    notes: Layout = tuple(note(*each.caveat) for each in subjects if each.caveat)
    if stray:
        notes += (note(f"I did not use {quoted(stray.typed)} from your message."),)
    return Reading((request,), notes, is_guess=bool(stray))
