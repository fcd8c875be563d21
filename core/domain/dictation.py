"""Text that a person dictates."""

import re
import unicodedata

_QUOTES = [("```", "```"), ('"', '"'), ("“", "”"), ("'", "'"), ("‘", "’"), ("`", "`"), ("«", "»")]
_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff")


def tidy(text: str) -> str:
    """Without the characters that would make a message show something other than what is kept."""
    return "".join(
        letter
        for letter in "\n".join(text.splitlines())
        if letter in "\n\t"
        or (unicodedata.category(letter) not in ("Cc", "Cs") and letter not in _REORDERING)
    ).strip()


def unquoted(text: str, closing: str = r"[\s.!?]*") -> str:
    """What stands inside quotes that hold all of it. `closing` may follow them."""
    for left, right in _QUOTES:
        inside, closed, rest = text.removeprefix(left).rpartition(right)
        if not (text.startswith(left) and closed and re.fullmatch(closing, rest, re.IGNORECASE)):
            continue
        if right not in re.sub(r"(?<=\w)['’](?=\w)", "", inside):  # an apostrophe closes nothing
            return inside.strip()
    return text
