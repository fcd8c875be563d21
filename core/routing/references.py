"""Words that point at something an answer showed: "that job", "the second one", "them"."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.phrases import words_of
from core.domain.report import Report
from core.domain.requests import Intent
from core.domain.thread import ThreadContext
from core.domain.urns import Kind, Urn, kind_of, platform_of
from core.routing.clauses import corrected
from core.routing.language import PLATFORMS, language
from core.routing.names import is_typo
from core.routing.tokens import Shape, Token

_MOST = 6
_OF_ITSELF = (Intent.COLUMN, Intent.COLUMNS, Intent.DESCRIPTION, Intent.KEYS, Intent.TESTS)
_ALIKE = {Kind.FLOW: Kind.JOB, Kind.CHART: Kind.DASHBOARD}  # people use either word for both


def with_references(
    tokens: list[Token], context: ThreadContext, report: Report | None
) -> list[Token]:
    """Each reference is replaced by the URNs that it means."""
    tokens = [_spelled(token) for token in tokens]
    done: list[Token] = []
    index = 0
    said = {token.word for token in tokens}
    is_going_back = said & language().words["back"] and 1 in map(language().ordinals.get, said)
    if context.listing and said & language().traits.keys() and said & language().words["picking"]:
        return tokens  # "which of those are views?" narrows the list
    while index < len(tokens):
        end = _end_of_phrase(tokens, index)
        words = [token.word for token in tokens[index:end]]
        meant = _meant(words, context, report)[:_MOST] if words else []
        if is_going_back and words and not any(t.shape is Shape.URN for t in done):
            meant = [ref.urn for ref in context.visited[:1]]
        if not words:
            end, meant = _nicknamed(tokens, index, context)
        for number, urn in enumerate(meant):
            done += [Token("and", "and", Shape.FAMILIAR)] if number else []
            done.append(Token(urn, urn, Shape.URN))
        done += [] if meant else [_as_column(tokens, index, context)]
        index = end if meant else index + 1
    return done


def _spelled(token: Token) -> Token:
    word = corrected(token.word) if token.shape is Shape.UNFAMILIAR else ""
    return replace(token, word=word, shape=Shape.FAMILIAR) if _kind(word) else token


def _as_column(tokens: Sequence[Token], index: int, context: ThreadContext) -> Token:
    """After a list of columns or tests, "the price one" is the price column."""
    known, token = language(), tokens[index]
    is_nickname = index > 1 and token.word == "one" and tokens[index - 2].word in known.articles
    if is_nickname and context.intent in (Intent.COLUMNS, Intent.COLUMN, Intent.TESTS):
        return Token("", "column", Shape.FAMILIAR)
    return token


def _nicknamed(
    tokens: Sequence[Token], start: int, context: ThreadContext
) -> tuple[int, list[Urn]]:
    """A word or two of a name, as in "the staging one". Without "one", only an earlier subject."""
    known, words = language(), [token.word for token in tokens[start + 1 : start + 5]] + [""]
    if tokens[start].word not in known.words["pointers"]:
        return start, []
    size = next(
        n
        for n, word in enumerate(words)
        if not word.isalpha() or word in known.stop or _is_noun(word)
    )
    is_one, has_noun = words[size] in known.words["ones"], _is_noun(words[size])
    shown = {ref.urn: ref for ref in context.shown}
    listed = [shown[urn] for urn in context.listed if urn in shown]
    kind = _kind(words[size])

    def has(name: str, word: str) -> bool:
        stems = (known.abbreviations.get(word), word.removesuffix("s"))
        return any(own.removesuffix("s") in stems or is_typo(word, own) for own in words_of(name))

    visited = context.visited[::-1]
    for refs in (listed, visited, context.shown) if is_one else (visited,):
        fits = [
            r
            for r in refs
            if size and kind in (None, kind_of(r.urn)) and all(has(r.name, w) for w in words[:size])
        ]
        is_name = has_noun or known.cues.isdisjoint(words[:size])
        if fits and is_name and (is_one or fits[0].urn != context.subject or has_noun):
            return start + 1 + size + int(has_noun), [fits[0].urn]
    return start, []


def _end_of_phrase(tokens: Sequence[Token], start: int) -> int:
    """A pointer, some qualifiers and a noun, as "the second airflow job". `start` where none."""
    known, lists = language(), language().words
    words = [token.word for token in tokens[start : start + 6]] + [""]
    if _is_noun(words[0]) and words[1] in lists["trailing_pointers"]:
        return start + 2
    if words[0] in known.people and words[1] in known.aspects["owner"]:
        return start
    if words[0] == "that" and words[1] in ("", "?"):
        return start + 1
    if words[0] not in lists["pointers"] | lists["plural_pointers"]:
        return start
    choosers = {*known.ordinals, *lists["other"], *lists["last"]}
    end = 1
    while words[end] in {*choosers, *PLATFORMS, *lists["relations"]}:
        end += 1
    is_bare = words[end - 1] in choosers | lists["plural_pointers"]
    end += 1 if _is_noun(words[end]) else 0
    is_whole = _is_noun(words[end - 1]) or (
        is_bare and words[end] in known.stop | known.cues | {"", "?", ".", ","}
    )
    # In "the dashboard Sales" and "the source of X", the noun points at nothing.
    goes_on = start + end < len(tokens) and (
        tokens[start + end].shape in (Shape.IDENTIFIER, Shape.URN, Shape.UNFAMILIAR)
        or words[end] in lists["defining"]
    )
    return start + end if is_whole and not goes_on else start


def _is_noun(word: str) -> bool:
    lists = language().words
    return bool(_kind(word)) or word.removesuffix("s") in lists["ones"] | lists["causes"]


def _kind(word: str) -> Kind | None:
    kind = language().kinds.get(word.removesuffix("s"))
    is_asset = kind in (Kind.DATASET, Kind.DASHBOARD, Kind.JOB, Kind.GROUP, *_ALIKE)
    return _ALIKE.get(kind, kind) if kind and is_asset else None


def _meant(words: list[str], context: ThreadContext, report: Report | None) -> list[Urn]:
    known, lists, said = language(), language().words, set(words)
    kind = next(filter(None, map(_kind, words)), None)
    platform = next((PLATFORMS[word] for word in words if word in PLATFORMS), "")
    number = next((known.ordinals[word] for word in words if word in known.ordinals), 0)

    def fitting(urns: Sequence[Urn]) -> list[Urn]:
        of_kind = (u for u in urns if kind in (None, _ALIKE.get(kind_of(u), kind_of(u))))
        return [urn for urn in of_kind if platform in ("", platform_of(urn))]

    listed, shown = fitting(context.listed), fitting([ref.urn for ref in context.shown])
    if words == ["that"]:  # one more step along the lineage
        is_walking = context.intent == Intent.UPSTREAM and context.subject not in listed
        return listed[:1] if is_walking else []
    if context.columns and not kind and (number or said & lists["last"]):
        return [
            f"urn:li:schemaField:({context.subject},{c})" for c in context.columns[number - 1 :][:1]
        ]
    others = [urn for urn in listed if urn != context.subject]
    if said & lists["causes"]:
        suspects = [suspect.asset.urn for suspect in report.suspects] if report else []
        is_asked = words[0] == "the" and words[-1] != "suspect"  # "what is the cause?"
        return [] if is_asked else suspects[max(number - 1, 0) :][:1]
    if number or said & lists["last"]:
        return (
            (listed or shown)[number - 1 :][:1] if kind or "one" in said or len(said) == 2 else []
        )
    if said & lists["plural_pointers"] or (words[-1].endswith("s") and _is_noun(words[-1])):
        is_of_people = not kind and context.intent == Intent.OWNER and context.subject not in listed
        is_vague = said <= lists["vague_pointers"] and context.intent == Intent.SEARCH
        if is_vague or (context.intent == Intent.COLUMNS and not kind):
            return []  # they are things in the data, or its columns
        is_pointed = said & (lists["plural_pointers"] | lists["other"]) or context.intent in said
        return [] if is_of_people or not is_pointed else others if said & lists["other"] else listed
    if said & lists["other"]:
        return others[:1]
    if platform:
        namesakes = [
            ref.urn for ref in context.shown if ref.name.casefold() == context.name.casefold()
        ]
        return (fitting(namesakes) or (listed or shown if kind else listed))[:1]
    # "The table" is the thread's own. "That table" is one that the last answer led to.
    is_own = bool(context.subject and fitting([context.subject]))
    leads_on = context.subject not in context.listed and (
        words[0] == "that" or said & lists["relations"]
    )
    is_of_itself = context.intent in _OF_ITSELF or (
        context.intent == Intent.CALCULATION and not context.column
    )
    if is_own and (is_of_itself or not (leads_on and others)):
        return []
    return (others or shown)[:1] if kind or leads_on else []
