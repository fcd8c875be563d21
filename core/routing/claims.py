"""Which assets a taught sentence, or a thread, is about."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from core.domain.assets import Asset
from core.domain.conversation import Answer, Cost, Question, Route, Utterance
from core.domain.phrases import words_of
from core.domain.thread import ThreadContext
from core.domain.urns import Kind, Urn, id_of
from core.memory.grounding import GROUND_PARTS
from core.routing.finder import find_subject
from core.routing.reading import Subject
from core.turn import Turn

# A plain name is the subject only where it acts as one: "payments is", "the payments table".
_OPENING = re.compile(
    r"(?:the )?(?:[\w.]+ ){0,3}?[\w.]+(?: (?:table|view|model|dashboard|job)\b|(?<!team)(?<!squad)"
    r"(?= (?:is|was|has"
    r"|gets|does|feeds|reads|writes|loads|runs|joins|depends|comes|replaces|uses|holds|keeps)\b))",
    re.IGNORECASE,
)
# These begin a comparison, a time or a condition, which is not what the sentence is about.
_SETTING = re.compile(
    r"(?:(?:just|right|only|even|much|shortly|unlike) )?"
    r"(?:(?:un)?like|after|before|when(?:ever)?|once|if|unless|until|while|whereas|(?:al)?though"
    r"|because|since|as|despite|compared|in contrast|contrary|similar(?:ly)?|same as|apart from"
    r"|besides|instead of|rather than|thanks to|due to|according to|now that|every time)\b",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"\b[a-z][a-z\d]*(?:[_.]+[a-z]\w*)+", re.IGNORECASE)
_INTRODUCED = re.compile(
    r"\b(?:feeds|from|joins|into|(?:un)?like|after|before|than) (?:the )?([a-z]+)\b(?![_.]\w)",
    re.IGNORECASE,
)
_POINTER = re.compile(r"\b(?:it|its|this|here|urn(?::|%3A)li)\b", re.IGNORECASE)
_MOST_NAMES = 4
_MESSAGES_READ = 6  # for plain names; identifiers are looked for in all
_PEOPLE = (Kind.USER, Kind.GROUP)


async def subject_of(turn: Turn, claim: str) -> Subject | Answer:
    """The asset of the main clause: in "unlike a, b is rebuilt by hand", b."""
    main, found = _main_clause(claim) or claim, []
    opening = [start[0]] if (start := _OPENING.match(main)) else []
    # An identifier outranks an everyday word that happens to name a table too.
    for text in dict.fromkeys([*opening, *_IDENTIFIER.findall(main)[:_MOST_NAMES], main, claim]):
        named = await find_subject(turn, text, GROUND_PARTS)
        if isinstance(named, Answer):
            if named.pending and _is_spelled(text, named.pending.options):
                return named
        elif named.asset.kind is Kind.TERM and (table := await _holder(turn, text, main)):
            return table
        elif _is_named(text, named.asset) or (text.casefold() == "it" and main == claim):
            return named if named.column else _with_column(named, main)
        found.append(named)
    # Nothing is named outright. The rest may name a person, or a script that the catalogue lacks.
    first, whole = found[0], found[-1]
    is_lost = (
        whole.route is Route.NOT_FOUND if isinstance(whole, Answer) else whole.asset.kind in _PEOPLE
    )
    return first if is_lost and opening else whole


async def _holder(turn: Turn, text: str, clause: str) -> Subject | None:
    """A glossary term often has a column's name. In "net_total in sales", it is the column."""
    for name in _IDENTIFIER.findall(text)[-1:]:
        named = await find_subject(turn, rest := clause.replace(name, ""), GROUND_PARTS)
        if isinstance(named, Subject) and _names(rest, named.asset) and named.asset.column(name):
            return _with_column(named, name)
    return None


def _main_clause(claim: str) -> str:
    if not _SETTING.match(claim):
        return ""
    second = [name.start() for name in _IDENTIFIER.finditer(claim)][1:2]
    return claim.partition(", ")[2] or (claim[second[0] :] if second else "")


def _with_column(subject: Subject, claim: str) -> Subject:
    """The fact is about a column where it spells out just one."""
    columns = [c.name for name in _IDENTIFIER.findall(claim) if (c := subject.asset.column(name))]
    return replace(subject, column=columns[0]) if len(columns) == 1 else subject


def _is_spelled(text: str, namesakes: Iterable[Urn]) -> bool:
    """Whether the choice is among assets of this name, and not among tables with such a column."""
    names = (words_of(id_of(urn).rpartition(".")[2]) for urn in namesakes)
    return any(set(name) <= set(words_of(text)) for name in names)


async def others_named(turn: Turn, claim: str, subject: Asset) -> tuple[Urn, ...]:
    """Only those that it names exactly and beyond doubt."""
    names = [*_IDENTIFIER.findall(claim), *_INTRODUCED.findall(claim)]
    names = [name for name in dict.fromkeys(names) if not _is_own(name, subject)]
    return tuple(u for u in await _named_in(turn, names[:_MOST_NAMES]) if u not in subject.urns)


async def discussed(turn: Turn, said: Sequence[Utterance]) -> tuple[Urn, ...]:
    """The assets that people, or the alert above them, name in a thread. The first comes first."""
    texts = [each.text for n, each in enumerate(said) if each.author_id or n == 0]
    names = list(dict.fromkeys(_IDENTIFIER.findall("\n".join(texts))))
    found = await _named_in(turn, [*texts[:_MESSAGES_READ], *names[: 2 * _MOST_NAMES]])
    return found[: _MOST_NAMES + 1]


async def _named_in(turn: Turn, texts: Iterable[str]) -> tuple[Urn, ...]:
    found = []
    for text in texts:
        aside = replace(turn, question=Question(text), context=ThreadContext(), cost=Cost())
        named = await find_subject(aside, text, GROUND_PARTS)
        if isinstance(named, Subject) and _is_named(text, named.asset):
            found.append(turn.keep(named.asset, named.parts))
    return tuple(dict.fromkeys(found))


def is_assumed(claim: str, subject: Subject) -> bool:
    """Whether nothing but the thread ties the sentence to this asset."""
    is_told = subject.column or subject.caveat or _POINTER.search(claim)
    return not (is_told or _names(claim, subject.asset))


def _names(text: str, asset: Asset) -> bool:
    return set(words_of(asset.name)) <= set(words_of(text))


def _is_named(text: str, asset: Asset) -> bool:
    return asset.kind not in _PEOPLE and _names(text, asset)


def _is_own(name: str, subject: Asset) -> bool:
    return subject.name.casefold() in name.casefold().split(".") or bool(subject.column(name))
