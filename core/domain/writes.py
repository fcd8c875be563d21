"""The changes that a catalogue accepts. Every one is safe to repeat."""

from dataclasses import dataclass

from core.domain.urns import Urn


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


@dataclass(frozen=True, slots=True)
class SetIncidentState:
    urn: Urn
    active: bool
    message: str = ""


Write = (
    SetDescription | SaveDocument | SetLink | SetTag | SetNumber | RaiseIncident | SetIncidentState
)
