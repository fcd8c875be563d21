"""Reads a wish to be told of something later, to stop being told, or to list such wishes.

Who is to hear, of what event and about which asset are read separately, so that any way to ask
goes with any event. The words are in each language's `subscribing.toml`.
"""

from collections.abc import Sequence

from core.domain.conversation import Answer, Route, reply
from core.domain.errors import InputError
from core.domain.requests import ListSubscriptions, Request
from core.routing.reading import Reading
from core.routing.subscribing.digests import is_digest, read_digest
from core.routing.subscribing.stopping import read_stop
from core.routing.subscribing.wishes import read_wish
from core.routing.subscribing.words import Words, has_cue
from core.routing.tokens import Token
from core.turn import Turn

_MAX_TOKENS = 80
_MAX_SENTENCES = 6


async def read_subscription(turn: Turn, tokens: Sequence[Token]) -> Reading | Answer | None:
    """None where the message is about something else."""
    question = turn.question
    is_expected = question.asker and question.asker.id == turn.context.asker
    if not (question.addressed or (is_expected and "@" not in question.text)):
        return None
    if len(tokens) > _MAX_TOKENS or not has_cue(whole := Words.of(tokens)):
        return None
    try:
        read = await _read(turn, whole)
    except InputError as error:
        read = reply(Route.SUBSCRIPTION, str(error), private=True)
    if isinstance(read, Answer) and not question.addressed:  # people say such things to each other
        return read if read.pending and read.route is Route.CLARIFY else None
    return Reading((read,)) if isinstance(read, Request) else read


async def _read(turn: Turn, whole: Words) -> Request | Reading | Answer | None:
    """It may follow some background, as a sentence of its own."""
    starts = [0, *(span.stop for span in whole.spans("{pause}"))]
    for start in starts[:_MAX_SENTENCES]:
        words = whole[start:].after("^(?:{opening} )*{opening}").without("(?:{closing} ?)+$")
        earlier = whole[:start]
        if earlier.has("{errand}"):  # "can you rerun it and tell me when it is done?"
            return None
        if not earlier and words.has("^{list}$"):
            return ListSubscriptions(whose="channel" if words.whose == "channel" else "")
        if words.has("^(?:{stop}|{end})") and (read := await read_stop(turn, words, earlier)):
            return read
        if is_digest(words):
            return await read_digest(turn, words)
        if wish := await read_wish(turn, words, earlier):
            return wish
    return None
