"""vocabulary.toml, and a sentence as the words that it lists."""

import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

_LONGEST_PHRASE = 5
_TOKEN = re.compile(r"[#@]?\w+(?:[.@]\w+)*|[§€$£,]")
_SHAPED = re.compile(r"[#@_.]")


@dataclass(frozen=True)
class Word:
    text: str = ""
    role: str = "things"  # its table in vocabulary.toml
    name: str = ""  # the same for all its synonyms
    choice: str = ""
    denies: bool = False
    is_name: bool = False  # by its capital, or its underscore
    before: str = ""  # the stems on either side of it; a value is "§"
    after: str = ""

    @property
    def sense(self) -> str:
        """The same for synonyms, but not for two choices of one attribute."""
        return self.choice if self.role in ("choices", "products") else self.name


@cache
def vocabulary() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text("utf-8"))


def entries(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(",") if entry.strip()]


def group(name: str) -> set[str]:
    return set(entries(vocabulary()["groups"][name]))


def rewritten(text: str, table: str) -> str:
    for pattern, replacement in vocabulary()["rewrites"][table]:
        text = re.sub(pattern, replacement, text)
    return text


def words_in(clause: str, capitalised: Collection[str]) -> Iterator[Word]:
    tokens, at = ["", *_TOKEN.findall(clause), ""], 1
    while at < len(tokens) - 1:
        size, word = _known(tokens[at : at + _LONGEST_PHRASE], tokens[at] in capitalised)
        text, before = " ".join(tokens[at : at + size]), tokens[at - 1]
        is_subject = word.role == "choices" and at == 1 and tokens[at + size] in ("is", "are")
        if is_subject or (before == "§" and text in entries(vocabulary()["counted"])):
            word = Word(name=stem(text))
        is_capital = text in capitalised and word.role in ("things", "products")
        word = replace(word, text=text, is_name=is_capital or bool(_SHAPED.search(text)))
        yield replace(word, before=stem(before), after=stem(tokens[at + size]))
        at += size


def stem(word: str) -> str:
    if _SHAPED.search(word) or len(word) <= 3:  # a column's name is taken as it is
        return word
    root = re.sub(r"(?<=\w\w)(?:ing|ed|(?<![su])s)$", "", re.sub(r"ie[sd]$", "y", word))
    return re.sub(r"([bgmnpt])\1$", r"\1", root).removesuffix("e") if root[2:] else f"{root}e"


def _known(tokens: list[str], is_capital: bool) -> tuple[int, Word]:
    """The longest phrase that these begin with. A name is not inflected: Stripe is no "strip"."""
    for size in range(len(tokens), 0, -1):
        phrase, is_name = tokens[:size], is_capital and size == 1
        word = _phrases().get(" ".join(phrase))
        if word := word or (None if is_name else _phrases().get(_inflected(phrase))):
            return size, word
    return 1, Word(name=stem(tokens[0]))


def _inflected(phrase: list[str]) -> str:
    return "~" + " ".join(map(stem, phrase))


@cache
def _phrases() -> dict[str, Word]:
    known, phrases = vocabulary(), dict.fromkeys("§,", Word(role="filler"))

    def add(listed: str, role: str, name: str, choice: str = "") -> None:
        for entry in entries(listed):
            word = Word("", role, name, choice or entry, denies=entry.startswith("!"))
            tokens = _TOKEN.findall(entry)
            phrases[" ".join(tokens)] = phrases[_inflected(tokens)] = word

    for role in ("things", "topics", "named", "scopes", "products", "slots", "marks"):
        for name, listed in known[role].items():
            add(listed, role, name)
    for name, choices in known["choices"].items():
        for choice, listed in choices.items():
            add(listed, "choices", name, choice)
    for role in ("filler", "light", "negations"):
        for entry in entries(known[role]):  # as typed they win, but "lasts" is no "last"
            phrases[entry] = Word(role=role, name=role)
            phrases.setdefault(_inflected(entry.split()), phrases[entry])
    return phrases
