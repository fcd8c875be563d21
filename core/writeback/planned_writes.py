"""One write, what it replaces, and how to tell from a read which of the two is there."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from core.catalog.protocol import Catalog, CatalogError
from core.domain.entities import Column, Entity, Part
from core.domain.urns import Kind, Urn, column_name, kind_of
from core.domain.writes import SaveDocument, SetDescription, SetOwner, SetTag, Write, column_of
from core.writeback.kinds import kind_of_write


@dataclass(frozen=True, slots=True)
class Step:
    write: Write
    undo: Write
    name: str  # of the asset that it touches, or the title of what it makes
    before: str  # as `observed` when it was proposed
    shown: str = ""  # its kind's `surroundings` then
    item: str = ""  # the name of the tag, term, owner or column that it is about
    source: str = ""  # of a text that nobody dictated

    @property
    def after(self) -> str:
        return value_of(self.write)

    @property
    def label(self) -> str:
        name = ".".join(filter(None, [self.name, column_name(column_of(self.write))]))
        return kind_of_write(self.write).label(self.write, name, self.item)

    @property
    def shown_text(self) -> str:
        """The description that shows where there is no edit."""
        return self.shown if isinstance(self.write, SetDescription) else ""

    @property
    def makes_person_owner(self) -> bool:
        write = self.write
        return (
            isinstance(write, SetOwner) and bool(write.roles) and kind_of(write.owner) is Kind.USER
        )

    def is_safe_over(self, entity: Entity, is_resumed: bool) -> bool:
        """Whether writing it would replace only what the approver was shown."""
        value = observed(self.write, entity)
        if isinstance(self.write, SetTag):  # a missing tag has nobody's work in its place
            return value is not None
        is_ours = is_resumed and isinstance(self.write, SetOwner)  # an earlier step changed them
        is_as_shown = is_ours or _surroundings(self.write, entity) == self.shown
        return (value == self.before and is_as_shown) or self.has_begun_on(entity)

    def has_begun_on(self, entity: Entity) -> bool:
        """Whether a document has the new text: DataHub sets its other parts later, and may fail."""
        return isinstance(self.write, SaveDocument) and entity.description == self.write.text


def plan(write: Write, entity: Entity, name: str, item: str = "") -> Step:
    """The step that makes this write over the entity as it is now, where its place must be."""
    before = observed(write, entity) or ""
    if isinstance(write, SetDescription):
        write = replace(write, expected=before)
    undo = kind_of_write(write).standing(write, _holder(write, entity))
    return Step(write, undo, name, before, _surroundings(write, entity), item)


def value_of(write: Write) -> str:
    """What `observed` gives once this has been written."""
    return kind_of_write(write).value(write)


def observed(write: Write, entity: Entity) -> str | None:
    """The present value of what this write sets; None if its entity or column is gone."""
    kind = kind_of_write(write)
    if not entity.is_live:
        return "" if kind.creates else None
    held = _holder(write, entity)
    return value_of(kind.standing(write, held)) if held else None


async def read_targets(catalog: Catalog, writes: Iterable[Write]) -> dict[Urn, Entity]:
    """Reads what the writes touch by URN, since search lags. Raises if any of it is unread."""
    needs = [(w.urn, Part.SCHEMA if column_of(w) else kind_of_write(w).part) for w in writes]
    urns = list(dict.fromkeys(urn for urn, _ in needs))
    entities = await catalog.get(urns, {part for _, part in needs} - {Part.CARD})
    for urn, part in needs:
        if entities[urn].unread & {Part.CARD, part}:
            raise CatalogError(f"DataHub did not let me read all of {entities[urn].name}.")
    return entities


def _holder(write: Write, entity: Entity) -> Entity | Column | None:
    path = column_of(write)
    return next((c for c in entity.columns if c.path == path), None) if path else entity


def _surroundings(write: Write, entity: Entity) -> str:
    return kind_of_write(write).surroundings(write, entity)
