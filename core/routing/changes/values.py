"""Which words of a request name an owner, a tag, a term or a domain. The catalogue decides."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from rapidfuzz.distance import OSA

from core.domain.entities import Entity, Query
from core.domain.people import Person
from core.domain.phrases import words_of
from core.domain.urns import Kind, id_of, is_urn
from core.routing.changes.words import LABELS, Word, Words, at_index, holds, past, spelled
from core.routing.language import language
from core.routing.names import key_of
from core.turn import Turn
from core.writeback.labels import SORTS

_LONGEST_NAME = 6  # in words
_MOST_SPANS = 60
_EXACT, _PARTLY, _SLIP = 3, 2, 1


@dataclass(frozen=True, slots=True)
class Value:
    """Some words, and what they may name."""

    among: Words
    start: int
    end: int
    entities: tuple[Entity, ...] = ()  # that fit equally well
    fit: int = 0

    @property
    def words(self) -> Words:
        return self.among[self.start : self.end]

    @property
    def text(self) -> str:
        return spelled(self.words).strip("`\"'“”‘’@")

    @property
    def cue(self) -> Words:
        """The word that leads to it, past any article."""
        before = self.among[: self.start][::-1]
        at = past(before, "filler", "team")
        is_out_of = at_index(before, at).text == "of" and at_index(before, at + 1).has("from")
        return (at_index(before, at + is_out_of),)

    @property
    def is_exact(self) -> bool:
        return self.fit > _SLIP

    @property
    def likelihood(self) -> int:
        """That it is the value and not the target, from where it stands."""
        before, after = at_index(self.among, self.start - 1), at_index(self.among, self.end)
        noun = at_index(self.among, past(self.among, "as", "filler", "team", start=self.end))
        is_beside_kind = noun.has(*LABELS) and after.text not in ("'s", "’s")
        is_cut = (before.is_name and not before.is_identifier) or (
            after.is_name and not after.is_identifier
        )
        return (
            2 * (holds(self.cue, "as") or (holds(self.cue, *LABELS) and not is_beside_kind))
            + 2 * is_beside_kind
            + holds(self.cue, "to")
            - holds(self.cue, "of")
            + holds(self.cue, "as", "to")
            - 3 * any(word.is_identifier for word in self.words)
            - 4 * after.has("thing")
            - 3 * is_cut
        )

    def overlaps(self, other: "Value") -> bool:
        return self.among is other.among and self.start < other.end and other.start < self.end


def spans_in(words: Words) -> Iterator[Value]:
    for start, word in enumerate(words):
        for end in range(start + 1, min(start + _LONGEST_NAME, len(words)) + 1):
            span = words[start:end]
            if span[-1].has("mark"):
                break
            is_edged = not any(w.has("of", "and", "mark", "be") for w in (word, span[-1]))
            is_edged = is_edged and word.text not in ("'t", "’t")  # of "isn't"
            if is_edged and any(w.is_name or w.has("deprecation") for w in span):
                yield Value(words, start, end)


def sorts_of(kind: str, verb: Word, words: Words) -> tuple[str, ...]:
    """People call terms tags; nobody who flags a table to Ana makes her its owner."""
    if kind in ("tag", "term") or (not kind and verb.has("marks")):
        return ("tag", "term")
    return (kind,) if kind else ("owner",) if holds(words, "team") else LABELS


async def candidates(turn: Turn, spans: Sequence[Value], sorts: Iterable[str]) -> list[Entity]:
    """Whatever any of the spans may name, in one request."""
    kinds = tuple(kind for kind, sort in SORTS.items() if sort in sorts)
    texts = [span.text for span in spans[:_MOST_SPANS]]
    names = [form for text in texts for form in _spellings(text)]
    names += [
        each for s in spans if (p := person_of(turn, s)) for each in (p.email, p.name) if each
    ]
    single = [text for text in texts if text.replace("-", "").isalnum() and len(text) > 2]
    queries = [Query(kinds, names=tuple(dict.fromkeys(names)))] if names else []
    if single:
        # A name may begin with an emoji that nobody types.
        ends = (*single, *(text for text in texts if 0 < text.count(" ") < 3))
        queries.append(Query(kinds, prefixes=tuple(single), suffixes=ends))
        queries.append(Query(kinds, prefixes=tuple({text[:3] for text in single})))
    found = (
        [e for hits in await turn.catalog.search(queries) for e in hits.entities] if names else []
    )
    if urns := [text for text in texts if is_urn(text)]:
        found += [
            e for e in (await turn.catalog.get(urns)).values() if e.exists and e.kind in kinds
        ]
    return list({entity.urn: entity for entity in found}.values())


def matched(turn: Turn, spans: Iterable[Value], entities: Sequence[Entity]) -> list[Value]:
    """The spans that name something, the likeliest first, none inside another."""
    found = []
    for span in spans:
        fits = {entity.urn: _fit(span, person_of(turn, span), entity) for entity in entities}
        if best := max(fits.values(), default=0):
            fitting = tuple(entity for entity in entities if fits[entity.urn] == best)
            found.append(replace(span, entities=fitting, fit=best))
    kept: list[Value] = []
    for value in sorted(found, key=lambda v: (_is_padded(v), v.start - v.end, -v.fit)):
        if not any(map(value.overlaps, kept)):
            kept.append(value)
    return sorted(kept, key=lambda value: (-value.likelihood - value.fit, value.start))


def _is_padded(value: Value) -> bool:
    """ "A PII" and "Ana's" are one slip from the name that they hold."""
    return not value.is_exact and (value.words[0].has("filler") or value.words[-1].has("filler"))


def person_of(turn: Turn, span: Value) -> Person | None:
    """ "Me", or someone who was mentioned."""
    if len(span.words) == 1 and holds(span.words, "myself"):
        return turn.question.asker
    return next((p for p in turn.question.mentioned if p.email and p.email == span.text), None)


def _spellings(text: str) -> list[str]:
    parts = text.replace("-", " ").replace("_", " ").split()
    return [text, *(gap.join(parts) for gap in ("", " ", "_", "-") if len(parts) > 1)]


def _fit(span: Value, person: Person | None, entity: Entity) -> int:
    key, name = key_of(span.text), key_of(entity.name)
    if person and person.email and entity.email:  # Slack's name for them may not be DataHub's
        return _EXACT * (person.email.lower() == entity.email.lower())
    if person:
        return _PARTLY * (key_of(person.name) == name and entity.kind is Kind.USER)
    in_full = "".join(language().abbreviations.get(word, word) for word in words_of(span.text))
    if not key:
        return 0
    if key in (name, key_of(entity.email)) or span.text == entity.urn:
        return _EXACT
    login = id_of(entity.urn)
    parts = [login, login.rpartition(".")[2] if entity.kind is Kind.TERM else ""]
    if entity.kind is Kind.USER:
        parts += [entity.email.partition("@")[0], *entity.name.split()]
    elif entity.kind is Kind.GROUP and (span.text.istitle() or _is_team(span)):
        parts += entity.name.split()
    if key in map(key_of, parts) or in_full == name:
        return _PARTLY
    # "Tier2" is not a slip for "Tier1".
    is_slip = len(key) > 4 and key.isalpha() and OSA.distance(key, name, score_cutoff=1) <= 1
    return _SLIP if is_slip else 0


def _is_team(span: Value) -> bool:
    return at_index(span.among, span.end).has("team") or at_index(span.among, span.start - 1).has(
        "team"
    )
