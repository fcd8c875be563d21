"""What commands have in common: the courtesies around them, and the text that they dictate."""

import re
import unicodedata

CLOSING = r"(?:[,.]? (?:please|pls|thanks|thank you|ya|dong|terima kasih))?[\s.!?]*"
_OPENING = re.compile(
    r"[\s,:]*+(?:(?:please|pls|plz|hey|hi|ok|okay|thanks|now|also|and|then|so|btw|fyi|actually"
    r"|no|kindly|mycelium|(?:can|could|would|will) you|go ahead and|tolong|mohon)\b[\s,:]*+){0,5}",
    re.IGNORECASE,
)
_QUOTES = [("```", "```"), ('"', '"'), ("“", "”"), ("'", "'"), ("‘", "’"), ("`", "`"), ("«", "»")]
_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff")


def without_courtesies(message: str) -> str:
    return _OPENING.sub("", message, count=1).strip()


def tidy(text: str) -> str:
    """Without the characters that would make a message show something other than what is kept."""
    return "".join(
        letter
        for letter in "\n".join(text.splitlines())
        if letter in "\n\t"
        or (unicodedata.category(letter) not in ("Cc", "Cs") and letter not in _REORDERING)
    ).strip()


def unquoted(text: str) -> str:
    """What stands inside quotes that hold all of it. A full stop or thanks may follow them."""
    for left, right in _QUOTES:
        inside, closed, rest = text.removeprefix(left).rpartition(right)
        if not (text.startswith(left) and closed and re.fullmatch(CLOSING, rest, re.IGNORECASE)):
            continue
        if right not in re.sub(r"(?<=\w)['’](?=\w)", "", inside):  # an apostrophe closes nothing
            return inside.strip()
    return text
