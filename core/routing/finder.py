"""Reads one message against the catalogue: which names it holds, and what "it" means."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import replace

from core.domain.conversation import Answer
from core.domain.entities import Part
from core.domain.requests import Investigate
from core.routing import replies
from core.routing.alert_cases import read_cases
from core.routing.alert_clues import looks_like_alert
from core.routing.alerts import find_in_alert
from core.routing.clauses import Clause, Message
from core.routing.language import ENVIRONMENTS, PLATFORMS, language, says
from core.routing.mentions import Mention, match_names, read_urns, search_names
from core.routing.names import Name, Weight, name_of, names_in
from core.routing.reading import Subject
from core.routing.references import with_references
from core.routing.slots import Slot, word_at
from core.routing.spans import Span, is_identifier, span_at, spans_in
from core.routing.subjects import Need, Unknown, resolve, settle, subject_at
from core.routing.tokens import Shape, Token, tokenize
from core.turn import Turn


async def find_subject(turn: Turn, text: str, parts: Collection[Part] = ()) -> Subject | Answer:
    """The asset and column that `text` names, or the thread's where it names none."""
    finder = Finder(turn, text, with_references(tokenize(text), turn.context, None))
    await finder.search(parts)
    return await finder.subject_of(finder.message.whole, Need(frozenset(parts)))


class Finder:
    def __init__(self, turn: Turn, text: str, tokens: list[Token] | None = None) -> None:
        self._turn, question = turn, turn.question
        # A thread's first message may be the question itself.
        self.alert = question.alert if question.alert.strip() != text.strip() else ""
        tokens = _with_name_restored(tokens or tokenize(text), turn.context.name)
        has_subject = bool(turn.context.subject or self.alert or question.subject)
        self.message = Message(tokens, names_in(tokens), has_subject=has_subject)
        self.logged: list[
            Investigate
        ] = []  # what its failures are about, once `alerted` has looked
        self._pasted = text if looks_like_alert(text) else ""
        self._is_tagged = False
        self._spans: tuple[Span, ...] | None = None
        self._current: Subject | Answer | None = None
        self._resolved: dict[tuple[Name, str], Subject | Answer | Unknown] = {}

    async def tag(self, is_known: Callable[[str], object]) -> None:
        """Marks the words for a table, or for something in one, unless the wording is known."""
        plain = self.message if self.message.spans is None else replace(self.message, spans=None)
        if all(is_known(clause.masked) for clause in plain.clauses):
            self.message = plain
        elif self.message.spans is None and (spans := await self._tagged()) is not None:
            self.message = replace(plain, spans=spans)

    async def spans_of(self, clause: Clause) -> list[Span]:
        if clause.spans is not None:
            return list(clause.spans)
        spans = await self._tagged() or ()
        # Its wording is in the corpus, so nothing but its names can be content.
        named = [(slot.start, slot.end) for slot in clause.slots]
        tokens = self.message.tokens
        return [
            each
            for start, end in named
            for span in [span for span in spans if span.overlaps(start, end)][:1]
            for each in span_at(tokens, span.role, start, end)
        ]

    async def _tagged(self) -> tuple[Span, ...] | None:
        known, tokens = language(), self.message.tokens
        idle = known.stop | known.cues - known.generic
        prose = [
            t
            for t in tokens
            if t.word[:1].isalpha() and not (is_identifier(t) or t.word[-1].isdigit())
        ]
        if not self._is_tagged and any(token.word not in idle for token in prose):
            meanings = self._turn.meanings
            self._spans = await asyncio.to_thread(lambda: spans_in(tokens, meanings.encoder))
        self._is_tagged = True
        return self._spans

    async def search(self, parts: Collection[Part]) -> None:
        """Fills in the message's mentions, reading each asset with `parts`."""
        turn, message = self._turn, self.message
        parts = frozenset({*parts, Part.SCHEMA} if self._may_name_column(message.whole) else parts)
        mentions = _promoted(await self._mentions(parts), message.tokens)
        has_table = any(m.is_data and m.is_exact and m.name.weight for m in mentions)
        if turn.context.subject and Part.SCHEMA in parts and not has_table:
            await self.current(parts)
        current = self._current.asset if isinstance(self._current, Subject) else None
        self.message = replace(message, mentions=mentions, current=current)

    async def _mentions(self, parts: frozenset[Part]) -> list[Mention]:
        turn, message, names = self._turn, self.message, self.message.names
        tokens, draft = message.tokens, message.whole
        linked = [name_of(tokens, i, i + 1) for i, t in enumerate(tokens) if t.shape is Shape.URN]
        known = await read_urns(turn.catalog, linked[:6], parts)
        if turn.question.subject:  # the text then only says where its name stands
            self._current = await subject_at(turn, turn.question.subject, parts)
            if isinstance(self._current, Subject):
                known += match_names(names, [self._current.asset], parts)
        elif self._pasted and not linked:
            known = await self._in_pasted(parts)
        lacks_an_end = len(linked) < 2 and draft.masked.count("X") > 1
        is_pronoun = message.has_subject and draft.refers_back and not any(n.weight for n in names)
        if is_pronoun or ((known or self._current) and not lacks_an_end):
            return known
        found = await search_names(turn.catalog, names, parts | {Part.UPSTREAMS})
        return known + [m for m in found if not any(m.name.overlaps(k.name) for k in known)]

    def _may_name_column(self, draft: Clause) -> bool:
        known, message = language(), self.message
        if self._turn.context.column or draft.words & (
            known.columns | known.meaning | (known.generic - known.cues)
        ):
            return True
        single = [name for name in message.names if name.weight and name.end - name.start == 1]
        is_dotted = any(len(name.segments) > 1 for name in single)
        has_urn = any(token.shape is Shape.URN for token in message.tokens)
        is_placed = bool(draft.words & known.inside)
        return is_dotted or is_placed or len(single) + message.has_subject + has_urn > 1

    async def _in_pasted(self, parts: frozenset[Part]) -> list[Mention]:
        """A dbt test's id stands for its model."""
        ids = [name for name in self.message.names if looks_like_alert(name.text)]
        slot = await find_in_alert(self._turn.catalog, self._pasted, parts) if ids else None
        return [replace(slot.mention, name=ids[0])] if slot else []

    async def current(self, parts: Collection[Part]) -> Subject | Answer:
        """What "it" means: the thread's asset, or else its alert's."""
        turn = self._turn
        if self._current is None and turn.context.subject:
            self._current = await subject_at(turn, turn.context.subject, parts)
        return self._current or await self.alerted(parts)

    async def alerted(self, parts: Collection[Part]) -> Subject | Answer:
        turn = self._turn
        if self._current is None or not turn.question.subject:
            found = await read_cases(turn, self.alert, parts) if self.alert else None
            if isinstance(found, Answer):
                return found
            if found:
                self._current, self.logged = found
            elif turn.context.subject:
                self._current = await subject_at(turn, turn.context.subject, parts)
        return self._current or replies.which_asset(bool(self.alert))

    async def resolved(self, slot: Slot, need: Need) -> Subject | Answer | Unknown:
        key = (slot.mention.name, need.column)
        if key not in self._resolved:
            self._resolved[key] = await resolve(self._turn, slot, need)
        return self._resolved[key]

    async def settled(self, slot: Slot, need: Need) -> Subject | Answer:
        found = await self.resolved(slot, need)
        return await settle(self._turn, slot, found, need) if isinstance(found, Unknown) else found

    async def subject_of(self, clause: Clause, need: Need) -> Subject | Answer:
        turn, lead = self._turn, clause.lead
        need = replace(need, column=clause.column)
        if lead and not turn.question.subject:
            return await self.settled(lead, need)
        current = await self.current(need.parts)
        if isinstance(current, Answer):
            return current
        column = clause.column or current.column
        if lead and not column:
            column = lead.mention.column or _column_of_pinned(lead.mention.name, current)
        if not column and not lead and says("that_column", clause.masked):
            column = turn.context.column
        return replace(current, column=column)


def _promoted(mentions: list[Mention], tokens: list[Token]) -> list[Mention]:
    """Everyday words are a name after all where the catalogue has it and they ask nothing."""
    known = language()
    has_rival = any(mention.is_data and mention.name.weight for mention in mentions)

    def is_name(name: Name) -> bool:
        words = {token.word for token in tokens[name.start : name.end]}
        before = name.start - 1 - (word_at(tokens, name.start - 1) in known.articles)
        is_introduced = word_at(tokens, before) in known.introducers
        if words <= known.cues | known.stop | known.kinds.keys() | PLATFORMS.keys():
            after = word_at(tokens, name.end)
            is_object = (
                is_introduced
                and after in {"", "?", ".", *known.introducers}
                and before == name.start - 1
            )
            is_first = name.start == 0 and after in known.followers and not has_rival
            return is_object or is_first or (len(words) > 1 and after in known.kinds)
        return len(words) > 1 or is_introduced or not (has_rival or words & known.generic)

    return [
        replace(m, name=replace(m.name, weight=Weight.PLAIN))
        if not m.name.weight and (m.is_data or m.name.end - m.name.start > 1) and is_name(m.name)
        else m
        for m in mentions
    ]


def _column_of_pinned(name: Name, pinned: Subject) -> str:
    """In `ordrs.total`, after the asset was chosen with a button."""
    column = pinned.asset.column(name.segments[-1]) if len(name.segments) > 1 else None
    return column.name if column else ""


def _with_name_restored(tokens: list[Token], name: str) -> list[Token]:
    """Writes "the postgres one" and "and in dev?" out with the name of the thread's asset."""
    known = language()
    if not name or any(t.shape in (Shape.IDENTIFIER, Shape.URN) for t in tokens):
        return tokens
    words = [token.word for token in tokens]
    content = [t.word for t in tokens if t.shape is not Shape.MARK and t.word not in known.stop]
    for index, word in enumerate(words):
        is_qualifier = word in PLATFORMS or word in ENVIRONMENTS
        is_copy = bool(set(words[index + 1 : index + 2]) & (known.copies - known.stop))
        is_bare = all(
            w == word or w in known.kinds or w in known.copies | known.meaning | known.fillers
            for w in content
        )
        is_bare = is_bare and not set(words) & known.pronouns
        if (is_qualifier and (is_copy or is_bare)) or (
            is_copy and tokens[index].shape is Shape.UNFAMILIAR
        ):
            restored = Token(name, name.casefold(), Shape.IDENTIFIER)
            return [*tokens[: index + 1], restored, *tokens[index + 1 :]]
    return tokens
