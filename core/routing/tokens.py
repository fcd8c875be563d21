"""Splits a message into words, identifiers, URNs and punctuation."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice
from urllib.parse import unquote

from core.domain import urns
from core.routing.language import language

# Of a long paste, only the two ends are read: that is where people put the question.
_END_CHARS = 1500
_MAX_TOKENS = 240
_MAX_URN_CHARS = 1000
_QUOTES = str.maketrans("‘’‚“”„«»", '\'\'\'"""""', "\u200b\u200c\u200d\ufeff")
_SLACK_LINK = re.compile(r"<((?:https?://|mailto:)[^\s<>|]{1,2000})(?:\|([^<>]{0,300}))?>")
_QUOTED_DOT = re.compile(r"[\"`\]]\.[\"`\[]")
_TWO_WORD_PLATFORM = re.compile(r"(?i)\b(power|big|sql) (bi|query|server)\b")
_PIECE = re.compile(
    r"""(?P<url>https?://[^\s<>"`|]+)
    | (?P<urn>urn:li:[a-zA-Z]+:)
    | `(?P<ticked>[^`\n]{1,200})`
    | (?<!\w)(?P<quote>["'])(?P<quoted>(?:(?!(?P=quote))[^"\n]){1,120})(?P=quote)(?!\w)
    | (?P<emoji>(?<!\w):[a-z_+-][\w+-]{0,40}:(?!\w))
    | (?P<word>\w[\w$]*(?:(?:[./@'&+-]|:(?://)?(?!//|urn:))\w[\w$]*)*|&|(?<=\s)\+(?=\s))
    | (?P<mark>[,;?!.\n—–]|(?<=\s)-+(?=\s)|:(?=\s))""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"[_./:@$-]|[a-z][A-Z]")
_NUMBER = re.compile(r"\d[\d.:/-]*[a-z]{0,3}")


class Shape(Enum):
    FAMILIAR = auto()  # a word with which people ask
    UNFAMILIAR = auto()
    IDENTIFIER = auto()  # quoted, or spelled as only names are
    URN = auto()
    MARK = auto()


@dataclass(frozen=True, slots=True)
class Token:
    text: str  # as typed
    word: str  # in lower case and its usual spelling
    shape: Shape


def tokenize(text: str) -> list[Token]:
    if len(text) > 2 * _END_CHARS:
        text = f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"
    tokens = list(_scan(tidy(text)))
    if len(tokens) > _MAX_TOKENS:
        tokens[_MAX_TOKENS // 2 : -_MAX_TOKENS // 2] = [Token(".", ".", Shape.MARK)]
    return tokens


def tidy(text: str) -> str:
    """Undoes what keyboards, Slack and SQL do to a name."""
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode()).translate(_QUOTES)
    text = _SLACK_LINK.sub(lambda link: link[1] if _urn_in_url(link[1]) else _label(link), text)
    return _TWO_WORD_PLATFORM.sub(r"\1\2", _QUOTED_DOT.sub(".", text))


def urns_in(text: str) -> list[urns.Urn]:
    """The first few, whether bare or inside DataHub's addresses."""
    found = (token.text for token in _scan(tidy(text)) if token.shape is Shape.URN)
    return list(dict.fromkeys(islice(found, 10)))


def _label(link: re.Match[str]) -> str:
    return link[2] or link[1].removeprefix("mailto:")


def _scan(text: str) -> Iterator[Token]:
    position = 0
    while piece := _PIECE.search(text, position):
        position = piece.end()
        if url := piece["url"]:
            yield from _address(url)
        elif piece["urn"]:
            urn = _urn_at(text, piece.start())
            position = max(position, piece.start() + len(urn))
            yield Token(urn, urn, Shape.URN)
        elif quoted := (piece["ticked"] or piece["quoted"] or "").strip():
            if _is_name(quoted):
                yield Token(quoted, quoted.casefold(), Shape.IDENTIFIER)
            else:
                yield from _scan(quoted)
        elif word := piece["word"]:
            yield from _words(word.strip("_") if word[0] == word[-1] == "_" else word)
        elif mark := piece["mark"]:
            yield Token(mark, mark, Shape.MARK)


def _is_name(quoted: str) -> bool:
    words = quoted.casefold().split()
    is_sentence = len(words) > 8 or (len(words) > 1 and words[0] in language().stop)
    return not is_sentence and bool(re.search(r"\w", quoted)) and not re.search("urn:|://", quoted)


def _address(url: str) -> Iterator[Token]:
    host = url.partition("://")[2].rstrip("/.,?!)")
    if urn := _urn_in_url(url):
        yield Token(urn, urn, Shape.URN)
    elif re.fullmatch(r"[\w.-]+", host):  # Slack took `db.schema.info` for a site
        yield Token(host, host.casefold(), Shape.IDENTIFIER)


def _urn_in_url(url: str) -> str:
    if not (start := re.search(r"(?i)urn(:|%3A)li(:|%3A)", url)):
        return ""
    tail = url[start.start() :]
    if "(" not in unquote(tail.partition("/")[0]):
        tail = re.split(r"[/?#&]", tail)[0]
        return unquote(tail).rstrip(".,)").replace("{{encoded_percent}}", "%")
    return _urn_at(unquote(tail), 0).replace("{{encoded_percent}}", "%")


def _urn_at(text: str, start: int) -> str:
    text = text[start : start + _MAX_URN_CHARS]
    if re.match(r"urn:li:\w+:\(", text):
        depth = 0
        for bracket in re.finditer(r"[()]", text):
            depth += 1 if bracket[0] == "(" else -1
            if depth == 0:
                return text[: bracket.end()]
    return re.split(r"[\s`\"'<>|]", text)[0].rstrip(".,;?!)*")


def _words(text: str) -> Iterator[Token]:
    known, word = language(), text.casefold()
    if not word:
        return
    if word in known.spellings:
        for index, part in enumerate(known.spellings[word].split()):
            yield Token("" if index else text, part, Shape.FAMILIAR)
        return
    for clitic in known.clitics:
        stem = word.removesuffix(clitic)
        # `pemiliknya` has a clitic and `kenya` has none.
        is_word = len(stem) > 2 and (stem in known.vocabulary or "_" in stem)
        if stem != word and (is_word or not clitic.isalpha()) and not stem.endswith(clitic):
            yield from _words(text[: -len(clitic)])
            yield Token("", clitic.lstrip("-"), Shape.FAMILIAR)
            return
    if word in known.vocabulary or _NUMBER.fullmatch(word):
        yield Token(text, word, Shape.FAMILIAR)
        return
    parts = re.split(r"[/-]", word)
    is_compound = len(parts) == 2 and word.replace("-", "").isalpha() and parts[0] in known.cues
    if is_compound or (len(parts) > 1 and known.vocabulary.issuperset(parts)):  # up-to-date
        words = [token for part in parts for token in _words(part)]
        yield from (replace(token, text="" if i else text) for i, token in enumerate(words))
    else:
        yield Token(text, word, Shape.IDENTIFIER if _IDENTIFIER.search(text) else Shape.UNFAMILIAR)
