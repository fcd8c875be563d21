"""What routing works with, and what it gives back."""

from dataclasses import dataclass

from core.domain.assets import Asset
from core.domain.entities import Part
from core.domain.layout import Layout, Line
from core.domain.requests import Request
from core.domain.urns import Kind


@dataclass(frozen=True, slots=True)
class Subject:
    asset: Asset  # its card at least
    parts: frozenset[Part] = frozenset()  # what else it was read with
    column: str = ""  # as typed or corrected; the asset may turn out not to have it
    named_platform: str = ""
    copies: tuple[Asset, ...] = ()  # same-named ones along its lineage, which were passed over
    caveat: Line = ()  # such as a corrected typo; shown with the answer
    rivals: tuple[Line, ...] = ()  # other columns that its words may mean
    used: frozenset[str] = frozenset()  # the words that described it
    is_guess: bool = False


@dataclass(frozen=True, slots=True)
class Plan:
    """A lookup, while its names are being settled."""

    intent: str
    subject: Subject | None = None
    other: Subject | None = None
    topic: str = ""  # the content words of a question with no subject
    phrase: str = ""  # the same, as it was typed
    kind: Kind | None = None  # of what is searched for
    alternatives: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Reading:
    requests: tuple[Request, ...]  # one, or several lookups
    notes: Layout = ()  # to stand under the answer
    unused: tuple[str, ...] = ()  # words that may matter, and are in no request
    is_guess: bool = False
