"""Where the words that name an asset end, and the text that is to be written begins."""

import re
from dataclasses import dataclass
from functools import cache

from core.domain.dictation import tidy, unquoted
from core.routing.changes.words import (
    KINDS,
    PRIORITIES,
    Word,
    Words,
    at_index,
    first,
    holds,
    past,
    phrases,
)
from core.routing.language import ENVIRONMENTS, PLATFORMS

_TAIL_CHARS = 120  # how far from the end thanks are looked for


@dataclass(frozen=True, slots=True)
class Dictation:
    head: Words
    text: str = ""
    words: Words = ()  # of the text
    is_marked: bool = False  # set off by a colon, a new line or quotation marks
    opener: Words = ()  # such as "should be"

    @property
    def is_question(self) -> bool:
        opening = at_index(self.words, past(self.words, "padding"))
        is_loose = not (self.is_marked or self.opener) and opening.has("wh")
        return is_loose or ("?" in self.text and opening.has("question", "wonder", "ask"))

    @property
    def is_vague(self) -> bool:
        """Whether it is about a text, as in "to mention refunds"."""
        opening = at_index(self.words, 0)
        return opening.has("vague") and opening.text.islower()


def description_in(message: str, words: Words, is_added: bool) -> Dictation:
    """`is_added`: the first "to" leads to the asset, as in "add a description to orders"."""
    noun = first(words[: first(words, "mark")], "description")
    noun = noun if at_index(words, noun).has("description") else -1
    for at, word in enumerate(words):
        head, before, after = words[:at], at_index(words, at - 1), at_index(words, at + 1)
        # "A column description" names nothing yet.
        is_named = any(w.is_name or w.has("pronoun") for w in head) or holds(
            head[noun + 1 :], "thing"
        )
        if word.has("quote"):
            if before.has("from") and holds(words[at + 1 :], "quote"):  # from "old" to "new"
                return _introduced(message, head[:-1], words[at + 1 :])
            if (
                at < noun
                and past(words, "of", "filler", "modal", "be", "thing", start=at + 1)
                == noun
                > at + 1
            ):
                return quoted(word, (*head, *words[at + 1 : first(words, "mark")]))
            if at > noun and not _is_quoted_name(word, before, after, is_named):
                onward = words[at + 1 : first(words, "mark", start=at)] if not is_named else ()
                return quoted(word, (*head, *onward))
        elif word.has("mark"):
            return _after_mark(message, head, words[at:])
        elif at > noun and word.has("intro", "says", "modal"):
            leads_to_asset = is_added and word.has("to") and not is_named
            if not leads_to_asset and not _is_in_name(words, at):
                return _introduced(message, head, words[at:])
        elif at == noun + 1 > 1 and is_named and word.is_name and word.text[0].isupper():
            return text_from(message, head, words[at:], word.start, is_marked=False)
    return Dictation(words)


def remark_in(message: str, words: Words) -> Dictation:
    """What follows the asset in a request for an incident or a deprecation."""
    for at, word in enumerate(words):
        head, before, after = words[:at], at_index(words, at - 1), at_index(words, at + 1)
        is_named = any(w.is_name and not w.has("reason", *PRIORITIES) for w in head)
        is_placed = after.has("thing", "incident", "deprecation", "mark", "resolved", *PRIORITIES)
        is_placed = is_placed or after.has("of")  # "raise that as an incident"
        if word.has("mark"):
            if not (after.has(*PRIORITIES) and at_index(words, at + 2).has("mark")):
                return text_from(
                    message, head, *_past_lead(words[at:]), is_marked=word.has("break")
                )
        elif word.has("quote") and not _is_quoted_name(word, before, after, is_named):
            onward = words[at + 1 : first(words, "mark", start=at)] if not is_named else ()
            return quoted(word, (*head[: at - before.has("reason")], *onward))
        elif word.has("reason") and not (word.has("pronoun") and is_placed):
            if after.has("quote") and not is_named:
                continue
            if word.text.casefold().startswith("as "):  # "as it is late" keeps its subject
                return text_from(message, head, words[at:], word.start + 3, is_marked=False)
            return text_from(message, head, *_past_lead(words[at:]), is_marked=False)
        elif word.has("as") and is_named and _is_announced(words[at:]):  # with the title "..."
            return text_from(message, head, *_past_lead(words[at:]), is_marked=False)
        elif word.has("successor") and is_named:
            return text_from(message, head, words[at:], word.start, is_marked=False)
        elif word.has("and") and (before.is_identifier or before.has("deprecation", "pronoun")):
            if after.is_verb and holds(words[at + 1 : first(words, "mark", start=at)], *KINDS):
                return Dictation(head)  # another change
            if not after.is_identifier:
                return text_from(message, head, words[at + 1 :], after.start, is_marked=False)
        elif (before.is_identifier or (before.has("thing") and is_named)) and _goes_on(words[at:]):
            rest = words[at + word.has("of") :]
            return text_from(message, head, rest, rest[0].start, is_marked=False)
    return Dictation(words)


def _is_announced(words: Words) -> bool:
    return at_index(words, past(words, "lead", "description", start=1)).has("break", "quote")


def _goes_on(words: Words) -> bool:
    """Whether the words after a name say something new, and not which asset it is."""
    said = words[: first(words, "mark", "reason", "quote", "successor")]
    new = [w for w in said if w.is_name and not w.has("resolved", *PRIORITIES)]
    new = [w for w in new if w.text.casefold() not in {*PLATFORMS, *ENVIRONMENTS}]
    is_joined = words[0].has("topic")
    is_plain = (
        bool(new)
        and not holds(said[:3], "incident", "deprecation", "resolved")
        and not new[0].is_identifier
    )
    return is_plain and (words[0] is new[0] or (is_joined and len(said) > 2))


def _is_quoted_name(word: Word, before: Word, after: Word, is_named: bool) -> bool:
    is_placed = before.has("of") and not (before.has("intro") and (is_named or after.has("stop")))
    is_short = len(word.text.split()) <= (1 if is_named and not after.has("thing") else 6)
    is_followed = not is_named and (after.has("intro", "break", "says") or word.text[0] == "`")
    is_followed = is_followed and not before.has("description", "reason")
    return is_short and (is_placed or is_followed or after.has("thing"))


def _is_in_name(words: Words, at: int) -> bool:
    """As the first "to" of "Time to Value to: ..."."""
    mark = first(words, "mark", "quote", start=at)
    is_ahead = at + 1 < mark - 1 < at + 6 and words[mark - 1].has("to")
    is_open = not any(word.is_identifier for word in words[:at])
    return is_ahead and is_open and at_index(words, mark).has("break")


def _introduced(message: str, head: Words, words: Words) -> Dictation:
    """After "to", "to be", "should read" and the like."""
    at = 1
    while (word := at_index(words, verb := past(words, "padding", start=at))).has("says"):
        if not word.text.islower():
            break
        at = verb + 1
    rest, start = _past_lead(words[at - 1 :])
    is_marked = holds(words[at : len(words) - len(rest)], "mark")
    return text_from(message, head, rest, start, is_marked, opener=words[:at])


def _after_mark(message: str, head: Words, words: Words) -> Dictation:
    """After a full stop or a comma, only what is announced is the text: "It should say ..."."""
    end = past(words, "lead", "modal", "says", "intro", "swap", "description", "courtesy", start=1)
    announcement, then = words[1:end], at_index(words, end)
    if words[0].has("break"):
        return text_from(message, head, words[1:], words[0].end, is_marked=True)
    if then.has("break", "quote") or words[0].has("dash"):
        if then.has("quote") and then.is_sentence and not holds(words[end + 1 :], "quote"):
            return quoted(then, head)
        at = end - 1 if then.has("break", "quote") else 0
        return text_from(message, head, *_past_lead(words[at:]), is_marked=True)
    if then.has("dash"):
        return _after_mark(message, head, words[end:])
    if (verb := first(announcement, "says", "intro")) < len(announcement):
        return _introduced(message, head, words[verb + 1 :])
    return Dictation(head)


def _past_lead(words: Words) -> tuple[Words, int]:
    """What follows the first word and any "the following:", and where in the message it begins."""
    end = past(words, "lead", "reason", "description", start=1)
    if words[0].has("to") and at_index(words, 1).text.istitle():  # "to Note: daily"
        end = 1
    then = at_index(words, end)
    is_announced = then.has("stop") and holds(words[:end], "following")
    if then.has("break") or is_announced or (then.has("dash") and (end == 1 or then.text == "\n")):
        return words[end + 1 :], then.end
    return (words[end:], then.start) if then.has("quote") else (words[1:], words[0].end)


def quoted(word: Word, head: Words) -> Dictation:
    text = unquoted(tidy(word.text))
    return Dictation(head, tidy(word.text[1:-1]) if text == word.text else text, is_marked=True)


def text_from(
    message: str, head: Words, words: Words, start: int, is_marked: bool, opener: Words = ()
) -> Dictation:
    words = words[past(words, "dash") :]
    opening, then = at_index(words, 0), at_index(words, 1)
    is_all = past(words, "mark", "courtesy", "padding", start=1) == len(words)
    is_thanked = at_index(words, past(words, "mark", start=1)).has("courtesy")  # "thanks a ton"
    is_all = is_all or (is_thanked and not holds(words[1:], "quote"))
    is_aside = (
        then.has("mark", "reason", "courtesy", "from", "padding") or len(opening.text.split()) > 2
    )
    is_aside = is_aside and not holds(words[1:], "quote")
    if opening.has("quote") and (is_all or (is_aside and not is_marked)):
        return quoted(opening, head)
    text = tidy(message[start:]) if words or is_marked else ""
    if past(words, "mark", "courtesy") == len(words) and holds(words, "courtesy"):
        text = ""
    if all(line.startswith(">") for line in text.splitlines()):  # Slack's block quote
        text = re.sub(r"(?m)^>+ ?", "", text)
    if message[:start].endswith("(") and text.rstrip(".").endswith(")"):
        text = text.rstrip(".")[:-1]
    tail = _sign_off().sub("", text[-_TAIL_CHARS:])
    text = text[:-_TAIL_CHARS] + _thanks(is_marked).sub("", tail)
    return Dictation(head, unquoted(text.strip()), words, is_marked, opener)


def _any_of(part: str) -> str:
    return "|".join(sorted(map(re.escape, phrases(part)), key=len, reverse=True))


@cache
def _sign_off() -> re.Pattern[str]:
    """A last sentence of its own, as a letter has. "Best guess" and "Thanks to Ana" are none."""
    name = r"(?-i:@?[A-Z][^\W\d_]*)\.?"
    signer = rf"{name}(?: {name}){{0,2}}(?: from {name}| \([\w ]{{1,30}}\))?"
    whom = rf"(?:{_any_of('addressee')}|for (?:the|your|all|this|that|\w+ing)\b[\w ]{{0,30}})"
    closing = rf"(?:{_any_of('closing')})(?:[ ,]+{whom})?\b[\s,.!—–-]*"
    signed = rf"(?:{closing}){{1,3}}(?:{signer})?"
    gap = r"(?:(?<=[.!?])\s+|\s*\n\s*|\s+[—–-]\s+)"
    end = r"(?:[\s.!]|:[a-z_+-][\w+-]*:|:\)|[🙏🙂😊👍])*$"
    brief = rf",\s+(?-i:thanks|thank you|cheers|thx),? {name}|\n\s*(?:--|[—–])\s*{signer}"
    return re.compile(rf"(?:{gap}{signed}|{brief}){end}", re.IGNORECASE)


@cache
def _thanks(is_marked: bool) -> re.Pattern[str]:
    """Text that a colon sets off keeps a last "thanks" unless punctuation comes before that."""
    words = _any_of("courtesy")
    gap = r"(?:\s*[,;—–\n]\s*|\s+-\s+|(?<=[.!?])\s+)" if is_marked else r"[\s,;—–-]+"
    smile = r"\s*(?::[a-z_+-][\w+-]*:|:\)|[🙏🙂😊👍])"
    more = rf"(?:[\s,.!?]+(?:{words})\b|{smile})*+"
    return re.compile(rf"(?:{gap}(?:{words})\b|\s*(?::pray:|🙏)){more}[\s.!?]*$", re.IGNORECASE)
