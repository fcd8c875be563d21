"""The changes that a catalogue accepts. Every one is safe to repeat."""

from dataclasses import dataclass
from typing import Literal

from core.domain.urns import Urn

Priority = Literal["", "critical", "high", "medium", "low"]


@dataclass(frozen=True, slots=True)
class SetDescription:
    """Replaces the editable text; empty text lets the ingested one show again.

    Afterwards the entity's or column's `edited_description` is `text`. Terms, tags, domains and
    data products have only one text, which is read as both the edited and the ingested one.
    """

    urn: Urn
    text: str
    expected: str  # `WriteConflict` unless the editable text is this, or is `text` already
    column: str = ""  # the stored path


@dataclass(frozen=True, slots=True)
class SaveDocument:
    """Creates or overwrites a document."""

    urn: Urn
    title: str
    text: str
    related: tuple[Urn, ...]
    published: bool = True


@dataclass(frozen=True, slots=True)
class SetLink:
    urn: Urn
    url: str
    label: str
    present: bool = True


@dataclass(frozen=True, slots=True)
class SetTag:
    """Creates the tag first where it is missing."""

    urn: Urn
    tag: Urn
    present: bool = True
    column: str = ""  # the stored path; a tag that was ingested with the column cannot be removed


@dataclass(frozen=True, slots=True)
class SetTerm:
    """As `SetTag`, but the term must exist."""

    urn: Urn
    term: Urn
    present: bool = True
    column: str = ""


@dataclass(frozen=True, slots=True)
class SetOwner:
    """Leaves every other owner as they are. One who is to have a role must exist."""

    urn: Urn
    owner: Urn
    roles: tuple[Urn, ...]  # all the ownership types that they have afterwards; none removes them


@dataclass(frozen=True, slots=True)
class SetDomain:
    urn: Urn
    domain: Urn  # it must exist; empty takes the asset out of its domain


@dataclass(frozen=True, slots=True)
class SetDeprecation:
    urn: Urn
    deprecated: bool
    note: str = ""
    successor: Urn = ""
    decommission: int = 0  # when it is to be removed, in milliseconds


@dataclass(frozen=True, slots=True)
class SetNumber:
    """Sets a numeric structured property, defining it first where needed. None removes it."""

    urn: Urn
    name: str
    label: str
    value: float | None


@dataclass(frozen=True, slots=True)
class RaiseIncident:
    """At a URN that the caller chooses, so that a retry cannot make a second one."""

    urn: Urn
    asset: Urn
    title: str
    description: str
    priority: Priority = ""


@dataclass(frozen=True, slots=True)
class SetIncidentState:
    urn: Urn
    active: bool
    message: str = ""


Write = (
    SetDescription
    | SaveDocument
    | SetLink
    | SetTag
    | SetTerm
    | SetOwner
    | SetDomain
    | SetDeprecation
    | SetNumber
    | RaiseIncident
    | SetIncidentState
)


def column_of(write: Write) -> str:
    return write.column if isinstance(write, SetDescription | SetTag | SetTerm) else ""
