"""An alert as a list of items, each with a status and the names that may identify it.

No tool is known here. A status belongs to the names on its line, or else to those in its record,
or else to those under its heading.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import groupby, islice, pairwise

from core.domain.urns import Kind
from core.routing.alert_clues import URL, Clue, Named, Sureness, named_by_address, named_in
from core.routing.alert_status import SYMBOL, Force, Status, Verdict, is_alarm, is_score, verdict_of
from core.routing.tokens import tidy

_MOST_LINES, _LINE_CHARS = 400, 1500
_BULLET = re.compile(r"\s*(?:[-•◦▪‣·>]|\d{1,3}[.)])\s")
_LABEL_ALONE = re.compile(r"\s*(?:\*+[^*_.\d]{2,30}\*+:?|[^:_.\d]{2,30}:)\s*")
_LABEL = re.compile(r"[\W\d]*([A-Za-z][A-Za-z _()]{1,30}?)\s*(?:\(\d+\))?(?::|=|$)")
_DETAIL = re.compile(
    r"(?i)(?:\w+ )?(?:reason|message|exception|details?|description|summary|cause|query|sql|log"
    r"|traceback|path|notes?|severity|priority|urgency|level|threshold|condition)"
)
_OF_ITEMS = re.compile(
    r"(?i)(?:(?:affected|scan|test|run) )?(?:tables?|models?|assets?|datasets?|sources?|streams?"
    r"|tasks?|tests?|checks?|monitors?|results?|details|summary|labels|annotations|alerts?)"
    r"(?: affected)?|.{30,}"
)
_OF_A_CHECK = re.compile(r"(?i)suite|checkpoint|batch")  # named for a table, but loosely
_CONTEXT = re.compile(
    r"(?i)\b(?:downstream|upstream(?!_)|impact(?:s|ed|ing)?|depend(?:s|ents?|encies)|used by"
    r"|runbook|playbook|related|exposures?|consumers|see also|tags?(?=\s*[:=]))\b"
)
_PARTS = re.compile(
    rf"[;,|]\s|\.\s|\s(?=(?:but|while|and)\s)|\s(?={SYMBOL.pattern})|{SYMBOL.pattern}"
)


class Role(Enum):
    SUBJECT = auto()
    DETAIL = auto()  # the value of a field such as `Reason`


@dataclass(frozen=True, slots=True)
class Item:
    """One statement. Of its names the first that is known counts, and any listed with it."""

    text: str
    names: tuple[Named, ...]
    status: Status | None
    is_entry: bool  # it has a status of its own, or stands in a list
    is_detail: bool  # in an error's text, which counts only where nothing else fails


@dataclass(frozen=True, slots=True, eq=False)
class _Line:
    text: str
    block: int
    indent: int
    verdict: Verdict | None
    names: tuple[Named, ...]
    role: Role
    is_quoted: bool = False  # in a code block, or indented under a failure
    is_apart: bool = False  # in a list such as "Slowest", for which the title does not speak

    @property
    def is_named(self) -> bool:
        sure = (clue for each in self.names for clue in each.clues if clue.sureness)
        return self.role is Role.SUBJECT and any(
            " " not in clue.name or clue.sureness is Sureness.SURE for clue in sure
        )

    @property
    def is_detail(self) -> bool:
        return self.is_quoted or self.role is Role.DETAIL

    @property
    def is_entry(self) -> bool:
        return self.is_named and bool(_BULLET.match(self.text))

    @property
    def is_colour(self) -> bool:
        return bool(SYMBOL.fullmatch(self.text))

    @property
    def is_status(self) -> bool:
        """A field or a short heading, which speaks for the names near it."""
        if not self.verdict or self.is_named or self.is_colour or self.role is Role.DETAIL:
            return False
        is_short = len(self.text.split()) <= 4 and not re.search(r":\s*\S|\d \w", self.text)
        is_short = is_short or (": " in self.text and is_score(self.text))
        return self.verdict.force is Force.FIELD or is_short or self.text.endswith(":")


def items_in(alert: str) -> list[Item]:
    lines = list(islice(_lines(tidy(alert)), _MOST_LINES))
    verdicts = _attributed(lines)
    items = [
        Item(
            line.text,
            line.names,
            said.status if said else None,
            bool(line.verdict or _BULLET.match(line.text)),
            line.is_detail,
        )
        for line, said in zip(lines, verdicts, strict=True)
        if line.names
    ]
    return _with_pipelines(items)


def _lines(alert: str) -> Iterator[_Line]:
    is_first, is_fenced, failure = True, False, None
    for block, raw, heading in _joined(alert):
        text = re.sub(r"\*|```|(?<!\w)_(?=\w)|(?<=\w)_(?!\w)|^\s*>+", "", raw[:_LINE_CHARS])
        indent, text = len(text) - len(text.lstrip()), text.strip()
        label = found[1] if (found := _LABEL.match(text)) and found.end() < len(text) else heading
        is_detail = _DETAIL.fullmatch(label) or (label == "Error" and not is_first)
        is_detail = is_detail and not is_score(text)
        role = Role.DETAIL if is_detail else Role.SUBJECT
        failure = failure if failure and indent > failure.indent else None
        is_quoted = is_fenced or raw.lstrip().startswith("```")
        is_quoted = is_quoted or bool(failure and not _BULLET.match(raw))
        is_quoted = is_quoted or bool(_OF_A_CHECK.search(label))
        is_fenced ^= raw.count("```") % 2 == 1
        is_apart = bool(heading and not verdict_of(heading) and not _OF_ITEMS.fullmatch(heading))
        for clause in _clauses(text):
            own = _own_part(clause, heading)
            verdict, names = verdict_of(own), named_in(own, heading)
            if verdict and is_detail:
                verdict = replace(verdict, force=Force.DESCRIBED)
            is_first = is_first and (not verdict or bool(SYMBOL.fullmatch(clause)))
            yield (
                line := _Line(
                    clause, block, indent, verdict, tuple(names), role, is_quoted, is_apart
                )
            )
            if not failure and verdict and verdict.status is Status.FAILED and line.is_named:
                failure = line
        if linked := named_by_address(text):
            yield _Line("", block, indent, None, tuple(linked), Role.DETAIL)


def _joined(alert: str) -> Iterator[tuple[int, str, str]]:
    """Each line with its block and the label of its list. A field's value joins its title."""
    block, heading, waiting = 0, "", ""
    for line in alert.splitlines():
        if not line.strip():
            block, heading = block + 1, heading if waiting else ""
            continue
        is_listed = _BULLET.match(line) or line[0].isspace()
        if waiting and not is_listed and not _LABEL_ALONE.fullmatch(line) and ": " not in line:
            line = f"{waiting}: {line}"
        waiting, heading = "", heading if is_listed else ""
        if _LABEL_ALONE.fullmatch(line) or (line.rstrip("* ").endswith(":") and not is_listed):
            heading = line.strip("*: \t")
            if _DETAIL.fullmatch(heading) or not verdict_of(heading):
                waiting = heading
                if not named_in(heading.lower()) or _LABEL_ALONE.fullmatch(line):
                    continue
            yield block, line, ""
        else:
            yield block, line, heading


def without_context(alert: str) -> str:
    lines = islice(_joined(alert), _MOST_LINES)
    return "\n".join(_own_part(line[:_LINE_CHARS], heading) for _, line, heading in lines)


def _own_part(clause: str, heading: str) -> str:
    """What a failure reaches, or is tagged with, has not itself failed."""
    if _CONTEXT.search(heading):
        return ""
    found = _CONTEXT.search(URL.sub(lambda url: " " * len(url[0]), clause))
    if not found or re.search(r"(?i)(?:impacted|upstream) (?:table|source|asset|task)\b", clause):
        return clause
    return clause[: found.start()]


def _clauses(line: str) -> list[str]:
    """A line is divided only where its names have a status each, before them or after."""
    cuts = [0, *(found.end() for found in islice(_PARTS.finditer(line), 80)), len(line)]
    parts = [line[start:end] for start, end in pairwise(cuts)]
    names = [_first_name(part) for part in parts] if len(parts) > 1 else []
    if sum(map(bool, names)) < 2:
        return [line]
    judged = [bool(verdict_of(part)) for part in parts]
    is_led = bool(verdict_of(line.partition(next(filter(None, names)))[0]))
    clauses, start = [], 0
    for at in range(1, len(parts)):
        is_whole = any(names[start:at]) and any(judged[start:at])
        if is_whole and (judged if is_led else names)[at] and any(names[at:]) and any(judged[at:]):
            clauses.append("".join(parts[start:at]).strip())
            start = at
    return [*clauses, "".join(parts[start:]).strip()]


def _first_name(text: str) -> str:
    """An everyday word is one only with nothing but its status beside it: "orders OK"."""
    clues = [each.clues[0] for each in named_in(text)]
    is_terse = len(text.rpartition(": ")[2].split()) <= 3 and bool(verdict_of(text))
    plain = [c for c in clues if is_terse and c.name.isalpha() and not verdict_of(c.name)]
    return next((clue.name for clue in clues if clue.sureness), plain[-1].name if plain else "")


def _attributed(lines: Sequence[_Line]) -> list[Verdict | None]:
    """The verdict that holds for each line."""
    said = [line.verdict for line in lines if line.verdict and not line.is_colour]
    closing = _closing(lines)
    failure = next((each for each in said if each.status is Status.FAILED), None)
    if not said and any(is_alarm(line.text) for line in lines):
        failure = Verdict(Status.FAILED, Force.DESCRIBED)
    verdicts: list[Verdict | None] = []
    title: Verdict | None = None
    for _, grouped in groupby(lines, lambda line: line.block):
        block = list(grouped)
        colour = _colour_of(block)
        trailing, heading = _trailing(block), None
        for line in block:
            leads = line.is_status and line not in trailing.values()
            if line.verdict and not line.is_colour and (leads or not (title or line.is_entry)):
                title = heading = line.verdict
            record = trailing.get(line)
            near = (record.verdict if record else None) or heading
            chosen = _chosen(line, near, colour, title) or failure
            verdicts.append(closing or (line.verdict if line.is_apart and not record else chosen))
    return verdicts


def _colour_of(block: Sequence[_Line]) -> Verdict | None:
    """Green also means "open", so it is no good news where the words tell only of failure."""
    colour = next((line.verdict for line in block if line.is_colour), None)
    said = [line.verdict for line in block if line.verdict and not line.is_colour]
    is_bad = all(each.status is Status.FAILED for each in said) and any(each.force for each in said)
    return None if colour and colour.status is Status.PASSED and is_bad else colour


def _closing(lines: Sequence[_Line]) -> Verdict | None:
    """An alert is often edited, or sent again, with one line to say that it is over."""
    fields = [each for each in lines if each.verdict and each.verdict.force is Force.FIELD]
    signed = [each for each in lines if re.match(r"\W*\w+ by ", each.text) and not each.is_named]
    closers = (line.verdict for line in (*(fields if len(fields) == 1 else ()), *signed))
    return next((each for each in closers if each and each.status is Status.OVER), None)


def _trailing(block: Sequence[_Line]) -> dict[_Line, _Line]:
    """For each named line, the later line that gives its status."""
    marks = [each for each in block if each.is_named or each.is_status]
    marks = [each for each in marks if is_score(each.text) or not each.text.endswith(":")]
    fields = [each for each in marks if each.verdict and each.verdict.force is Force.FIELD]
    first = next((each for each in marks if each.is_named or each in fields), None)
    is_after = bool(first and first.is_named and (fields or not marks[-1].is_named))
    found: dict[_Line, _Line] = {}
    record: list[_Line] = []
    for line in block:
        if record and line.indent > record[-1].indent and not record[-1].verdict:
            known = found.get(record[-1])
            if line.verdict and (not known or _is_graver(line.verdict, known.verdict)):
                found[record[-1]] = line
        elif line.is_named:
            record = [line] if not record or record[-1] in found else [*record, line]
        elif is_after and line in (fields or marks):
            found, record = dict.fromkeys(record, line) | found, []
        elif line.is_status:
            record = []
    return {line: by for line, by in found.items() if by.verdict and by.verdict.force}


def _is_graver(new: Verdict, old: Verdict | None) -> bool:
    is_failure = new.status is Status.FAILED and new.force > Force.DESCRIBED
    return is_failure or not (old and old.force)


def _chosen(
    line: _Line, near: Verdict | None, colour: Verdict | None, title: Verdict | None
) -> Verdict | None:
    own, around = line.verdict, near or title
    if own and own.force >= Force.MARKED:
        return own
    if around and around.status is Status.OVER:
        return around
    if own and not own.force and colour and colour.status is Status.PASSED:
        return colour
    if own and (own.force or not around or not around.force):
        return own
    is_vouched = near and near.status is Status.PASSED and near.force >= Force.MARKED
    if own and own.status is Status.FAILED and not is_vouched and line.role is Role.SUBJECT:
        return own
    return near or colour or title


def _with_pipelines(items: list[Item]) -> list[Item]:
    """A task's name means little without its pipeline's: another may have one just like it."""
    flows = [
        (number, each.clues[0].name.partition("/")[0])
        for number, item in enumerate(items)
        for each in item.names
        if each.label == "dag" and each.clues[0].sureness is Sureness.SURE
    ]

    def placed(number: int, named: Named) -> Named:
        if named.label != "task" or not flows or not named.clues[0].sureness:
            return named
        flow = min(flows, key=lambda pair: abs(pair[0] - number))[1]
        task = named.clues[0].name.removeprefix(f"{flow}.")
        # Some schedulers make a task of each model, and name it for that.
        tables = (replace(c, kind=Kind.DATASET) for c in named.clues if not c.name.isalnum())
        job = Clue(f"{flow}.{task}", Kind.JOB, sureness=Sureness.SURE)
        return replace(named, clues=(job, *tables), is_listed=True)

    return [
        replace(item, names=tuple(placed(number, named) for named in item.names))
        for number, item in enumerate(items)
    ]
