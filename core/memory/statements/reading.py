"""Reads a sentence about an asset as statements: a topic, what it is said of, and its values."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, takewhile

from core.domain.assets import Asset
from core.domain.urns import id_of, platform_of
from core.memory.statements.values import ZONES, Value, take_values
from core.memory.statements.vocabulary import Word, group, rewritten, stem, vocabulary, words_in

_HANDLE = re.compile(r"(?<!\w)[#@][\w.-]*\w")
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-Z]\w+|^[A-Z]+\b|^[A-Z][a-z]+(?<!s)(?= \w+s\b| is the)")
# A reason adds to a statement without narrowing it.
_REASON = re.compile(r"\b(?:because|so that|due to|otherwise)\b.*")
_CLAUSE_END = re.compile(
    r"[;!?()]|\.(?: |$)| [-–—] |,? (?:but|while(?! it)|whereas)\b"
    r"|, (?=(?:and|not?|do|so|now|it|they|we)\b)"
    r"|(?<=\w\w), (?=[a-z]+ [a-z]+ [a-z])(?!.* (?:and|or) )"
    r"| and (?=(?:it|is|are|has|gets|then|[a-z]+s (?:at|in|for|every|about))\b)"
)
_CONDITIONS = ("when", "if", "once", "after", "unless", "who", "while")
# These say little beside a closer topic: "the backup runs at 3" is about the backup.
VAGUE = frozenset({"contain", "store", "use"})
_LOOSE = ("load", "contain", "store", "use")
_WHOLE = frozenset({"key", "partition", "grain"})  # part of one of these is another


@dataclass(frozen=True)
class Statement:
    topics: frozenset[str]
    values: Mapping[str, Value]  # by their sort: a time, a duration, an owner
    rest: tuple[Word, ...]  # every word that gave no value
    negated: bool
    reason: str = ""

    def named(self, role: str) -> frozenset[str]:
        return frozenset(word.name for word in self.rest if word.role == role)

    def says(self, mark: str) -> bool:
        return mark in self.named("marks")

    @property
    def things(self) -> list[Word]:
        return [word for word in self.rest if word.role in ("things", "slots")]

    @property
    def cues(self) -> list[Word]:
        """The words that gave it a definite topic."""
        return [word for word in self.rest if word.name in self.topics - VAGUE]

    @property
    def words(self) -> frozenset[str]:
        return self.topics | self.named("scopes") | {thing.name for thing in self.things}

    @property
    def wording(self) -> list[str]:
        """All that could set it apart from another statement with its topics and values."""
        kept = ("things", "slots", "light", "scopes")
        return [stem(word.text) for word in self.rest if word.role in kept]


def read_statements(text: str, asset: Asset) -> list[Statement]:
    """One for each clause. A clause with no topic of its own goes on with the one before."""
    text = rewritten(_without_name(text, asset, "it", r"\1"), "capitals")
    capitalised = {word.casefold() for word in _CAPITALISED.findall(text)}
    text = _HANDLE.sub(lambda handle: handle[0].replace("-", "_"), text.casefold())
    text = rewritten(text, "sentences")
    reason = "".join(_REASON.findall(text)).strip(" .")
    statements: list[Statement] = []
    for clause in _CLAUSE_END.split(_REASON.sub("", text)):
        said = replace(_statement(clause, capitalised), reason=reason)
        last = statements[-1] if statements else said
        if said.words or said.values or (said.wording and not statements):
            statements.append(replace(said, topics=said.topics or last.topics))
        elif statements:  # as in ", nowhere else"
            statements[-1] = replace(last, rest=last.rest + said.rest)
    return statements


def sentences_in(text: str, asset: Asset) -> list[str]:
    """As wordings.txt has them, with X for the asset."""
    text = _without_name(text, asset, "X", r"\1 in X")
    text = re.sub(r"(?i)\b(?:the )?X (?:table|dataset)\b|^it\b", "X", text)
    return [each for each in re.split(r"(?<=[.!?]) ", text) if re.search(r"\w", each)]


def differing(one: Statement, other: Statement) -> list[str]:
    """The sorts of value on which they disagree."""
    ours, theirs = _comparable(one, other), _comparable(other, one)
    whole = _WHOLE | ({"day"} if one.says("only") or other.says("only") else set())
    return sorted(
        sort
        for sort in ours.keys() & theirs.keys()
        if not ours[sort].agrees(theirs[sort]) or (sort in whole and ours[sort] != theirs[sort])
    )


def _comparable(said: Statement, other: Statement) -> dict[str, Value]:
    """Its values, with times in UTC where both give a zone."""
    values = dict(said.values)
    if said.topics & group("limited"):
        values = {sort: value.threshold for sort, value in values.items()}
    if "time" in values and (zone := values.pop("time zone", None)) and "time zone" in other.values:
        if (hours := ZONES.get(min(zone.members))) is None:
            return values if zone == other.values["time zone"] else {}
        minutes = (round(int(minute) - 60 * hours) % 1440 for minute in values["time"].members)
        values["time"] = Value(frozenset(map(str, minutes)))
    return values


def name_words(name: str) -> frozenset[str]:
    """`@Ada.Lovelace`, `Ada Lovelace` and her email address give the same words."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=\w)@[\w.-]+", "", _folded(name).casefold()))
    return frozenset(words) - {"team", "group", "squad", "channel"}


def _statement(clause: str, capitalised: Collection[str]) -> Statement:
    clause, values = take_values(clause)
    words = list(words_in(clause, capitalised))
    topics = {word.name for word in words if word.role in ("topics", "named")}
    # Neither "dropped after a week" nor "alerts on a 5% drop" denies anything.
    if "remove" in topics and values.keys() & {"duration", "percentage"}:
        topics = topics - {"remove"} | ({"keep"} if "duration" in values else set())
        words = [word for word in words if word.name != "remove"]
    main = takewhile(lambda word: not _is_condition(word), words)
    negated = sum(word.denies or word.role == "negations" for word in main) % 2 == 1
    is_outside = any(w.is_name and w.before in ("from", "the") and "_" not in w.text for w in words)
    if topics <= {"load", "send"} and " from " in clause and is_outside:
        topics = {"source"}
    topics = topics - {*_LOOSE} or set([topic for topic in _LOOSE if topic in topics][:1])
    for sort, answer in _answers(words, topics).items():
        values[sort] = Value(name_words(" ".join(word.text for word in answer)))
        words = [word for word in words if word not in answer]
        topics -= {word.name for word in answer}
    for sort in {word.name for word in words if word.role in ("choices", "products")}:
        values[sort] = Value(frozenset(word.choice for word in words if word.name == sort))
    return Statement(frozenset(topics), values, tuple(words), negated)


def _is_condition(word: Word) -> bool:
    """A "not" from here on denies nothing: "churned after a month with no order"."""
    is_phrase = word.before == "§" and word.text in ("with", "without")
    return is_phrase or bool(word.before and word.text in _CONDITIONS)


def _answers(words: list[Word], topics: set[str]) -> dict[str, list[Word]]:
    """The names that it gives for attributes of which an asset has only one."""
    if channels := [word for word in words if word.text.startswith("#")]:
        return {"channel": channels}
    answers = {
        noun.name: [word]
        for word, noun in pairwise(words)
        if noun.role == "slots" and word.role in ("things", "topics", "choices")
    }
    for topic in sorted(topics & vocabulary()["named"].keys()):
        cue = next((n for n, word in enumerate(words) if word.name == topic), -1)
        runs = _runs(words[cue + 1 :]) + _runs(words[: max(cue, 0)])[::-1]
        # What looks like a name, or else what comes next.
        runs = [*filter(_has_name, runs), *(run for run in runs if run[0].before != "about")]
        if runs and (len(topics) == 1 or _has_name(runs[0])):
            answers[topic] = runs[0]
    return answers


def _runs(words: list[Word]) -> list[list[Word]]:
    def is_content(word: Word) -> bool:
        return word.role in ("things", "products", "slots") or word.after == "team"

    joined = (word for word in words if word.text not in ("and", ",", "per"))
    return [list(run) for has_content, run in groupby(joined, is_content) if has_content]


def _has_name(run: list[Word]) -> bool:
    return any(word.is_name or word.text == "team" for word in run)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("’", "'")


def _without_name(text: str, asset: Asset, alone: str, with_column: str) -> str:
    text = " ".join(re.sub(r"[`*\"“”§]", "", _folded(text)).split())
    names = {n for twin in asset.twins for n in (twin.urn, twin.name, id_of(twin.urn)) if n}
    names |= {name.replace("_", " ") for name in names}
    platforms = "|".join(re.escape(platform_of(urn)) for urn in asset.urns)
    spelled = "|".join(re.escape(_folded(name)) for name in sorted(names, key=len, reverse=True))
    name = rf"(?<![\w.])(?:(?:{platforms}) )?(?:[\w-]+\.){{0,4}}(?:{spelled})"
    text = re.sub(rf"(?i){name}\.(\w+)", with_column, text)
    return re.sub(rf"(?i){name}(?: (?:in|on) (?:{platforms}))?(?!\w)", alone, text)
