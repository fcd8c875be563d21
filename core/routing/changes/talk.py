"""Talk about what the catalogue holds, which is neither a request nor a fault in the data."""

from dataclasses import dataclass

from core.routing.alert_status import Status, verdict_of
from core.routing.changes.words import (
    ACTS,
    KINDS,
    Word,
    Words,
    at_index,
    first,
    holds,
    is_noun,
    kind_of,
    read_words,
    spelled,
)


@dataclass(frozen=True, slots=True)
class Talk:
    kind: str  # empty where it names none, as in "we removed Ana from it"
    is_of_a_change: bool


def talk_in(clause: str) -> Talk | None:
    """None where the clause tells of trouble too, or of a change only as the cause of something."""
    words = read_words(clause)
    main = words[: first(words, "since", start=2)]
    nouns = [word for at, word in enumerate(main) if is_noun(main, at, *KINDS)]
    nouns = [noun for noun in nouns if not noun.has("of_sql")]
    verbs = [w for w in main if w.has(*ACTS, "resolved") and not w.has("shows", "hands", "states")]
    if not (nouns or verbs):
        return None
    own = (*KINDS, *ACTS, "negation", "amiss", "empty") if nouns else ("negation",)
    trouble = verdict_of(spelled([word for word in words if not word.has(*own)]))
    if trouble and trouble.status is Status.FAILED:
        return None
    if not nouns:
        return Talk("", is_of_a_change=True)
    return Talk(kind_of(nouns[0]), any(_acts_on(main, verb, nouns[0]) for verb in verbs))


def _acts_on(words: Words, verb: Word, noun: Word) -> bool:
    """Tables hold owners and tags too: "it is dropping rows with tags" tells of no edit."""
    if verb is noun:  # "tagged", or "tag" with its object
        return verb.has("inflected") or at_index(words, words.index(verb) - 1).has("negation", "to")
    first_one, last = sorted((words.index(verb), words.index(noun)))
    between = words[first_one + 1 : last]
    is_plain = any(w.is_name and w.text.isalpha() and w.text.islower() for w in between[-3:])
    is_passive = noun.start < verb.start
    is_done = verb.has("done", "resolved") and holds((*between[-2:], words[0]), "be", "question")
    return is_done if is_passive else not is_plain
