"""The corpus and the questions, in the forms in which the models meet them."""

import hashlib
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from core.routing import spans
from core.routing.classifier import Wording, features
from core.routing.clauses import Message
from core.routing.language import SPAN, corpus
from core.routing.slots import column_extent
from core.routing.spans import Role
from core.routing.tokens import tokenize

Example = tuple[str, str, str]  # language, label, wording
_UNCHANGED = ("help", "chatter", "card", "list", "leave", "more")
_FRONTED = re.compile(r"(wh(?:at|ich|ere|en|o)(?: \w+)?) (does|did|is|was) X (\w+)(.*)")
_OF_COLUMNS = ("upstream", "downstream", "labels", "tests", "wrong", "trust")
_OF_TOPICS = ("search", "column_search", "definition", "figure", "labelled", "owned_by")
_PLACEHOLDER = re.compile(r"\bX\.C\b|\b[XC]\b")
_ROLES = {"{": Role.TABLE, "<": Role.DETAIL}


class Sentence(NamedTuple):
    label: str
    words: Sequence[str]
    roles: Sequence[Role] = ()  # where they are marked


def examples() -> list[Example]:
    """The corpus, normalized as a question is."""
    return [(code, label, masked(wording)) for code, label, wording in corpus()]


def questions() -> list[Example]:
    """With their spans marked."""
    return list(corpus("questions.txt"))


def fingerprint() -> str:
    """Differs from the one in the weights once they need rebuilding."""
    rows = [(label, features(Wording.of(text))) for _, label, text in examples()]
    return hashlib.sha256(repr((rows, questions())).encode()).hexdigest()


def masked(wording: str) -> str:
    tokens = tokenize(unmarked(wording).replace("X.C", "C in X"))
    if at := [index for index, token in enumerate(tokens) if token.text == "C"]:
        start, end = column_extent(tokens, at[0], at[0] + 1)
        tokens[start:end] = [tokens[at[0]]]
    words = Message(tokens, []).plain().split()
    return " ".join(word.upper() if word in ("x", "c", "d") else word for word in words)


def unmarked(question: str) -> str:
    return SPAN.sub(lambda found: found[0][1:-1], question)


def tagged(question: str) -> tuple[list[str], list[Role]]:
    words, roles = list[str](), list[Role]()
    for piece in SPAN.split(_PLACEHOLDER.sub("x_x", question)):
        words += (more := spans.words_in(tokenize(piece)))
        roles += [_ROLES.get(piece[:1], Role.FRAMING)] * len(more)
    return words, roles


def _varied(originals: Sequence[Example]) -> Iterator[tuple[str, str]]:
    """Each wording also with a pronoun, of a column, and amid small talk."""
    chance, talk = random.Random(0), defaultdict[str, list[str]](list)
    for code, label, text in originals:
        talk[code] += [text] if label == "chatter" and "X" not in text else []
    for code, label, text in originals:
        yield label, text
        if label in _UNCHANGED:
            continue
        if text.count("X") == 1 and label not in ("search", "column_search", "labelled"):
            pronoun = chance.choice(
                ["it", "it", "this", "that"] if code == "en" else ["itu", "ini"]
            )
            yield label, text.replace("X", pronoun)
        if label in _OF_COLUMNS and "C" not in text and "X" in text and chance.random() < 0.5:
            yield label, text.replace("X", "C in X" if code == "en" else "C di X")
        if fronted := _FRONTED.fullmatch(text):  # "what does X read from": "X reads from what"
            asked, auxiliary, verb, rest = fronted.groups()
            present = {"do": "does", "have": "has", "go": "goes"}.get(verb, f"{verb}s")
            verb = {"does": present, "did": verb}.get(auxiliary, f"{auxiliary} {verb}")
            yield label, f"X {verb}{rest} {asked}"
        if "C in X" in text:
            yield label, text.replace("C in X", "C")
        if chance.random() < 0.3:
            aside = chance.choice(talk[code])
            yield label, f"{aside} {text}" if chance.random() < 0.6 else f"{text} {aside}"


def wording_of(question: str) -> Wording:
    outline = re.sub(r"<.*?>", "D", re.sub(r"(?:\b(?:[Tt]he|our|an?) )?\{.*?\}", "X", question))
    return Wording(masked(question), masked(question), masked(outline))


def _as_read(asked: Iterable[Example]) -> Iterator[tuple[str, Wording]]:
    """Each question as it is, and with an exact name in place of its words for a table."""
    for _, label, question in asked:
        forms = [question, re.sub(r"(?:\bthe )?\{.*?\}", "X", question)]
        if "X" not in question:  # with no table in sight, a column's name is masked as any other
            forms.append(re.sub(r"\bC\b", "X", question))
        yield from ((label, wording_of(form)) for form in dict.fromkeys(forms))


def wordings(originals: Sequence[Example], asked: Sequence[Example]) -> list[tuple[str, Wording]]:
    return [*((label, Wording.of(text)) for label, text in _varied(originals)), *_as_read(asked)]


def sentences(originals: Sequence[Example], asked: Sequence[Example]) -> list[Sentence]:
    """Each as it is labelled, and in English also as it is tagged."""
    labelled = [Sentence(label, said.worded.split()) for label, said in wordings(originals, asked)]
    marked = [Sentence(label, *tagged(text)) for _, label, text in (*asked, *_filled(asked))]
    return [sentence for sentence in (*labelled, *marked) if sentence.words]


def _filled(asked: Sequence[Example]) -> Iterator[Example]:
    """The English corpus, with the questions' spans in place of its names."""
    chance, marked = random.Random(0), SPAN.findall(" ".join(text for _, _, text in asked))
    tables, details = ([span for span in marked if span[0] == mark] for mark in _ROLES)
    for code, label, text in corpus():
        if code == "en" and "X.C" not in text:
            name = chance.choice(details if label in _OF_TOPICS else tables)
            name = chance.choice([name, name, f"the {name}", "X"])
            text = re.sub(r"\bC\b", chance.choice([f"the {chance.choice(details)}", "C"]), text)
            yield code, label, re.sub(r"\bX\b", name, text, count=1)
