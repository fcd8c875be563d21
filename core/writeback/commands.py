"""Write-back commands, as people type them. Anything else is left to the router."""

import re
import unicodedata
from dataclasses import dataclass
from enum import Enum, auto


class Verb(Enum):
    DESCRIBE = auto()
    DRAFT = auto()
    SAVE = auto()
    RAISE = auto()
    RESOLVE = auto()
    HOT_PATHS = auto()
    PENDING = auto()
    DECIDE = auto()


@dataclass(frozen=True, slots=True)
class Command:
    verb: Verb
    target: str = ""  # the words that name the asset; for SAVE, the noun, if one was given
    text: str = ""


_COURTESY = re.compile(
    r"(?:(?:please|pls|plz|hey|hi|ok|okay|thanks|now|also|and|then|kindly|mycelium"
    r"|(?:can|could|would|will) you|go ahead and)\b[\s,:]*){0,5}",
    re.IGNORECASE,
)
_DESCRIPTION = r"(?:description|desc|docs|documentation|definition)"
_SET = r"(?:set|change|update|edit|replace|add|rewrite)"
_OF = r"(?:of|for|on|to)"
_SET_DESCRIPTION_OF = rf"{_SET}(?: the| an?)? {_DESCRIPTION} {_OF}"
# A colon ends a name, unless it is inside a URN. The bound keeps matching quick on any text.
_TARGET = r"(?P<target>(?:urn:li:\w++:|(?!urn:li:)[^:]){1,300}?)"
_TO = r"(?: (?:to (?:be|say|read)(?= ?:)|to|as|with)(?: ?:|(?= |[\"“'‘]|$))| ?[:=]| (?:->|[→–—-]) )"
_TEXT = r"(?P<text>.*)"
_END = r"(?:,? (?:please|pls|thanks|thank you))?[\s.!?]*"
_IN_DATAHUB = r"(?: (?:back )?(?:to|in|into) (?:datahub|the catalog(?:ue)?))?"
_AS_DOCUMENT = r"(?: as an? (?:datahub )?(?:doc|document))?"
_ABOUT = rf"(?: (?:on|for|against|about) {_TARGET})?"
_DETAIL = rf"(?:(?: ?:| [–—-] | (?:saying|because|titled) ){_TEXT}|{_END})"
_INCIDENT = rf"(?: (?:an?|the|this|that))?(?: new)?(?: datahub)? incident{_IN_DATAHUB}"
_FORMS = [
    (
        Verb.DESCRIBE,
        rf"{_SET}(?: the| an?| its)? {_DESCRIPTION}(?: to(?: ?:|(?= [\"“]))| ?:){_TEXT}",
    ),
    (Verb.DESCRIBE, rf"(?!add){_SET}(?: the| its)? {_DESCRIPTION} to {_TEXT}"),
    # "to:" first, so that a name may hold the word "to".
    (Verb.DESCRIBE, rf"{_SET_DESCRIPTION_OF} (?![^:]* to [\"“'‘`]){_TARGET} to ?:{_TEXT}"),
    (Verb.DESCRIBE, rf"{_SET_DESCRIPTION_OF} {_TARGET}{_TO}{_TEXT}"),
    (Verb.DESCRIBE, rf"(?!add){_SET}(?: the)? {_TARGET}(?:['’]s?)? {_DESCRIPTION}{_TO}{_TEXT}"),
    (Verb.DESCRIBE, rf"(?:describe|document) {_TARGET} as ?(?::|(?=[\"“])){_TEXT}"),
    (Verb.DESCRIBE, rf"(?!add){_SET}(?: the)? description {_OF} {_TARGET}{_END}"),
    (
        Verb.HOT_PATHS,
        r"(?:save|publish|write|record|document|propose)(?: back| up)?(?: the| your| our)?"
        rf"(?: learn(?:ed|t))? hot[ -]?(?:paths?|trails?){_IN_DATAHUB}{_AS_DOCUMENT}{_END}",
    ),
    (
        Verb.SAVE,
        r"(?:save|publish|write(?=.*(?:back|datahub|catalog))(?: back| up)?"
        r"|document(?= \w+ (?:thread|report|fact)))"
        r"(?: (?:this|that|it)| (?:(?:this|that|the) )?(?P<target>thread|conversation|discussion"
        rf"|report|investigation|fact|note))(?: back| up)?{_IN_DATAHUB}{_AS_DOCUMENT}"
        rf"{_IN_DATAHUB}{_END}",
    ),
    (
        Verb.DRAFT,
        r"(?:draft|write|generate|suggest|propose|add)(?: me)?(?: an?| the| some)?(?: new)?"
        rf" {_DESCRIPTION}(?: {_OF} {_TARGET})?{_END}",
    ),
    (Verb.DRAFT, rf"document (?!(?:about|on|for|of|that|how|why|what|is|was)\b){_TARGET}{_END}"),
    (
        Verb.RAISE,
        # "open incident on x?" asks whether there is one.
        rf"(?:raise|create|file|declare|log|report|open(?= an? )){_INCIDENT}{_ABOUT}{_DETAIL}",
    ),
    (Verb.RESOLVE, rf"(?:resolve|close){_INCIDENT}{_ABOUT}{_DETAIL}"),
    (Verb.RESOLVE, rf"mark{_INCIDENT}{_ABOUT}(?: as)? (?:resolved|closed|fixed){_DETAIL}"),
    (Verb.RESOLVE, rf"(?:resolve|close)(?: the)? {_TARGET}(?:['’]s?)? incident{_DETAIL}"),
    (
        Verb.PENDING,
        r"(?:(?:show|list)(?: me)? )?(?:my |the )?(?:pending(?: approvals| proposals)?|proposals"
        rf"|what(?:['’]?s| is) (?:pending|(?:waiting for|awaiting) (?:my )?approval)){_END}",
    ),
    (Verb.DECIDE, rf"(?:approved?|reject|undo|revert)(?: (?:it|this|that|the proposal))?{_END}"),
]
_FIRST_WORDS = re.compile(
    rf"(?:{_SET}|describe|document|save|publish|write|record|propose|draft|generate|suggest|raise"
    r"|create|file|declare|log|report|open|resolve|close|mark|show|list|my|the|pending|proposals"
    r"|whats?|approved?|reject|undo|revert)\b",
    re.IGNORECASE,
)
_QUOTES = [("```", "```"), ('"', '"'), ("“", "”"), ("'", "'"), ("‘", "’"), ("`", "`"), ("«", "»")]
_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff")


def parse(message: str) -> Command | None:
    message = message.strip().lstrip(",:").strip()
    courtesy = _COURTESY.match(message)
    message = message[courtesy.end() if courtesy else 0 :]
    if not _FIRST_WORDS.match(message):
        return None
    # Match on single spaces, then take the dictated text from the message as it was typed.
    kept = [found.start() for found in re.finditer(r"\S|\s+", message)]
    squeezed = re.sub(r"\s+", " ", message)
    for verb, form in _FORMS:
        if found := re.fullmatch(form, squeezed, re.IGNORECASE):
            parts = found.groupdict()
            text = message[kept[found.start("text")] :] if parts.get("text") else ""
            return Command(verb, (parts.get("target") or "").strip(), _unquoted(tidy(text)))
    return None


def tidy(text: str) -> str:
    """Without the characters that would make a card show something other than what is written."""
    return "".join(
        letter
        for letter in "\n".join(text.splitlines())
        if letter in "\n\t"
        or (unicodedata.category(letter) not in ("Cc", "Cs") and letter not in _REORDERING)
    ).strip()


def _unquoted(text: str) -> str:
    for left, right in _QUOTES:
        inside = text[len(left) : -len(right)]
        if text.startswith(left) and text.endswith(right) and right not in inside:
            return inside.strip()
    return text
