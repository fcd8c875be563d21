"""A message as words, each with the parts that it can play in a request for a change."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import OSA

from core.domain.phrases import MARKS

ACTS = ("add", "remove", "swap", "append", "draft", "raise", "resolve")
LABELS = ("owner", "tag", "term", "domain")
KINDS = ("description", "incident", "deprecation", *LABELS)
PRIORITIES = ("critical", "high", "medium", "low")
_GLUE = ("of", "from", "filler", "padding", "courtesy", "be", "modal", "and", "mark", "team")
_MOST_WORDS = 160  # dictated text is cut from the message, so it may be longer
_LONGEST_PHRASE = 8
_PIECE = re.compile(
    rf"""(?P<quote>```.{{1,4000}}?```|["“][^"“”]{{1,4000}}["”]|«[^«»]{{1,4000}}»|`[^`\n]{{1,4000}}`
        |(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w)){{1,4000}}['’](?!\w))
    | (?P<address>urn:li:\w+:\(\S*\)|(?:https?://|urn:li:)\S*[^\s:,.;?!])
    | (?P<emoji>(?<!\w):[a-z_+-][\w+-]{{0,40}}:(?!\w))
    | (?P<break>-+>|=>|[:：=→])
    | (?P<dash>[\n—–←]|<-+|(?<=\s)-+(?=\s))
    | (?P<stop>[.!?;…])
    | (?P<comma>,|\((?!(?:\w+[ ])?[\w.]*_[\w.]*\)))  # a name in brackets is no aside
    | (?:@|(?<!\W)['’])?\w(?:[\w${MARKS}]|[./@&+-](?=\w))* | [&+]""",
    re.VERBOSE | re.DOTALL,
)
_ASIDE = re.compile(r"(?<= )\((?!(?:\w+[ ])?[\w.]*_[\w.]*\))[^()]{1,60}\)")
_IDENTIFIER = re.compile(r"[^\W_](?:_+|\.)[^\W_]|[a-z][A-Z]")


@dataclass(frozen=True, slots=True)
class Word:
    text: str  # as typed; it may be a phrase
    start: int
    parts: frozenset[str] = frozenset()

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def has(self, *parts: str) -> bool:
        return not self.parts.isdisjoint(parts)

    @property
    def is_name(self) -> bool:
        """Whether it plays no part in the request's frame, and so may name something."""
        return not self.has(
            *_GLUE, *KINDS, "thing", "columns", "pronoun", "them", "question", "negation"
        )

    @property
    def is_sentence(self) -> bool:
        return self.has("quote") and len(self.text.split()) > 1

    @property
    def is_verb(self) -> bool:
        """In the form that gives an order."""
        return self.has(*ACTS) and not self.has("inflected")

    @property
    def is_identifier(self) -> bool:
        """Spelled as only an asset or a column is."""
        is_spelled = _IDENTIFIER.search(self.text) and not re.search("[@ ]", self.text)
        return self.has("address") or bool(is_spelled and self.is_name)


Words = tuple[Word, ...]
NO_WORD = Word("", 0, frozenset({"mark", "stop"}))  # what lies past either end


def read_words(message: str) -> Words:
    pieces = [p for p in islice(_PIECE.finditer(message), _MOST_WORDS) if not p["emoji"]]
    keys, words, at = [_key(piece[0]) for piece in pieces], list[Word](), 0
    asides = [range(*found.span()) for found in islice(_ASIDE.finditer(message), 5)]
    while at < len(pieces):
        size, parts = 1, frozenset[str]()
        if shape := pieces[at].lastgroup:
            parts = frozenset({shape} if shape in ("quote", "address") else {shape, "mark"})
        else:
            sizes = range(min(_LONGEST_PHRASE, len(keys) - at), 1, -1)
            size = next((n for n in sizes if tuple(keys[at : at + n]) in _lexicon()), 1)
            if (
                size > 1
                and "intro" in _lexicon().get((keys[at],), ())
                and pieces[at + 1][0].istitle()
            ):
                size = 1  # "to Read replicas of ..."
            parts = _lexicon().get(tuple(keys[at : at + size])) or _parts_of_form(keys[at])
        if at and pieces[at][0] == "No" and message[pieces[at].end() :][1:2].isupper():
            parts -= {"negation"}  # a name, such as "No Export"
        start, at = pieces[at].start(), at + size
        if any(start in span for span in asides):
            parts |= {"aside"}
        words.append(Word(message[start : pieces[at - 1].end()], start, parts))
    return tuple(words)


def at_index(words: Words, index: int) -> Word:
    return words[index] if 0 <= index < len(words) else NO_WORD


def first(words: Words, *parts: str, start: int = 0) -> int:
    """The index of the first word that plays one of the parts; past the end if none does."""
    return next((i for i in range(start, len(words)) if words[i].has(*parts)), len(words))


def past(words: Words, *parts: str, start: int = 0) -> int:
    """The index of the first word that plays none of them."""
    return next((i for i in range(start, len(words)) if not words[i].has(*parts)), len(words))


def holds(words: Sequence[Word], *parts: str) -> bool:
    return any(word.has(*parts) for word in words)


def clauses_of(words: Words) -> list[Words]:
    runs = groupby(words, lambda word: word.has("mark", "joiner"))
    return [tuple(run) for is_between, run in runs if not is_between]


def trimmed(words: Words) -> Words:
    """Without the words at either end that only join it to the rest."""
    return words[past(words, *_GLUE) : len(words) - past(words[::-1], *_GLUE)]


def spelled(words: Sequence[Word]) -> str:
    gaps = (" " * (i > 0 and words[i - 1].end != word.start) for i, word in enumerate(words))
    return "".join(gap + word.text for gap, word in zip(gaps, words, strict=True))


def is_noun(words: Words, at: int, *kinds: str) -> bool:
    """Of one of the kinds, and not the name of a column, as in "the owner field"."""
    return words[at].has(*kinds) and not at_index(words, at + 1).has("a_column")


def kind_of(word: Word) -> str:
    return next((kind for kind in KINDS if word.has(kind)), "")


def tag_in(verb: Word) -> Words:
    """ "Certify it" is "mark it as certified"."""
    name = dict(_table("tags")).get(_key(verb.text).replace("-", ""))
    return (Word("as", verb.start, _lexicon()["as",]), Word(name, verb.start)) if name else ()


def phrases(name: str) -> list[str]:
    """The phrases of a part, or of a sign-off."""
    lists = (each for key, each in (*_table("parts"), *_table("sign_offs")) if key == name)
    return [phrase.strip() for each in lists for phrase in each.split(",")]


def _key(text: str) -> str:
    return text.casefold().replace("’", "'")


def _parts_of_form(key: str) -> frozenset[str]:
    """Of a participle, or of a verb or a kind with one slip in it."""
    if parts := _lexicon().get((key.replace("-", ""),)):
        return parts
    for form, ending in _table("endings"):
        if (stem := key.removesuffix(ending)) != key:
            for verb in (stem, f"{stem}e", stem[:-1], f"{stem[:-1]}y"):
                if (parts := _lexicon().get((verb,))) and not parts.isdisjoint(ACTS):
                    return _inflected(form, parts)
            return frozenset({form})
    if len(key) < 4 or not key.isalpha():
        return frozenset()
    if (parts := _lexicon().get((re.sub(r"(.)\1", r"\1", key),), frozenset())) & {*KINDS}:
        return parts
    near = process.extract(key, _long_words(), scorer=OSA.distance, score_cutoff=1)
    for word, _, _ in near:
        # Another ending, or in a short word another letter, makes another word.
        is_slip = len(word) > 7 or len(word) > len(key) or sorted(word) == sorted(key)
        is_slip = is_slip and (len(key) > 4 or not _lexicon()[word,].isdisjoint(KINDS))
        if is_slip and word[0] == key[0] and key not in (f"{word}s", f"{word}r"):
            return _lexicon()[word,]
    return frozenset()


def _inflected(form: str, verb: frozenset[str]) -> frozenset[str]:
    return frozenset({form, "inflected", *verb & {*ACTS, *KINDS, "takes", "marks"}})


@cache
def _long_words() -> list[str]:
    single = (
        key[0] for key, parts in _lexicon().items() if len(key) == 1 and parts & {*ACTS, *KINDS}
    )
    return [word for word in single if len(word) > 4]


@cache
def _lexicon() -> dict[tuple[str, ...], frozenset[str]]:
    lexicon: dict[tuple[str, ...], frozenset[str]] = defaultdict(frozenset)
    for part, listed in _table("parts"):
        for phrase in listed.split(","):
            lexicon[tuple(_key(piece[0]) for piece in _PIECE.finditer(phrase.strip()))] |= {part}
    for word, verb in _table("participles"):
        lexicon[word,] |= {"done"} if word == verb else _inflected("done", lexicon[verb,])
    return dict(lexicon)


@cache
def _table(name: str) -> list[tuple[str, str]]:
    def entries() -> Iterator[tuple[str, str]]:
        for path in sorted(Path(__file__).parents[1].glob("languages/*/changes.toml")):
            yield from tomllib.loads(path.read_text("utf-8")).get(name, {}).items()

    return list(entries())
