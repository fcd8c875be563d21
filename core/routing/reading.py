"""What the router understood."""

from dataclasses import dataclass
from enum import StrEnum

from core.domain.assets import Asset
from core.domain.entities import Part
from core.domain.layout import Line


class Intent(StrEnum):
    """The lookups."""

    OWNER = "owner"
    OWNED_BY = "owned_by"  # the subject is a person or a team
    DESCRIPTION = "description"
    COLUMNS = "columns"
    COLUMN = "column"  # one column's meaning or type
    COLUMN_SEARCH = "column_search"  # no subject; `topic` is the column's name
    UPSTREAM = "upstream"  # with a column: where that column comes from
    DOWNSTREAM = "downstream"  # with a column: what breaks if it goes
    PATH = "path"  # from the subject to `other`, in either direction
    FRESHNESS = "freshness"
    HEALTH = "health"
    LABELS = "labels"  # tags, terms and PII on the subject or its column
    LABELLED = "labelled"  # the subject is a tag or a term; or none, and `topic` names it
    DEFINITION = "definition"  # the subject is a term; or none, and `topic` is looked for
    GROUPING = "grouping"  # an asset's domain and data products, or what one of those holds
    USAGE = "usage"  # queries, users, rows and bytes
    PROPERTIES = "properties"
    SQL = "sql"
    DOCUMENTS = "documents"  # about the subject; or none, and about `topic`
    SEARCH = "search"  # no subject; `topic`
    CARD = "card"  # the asset is clear and the intent is not


@dataclass(frozen=True, slots=True)
class Subject:
    asset: Asset  # its card at least
    parts: frozenset[Part] = frozenset()  # what else it was read with
    column: str = ""  # as typed or corrected; the asset may turn out not to have it
    named_platform: str = ""  # where the question chose one twin, its values come first
    copies: tuple[Asset, ...] = ()  # same-named ones along its lineage, which were passed over
    caveat: Line = ()  # such as a corrected typo; shown with the answer


@dataclass(frozen=True, slots=True)
class Lookup:
    intent: Intent
    subject: Subject | None = None
    other: Subject | None = None
    topic: str = ""  # the content words of a question with no subject
    text: str = ""  # the question, for lookups that lead with the very thing that it asks for
    alternatives: tuple[Intent, ...] = ()  # where the intent is a guess: offered as buttons
    expanded: bool = False  # "show more"
