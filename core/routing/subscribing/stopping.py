"""“Unsubscribe”, “stop telling me about…” and “turn off the digest”."""

from core.domain.conversation import Answer
from core.domain.requests import Unsubscribe
from core.routing.subscribing.conditions import read_condition, subjects_of, with_titles
from core.routing.subscribing.digests import scope_in
from core.routing.subscribing.words import Words
from core.turn import Turn

_KIN = {"fresh": "fresh updated", "broken": "broken late"}


async def read_stop(turn: Turn, words: Words, earlier: Words) -> Unsubscribe | Answer | None:
    is_plain = words.has("^{stop}")
    rest = words.after("^{stop}" if is_plain else "^{end}")
    rest = rest.before(r"(?<=\S )(?:{purpose}|[.;!?])")
    # "Drop the subscriptions table" is about data.
    is_held = rest.has(r"^(?:\S+ ){0,5}{held}(?= {about}(?!\S)| {channel}| {when}| {any_more}|$)")
    if not (is_plain or is_held) or words.has("^{stop} {this_place}$"):
        return None
    request = Unsubscribe(whose=words.whose, everything=rest.has("{everything}"))
    if rest.has("{digest}"):
        if isinstance(scope := await scope_in(turn, rest), Answer):
            return scope
        whose = words.without("^i|^we").whose
        asset = scope.urn if scope else ""
        return request.model_copy(update={"asset": asset, "events": "digest", "whose": whose})
    about = rest.without("{channel}|{when}|{all}|{held}")
    condition = read_condition(await with_titles(turn, about))
    events = " ".join(_KIN.get(event, event) for event in sorted(condition.events))
    request = request.model_copy(update={"events": events})
    name = condition.name or earlier.first_name
    if not name and (request.everything or not turn.context.subject):
        return request
    if isinstance(subjects := await subjects_of(turn, name), Answer):
        return subjects if is_plain or words.has("{my}|{our}") else None
    return request.model_copy(update={"asset": subjects[0].asset.urn})
