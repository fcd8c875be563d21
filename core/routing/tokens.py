"""Splits a message into words, identifiers, URNs and punctuation."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice
from urllib.parse import unquote

from core.domain import urns
from core.domain.phrases import MARKS
from core.routing.language import language

# Of a long paste, only the two ends are read: that is where people put the question.
_END_CHARS = 1500
_MAX_TOKENS = 240
_MAX_URN_CHARS = 1000
_QUOTES = str.maketrans("‘’‚“”„«»", '\'\'\'"""""', "\u200b\u200c\u200d\ufe0f\ufeff")
_SLACK_LINK = re.compile(r"<((?:\w{2,10}://|mailto:)[^\s<>|]{1,2000})(?:\|([^<>]{0,300}))?>")
_QUOTED_DOT = re.compile(r"[\"`\]]\.[\"`\[]")
_TWO_WORD_PLATFORM = re.compile(r"(?i)\b(power|big|sql) (bi|query|server)\b")
_RUN = rf"\w[\w${MARKS}]*"
_PIECE = re.compile(
    rf"""(?P<url>(?<![^\W_])[a-z][a-z\d]{{1,9}}://[^\s<>"`|]+)
    | (?P<urn>urn:li:[a-zA-Z]+:(?:\(|(?:[^\s`"'<>|]*[^\s`"'<>|.,;?!)*])?))
    | `(?P<ticked>[^`\n]{{1,200}})`
    | (?<!\w)(?P<quote>["'])(?P<quoted>(?:(?!(?P=quote))[^"\n]){{1,120}})(?P=quote)(?!\w)
    | (?P<emoji>(?<!\w):[a-z_+-][\w+-]{{0,40}}:(?!\w))
    | (?P<opening>[(\[](?!\w+://|urn:))?
      (?P<word>{_RUN}(?:(?:/\w+=|[./@'&+-]|:(?!urn:|\w+://)){_RUN})*|&|(?<=\s)\+(?=\s))
      (?P<closing>[)\]])?
    | (?P<mark>[,;?!.\n—–]|(?<=\s)-+(?=\s)|:(?=\s))""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"[_./:@$-]|[a-z][A-Z]")
_NUMBER = re.compile(r"\d[\d.:/-]*[a-z]{0,3}")
_URN_IN_URL = re.compile(r"(?i)urn(?::|%3A)li(?::|%3A)\w+(?::|%3A)(?:(?:\(|%28).*|[^/?#&]*)")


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
    opening: str = ""  # the brackets that touch it
    closing: str = ""

    @property
    def is_version(self) -> bool:
        return self.word.startswith("v") and self.word[1:].isdigit()


def tokenize(text: str) -> list[Token]:
    if len(text) > 2 * _END_CHARS:
        text = f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"
    tokens = list(_scan(tidy(text)))
    if len(tokens) > _MAX_TOKENS:
        tokens[_MAX_TOKENS // 2 : -_MAX_TOKENS // 2] = [Token(".", ".", Shape.MARK)]
    return _with_versions(tokens)


def _with_versions(tokens: list[Token]) -> list[Token]:
    """Writes "x version 2" and "version 2 of x" as "x v2", which is how tables are named."""
    known = language()
    for at in reversed(range(len(tokens) - 1)):
        if known.abbreviations.get(tokens[at].word) == "v" and tokens[at + 1].word.isdigit():
            short = f"v{tokens[at + 1].word}"
            tokens[at : at + 2] = [Token(short, short, Shape.UNFAMILIAR)]
        is_leading = at == 0 or tokens[at - 1].shape is Shape.FAMILIAR
        if is_leading and tokens[at].is_version and tokens[at + 2 :]:
            version, joiner, name = tokens[at : at + 3]
            if joiner.word in known.within - known.inside and name.shape is not Shape.FAMILIAR:
                tokens[at : at + 3] = [name, version]
    return tokens


def tidy(text: str) -> str:
    """Undoes what keyboards, Slack and SQL do to a name."""
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode()).translate(_QUOTES)
    text = _SLACK_LINK.sub(_unlinked, text)
    return _TWO_WORD_PLATFORM.sub(r"\1\2", _QUOTED_DOT.sub(".", text))


def urns_in(text: str) -> list[urns.Urn]:
    """The first few, whether bare or inside DataHub's addresses."""
    found = (token.text for token in _scan(tidy(text)) if token.shape is Shape.URN)
    return list(dict.fromkeys(islice(found, 10)))


def _unlinked(link: re.Match[str]) -> str:
    return link[1] if _urn_in_url(link[1]) else link[2] or link[1].removeprefix("mailto:")


def _scan(text: str) -> Iterator[Token]:
    position = 0
    while piece := _PIECE.search(text, position):
        position = piece.end()
        if (url := piece["url"]) and (urn := _urn_in_url(url)):
            yield Token(urn, urn, Shape.URN)
        elif url:
            yield from _address(url)
        elif urn := piece["urn"]:
            urn = _balanced(text[piece.start() :]) if urn.endswith("(") else urn[:_MAX_URN_CHARS]
            position = max(position, piece.start() + len(urn))
            yield Token(urn, urn, Shape.URN)
        elif quoted := (piece["ticked"] or piece["quoted"] or "").strip():
            if _is_name(quoted):
                yield Token(quoted, quoted.casefold(), Shape.IDENTIFIER)
            else:
                yield from _scan(quoted)
        elif word := piece["word"]:
            opening, closing = piece["opening"] or "", piece["closing"] or ""
            for token in _words(word.strip("_") if word[0] == word[-1] == "_" else word):
                yield replace(token, opening=opening, closing=closing) if token.text else token
        elif mark := piece["mark"]:
            yield Token(mark, mark, Shape.MARK)


def _is_name(quoted: str) -> bool:
    words = quoted.casefold().split()
    is_sentence = len(words) > 8 or (len(words) > 1 and words[0] in language().stop)
    has_address = "urn:" in quoted or "://" in quoted
    return not is_sentence and not has_address and any(map(str.isalnum, quoted))


def _address(url: str) -> Iterator[Token]:
    url = url.rstrip("/.,;?!)*'")
    scheme, _, rest = url.partition("://")
    if not scheme.startswith("http"):  # a path in a bucket
        yield Token(url, url.casefold(), Shape.IDENTIFIER)
    elif rest and set(rest).isdisjoint("/:?#"):  # Slack took `db.schema.info` for a site
        yield Token(rest, rest.casefold(), Shape.IDENTIFIER)


def _urn_in_url(url: str) -> str:
    if not (found := _URN_IN_URL.search(url)):
        return ""
    urn = unquote(found[0]).replace("{{encoded_percent}}", "%")
    return _balanced(urn) if ":(" in urn else urn.rstrip(".,)")


def _balanced(text: str) -> str:
    """Up to the bracket that closes the first one, or else up to the first space."""
    text, depth = text[:_MAX_URN_CHARS], 0
    for index, char in enumerate(text):
        depth += {"(": 1, ")": -1}.get(char, 0)
        if char == ")" and depth == 0:
            return text[: index + 1]
    return text.split()[0].rstrip(".,;?!)*`\"'>")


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
    parts = word.replace("/", "-").split("-")
    is_compound = len(parts) == 2 and word.replace("-", "").isalpha() and parts[0] in known.cues
    if is_compound or (len(parts) > 1 and known.vocabulary.issuperset(parts)):  # up-to-date
        words = [token for part in parts for token in _words(part)]
        yield from (replace(token, text="" if i else text) for i, token in enumerate(words))
    else:
        yield Token(text, word, Shape.IDENTIFIER if _IDENTIFIER.search(text) else Shape.UNFAMILIAR)
