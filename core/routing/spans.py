"""Tells the words for a table, and for something in one, from the rest of a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import groupby

from core.domain.urns import DATA_KINDS
from core.matching.encoder import Encoder
from core.routing import network
from core.routing.language import ENVIRONMENTS, PLATFORMS, language
from core.routing.linear import Weights, chances, weights_of
from core.routing.tokens import Shape, Token

_NAME = "X"


class Role(StrEnum):
    TABLE = "table"  # "the weekly claims mart"
    DETAIL = "detail"  # a measure, a column, a condition or a term
    FRAMING = "framing"


@dataclass(frozen=True)
class Span:
    role: Role
    start: int  # in tokens
    end: int
    words: tuple[str, ...]  # but the stop words

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


def is_identifier(token: Token) -> bool:
    """As against "opt-in" and "a quoted phrase", which are prose."""
    is_prose = token.text.replace("-", "").replace("/", "").replace(" ", "").isalpha()
    is_camel = not (token.text[1:].islower() or token.text.removesuffix("s").isupper())
    is_camel &= token.text.isalpha()
    return token.shape is Shape.URN or (
        token.shape is Shape.IDENTIFIER and (is_camel or not is_prose)
    )


def words_in(tokens: Sequence[Token]) -> list[str]:
    return [_NAME if is_identifier(token) else token.word[:40] for token in tokens]


def roles_of(words: Sequence[str], encoder: Encoder | None, weights: Weights) -> list[Role]:
    """Words that touch are one span, so they share the likelier of the two roles."""
    odds = chances(network.read(words, encoder, weights)[0]).tolist()
    roles: list[Role] = []
    said = zip(words[-network.MAX_WORDS :], odds, strict=True)
    for is_framing, run in groupby(said, lambda pair: pair[1][2] > _least_framing(pair[0])):
        tables, details, _ = zip(*(each for _, each in run), strict=True)
        role = Role.TABLE if sum(tables) > sum(details) else Role.DETAIL
        roles += [Role.FRAMING if is_framing else role] * len(tables)
    return roles


@lru_cache(maxsize=512)  # identifiers are masked, so wordings recur
def _roles(words: tuple[str, ...], encoder: Encoder | None) -> Sequence[Role]:
    return roles_of(words, encoder, weights_of("network"))


def _least_framing(word: str) -> float:
    """Losing a word of content costs more than keeping an idle one."""
    known = language()
    return 0.5 if word in known.vocabulary else 0.8 if word in known.written else 0.97


def spans_in(tokens: Sequence[Token], encoder: Encoder | None) -> tuple[Span, ...] | None:
    """None in a language that the tagger was not trained on."""
    start = max(0, len(tokens) - network.MAX_WORDS)
    words = words_in(tokens[start:])
    if not words or not language().is_english(" ".join(words)):
        return None
    roles = _roles(tuple(words), encoder)
    tagged = (
        Role.FRAMING if word == _NAME or not word[-1:].isalnum() else role
        for word, role in zip(words, roles, strict=True)
    )
    spans: list[Span] = []
    for role, run in groupby(tagged):
        end = start + len(list(run))
        spans += span_at(tokens, role, start, end) if role is not Role.FRAMING else []
        start = end
    return tuple(spans)


def span_at(tokens: Sequence[Token], role: Role, start: int, end: int) -> list[Span]:
    """None where it has only stop words and identifiers."""
    prose = (token.word for token in tokens[start:end] if not is_identifier(token))
    idle = language().stop | language().words["light"]
    words = tuple(word for word in prose if word not in idle)
    return [Span(role, start, end, words)] if words else []


def phrase_of(tokens: Sequence[Token], spans: Sequence[Span]) -> str:
    """As it was typed, with the small words between spans that stand close together."""
    stretches: list[range] = []
    for start, end in sorted({(span.start, span.end) for span in spans}):
        is_close = stretches and start - stretches[-1].stop <= 2
        stretches.append(range(stretches.pop().start if is_close else start, end))
    typed = (
        [tokens[n].text for n in each if tokens[n].shape is not Shape.MARK] for each in stretches
    )
    return ", ".join(" ".join(filter(None, words)) for words in typed)


def sought_words(spans: Sequence[Span]) -> str:
    """Without the nouns for a table or a column."""
    known = language()
    idle = known.columns | known.data | known.copies | ENVIRONMENTS.keys() - known.layers.keys()
    words: list[str] = []
    for span in spans:
        *first, last = span.words
        is_noun = known.kinds.get(last.removesuffix("s")) in DATA_KINDS and first and last != "flow"
        words += first if is_noun else span.words
    words = [w for w in words if w not in idle and w not in PLATFORMS]
    return " ".join([w for w in words if w not in known.framing or w in known.layers] or words)


def table_words(spans: Sequence[Span]) -> str:
    layers = language().layers
    return " ".join(layers.get(word, word) for word in sought_words(spans).split())
