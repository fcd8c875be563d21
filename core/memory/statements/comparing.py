"""Whether two facts about one asset say the same, or give one attribute two values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import product

from core.domain.assets import Asset
from core.matching.meanings import Meanings
from core.memory.statements.reading import (
    VAGUE,
    Statement,
    differing,
    read_statements,
    sentences_in,
)
from core.memory.statements.signs import SYNONYMS, Side, seem_to_clash
from core.memory.statements.stances import shared_attribute, stance_of
from core.memory.statements.vocabulary import Word, entries, group, vocabulary

_OF_A_KIND = 0.45  # MiniLM's cosine for two words
_MOST_CLAUSES = 12  # each meets each of the other fact's
_MOST_SENTENCES = 4
_DENYING = ("un", "in", "im", "ir", "dis", "non")
_CALENDAR = frozenset({"time", "day", "day of the month", "frequency", "date"})


class Relation(Enum):
    UNRELATED = auto()
    SAME = auto()  # or says less
    EXTENDS = auto()  # says the same and more
    CLASHES = auto()


@dataclass(frozen=True)
class Verdict:
    relation: Relation
    reason: str = ""
    is_sure: bool = True  # False: words were left over, which may set the two apart


@dataclass(frozen=True)
class Comparer:
    asset: Asset
    meanings: Meanings
    _read: dict[str, list[Statement]] = field(default_factory=dict)

    def read(self, text: str) -> list[Statement]:
        if text not in self._read:
            self._read[text] = read_statements(text, self.asset)
        return self._read[text]

    def compare(self, new_text: str, old_text: str) -> Verdict:
        """How the new one stands to the old."""
        verdict = self.by_rule(new_text, old_text)
        if verdict.relation is Relation.UNRELATED:
            for one, other in product(self.sides(new_text), self.sides(old_text)):
                if seem_to_clash(one, other, self.meanings):
                    attribute = shared_attribute(one.stance, other.stance)
                    reason = "they seem to disagree" + (attribute and f" on its {attribute}")
                    return Verdict(Relation.CLASHES, reason, is_sure=False)
        return verdict

    def sides(self, text: str) -> list[Side]:
        if not (encoder := self.meanings.encoder):
            return []
        return [
            Side(each, stance_of(each, encoder), self.read(re.sub(r"\bX\b", "it", each)))
            for each in sentences_in(text, self.asset)[:_MOST_SENTENCES]
        ]

    def by_rule(self, new_text: str, old_text: str) -> Verdict:
        new, old = self.read(new_text), self.read(old_text)
        if bool(new) == bool(old) and all(any(_covers(o, n) for o in old) for n in new):
            return Verdict(Relation.SAME)
        if old and all(any(_covers(n, o) for n in new) for o in old):
            return Verdict(Relation.EXTENDS)
        for ours in new[:_MOST_CLAUSES]:
            for theirs in old[:_MOST_CLAUSES]:
                if reason := _Pair(ours, theirs, self.meanings).clash():
                    is_sure = len(old) == 1 and ours.words == theirs.words
                    return Verdict(Relation.CLASHES, reason, is_sure)
        return Verdict(Relation.UNRELATED)


class _Pair:
    def __init__(self, one: Statement, other: Statement, meanings: Meanings) -> None:
        # The one that denies or excludes comes first.
        one, other = sorted((one, other), key=lambda s: (not s.negated, not s.says("only")))
        self.one, self.other, self._meanings = one, other, meanings
        self.topics, self.marks = (
            one.topics | other.topics,
            one.named("marks") | other.named("marks"),
        )

    # Worked out on use, since they may need MiniLM.
    @cached_property
    def ours(self) -> list[Word]:
        return self._unmatched(self.one, self.other)

    @cached_property
    def theirs(self) -> list[Word]:
        return self._unmatched(self.other, self.one)

    @cached_property
    def shared(self) -> set[str]:
        return {word.name for word in self.one.things if word not in self.ours}

    def clash(self) -> str:
        """Why both cannot hold; empty if they can."""
        one, other = self.one, self.other
        sorts = differing(one, other)
        if other.negated:  # two denials clash only over a limit: "leaves out trips under a minute"
            sorts = [s for s in sorts if one.values[s].is_limit or other.values[s].is_limit]
            if not sorts or one.topics != other.topics:
                return ""
        elif one.negated:
            return "one denies the other" if not sorts and self._denies() else ""
        if one.named("scopes") != other.named("scopes"):
            return ""
        if sorts:
            is_one = not self._hold_at_different_times(sorts) and self._are_of_one_thing(sorts[0])
            return f"they give a different {sorts[0]}" if is_one else ""
        if self._are_opposites():
            return "one denies the other"
        if self._rules_out():
            return "one rules out the other"
        return "they name different things" if self._swap_a_name() else ""

    def _hold_at_different_times(self, sorts: Sequence[str]) -> bool:
        """One value may be the condition for another: 02:00 on Mondays, 05:00 on Fridays."""
        one, other = self.one.values, self.other.values
        conditions = {"day", "date"} | ({"way of loading"} if "duration" in sorts else set())
        if len(sorts) > 1 and conditions & {*sorts}:
            return True
        if sorts == ["date"]:
            return bool((self.one.words | self.other.words) & group("recurring"))
        days = [values["day"].members for values in (one, other) if "day" in values]
        if len(days) == 1 and len(days[0]) < 5 and sorts != ["frequency"]:
            return True
        lone = one.keys() ^ other.keys()
        is_rate = sorts[0] == "number" and "frequency" in lone
        return is_rate or ("date" in lone and not self._is_choice(sorts[0]))

    def _are_of_one_thing(self, sort: str) -> bool:
        one, other, ours, theirs = self.one, self.other, self.ours, self.theirs
        if "also" in self.marks and "only" not in self.marks and one.values[sort].members:
            return False
        if sort in ("BI tool", "database") and self.topics & group("several") - {"contain"}:
            return False
        if sort == "currency" and one.topics == other.topics == {"contain"}:
            return False  # a value is in one currency, whereas a shop may take payments in several
        if any(word.before == "§" and word.after in self.shared for word in (*ours, *theirs)):
            return False  # "300 corporate accounts" are some of the accounts
        is_on_topic = self._share_topic(sort)
        has_topics = (
            one.topics and other.topics and sort in ("number", "format") and not self.shared
        )
        if not is_on_topic and ((one.cues and other.cues) or has_topics):
            return False
        is_reworded = self._are_kin(ours, other.cues) or self._are_kin(theirs, one.cues)
        if one.topics & other.topics or not (is_on_topic or is_reworded):
            ours = ours + [cue for cue in one.cues if cue.name not in other.topics]
            theirs = theirs + [cue for cue in other.cues if cue.name not in one.topics]
        if self._is_choice(sort):  # "by a script" only says how
            ours, theirs = ([w for w in side if w.before != "a"] for side in (ours, theirs))
        return not _contrast(ours, theirs)

    def _denies(self) -> bool:
        denial, claim = self.one, self.other
        is_general, scopes = claim.says("all"), denial.named("scopes")
        lone = denial.values.keys() ^ claim.values.keys()
        if "date" in lone or lone & denial.values.keys() - {"time zone"}:
            return False
        if scopes != claim.named("scopes") and not (is_general and scopes > claim.named("scopes")):
            return False
        is_on_topic = self._share_topic("denial")
        if not is_on_topic and denial.topics - VAGUE and (claim.topics or not denial.values):
            return False
        common = len(self.shared) + len(denial.values)
        if not (left := [word for word in self.ours if word.name not in ("row", "safe")]):
            return bool(common or (is_on_topic and denial.topics - {"contain", "store"}))
        if is_general and (common or any(word.is_name for word in left)):
            return is_on_topic
        # A word that narrows what they share, as "reserved" does "bikes", sets them apart.
        narrows = any(
            w.after in self.shared or w.before in ("for", "in", "from", "of") for w in left
        )
        return is_on_topic and common >= len(left) and not (narrows or _contrast(left, self.theirs))

    def _are_opposites(self) -> bool:
        """As "sensitive" and "insensitive", unless each picks out its own: paid, unpaid orders."""
        for a, b in product(self.one.things, self.other.things):
            short, long = sorted((a.name, b.name), key=len)
            if len(short) > 3 and long in (prefix + short for prefix in _DENYING):
                ours, theirs = (
                    [w for w in side if w not in (a, b)] for side in (self.ours, self.theirs)
                )
                return a.after not in self.other.words and not _contrast(ours, theirs)
        return False

    def _rules_out(self) -> bool:
        """As "only paid orders" does "cancelled orders", but not "orders from Lyon"."""
        only = self.one
        if not only.says("only") or (only.topics and not self._share_topic("denial")):
            return False
        ours, theirs = self.ours, self.theirs
        return (
            any(a.after == b.after in self.shared for a in ours for b in theirs)
            or any(a.is_name and b.is_name for a in only.things for b in theirs)
            or bool(ours and self.other.says("all"))
            or self._are_kin(ours, theirs)
        )

    def _swap_a_name(self) -> bool:
        """For an attribute that the vocabulary lacks: the same words, then another name."""
        one, other = self.one, self.other
        is_open = all(said.topics & group("several") for said in (one, other))
        if is_open or one.values or other.values or "also" in self.marks:
            return False
        if not all(any(word.is_name for word in said.things) for said in (one, other)):
            return False
        ours, theirs = self.ours, self.theirs
        if any(w.before in ("for", "with") or w.after in ("is", "are") for w in (*ours, *theirs)):
            return False
        is_alike = bool(self.shared or one.topics & other.topics)
        return is_alike and any(a.is_name and b.is_name for a in ours for b in theirs)

    def _is_choice(self, sort: str) -> bool:
        return bool(self.one.values[sort].members) and sort not in _CALENDAR

    def _share_topic(self, sort: str) -> bool:
        ours, theirs = self.one.topics, self.other.topics
        groups = map(entries, vocabulary()["alike"].get(sort, ()))
        is_alike = any(ours.intersection(group) and theirs.intersection(group) for group in groups)
        return is_alike or bool(ours & theirs) or ours == theirs

    def _are_kin(self, ours: Sequence[Word], theirs: Sequence[Word]) -> bool:
        return any(cosine >= _OF_A_KIND for cosine in self._nearest(ours, theirs))

    def _unmatched(self, said: Statement, other: Statement) -> list[Word]:
        """The things in one that have no counterpart in the other."""
        known = other.words | {part for word in other.things for part in word.name.split("_")}
        kinds = vocabulary()["kinds"] if said.negated else {}
        left = [
            w for w in said.things if known.isdisjoint([w.name, *entries(kinds.get(w.name, ""))])
        ]
        theirs = [word for word in other.things if word.name not in said.words and not word.is_name]
        return [
            word
            for word, cosine in zip(left, self._nearest(left, theirs), strict=True)
            # Opposites are close too, but they stand before a word that both use: inbound calls.
            if word.is_name or word.after in other.words or cosine < SYNONYMS
        ]

    def _nearest(self, ours: Sequence[Word], theirs: Sequence[Word]) -> list[float]:
        closeness = self._meanings.closeness([w.text for w in ours], [w.text for w in theirs])
        return [max(row, default=0) for row in closeness]


def _contrast(ours: Sequence[Word], theirs: Sequence[Word]) -> bool:
    """Whether each has a word of its own in the same place, as "refunds are" and "orders are"."""
    return any(
        (a.is_name and b.is_name) or a.before == b.before or a.after == b.after
        for a in ours
        for b in theirs
    )


def _covers(fuller: Statement, other: Statement) -> bool:
    """Whether it says all that the other does. Extra words may narrow it, so none may differ."""
    if any(
        getattr(fuller, part) != getattr(other, part) for part in ("topics", "wording", "negated")
    ):
        return False
    if fuller.negated and fuller.values != other.values:
        return False  # a denial says more the less it is qualified
    return (
        other.reason in ("", fuller.reason)
        and fuller.named("marks") >= other.named("marks") - {"also"}
        and all(s in fuller.values and fuller.values[s].implies(v) for s, v in other.values.items())
        and not differing(fuller, other)
    )
