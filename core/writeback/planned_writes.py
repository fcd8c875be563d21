"""One write, what it replaces, and how to tell from a read which of the two is there."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import assert_never

from core.catalog.protocol import Catalog, CatalogError
from core.domain.assets import Asset
from core.domain.entities import Entity, Part
from core.domain.urns import Urn, column_name, id_of
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDescription,
    SetIncidentState,
    SetLink,
    SetNumber,
    SetTag,
    Write,
)

_PARTS: dict[type, Part] = {
    SetLink: Part.DOCUMENTS,
    RaiseIncident: Part.SIGNALS,
    SetIncidentState: Part.SIGNALS,
}


@dataclass(frozen=True, slots=True)
class Step:
    write: Write
    undo: Write
    name: str  # of the asset that it touches, or the title of what it makes
    before: str  # as `observed` when it was proposed
    shown: str = ""  # the description that people saw then, which may be ingested or a twin's

    @property
    def after(self) -> str:
        return value_of(self.write)

    @property
    def label(self) -> str:
        match self.write:
            case SetDescription(column=""):
                return f"the description of {self.name}"
            case SetDescription(column=path):
                return f"the description of {self.name}.{column_name(path)}"
            case SaveDocument():
                return f"the document “{self.name}”"
            case SetLink():
                return f"the link on {self.name}"
            case SetTag(tag=tag):
                return f"the tag {id_of(tag)} on {self.name}"
            case SetNumber(name=name):
                return f"{name} on {self.name}"
            case RaiseIncident() | SetIncidentState():
                return f"the incident “{self.name}”"
            case _:
                assert_never(self.write)

    def is_safe_over(self, entity: Entity) -> bool:
        """Whether writing it would replace only what the approver was shown."""
        value = observed(self.write, entity)
        if isinstance(self.write, SetTag):  # a missing tag has nobody's work in its place
            return value is not None
        is_unchanged = value == self.before and displayed(self.write, entity) == self.shown
        return is_unchanged or self.has_begun_on(entity)

    def has_begun_on(self, entity: Entity) -> bool:
        """Whether a document has the new text: DataHub sets its other parts later, and may fail."""
        return isinstance(self.write, SaveDocument) and entity.description == self.write.text


def plan(write: Write, entity: Entity, name: str) -> Step:
    """The step that makes this write over the entity as it is now."""
    before = observed(write, entity) or ""
    undo: Write
    match write:
        case SetDescription():
            write = replace(write, expected=before)
            undo = replace(write, text=before, expected=write.text)
        case SaveDocument() if before:
            undo = SaveDocument(write.urn, entity.name, entity.description, entity.related)
        case SaveDocument():
            undo = replace(write, published=False)
        case SetLink() | SetTag():
            undo = replace(write, present=bool(before))
        case SetNumber():
            undo = replace(write, value=_number(write, entity))
        case RaiseIncident():
            undo = SetIncidentState(write.urn, False, "Withdrawn through Mycelium.")
        case SetIncidentState():
            undo = SetIncidentState(write.urn, not write.active, "Undone through Mycelium.")
        case _:
            assert_never(write)
    return Step(write, undo, name, before, displayed(write, entity))


def value_of(write: Write) -> str:
    """What `observed` gives once this has been written. Empty means that nothing is there."""
    match write:
        case SetDescription():
            return write.text
        case SaveDocument():
            return _document(write.title, write.text, write.related) if write.published else ""
        case SetLink():
            return write.url if write.present else ""
        case SetTag():
            return write.tag if write.present else ""
        case SetNumber():
            return "" if write.value is None else str(float(write.value))
        case RaiseIncident():
            return "active"
        case SetIncidentState():
            return "active" if write.active else "resolved"
        case _:
            assert_never(write)


def observed(write: Write, entity: Entity) -> str | None:
    """The present value of what this write sets; None if its entity or column is gone."""
    if not entity.exists or entity.removed:
        return "" if isinstance(write, SaveDocument | RaiseIncident) else None
    match write:
        case SetDescription(column=""):
            return entity.edited_description or ""
        case SetDescription(column=path):
            texts = (c.edited_description or "" for c in entity.columns if c.path == path)
            return next(texts, None)
        case SaveDocument():
            text = _document(entity.name, entity.description, entity.related)
            return text if entity.published else ""
        case SetLink(url=url, label=label):
            return url if any((url, label) == (x.url, x.label) for x in entity.links) else ""
        case SetTag(tag=tag):
            return tag if any(held.urn == tag for held in entity.tags) else ""
        case SetNumber():
            return value_of(replace(write, value=_number(write, entity)))
        case RaiseIncident() | SetIncidentState():
            return "active" if any(incident.active for incident in entity.incidents) else "resolved"
        case _:
            assert_never(write)


def displayed(write: Write, entity: Entity) -> str:
    if not isinstance(write, SetDescription):
        return ""
    if not write.column:
        return Asset.of(entity).description
    column = Asset.of(entity).column(column_name(write.column))
    return column.description if column else ""


async def read_targets(catalog: Catalog, writes: Iterable[Write]) -> dict[Urn, Entity]:
    """Reads what the writes touch by URN, since search lags. Raises if any of it is unread."""
    needs = [(write.urn, _part(write)) for write in writes]
    urns = list(dict.fromkeys(urn for urn, _ in needs))
    entities = await catalog.get(urns, {part for _, part in needs} - {Part.CARD})
    for urn, part in needs:
        if entities[urn].unread & {Part.CARD, part}:
            raise CatalogError(f"DataHub did not let me read all of {entities[urn].name}.")
    return entities


def _part(write: Write) -> Part:
    if isinstance(write, SetDescription) and write.column:
        return Part.SCHEMA
    return _PARTS.get(type(write), Part.CARD)


def _document(title: str, text: str, related: Iterable[Urn]) -> str:
    return "\n".join([title, "", text.strip(), "", *sorted(related)]).strip()


def _number(write: SetNumber, entity: Entity) -> float | None:
    values = (v for held in entity.properties if held.name == write.name for v in held.values)
    return next((float(v) for v in values if isinstance(v, int | float)), None)
