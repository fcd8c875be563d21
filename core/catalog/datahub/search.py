"""A `Query` as the input of DataHub's search."""

from collections.abc import Collection, Iterable, Sequence
from itertools import product

from core.catalog.datahub.client import GmsClient, Json
from core.catalog.datahub.nodes import items
from core.catalog.datahub.queries import TYPES
from core.domain.entities import Query
from core.domain.phrases import SEARCH_TERM
from core.domain.urns import Kind, Urn, kind_of

WINDOW = 10_000  # Elasticsearch neither lists nor counts past this
_MAX_TEXT = 500  # characters; DataHub rejects more
# The indexed fields that hold a name. An entity with no properties is named by its key.
_NAME_FIELDS = {
    Kind.DATASET: ("name", "id"),
    Kind.DASHBOARD: ("title",),
    Kind.CHART: ("title",),
    Kind.DOCUMENT: ("title",),
    Kind.JOB: ("name", "jobId"),
    Kind.FLOW: ("name", "flowId"),
    Kind.TAG: ("name", "id"),
    Kind.TERM: ("name", "id"),
    Kind.ML_MODEL: ("name", "id"),
    Kind.USER: ("displayName", "fullName", "email", "ldap"),
    Kind.GROUP: ("displayName", "name"),
}
_FLAGS = {"fulltext": True, "skipAggregates": True, "skipHighlighting": True, "skipCache": True}
NEWEST = ("created", "DESCENDING")
# A filter on `description` covers the edited one too.
LACKING = {
    what: {"field": field, "values": [], "condition": "EXISTS", "negated": True}
    for what, field in (("owner", "owners"), ("description", "description"))
}
_PUBLISHED = {"field": "state", "values": ["UNPUBLISHED"], "condition": "EQUAL", "negated": True}


async def find(
    client: GmsClient,
    types: Sequence[str],
    either: Iterable[list[Json]],
    count: int,
    text: str = "*",
    order: Iterable[tuple[str, str]] = (),
) -> tuple[list[Urn], int]:
    """The URNs that pass every rule of any alternative, and their total. It scrolls, because a
    scroll's page is one index call at any size, where a search's is one for each 100 hits."""
    asked: Json = {"query": text, "types": types, "count": count, "searchFlags": _FLAGS}
    asked["orFilters"] = [{"and": rules} for rules in either if rules]
    if criteria := [{"field": field, "sortOrder": way} for field, way in order]:
        asked["sortInput"] = {"sortCriteria": criteria}
    result = (await client.query("Search", {"input": asked})).require("scrollAcrossEntities")
    urns = [hit["entity"]["urn"] for hit in items(result, "searchResults")]
    # An entry that has outlived its entity is left off the page, but is in the total.
    return urns, result["total"] if result["total"] > count else len(urns)


async def count_all(
    client: GmsClient, types: Sequence[str], either: Iterable[list[Json]], text: str
) -> int:
    """A search's own total stops at `WINDOW`. Its facets do not."""
    asked: Json = {"query": text, "types": types, "facets": ["_entityType"]}
    asked["orFilters"] = [{"and": rules} for rules in either if rules]
    asked["searchFlags"] = _FLAGS | {"skipAggregates": False}
    result = (await client.query("Count", {"input": asked})).require("aggregateAcrossEntities")
    by_type = (facet for facet in items(result, "facets") if facet["field"] == "_entityType")
    return sum(each["count"] for each in items(next(by_type, None), "aggregations"))


def kinds_for(query: Query, documents: bool) -> list[Kind]:
    """The kinds that can match."""
    kinds = [kind for kind in query.kinds or TYPES if kind in TYPES]
    if query.columns or (query.ids and not (query.names or query.prefixes or query.suffixes)):
        kinds = [kind for kind in kinds if kind is Kind.DATASET]
    return [kind for kind in kinds if documents or kind is not Kind.DOCUMENT]


def alternatives(
    query: Query, kinds: Sequence[Kind], failing: Collection[Urn], also_named: Collection[Urn]
) -> list[list[Json]]:
    """`failing` and `also_named` are what the index cannot tell by itself."""
    platforms = [f"urn:li:dataPlatform:{name.rpartition(':')[2]}" for name in query.platforms]
    tags = [urn for urn in query.labels if kind_of(urn) is Kind.TAG]
    terms = [urn for urn in query.labels if kind_of(urn) is not Kind.TAG]
    fields = [f"urn:li:schemaField:({urn}," for urn in query.sources]
    # DataHub wants an OR of ANDs, so one rule from each of these makes an alternative.
    filters = [
        rule("platform", "IEQUAL", platforms),
        rule("owners", "IEQUAL", query.owners),
        rule("domains", "EQUAL", query.domains),
        rule("tags", "EQUAL", tags) + rule("glossaryTerms", "EQUAL", terms),
        rule("fieldPaths", "IEQUAL", query.columns)
        + rule("fieldPaths", "END_WITH", [f"].{c.rpartition('.')[2]}" for c in query.columns]),
        rule("fineGrainedUpstreams", "START_WITH", fields),
        rule("customProperties", "EQUAL", [f"materialization={m}" for m in query.materializations]),
        rule("urn", "EQUAL", sorted(failing))
        + rule("hasActiveIncidents", "EQUAL", ["true"] if query.failing else ()),
        rule("deprecated", "EQUAL", ["true"] if query.deprecated else ()),
        *([LACKING[what]] for what in sorted(query.lacking)),
        [_PUBLISHED] if Kind.DOCUMENT in kinds else [],
    ]
    choices = [*filter(None, filters)]
    named = _named(query, kinds) + [[each] for each in rule("urn", "EQUAL", also_named)]
    return [[*name, *rest] for name in named or [[]] for rest in product(*choices)]


def _named(query: Query, kinds: Sequence[Kind]) -> list[list[Json]]:
    """The alternatives, each with the rules that must all hold."""
    rules = []
    for field in dict.fromkeys(f for kind in kinds for f in _NAME_FIELDS.get(kind, ("name",))):
        rules += rule(field, "IEQUAL", query.names)
        if field != "id":  # a dataset's starts with its database, not with its name
            rules += rule(field, "START_WITH", query.prefixes)
        rules += rule(field, "END_WITH", query.suffixes)
    rules += rule("id", "END_WITH", query.ids) + rule("qualifiedName", "END_WITH", query.ids)
    either = [[each] for each in rules]
    if Kind.DATASET in kinds and query.names:
        # A dbt node's name ends its `dbt_unique_id`. It can also end a warehouse view's SQL.
        ending = rule("customProperties", "END_WITH", [f".{name}" for name in query.names])
        either.append(ending + rule("platform", "EQUAL", ["urn:li:dataPlatform:dbt"]))
    return either


def rule(field: str, condition: str, values: Iterable[str]) -> list[Json]:
    distinct = list(dict.fromkeys(value.encode(errors="replace").decode() for value in values))
    return [{"field": field, "condition": condition, "values": distinct}] if distinct else []


def full_text(phrases: Iterable[str]) -> str:
    """Words are joined by AND, and phrases by `|`. What does not fit is left out."""
    groups: list[str] = []
    for phrase in phrases:
        # DataHub takes a word with underscores for any one of its parts.
        words = " ".join(SEARCH_TERM.findall(phrase.replace("_", " ")))
        if len(words) > _MAX_TEXT - 2:
            words = words[: _MAX_TEXT - 1].rpartition(" ")[0]
        if words and len(" | ".join([*groups, f"({words})"])) <= _MAX_TEXT:
            groups.append(f"({words})")
    return groups[0][1:-1] if len(groups) == 1 else " | ".join(groups)
