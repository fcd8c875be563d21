"""“Send this channel a morning digest of Finance at 8:30”."""

from rapidfuzz import fuzz

from core.domain.assets import Asset, distinct_assets
from core.domain.conversation import Answer, Route, reply
from core.domain.entities import Query
from core.domain.errors import InputError
from core.domain.layout import Code, joined, link
from core.domain.phrases import words_of
from core.domain.requests import SubscribeToDigest
from core.domain.urns import Kind
from core.routing.language import language
from core.routing.subscribing.timetables import split_timetable
from core.routing.subscribing.words import Words, listed, table
from core.routing.tokens import Shape, tokenize
from core.turn import Turn

SCOPES = (Kind.DOMAIN, Kind.GROUP, Kind.TAG, Kind.TERM, Kind.USER)
_CANDIDATES, _SHOWN = 300, 15
_LEAST_LIKENESS = 80  # in per cent


def is_digest(words: Words) -> bool:
    is_ordered = words.has(r"^(?:{send}|{move})(?: \S+){0,6} {digest}|^{bare_digest}")
    is_recurring = words.has("{recurring}") and words.has("{digested}|{digest}")
    is_sent = words.has("^(?:{recurring}.*? )?(?:{send}|{ask})") and not words.has("{question_of}")
    return (is_ordered and not words.has("{digest} {data}")) or (is_recurring and is_sent)


async def read_digest(turn: Turn, words: Words) -> SubscribeToDigest | Answer | None:
    zones = {word: zone for zone, said in table("zones").items() for word in " ".join(said).split()}
    timetable = split_timetable(turn.question.text, zones)
    if words.has("{too_often}"):
        raise InputError("A digest comes once a day at most, on the weekdays that you name.")
    if isinstance(scope := await scope_in(turn, Words.of(tokenize(timetable.rest))), Answer):
        return scope if words.has("digests?|{recurring}") or timetable.at else None
    is_mine = words.without(r"{my} \w*time").whose == "me"
    return SubscribeToDigest(
        asset=turn.keep(scope) if scope else "",
        at=timetable.at,
        zone=timetable.zone,
        days=timetable.days,
        for_channel=not is_mine and bool(turn.question.channel or words.has("{channel}")),
        is_move=words.has("{instead}") or (words.has("^{move}") and not words.has("^{send}")),
    )


async def scope_in(turn: Turn, words: Words) -> Asset | Answer | None:
    """The domain, team or label that a digest is of; None where it names none."""
    if urns := [token.text for token in words.tokens if token.shape is Shape.URN]:
        found = await turn.asset(urns[0])
        return found if found.kind in SCOPES else await _not_found(turn, found.name)
    known = language()
    idle = listed("idle") | known.kinds.keys() | known.stop
    said = words.after("^(?:{opening} )*{opening}").before(r"(?<=\S ){purpose}")
    said = said.without("{digest}|{recurring}|{send}|{move}|{ask}|{who}")
    content, wider = (
        [t.text for t in each.tokens if t.word not in idle and t.shape is not Shape.MARK]
        for each in (said.without("{digested}|{scheduling}"), said)
    )
    typed = " ".join(content)
    queries = [Query((Kind.DOMAIN, Kind.GROUP), limit=_CANDIDATES)]
    queries += [Query(SCOPES, names=(typed, "_".join(content)))] if content else []
    hits = await turn.catalog.search(queries)
    kinds = {known.kinds.get(token.word) for token in said.tokens} & set(SCOPES) or SCOPES
    held = [
        a for a in distinct_assets(e for each in hits for e in each.entities) if a.kind in kinds
    ]
    held.sort(key=lambda asset: SCOPES.index(asset.kind))

    def likeness(asset: Asset) -> float:
        own = "".join(word for word in words_of(asset.name) if word not in idle)
        return max(fuzz.ratio(own, "".join(words_of(" ".join(t)))) for t in (content, wider) if t)

    if wider and held and likeness(best := max(held, key=likeness)) >= _LEAST_LIKENESS:
        return best
    if not content:
        return None
    partly = [asset for asset in held if set(words_of(typed)) <= set(words_of(asset.name))]
    partly = [asset for asset in partly if asset.kind is partly[0].kind]
    return partly[0] if len(partly) == 1 else await _not_found(turn, typed)


async def _not_found(turn: Turn, typed: str) -> Answer:
    [hits] = await turn.catalog.search([Query((Kind.DOMAIN,), limit=_SHOWN)])
    domains = joined(link(Asset.of(entity)) for entity in hits.entities)
    more = f" and {hits.total - _SHOWN:,} more" if hits.total > _SHOWN else ""
    remedy = (" The domains are ", *domains, f"{more}.") if domains else ()
    opening = "A digest is of a domain, a team or a tag, and I found none called "
    return reply(Route.SUBSCRIPTION, opening, Code(typed[:200]), ".", *remedy)
