"""Write-back commands, as people type them. Anything else is left to the router."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from core.dictation import CLOSING, tidy, unquoted, without_courtesies


class Verb(Enum):
    DESCRIBE = auto()
    APPEND = auto()
    ERASE = auto()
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


_DESCRIPTION = r"(?:description|desc|docs|documentation|definition)"
_SET = r"(?:set|change|update|edit|replace|add|rewrite)"
_OF = r"(?:of|for|on|to)"
_SET_DESCRIPTION_OF = rf"{_SET}(?: the| an?)? {_DESCRIPTION} {_OF}"
# A colon ends a name, unless it is inside a URN or a link. The bound keeps matching quick.
_TARGET = r"(?P<target>(?:https?://\S*[^\s:](?=:?(?: |$))|urn:li:\w++:|(?!urn:li:|https?://)[^:]){1,300}?)"
_TO = r"(?: (?:to (?:be|say|read)(?= ?:)|to|as|with)(?: ?:|(?= |[\"“'‘]|$))| ?[:=]| (?:->|[→–—-]) )"
_TEXT = r"(?P<text>.*)"
_IN_DATAHUB = r"(?: (?:back )?(?:to|in|into) (?:datahub|the catalog(?:ue)?))?"
_AS_DOCUMENT = r"(?: as an? (?:datahub )?(?:doc|document))?"
_ABOUT = rf"(?: (?:on|for|against|about) {_TARGET})?"
_DETAIL = rf"(?:(?: ?:| [–—-] | (?:saying|because|titled) ){_TEXT}|{CLOSING})"
_INCIDENT = rf"(?: (?:an?|the|this|that))?(?: new)?(?: datahub)? incident{_IN_DATAHUB}"
_ID_ABOUT = rf"(?: (?:di|pada|untuk) {_TARGET})?"
_FORMS = [
    (
        Verb.APPEND,
        rf"(?:append|add)(?: this)? to (?:the|its) {_DESCRIPTION}(?: {_OF} {_TARGET})? ?:{_TEXT}",
    ),
    (
        Verb.ERASE,
        rf"(?:clear|remove|delete|erase)(?: the| its)? description(?: (?:of|on|from) {_TARGET})?"
        + CLOSING,
    ),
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
    (
        Verb.DESCRIBE,
        rf"(?:the )?description {_OF} {_TARGET} should (?:be|say|read) ?(?::|(?=[\"“])){_TEXT}",
    ),
    (
        Verb.DESCRIBE,
        rf"{_TARGET}(?:['’]s?)? description should (?:be|say|read) ?(?::|(?=[\"“])){_TEXT}",
    ),
    (Verb.DESCRIBE, rf"(?!add){_SET}(?: the)? description {_OF} {_TARGET}{CLOSING}"),
    (
        Verb.HOT_PATHS,
        r"(?:save|publish|write|record|document|propose)(?: back| up)?(?: the| your| our)?"
        rf"(?: learn(?:ed|t))? hot[ -]?(?:paths?|trails?){_IN_DATAHUB}{_AS_DOCUMENT}{CLOSING}",
    ),
    (
        Verb.SAVE,
        r"(?:save|publish|write(?=.*(?:back|datahub|catalog))(?: back| up)?"
        r"|document(?= \w+ (?:thread|report|fact)))"
        r"(?: (?:this|that|it)| (?:(?:this|that|the) )?(?P<target>thread|conversation|discussion"
        rf"|report|investigation|fact|note))(?: back| up)?{_IN_DATAHUB}{_AS_DOCUMENT}"
        rf"{_IN_DATAHUB}{CLOSING}",
    ),
    (
        Verb.DRAFT,
        r"(?:draft|write|generate|suggest|propose|add)(?: me)?(?: an?| the| some)?(?: new)?"
        rf" {_DESCRIPTION}(?: {_OF} {_TARGET})?{CLOSING}",
    ),
    (Verb.DRAFT, rf"document (?!(?:about|on|for|of|that|how|why|what|is|was)\b){_TARGET}{CLOSING}"),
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
        rf"|what(?:['’]?s| is) (?:pending|(?:waiting for|awaiting) (?:my )?approval)){CLOSING}",
    ),
    (Verb.DECIDE, rf"(?:approved?|reject|undo|revert)(?: (?:it|this|that|the proposal))?{CLOSING}"),
    # Indonesian.
    (
        Verb.DESCRIBE,
        r"(?:ubah|ganti|atur|perbarui|set) deskripsi(?:nya|(?: dari| untuk)? "
        rf"{_TARGET})(?: (?:menjadi|jadi|dengan)\b ?:?| ?:){_TEXT}",
    ),
    (Verb.DRAFT, rf"(?:dokumentasikan|buat(?:kan)? deskripsi(?: untuk)?) {_TARGET}{CLOSING}"),
    (Verb.SAVE, rf"simpan(?: (?P<target>utas|thread|laporan|fakta))? ini(?: ke datahub)?{CLOSING}"),
    (Verb.RAISE, rf"(?:buat(?:kan)?|laporkan) insiden{_ID_ABOUT}{_DETAIL}"),
    (Verb.RESOLVE, rf"(?:selesaikan|tutup) insiden(?:nya)?{_ID_ABOUT}{_DETAIL}"),
]
# Spares every other message the cost of compiling the forms.
_COMMAND_LIKE = re.compile(
    rf"(?:{_SET}|append|clear|remove|delete|erase|describe|document|save|publish|write|record"
    r"|propose|draft|generate|suggest|raise|create|file|declare|log|report|open|resolve|close|mark"
    r"|show|list|my|the|pending|proposals|whats?|approved?|reject|undo|revert|description|ubah"
    r"|ganti|atur|perbarui|dokumentasikan|buat(?:kan)?|simpan|laporkan|selesaikan|tutup"
    r"|\S+\s+description)\b",
    re.IGNORECASE,
)


def parse(message: str) -> Command | None:
    message = without_courtesies(message)
    if not _COMMAND_LIKE.match(message):
        return None
    # Match on single spaces, then take the dictated text from the message as it was typed.
    kept = [found.start() for found in re.finditer(r"\S|\s+", message)]
    squeezed = re.sub(r"\s+", " ", message)
    for verb, form in _FORMS:
        if found := re.fullmatch(form, squeezed, re.IGNORECASE):
            parts = found.groupdict()
            text = message[kept[found.start("text")] :] if parts.get("text") else ""
            return Command(verb, (parts.get("target") or "").strip(), unquoted(tidy(text)))
    return None
