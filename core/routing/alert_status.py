"""What one line of an alert says of its item: that it failed, that it passed, or that it is over.

Tools differ in their layout far more than in these words, which are English wherever they run.
"""

import re
from dataclasses import dataclass
from enum import Enum, IntEnum, auto


class Status(Enum):
    FAILED = auto()
    PASSED = auto()
    OVER = auto()  # resolved, in hand or not yet run: trouble that it describes is no news


class Force(IntEnum):
    DESCRIBED = 0  # "is two days late"
    SAID = 1  # "failed"
    MARKED = 2  # "[FAILED]", "Resolved:"
    FIELD = 3  # "Status: failed"


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    force: Force


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![^\W_])(?:{'|'.join(patterns)})(?![^\W_])")


_FAILS = r"fail(?:s|ed|ing|ures?)?|error(?:s|ed)?|crash(?:ed)?|unsuccessful|(?:re-?)?triggered"
_FAILS += r"|firing|alerting|in alarm|timed[ _]?out|broken|aborted|unhealthy|unresolved|re-?opened"
_WARNS = r"warn(?:s|ed|ings?)?|critical|alarm|problem|stale|late|anomalous|breached|no[ _]?data"
_PASSES = r"pass(?:es|ed|ing)?|succe(?:ss|eded|ssful(?:ly)?)|ok|healthy|all (?:is )?good|green"
_PASSES += r"|up[ -]to[ -]date|on time|as expected|within (?:its |the )?(?:sla|range|threshold)"
_ENDS = r"completed?|finished|done|refreshed|fresh|normal"
_OVER = r"(?:auto[ -]?)?(?:resolved|closed)|recover(?:ed|y)|fixed|cleared|mitigated|restored"
_OVER += r"|acknowledged|acked|muted|snoozed|silenced|false positive|no action needed"
_NOT_RUN = r"start(?:ed|ing)?|running|queued|pending|skip(?:ped)?|cancell?ed|paused|retrying|retry"
_NOT_RUN += r"|up[ _]for[ _]re(?:try|schedule)|upstream[ _]failed|reminder|test (?:alert|message)"
_MARKERS = {
    Status.OVER: _any(_OVER, _NOT_RUN),
    Status.FAILED: _any(_FAILS, _WARNS, r"still \w+", "false"),
    Status.PASSED: _any(_PASSES, _ENDS, "true"),
}
_STATE = "|".join((_OVER, _NOT_RUN, _FAILS, _WARNS, _PASSES, _ENDS, r"still \w+"))
_FIELD = re.compile(
    r"(?i)\b(?:(?:status|state|result|outcome)(?:\W{0,3}[:=]| is| (?:changed |set )?to| (?=\W))"
    r"|success\W{0,3}[:=](?=\W*(?:true|false))|marked (?:\S+ ){0,3}as)"
    rf"\W{{0,6}}(?:\w+\W+(?=to\b)to\W+)?({_STATE}|true|false|expected)\b"
)
_MARKER = re.compile(  # leading with its punctuation, in brackets, or in capitals
    rf"(?i)^\W*(?:\[[^\]]{{0,30}}\]\W*)?(?:(?:alert|incident|issue|monitor|now) )?({_STATE})"
    rf"(?:\s*(?:[:#\[\]·•|—–!]|- |\(\d+\)|\W*$)|(?= by ))"
    rf"|[\[(]({_STATE})(?:[\]):,]| \d| in \d)|(?-i:(?=[A-Z]{{2}}))\b({_STATE})(?-i:(?<=[A-Z]))\b"
)
_IS_OVER = _any(
    r"(?:auto[ -]?)?resolved|recovered|acknowledged|(?:is|was|been|now) (?:fixed|closed|cleared)",
    r"(?:incident|alert|outage)(?: \S+)? (?:has |is )?(?:ended|over)",
    r"(?:back|returned) to normal|no longer \w+|(?:now|again) (?:pass\w+|fresh|healthy)",
    r"(?:passing|fresh|healthy|green) again|(?:closed|muted|snoozed|silenced) (?:by|for|this)",
    r"(?:closed|muted|snoozed|silenced|fixed) (?:an? |the )?(?:alert|incident|issue|monitor)",
    r"up[ _]for[ _]retry|will (?:be )?retr(?:y|ied)|retrying|upstream[ _]failed|this is a test",
    r"(?:was|were) (?:skipped|cancell?ed)|test notification|(?:duplicates|nulls) (?:\w+ )?removed",
)
# Talk of work on a table, which may well quote a failure.
_IS_WORK = _any(
    r"(?:pull|merge) request|(?:PR|MR) ?[#!]?\d+|new commits?|pushed|merged|commented",
    r"(?:created|updated|moved|assigned|transitioned) (?:an? |the )?(?:bug|story|task|ticket|epic)",
    r"(?:updated|edited|changed|added|removed) (?:the |an? )?"
    r"(?:description|doc\w*|owner|tag|term)",
    r"access request|access to \S+ was \w+ for|(?:request|grant|revok)\w* access",
    r"(?:scheduled|planned) (?:maintenance|downtime)|maintenance window|post-?mortem|retro",
)
_AGAIN = _any(r"still|re-?opened|re-?triggered|remain\w*|(?:fail\w+|firing|stale|late) again")
_FAILURE, _PASS = _any(_FAILS, r"exception|could not|unable to|cannot"), _any(_PASSES)
_TROUBLE = _any(
    _WARNS,
    r"anomal\w+|breach\w*|violat\w+|exceed\w*|overdue|delay\w*|behind|lag\w*|stuck|stall\w*",
    r"miss(?:ed|ing|es)?|drop(?:s|ped)?|spik\w+|fell|plung\w+|declin\w+|decreas\w+|jump\w+|surg\w+",
    r"unusual\w*|unexpected\w*|abnormal\w*|deviat\w+|drift\w*|mismatch\w*|invalid|outliers?",
    r"empty|duplicate[sd]?|nulls|null (?:rate|values?|count)|stopped|halted|outdated|out of \w+",
    r"(?:below|above|over|outside|past|under) (?:\w+ ){0,3}(?:threshold|range|limit|sla|bounds?)",
    r"(?:fewer|less|more|lower|higher|older|longer) (?:\w+ )?than|too (?:\w+)|expected:? [<>~\d]",
    r"(?:no|zero|0) (?:new )?(?:rows|records|updates?|events|messages|files|objects|partitions)",
    r"(?:hours|days) (?:old|since)",
    r"(?:not|never|\w+n't) (?:\w+ ){0,2}(?:\w+ed|run|met|fresh|found|ready|available|match|exist)",
    r"(?:is|are|was|very) (?:low|high|null|negative|zero|off)",
    r"(?:low|high) (?:volume|rows?|null\w*)",
    r"(?:rows|records) (?:\w+ )?(?:remov|delet)ed|shr[au]nk|lost|doubled|truncated|gaps?|only \d+",
    r"differ(?:s|ences?)|discrepanc\w+|inconsisten\w+|incomplete|expired|frozen|hung|investigating",
    r"incidents?|issues? (?:detected|found)|new issue|outage",
    r"down|denied|refused|rejected|killed|timeout",
    r"suspended|disabled|blocked|wrong|incorrect|corrupt\w*|degraded|breaking|schema[ _]chang\w+",
    r"removed? (?:the )?(?:column|field)s?|(?:column|field)s? .{0,60}(?:remov|delet|renam)ed",
    r"^\W*(?:open|active|ongoing|new)(?=\W*\(\d| (?:issue|alert|problem)s?\b)\w*(?: \w+)?",
    r"type (?:\w+ )?changed|changed type|(?:needs?|requires?) attention",
)
_ALARM = re.compile(
    r"(?i)\b(?:severity|urgency)\W{1,5}(?!info|none|low)\w|\[(?:p|sev ?)[0-3]\]"
    r"|\b(?:expected|forecast|baseline|usual(?:ly)?|normally|typical(?:ly)?)\b[^.\n]{0,20}\d"
)
_ONLY_ADDS = re.compile(r"(?i)^(?!.*(?:remov|delet|renam|drop|type)).*\b(?:added|new columns?)\b")
_RED = re.compile(
    r"[❌✖✗✘🔴🟥🛑⛔🔺❗‼🚫]|:(?:x|red_circle|large_red_\w+|no_entry\w*|small_red_triangle\w*"
    r"|heavy_multiplication_x|octagonal_sign|exclamation|bangbang):"
)
_AMBER = re.compile(r"[⚠🚨🔥🟠🟡]|:(?:warning|rotating_light|fire|large_(?:orange|yellow)_\w+):")
_GREEN = re.compile(
    r"[✅✔✓☑🟢🟩🎉]|:(?:white_check_mark|heavy_check_mark|(?:large_)?green_\w+|tada"
    r"|ballot_box_with_check):"
)
SYMBOL = re.compile("|".join(each.pattern for each in (_RED, _AMBER, _GREEN)))
_COUNTED = rf"(?:{_FAILS}|{_WARNS}|{_PASSES}|{_OVER}|skip\w*|anomal\w+|issues?|nulls|duplicates?)"
_TALLY = re.compile(rf"(?i)\b({_COUNTED})\s*[:=]\s*(\d+|none)\b(?![.:/-]\d| of | ?[a-z]{{1,5}} )")
_SHARE = re.compile(r"\b(\d{1,6})(?: of |/)(\d{1,6})(?: \w+){0,3} (?:passed|met|succeeded)\b(?!:)")
# Each is rewritten before any word is weighed.
_MISLEADING = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"https?://\S+|urn:li:\S+|:(?![\w+-]*\d\d)[a-z_+-][\w+-]*:", " "),
        (
            r"\b(?!up_for|upstream_f|no_data|timed_o)(?!\d+/\d)(?-i:[a-z\d])+(?:[_./]+[a-z\d]+)+",
            "x",
        ),
        (r"\b(?:if|unless|until|once|when(?:ever)?|in case|expect|to (?:be|mark))\b[^.,;:|]*", " "),
        (r"\b(?:warn|error|fail)s?[ _](?:after|above|below)\W+\d|\w+ rate:? 0(?:\.0+)?%", " "),
        (r"\bmark(?: \w+)? as \w+|\b(?:triggered|started) (?:by|at|via|manually)\b", " "),
        (rf"\b(?:previous(?:ly)?|last|prior|old)(?: \w+)?\W+(?:{_STATE})\b", " "),
        (rf"\bfrom\W+(?:{_STATE})\W+to\b", " status: "),
        (rf"\b(?:from|after)(?: \w+){{0,2}}\W+(?:{_STATE}|\w+ing)\b|\(was [^)]*\)", " "),
        (rf"\b(?:{_STATE})\W*(?:->|→|=>)\W*", " status: "),
        (rf"(?<![\w/.,])(?:no|0|zero|without)(?:/\d+| of \d+)? (?:\w+ )?{_COUNTED}\b", " "),
        (rf"(?:\bnot|n't|\bnever|\byet)(?: \w+){{0,2}} (?:{_OVER}|{_PASSES}|succeed)\b", " failed"),
        (r"\b(?:deadline|cut-?off|sla|window|hours?|days?)(?: ha(?:s|ve))? passed", "late"),
        (r"\bpassed (?:its|the|their) (?:\w+ )?(?:deadline|sla|threshold|limit)", "late"),
        (r"\b(?:anomal\w+|error|failure|drift|nulls?)(?: \w+)? (?:check|monitor|detection)", "x"),
    )
]


def is_alarm(text: str) -> bool:
    """With no word for its status, a message that is graded or sets a figure against a norm."""
    return bool(_ALARM.search(text))


def is_score(text: str) -> bool:
    """As "17 of 21 were met" is."""
    return bool(_SHARE.search(text))


def verdict_of(line: str) -> Verdict | None:
    text = line
    for pattern, plain in _MISLEADING:
        text = pattern.sub(plain, text)
    text = _TALLY.sub(lambda m: "" if m[2].lower() in ("0", "none") else f"n {m[1].lower()}", text)
    text = _SHARE.sub(lambda m: "n failed" if int(m[1]) < int(m[2]) else "passed", text)
    if field := _FIELD.search(text):
        return Verdict(_status_of(field[1]), Force.FIELD)
    marked = {_status_of("".join(filter(None, m.groups()))) for m in _MARKER.finditer(text)}
    is_again = bool(_AGAIN.search(text) or re.search(r"(?i)firing\W{0,2}\d|\d (?:new|open) ", text))
    if not is_again and (Status.OVER in marked or _IS_WORK.search(text)):
        return Verdict(Status.OVER, Force.MARKED)
    if not is_again and _IS_OVER.search(text) and not re.search(r"\b(?:n|\d+) resolved", text):
        return Verdict(Status.OVER, Force.SAID)
    if Status.FAILED in marked:
        return Verdict(Status.FAILED, Force.MARKED)
    if Status.PASSED in marked and not re.search(rf"(?i)\b(?:with|but|n|\d+) ({_FAILS})", text):
        return Verdict(Status.PASSED, Force.MARKED)
    return _in_prose(line, text)


def _in_prose(line: str, text: str) -> Verdict | None:
    is_troubled = _TROUBLE.search(text) and not _ONLY_ADDS.search(text)
    is_spoilt = is_troubled and re.search(r"(?i)\b(?:but|however|with warn\w+|\d warn\w+)\b", text)
    if _FAILURE.search(text) or is_spoilt or _RED.search(line):
        return Verdict(Status.FAILED, Force.SAID)
    if _PASS.search(text) or _GREEN.search(line):
        return Verdict(Status.PASSED, Force.SAID)
    if is_troubled or _AMBER.search(line):
        return Verdict(Status.FAILED, Force.DESCRIBED)
    if _MARKERS[Status.PASSED].search(text) or _MARKERS[Status.OVER].search(text):
        return Verdict(Status.PASSED, Force.DESCRIBED)
    return Verdict(Status.PASSED, Force.DESCRIBED) if _ONLY_ADDS.search(text) else None


def _status_of(word: str) -> Status:
    return next((s for s, words in _MARKERS.items() if words.match(word)), Status.OVER)
