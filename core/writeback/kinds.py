"""What the engine needs to know of each kind of write. A new kind is one class here."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Generic, TypeVar

from core.domain.assets import Asset
from core.domain.entities import Column, Entity, Part, WebLink
from core.domain.urns import column_name, id_of
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDeprecation,
    SetDescription,
    SetDomain,
    SetIncidentState,
    SetLink,
    SetNumber,
    SetOwner,
    SetTag,
    SetTerm,
    Write,
)

W = TypeVar("W", bound=Write)


class WriteKind(ABC, Generic[W]):
    part = Part.CARD  # that shows it, unless it is for a column
    creates = False  # its entity need not exist
    remains = ""  # what becomes of an entity that it made, once it is undone

    @abstractmethod
    def label(self, write: W, name: str, item: str) -> str:
        """`name` is the asset's or the column's, and `item` that of the tag, term or owner."""

    @abstractmethod
    def value(self, write: W) -> str:
        """What it sets, as it is compared and audited. Empty means that nothing is there."""

    @abstractmethod
    def standing(self, write: W, held: Any) -> Write:
        """The write that sets what the `Entity` or the `Column` holds now, and so undoes it."""

    def surroundings(self, write: W, entity: Entity) -> str:
        """What else the approver is shown, which must not change before it is written."""
        return ""

    def editable(self, write: W) -> str | None:
        return None


class _Description(WriteKind[SetDescription]):
    def label(self, write: SetDescription, name: str, item: str) -> str:
        return f"the description of {name}"

    def value(self, write: SetDescription) -> str:
        return write.text

    def standing(self, write: SetDescription, held: Entity | Column) -> Write:
        return replace(write, text=held.edited_description or "", expected=write.text)

    def surroundings(self, write: SetDescription, entity: Entity) -> str:
        """The text that people see, which may be ingested or a twin's."""
        asset = Asset.of(entity)
        shown = asset.column(column_name(write.column)) if write.column else asset
        return shown.description if shown else ""

    def editable(self, write: SetDescription) -> str:
        return write.text


class _Document(WriteKind[SaveDocument]):
    creates, remains = True, "unpublished"

    def label(self, write: SaveDocument, name: str, item: str) -> str:
        return f"the document “{name}”"

    def value(self, write: SaveDocument) -> str:
        lines = [write.title, "", write.text.strip(), "", *sorted(write.related)]
        return "\n".join(lines).strip() if write.published else ""

    def standing(self, write: SaveDocument, held: Entity) -> Write:
        if held.is_live and held.published:
            return SaveDocument(write.urn, held.name, held.description, held.related)
        return replace(write, published=False)


class _Link(WriteKind[SetLink]):
    part = Part.DOCUMENTS

    def label(self, write: SetLink, name: str, item: str) -> str:
        return f"the link on {name}"

    def value(self, write: SetLink) -> str:
        return write.url if write.present else ""

    def standing(self, write: SetLink, held: Entity) -> Write:
        return replace(write, present=WebLink(write.url, write.label) in held.links)


def _placed(label: str, name: str, is_present: bool) -> str:
    return f"{label} on {name}" if is_present else f"the removal of {label} from {name}"


class _Tag(WriteKind[SetTag]):
    def label(self, write: SetTag, name: str, item: str) -> str:
        return _placed(f"the tag {item or id_of(write.tag)}", name, write.present)

    def value(self, write: SetTag) -> str:
        return write.tag if write.present else ""

    def standing(self, write: SetTag, held: Entity | Column) -> Write:
        return replace(write, present=any(tag.urn == write.tag for tag in held.tags))


class _Term(WriteKind[SetTerm]):
    def label(self, write: SetTerm, name: str, item: str) -> str:
        return _placed(f"the glossary term {item}", name, write.present)

    def value(self, write: SetTerm) -> str:
        return write.term if write.present else ""

    def standing(self, write: SetTerm, held: Entity | Column) -> Write:
        return replace(write, present=any(term.urn == write.term for term in held.terms))


class _Owner(WriteKind[SetOwner]):
    def label(self, write: SetOwner, name: str, item: str) -> str:
        return f"{'' if write.roles else 'the removal of '}{item} as an owner of {name}"

    def value(self, write: SetOwner) -> str:
        return f"{write.owner} as {', '.join(sorted(write.roles))}" if write.roles else ""

    def standing(self, write: SetOwner, held: Entity) -> Write:
        roles = {owner.role_urn for owner in held.owners if owner.urn == write.owner}
        return replace(write, roles=tuple(sorted(roles)))

    def surroundings(self, write: SetOwner, entity: Entity) -> str:
        """Taking one owner off is another decision once the others have gone."""
        return "\n".join(sorted(owner.urn.casefold() for owner in Asset.of(entity).owners))


class _Domain(WriteKind[SetDomain]):
    def label(self, write: SetDomain, name: str, item: str) -> str:
        return f"the domain of {name}"

    def value(self, write: SetDomain) -> str:
        return write.domain

    def standing(self, write: SetDomain, held: Entity) -> Write:
        return replace(write, domain=held.domain.urn if held.domain else "")

    def surroundings(self, write: SetDomain, entity: Entity) -> str:
        return "\n".join(entity.other_domains)


class _Deprecation(WriteKind[SetDeprecation]):
    def label(self, write: SetDeprecation, name: str, item: str) -> str:
        return f"the deprecation of {name}"

    def value(self, write: SetDeprecation) -> str:
        told = {"note": write.note, "successor": write.successor, "removal": write.decommission}
        lines = ["deprecated", *(f"{what}: {value}" for what, value in told.items() if value)]
        return "\n".join(lines) if write.deprecated else ""

    def standing(self, write: SetDeprecation, held: Entity) -> Write:
        if held.deprecation is None:
            return SetDeprecation(write.urn, False)
        return SetDeprecation(write.urn, True, held.deprecation, held.successor, held.decommission)

    def editable(self, write: SetDeprecation) -> str | None:
        return write.note if write.deprecated else None


class _Number(WriteKind[SetNumber]):
    def label(self, write: SetNumber, name: str, item: str) -> str:
        return f"{write.name} on {name}"

    def value(self, write: SetNumber) -> str:
        return "" if write.value is None else str(float(write.value))

    def standing(self, write: SetNumber, held: Entity) -> Write:
        values = (v for each in held.properties if each.name == write.name for v in each.values)
        return replace(write, value=next((v for v in values if isinstance(v, int | float)), None))


class _Incident(WriteKind[RaiseIncident | SetIncidentState]):
    part = Part.SIGNALS

    def label(self, write: RaiseIncident | SetIncidentState, name: str, item: str) -> str:
        return f"the incident “{name}”"

    def value(self, write: RaiseIncident | SetIncidentState) -> str:
        return "active" if isinstance(write, RaiseIncident) or write.active else "resolved"

    def standing(self, write: RaiseIncident | SetIncidentState, held: Entity) -> Write:
        is_active = any(incident.active for incident in held.incidents)
        how = "Withdrawn" if isinstance(write, RaiseIncident) else "Undone"
        return SetIncidentState(write.urn, is_active, f"{how} through Mycelium.")

    def editable(self, write: RaiseIncident | SetIncidentState) -> str:
        return write.description if isinstance(write, RaiseIncident) else write.message


class _NewIncident(_Incident):
    creates, remains = True, "resolved"


_KINDS: dict[type, WriteKind[Any]] = {
    SetDescription: _Description(),
    SaveDocument: _Document(),
    SetLink: _Link(),
    SetTag: _Tag(),
    SetTerm: _Term(),
    SetOwner: _Owner(),
    SetDomain: _Domain(),
    SetDeprecation: _Deprecation(),
    SetNumber: _Number(),
    RaiseIncident: _NewIncident(),
    SetIncidentState: _Incident(),
}


def kind_of_write(write: Write) -> WriteKind[Any]:
    return _KINDS[type(write)]
