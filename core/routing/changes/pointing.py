"""A text that stands by itself, for another sentence to point at: "Use that as its description"."""

import re
from itertools import takewhile

from core.routing.changes.dictated import Dictation, text_from
from core.routing.changes.words import Words, at_index, first, holds, past

ARROW = re.compile(r"[\^↑⬆☝👆]|:(?:point_up\w*|arrow_up):")
_POINTER = re.compile(r"(?i)th(?:at|is)|above|these words")


def pointed_text(message: str, words: Words) -> Dictation | None:
    """What stands before the request; or after it, where nothing does and it says "this"."""
    sentences = _sentences(message, words)
    at = next((n for n, each in enumerate(sentences) if _points(message, each)), None)
    if at is None or any(word.is_sentence or word.has("break") for word in sentences[at]):
        return None
    start = at
    while start and _is_text(sentences[start - 1]):
        start -= 1
        if "\n" in message[sentences[start - 1][-1].end : sentences[start][0].start]:
            break  # another line is another matter
    chosen = sentences[start:at]
    if any(word.text.casefold() == "this" for word in sentences[at]):
        # "It is a mess. Use this as its description. One row a dock."
        chosen = [*takewhile(_is_text, sentences[at + 1 :])] or chosen
    if not chosen:
        return None
    said = words[words.index(chosen[0][0]) : words.index(chosen[-1][-1]) + 1]
    end = said[-1].end + len(re.findall(r"^[)%\]]*", message[said[-1].end :])[0])
    return text_from(message[:end], (), said, said[0].start, is_marked=True)


def _sentences(message: str, words: Words) -> list[Words]:
    """Each with its question mark, if it has one."""
    found: list[Words] = [()]
    for at, word in enumerate(words):
        is_end = word.has("stop") or word.text == "\n"
        is_end = is_end or (word.has("break") and holds(found[-1], "speaker"))  # "I suggest: ..."
        is_end = is_end or (word.has("dash") and _points(message, words[at + 1 :][:8]))
        if not is_end or word.text == "?":
            found[-1] += (word,)
        if is_end:
            found.append(())
    return [each for each in found if each]


def _points(message: str, sentence: Words) -> bool:
    """As "make that the description" does. "Mention that in the description" gives no text."""
    noun = first(sentence, "description")
    if noun == len(sentence) or sentence[noun].is_verb:
        return False
    lead = sentence[:noun]
    link = lead[noun - past(lead[::-1], "filler", "thing", "naming", "be", "modal", "padding") :]
    rest = lead[: noun - len(link)]
    if holds(link, "question") and not holds(link, "modal"):  # "that is the description"
        return holds(sentence, "courtesy")
    if ARROW.search(message[: sentence[0].start].rstrip()[-12:]):
        return True
    rest = rest[:-1] if at_index(rest, len(rest) - 1).text == "for" else rest
    is_equated = holds(link, "naming", "be") or any(word.is_verb for word in rest)
    if holds(link, "naming"):  # "put that on orders as its description"
        rest = rest[: first(rest, "of")]
    return is_equated and any(_POINTER.fullmatch(word.text) for word in rest[-1:])


def _is_text(sentence: Words) -> bool:
    """Not a greeting, a question, or a remark about people or the description itself."""
    is_greeting = past(sentence, "padding", "courtesy", "mark", "team", "empty") == len(sentence)
    is_remark = holds(sentence, "speaker", "myself", "ask", "description", "quote")
    is_remark = is_remark or sentence[-1].text == "?" or sentence[0].has("courtesy", "padding")
    is_remark = is_remark or (holds(sentence, "be") and holds(sentence, "wording"))
    return len(sentence) > 1 and not (is_greeting or is_remark)
