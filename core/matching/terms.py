"""How far the words that someone typed are in a name or a description."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from threading import Lock
from typing import Any

from rapidfuzz.distance import OSA

from core.domain.phrases import words_of
from core.matching.meanings import Meanings

Fit = tuple[float, ...]  # for each term, from 0 to 1
# Between these cosines, two words go from unrelated to nearly the same.
_UNRELATED, _SYNONYMOUS = 0.42, 0.8
_ALMOST = 0.9  # a slip, or a name's initials
_ALIKE = 0.8  # the most that another word can count for
_MAX_TEXT = 1500  # characters of a description
_stemming = Lock()  # a stemmer keeps its state in itself


@cache
def _stemmer() -> Any:
    import snowballstemmer

    return snowballstemmer.stemmer("english")


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    with _stemming:
        return str(_stemmer().stemWord(word))


@lru_cache(maxsize=20_000)
def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, words_of(text[:_MAX_TEXT])))


class Terms:
    """The typed words, ready to be compared with these names and with any text."""

    def __init__(self, words: Sequence[str], names: Iterable[str], meanings: Meanings) -> None:
        self.words = words
        self._stems = [*map(stem, words)]
        self._nothing = (0.0,) * len(words)
        self._names: dict[str, Fit] = {}
        known = sorted({word for name in names for word in words_of(name)})
        held = set(map(stem, known))
        worded = [word for word in known if len(word) > 2 and word.isalpha()]
        rows = meanings.closeness(words, worded)
        cosines = dict(zip(worded, zip(*rows, strict=True), strict=False))
        self._fits = {
            word: tuple(
                _likeness(term, word, cosine, is_known=stem(term) in held)
                for term, cosine in zip(words, cosines.get(word, self._nothing), strict=True)
            )
            for word in known
        }

    def in_name(self, name: str) -> Fit:
        if name not in self._names:
            fits = (self._fits[word] for word in words_of(name))
            self._names[name] = self.best([*fits, self._respelled(words_of(name))])
        return self._names[name]

    def in_text(self, text: str) -> Fit:
        held = stems(text)
        return tuple(float(each in held) for each in self._stems)

    def covers(self, word: str) -> float:
        """How far one word of a name was asked for."""
        return max(self._fits[word], default=0.0)

    def best(self, fits: Iterable[Fit]) -> Fit:
        return tuple(map(max, zip(self._nothing, *fits, strict=True)))

    def _respelled(self, name: list[str]) -> Fit:
        """`signup` is in `sign_up`, `sign up` in `signup`, and `mrr` in its three words."""
        joined = {stem(a + b) for a, b in pairwise(name)}
        initials = "".join(word[0] for word in name)
        whole = set(map(stem, name))
        halves = {w for pair in pairwise(self.words) if stem("".join(pair)) in whole for w in pair}
        return tuple(
            1.0
            if stem(word) in joined or word in halves
            else _ALMOST * (len(word) > 2 and word in initials)
            for word in self.words
        )


def _likeness(term: str, word: str, cosine: float, is_known: bool) -> float:
    if stem(term) == stem(word):  # though a reviewer is not a review
        return 1.0 if _is_doer(term) == _is_doer(word) else _ALIKE
    if not is_known and len(term) > 3 and _is_slip(term, word):
        return _ALMOST
    short, long = sorted((term.removesuffix("s"), word), key=len)
    is_shortened = 2 < len(short) < 6 and long.startswith(short) and cosine > _UNRELATED
    closeness = (cosine - _UNRELATED) / (_SYNONYMOUS - _UNRELATED)
    return _ALIKE * (1.0 if is_shortened else max(0.0, min(1.0, closeness)))


def _is_doer(word: str) -> bool:
    return word.endswith(("er", "ers"))


def _is_slip(term: str, word: str) -> bool:
    """Short words have too many neighbours, so only a swap counts in them."""
    is_near = OSA.distance(term, word, score_cutoff=1) <= 1
    return is_near and (sorted(term) == sorted(word) or (len(term) > 5 and term[0] == word[0]))
