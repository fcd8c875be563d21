"""Divides a message into clauses, and masks the names in each: X for a name, C for a column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

from core.domain.assets import Asset
from core.routing.classifier import Wording
from core.routing.language import PLATFORMS, language, says, unpadded
from core.routing.mentions import Mention
from core.routing.names import Name, Weight, is_typo, key_of, name_of, places_of
from core.routing.slots import Slot, column_extent, is_beside_column_noun, is_sure, place, word_at
from core.routing.spans import Role, Span, is_identifier
from core.routing.tokens import Shape, Token

Masks = dict[int, tuple[int, str]]  # from a token up to another, and what stands for them
_MAX_CLAUSES = 8
_ARTICLES = ("the", "our", "a", "an")
_HYPHENATED = re.compile(r"[A-Za-z]+-[A-Za-z]+")  # as likely "mid-May" as a name


@dataclass(frozen=True)
class Clause:
    masked: str
    slots: tuple[Slot, ...] = ()  # in the order of the text
    mentions: tuple[Mention, ...] = ()  # those that were not masked too
    column: str = ""
    topic: str = ""
    words: frozenset[str] = frozenset()
    start: int = 0  # in tokens
    end: int = 0
    spans: tuple[Span, ...] | None = None  # None until the message has been tagged
    worded: str = ""  # see `Wording`
    outline: str = ""

    @property
    def wording(self) -> Wording:
        return Wording(self.masked, self.worded or self.masked, self.outline or self.masked)

    @property
    def lead(self) -> Slot | None:
        """The name that the clause is most likely about."""
        return max(self.slots, key=_standing, default=None)

    @property
    def is_named(self) -> bool:
        """Whether it surely names an asset, known or not."""
        mention = self.lead.mention if self.lead else None
        return bool(mention and (mention.is_data or mention.name.weight is Weight.DELIBERATE))

    @property
    def has_sure_lead(self) -> bool:
        return bool(self.lead and is_sure(self.lead, self.spans or ()))

    @property
    def refers_back(self) -> bool:
        return bool(self.words & language().pronouns)


def _standing(slot: Slot) -> tuple[int, ...]:
    mention = slot.mention
    is_titled = mention.is_data and mention.is_exact and slot.kind is not None
    return (
        not mention.name.text.endswith("__"),  # a package's prefix, which many tables share
        Weight.DELIBERATE if is_titled else mention.name.weight,
        mention.is_data,
        mention.is_exact,
        slot.prominence,
    )


@dataclass(frozen=True)
class Message:
    tokens: list[Token]
    names: list[Name]
    mentions: list[Mention] = field(default_factory=list)
    current: Asset | None = None  # what "it" means, where its columns are known
    has_subject: bool = False  # whether "it" means anything
    spans: tuple[Span, ...] | None = None

    @cached_property
    def whole(self) -> Clause:
        return self._clause(0, len(self.tokens))

    def plain(self) -> str:
        return self._masked(0, len(self.tokens), {})

    @cached_property
    def clauses(self) -> list[Clause]:
        bounds = list(self._bounds())
        if len(bounds) == 1:
            return [self.whole] if self.whole.masked else []
        if len(bounds) > _MAX_CLAUSES:
            bounds[_MAX_CLAUSES // 2 : -_MAX_CLAUSES // 2] = []
        hosts = [slot.mention for slot in self.whole.slots if slot.mention.is_data]
        clauses = (self._clause(start, end, hosts) for start, end in bounds)
        return [clause for clause in clauses if clause.masked]

    @property
    def has_request(self) -> bool:
        return any(says("request", clause.masked) for clause in self.clauses)

    def _bounds(self) -> Iterator[tuple[int, int]]:
        named = {i for m in self.mentions for i in range(m.name.start, m.name.end)}
        named |= {i for span in self.spans or () for i in range(span.start, span.end)}
        start = 0
        for index, token in enumerate(self.tokens):
            is_break = token.shape is Shape.MARK or token.word in language().conjunctions
            if is_break and index not in named and not self._is_in_list(index):
                if index > start:
                    yield start, index
                start = index + 1
        if start < len(self.tokens):
            yield start, len(self.tokens)

    def _is_in_list(self, index: int) -> bool:
        """The comma or the "and" between two assets' names."""
        tables = [m.name for m in self.mentions if m.is_data and m.name.weight]
        after = index + 1 + (word_at(self.tokens, index + 1) in language().articles)
        is_joiner = self.tokens[index].word in {",", *language().conjunctions}
        return (
            is_joiner
            and index in {n.end for n in tables}
            and any(
                name.start == after and word_at(self.tokens, name.end) not in language().followers
                for name in tables
            )
        )

    def _clause(self, start: int, end: int, hosts: Sequence[Mention] = ()) -> Clause:
        names = [name for name in self.names if start <= name.start and name.end <= end]
        mentions = _longest([m for m in self.mentions if start <= m.name.start < m.name.end <= end])
        words = frozenset(t.word for t in self.tokens[start:end] if t.shape is Shape.FAMILIAR)
        refers_back = (self.has_subject or bool(hosts)) and bool(words & language().pronouns)
        column_name, column = self._column(names, mentions, hosts, refers_back)
        if column_name:
            mentions = [m for m in mentions if not m.name.overlaps(column_name)]
        slots = self._slots(start, end, names, mentions, column_name, refers_back)
        if hosts:  # another clause names an asset, so a mere odd word in this one does not
            slots = [
                s
                for s in slots
                if s.mention.assets
                or s.mention.name.weight > 1
                or s.kind
                or words & language().meaning
            ]
        masks = {slot.start: (slot.end, "C in X" if slot.mention.column else "X") for slot in slots}
        if column_name:
            first, last = column_extent(self.tokens, column_name.start, column_name.end)
            masks[max(first, start)] = (last, "C")
        content = [*self._runs(start, end, set()), *(m.name for m in mentions if m.name.weight)]
        indices = sorted({index for name in content for index in range(name.start, name.end)})
        if len(slots) == 1 and not column_name:  # odd words well before the name are not the topic
            indices = [index for index in indices if index >= slots[0].start - 2]
        if (tail := self._tail(start, end)) and set(indices) <= set(tail):
            indices = tail
        topic = " ".join(self.tokens[index].text for index in indices).strip()
        spans = self.spans and tuple(span for span in self.spans if span.overlaps(start, end))
        sure = {slot.start for slot in slots if is_sure(slot, spans or ())}
        if column_name and is_identifier(self.tokens[column_name.start]):
            sure.add(max(first, start))
        return Clause(
            self._masked(start, end, masks),
            tuple(slots),
            tuple(mentions),
            column,
            topic
            or " ".join(slot.mention.name.text for slot in slots)
            or self._last_content_word(start, end),
            words,
            start,
            end,
            spans,
            *(self._outlined(start, end, masks, sure, spans) if spans else ()),
        )

    def _outlined(
        self, start: int, end: int, masks: Masks, sure: set[int], spans: Sequence[Span]
    ) -> tuple[str, str]:
        """With the spans in their own words, and with them masked."""
        kept = {
            at: (stop, mask)
            for at, (stop, mask) in masks.items()
            if at in sure or not any(span.overlaps(at, stop) for span in spans)
        }
        outline = dict(kept)
        for span in spans:
            if not any(span.overlaps(at, stop) for at, (stop, _) in kept.items()):
                is_table = span.role is Role.TABLE
                has_article = is_table and word_at(self.tokens, span.start - 1) in _ARTICLES
                outline[max(start, span.start - has_article)] = (span.end, "X" if is_table else "D")
        return self._masked(start, end, kept), self._masked(start, end, outline)

    def _column(
        self, names: list[Name], mentions: list[Mention], hosts: Sequence[Mention], is_it: bool
    ) -> tuple[Name | None, str]:
        known = language()
        tables = [m for m in mentions if m.is_data and m.name.weight]
        if any(mention.column for mention in mentions):
            return None, ""
        unlisted: tuple[Name | None, str] = (None, "")
        runs = {(n.start, n.end) for n in self._runs(0, len(self.tokens), _covered(tables))}
        for name in sorted(names, key=lambda n: (n.start - n.end, -n.weight, n.start)):
            own = next((m for m in tables if m.name.overlaps(name)), None)
            others = [m for m in tables or hosts if not m.name.overlaps(name)]
            assets = [a for m in others for a in m.assets] or list(filter(None, [self.current]))
            if own and own.name.end - own.name.start > name.end - name.start:
                continue
            after = name.end + (word_at(self.tokens, name.end) in known.meaning)
            joiner = word_at(self.tokens, after)
            is_placed = joiner in (known.within if name.weight else known.inside) and (
                is_it or any(0 < m.name.start - after <= 4 for m in others)
            )
            is_generic = word_at(self.tokens, name.start) in known.generic
            if is_generic and joiner not in known.stop:  # "what values can status take in X"
                is_placed = word_at(self.tokens, after + 1) in known.inside and bool(others)
            is_called = is_beside_column_noun(self.tokens, name)
            is_marked = is_placed or is_called or after > name.end
            if others and not is_marked and not any(mention.is_exact for mention in others):
                continue
            if (
                own
                and own.is_exact
                and own.name.key == name.key
                and not (is_marked and (others or is_it))
            ):
                continue
            if not name.weight and not is_marked:
                is_generic = word_at(self.tokens, name.start) in known.generic - known.cues
                if name.end - name.start == 1 and not is_generic:
                    continue
            if column := _column_called(name, assets):
                return name, column
            before = word_at(self.tokens, name.start - 1)
            is_word = before in known.articles and {name.key}.isdisjoint(known.cues | known.columns)
            is_free = not own.is_exact if own else is_word and name.end - name.start == 1
            is_stray = (name.start, name.end) in runs or (is_called and is_free)
            is_removed = before in known.words["removals"]
            is_meant = is_called or (is_placed and (is_removed or name.weight is Weight.DELIBERATE))
            if is_stray and is_meant and (others or is_it) and not unlisted[0]:
                unlisted = (name, name.text)
        return unlisted

    def _slots(
        self,
        start: int,
        end: int,
        names: list[Name],
        mentions: list[Mention],
        column: Name | None,
        refers_back: bool,
    ) -> list[Slot]:
        taken = set(range(column.start, column.end)) if column else set()
        outside = {start - 1, end} | taken

        def placed(chosen: list[Mention]) -> list[Slot]:
            others = outside | _covered(chosen)
            return [place(self.tokens, mention, others, names) for mention in chosen]

        named = [m for m in mentions if m.name.weight]
        runs = self._runs(start, end, taken | _covered(named))
        strays = [Mention(name) for name in runs]
        sure = [m for m in named + strays if m.is_data or m.name.weight is Weight.DELIBERATE]
        if any(mention.is_data and mention.is_exact for mention in sure):
            sure = [m for m in sure if m.assets or not _HYPHENATED.fullmatch(m.name.text)]
        slots = placed([m for m in sure if not _is_qualifier(m, sure)])
        if any(slot.mention.is_exact for slot in slots):
            slots = [slot for slot in slots if slot.mention.is_exact or slot.prominence]
        if slots:
            return sorted(slots, key=lambda slot: slot.start)
        weak = [m for m in mentions if not m.name.weight and m.is_data]
        candidates = [slot for m in named + strays + weak for slot in placed([m])]
        if not candidates:
            candidates = placed([Mention(name) for name in names if self._is_titled(name)][-1:])
        is_alone = len(candidates) == 1 and self._is_all_there_is(candidates[0], start, end)
        if refers_back or column:
            candidates = [s for s in candidates if s.prominence > 1 and s.mention.name.weight]
        elif self.has_subject and not is_alone:
            candidates = [
                s for s in candidates if s.prominence > (s.mention in weak) or s.mention in named
            ]

        def likelihood(slot: Slot) -> tuple[int, ...]:
            is_named = slot.mention in named
            return (slot.prominence + (2 if is_named else 0), slot.mention.name.weight, slot.start)

        return sorted(candidates, key=likelihood)[-1:]

    def _is_titled(self, name: Name) -> bool:
        """Familiar words between an article and a noun, as in "the top sources dashboard"."""
        known = language()
        before, after = word_at(self.tokens, name.start - 1), word_at(self.tokens, name.end)
        words = {token.word for token in self.tokens[name.start : name.end]}
        if words & (known.words["most"] | known.words["fewest"]) and len(words) == 1:
            return False
        if after in known.kinds and before in known.articles:
            is_plain = words & (known.cues | known.kinds.keys() | PLATFORMS.keys())
            return not (self.has_subject and is_plain)
        is_object = before in known.introducers | known.holding and after in "?."
        return is_object and words <= known.generic and not self.has_subject

    def _is_all_there_is(self, slot: Slot, start: int, end: int) -> bool:
        """As in "and invoices?" or "invoices owner"."""
        rest = (*self.tokens[start : slot.start], *self.tokens[slot.end : end])
        words = [t.word for t in rest if t.shape is not Shape.MARK]
        is_bare = set(words) <= language().stop or (len(words) == 1 and slot.start == start)
        return is_bare and bool(slot.mention.name.weight)

    def _runs(self, start: int, end: int, taken: set[int]) -> Iterator[Name]:
        """Each identifier, and each run of words that the language does not explain."""
        index = start
        while index < end:
            stop = index
            while stop < end and stop not in taken and self._is_content(stop):
                stop += 1
            name = name_of(self.tokens, index, min(stop, index + 6))
            if name.weight or (name.text and is_beside_column_noun(self.tokens, name)):
                yield name
            elif index not in taken and self.tokens[index].shape in (Shape.IDENTIFIER, Shape.URN):
                yield name_of(self.tokens, index, index + 1)
            index = max(stop, index + 1)

    def _is_content(self, index: int) -> bool:
        token = self.tokens[index]
        if self.spans and not any(span.overlaps(index, index + 1) for span in self.spans):
            return False
        if self.spans == () and self.has_subject:
            return False
        if token.shape is Shape.UNFAMILIAR:
            return corrected(token.word) == token.word
        return token.shape is Shape.FAMILIAR and token.word in language().generic

    def _tail(self, start: int, end: int) -> list[int]:
        """The words after "about" or "for", familiar or not."""
        known, tail = language(), list[int]()
        first = next((i for i in range(start, end) if self.tokens[i].word in known.about), end)
        for index, token in enumerate(self.tokens[first:end], first):
            if token.shape is not Shape.MARK and token.word not in known.stop | known.about:
                tail += [index] * (token.word not in known.kinds and token.word not in known.data)
            elif tail:
                break
        return tail

    def _last_content_word(self, start: int, end: int) -> str:
        known = language()
        words = [t.word for t in self.tokens[start:end] if t.shape is not Shape.MARK]
        generic = [word for word in words if word in known.generic]
        rest = [w for w in words if w not in known.stop and w not in known.kinds]
        fresh = [word for word in rest if word not in known.cues and word not in PLATFORMS]
        return " ".join(generic or fresh[-1:] or rest[-1:])

    def _masked(self, start: int, end: int, masks: Masks) -> str:
        words, index = [], start
        while index < end:
            token = self.tokens[index]
            if index in masks:
                index, mask = masks[index]
                words.append(mask)
                continue
            if token.shape is not Shape.MARK:
                is_unfamiliar = token.shape is Shape.UNFAMILIAR
                words.append(corrected(token.word) if is_unfamiliar else token.word[:40])
            index += 1
        return unpadded(" ".join(words))


def corrected(word: str) -> str:
    """`onws` is `owns`. Short words have too many neighbours, so only a swap counts in them."""
    if len(word) < 4 or word in language().written:
        return word
    cues = language().cues
    for cue, _, _ in sorted(process.extract(word, cues, scorer=OSA.distance, score_cutoff=1)):
        is_slip = len(cue) > 5 and word[0] == cue[0] and cue not in (word + "s", word[:-1])
        if sorted(cue) == sorted(word) or is_slip:
            return str(cue)
    return word


def _longest(mentions: list[Mention]) -> list[Mention]:
    """Where two overlap, the longer stands."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda m: (m.name.start - m.name.end, not m.is_exact)):
        if not any(mention.name.overlaps(other.name) for other in kept):
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.name.start)


def _covered(mentions: Sequence[Mention]) -> set[int]:
    return {index for m in mentions for index in range(m.name.start, m.name.end)}


def _is_qualifier(mention: Mention, mentions: list[Mention]) -> bool:
    """Such as the schema in "orders in sales_mart"."""
    others = (a for other in mentions if other is not mention for a in other.assets)
    return any(mention.name.key in places_of(asset) for asset in others)


def _column_called(name: Name, assets: Sequence[Asset]) -> str:
    columns = [column.name for asset in assets for twin in asset.twins for column in twin.columns]
    keys = {key_of(column): column for column in reversed(columns)}
    if exact := keys.get(name.key):
        return exact
    if not name.weight:
        return ""
    close = process.extract(name.key, list(keys), scorer=OSA.distance, score_cutoff=2, limit=3)
    return next((keys[key] for key, _, _ in close if is_typo(name.text, keys[key])), "")


def corrected_column(asset: Asset, typed: str) -> str:
    return _column_called(Name(typed), [asset]) or typed
