"""A `Query` as the input of DataHub's search."""

from collections.abc import Collection, Iterable, Sequence
from itertools import product

from core.catalog.datahub.client import Json
from core.catalog.datahub.queries import TYPES
from core.domain.entities import Query
from core.domain.phrases import SEARCH_TERM
from core.domain.urns import Kind, Urn, kind_of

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
    Kind.USER: ("displayName", "fullName", "email", "ldap"),
    Kind.GROUP: ("displayName", "name", "email"),
}
_FLAGS = {"fulltext": True, "skipAggregates": True, "skipHighlighting": True, "skipCache": True}
# A filter on `description` covers the edited one too.
_LACKING = {
    what: {"field": field, "values": [], "condition": "EXISTS", "negated": True}
    for what, field in (("owner", "owners"), ("description", "description"))
}
_PUBLISHED = {"field": "state", "values": ["UNPUBLISHED"], "condition": "EQUAL", "negated": True}


def kinds_for(query: Query, documents: bool) -> list[Kind]:
    """The kinds that can match."""
    kinds = [kind for kind in query.kinds or TYPES if kind in TYPES]
    if query.columns or (query.ids and not (query.names or query.prefixes or query.suffixes)):
        kinds = [kind for kind in kinds if kind is Kind.DATASET]
    return [kind for kind in kinds if documents or kind is not Kind.DOCUMENT]


def search_input(query: Query, kinds: Sequence[Kind], failing: Collection[Urn] = ()) -> Json | None:
    """None when nothing can match."""
    text = _full_text(query.phrases) if query.phrases else "*"
    if not text or not kinds or query.checks or (query.failing and not failing):
        return None
    platforms = [f"urn:li:dataPlatform:{name.rpartition(':')[2]}" for name in query.platforms]
    tags = [urn for urn in query.labels if kind_of(urn) is Kind.TAG]
    terms = [urn for urn in query.labels if kind_of(urn) is not Kind.TAG]
    fields = [f"urn:li:schemaField:({urn}," for urn in query.sources]
    # DataHub wants an OR of ANDs, so one rule from each of these makes an alternative.
    filters = [
        _rule("platform", "IEQUAL", platforms),
        _rule("owners", "IEQUAL", query.owners),
        _rule("domains", "EQUAL", query.domains),
        _rule("tags", "EQUAL", tags) + _rule("glossaryTerms", "EQUAL", terms),
        _rule("fieldPaths", "IEQUAL", query.columns)
        + _rule("fieldPaths", "END_WITH", [f"].{c.rpartition('.')[2]}" for c in query.columns]),
        _rule("fineGrainedUpstreams", "START_WITH", fields),
        _rule(
            "customProperties", "EQUAL", [f"materialization={m}" for m in query.materializations]
        ),
        _rule("urn", "EQUAL", sorted(failing) if query.failing else ()),
        _rule("deprecated", "EQUAL", ["true"] if query.deprecated else ()),
        *([_LACKING[what]] for what in sorted(query.lacking)),
        [_PUBLISHED] if Kind.DOCUMENT in kinds else [],
    ]
    choices = [*filter(None, filters)]
    either = [[*name, *rest] for name in _named(query, kinds) or [[]] for rest in product(*choices)]
    return {
        "query": text,
        "types": [TYPES[kind][1] for kind in kinds],
        "orFilters": [{"and": rules} for rules in either if rules],
        "searchFlags": _FLAGS,
    }


def checks_input(query: Query) -> Json:
    """A custom property is indexed as `key=value`, and a test's id holds its name."""
    rules = _rule("customProperties", "CONTAIN", [f".{name}" for name in query.checks])
    found = {"query": "*", "types": ["ASSERTION"], "orFilters": [{"and": rules}]}
    return found | {"count": 100, "searchFlags": _FLAGS}


def _named(query: Query, kinds: Sequence[Kind]) -> list[list[Json]]:
    """The alternatives, each with the rules that must all hold."""
    rules = []
    for field in dict.fromkeys(f for kind in kinds for f in _NAME_FIELDS.get(kind, ("name",))):
        rules += _rule(field, "IEQUAL", query.names)
        if field != "id":  # a dataset's starts with its database, not with its name
            rules += _rule(field, "START_WITH", query.prefixes)
        rules += _rule(field, "END_WITH", query.suffixes)
    rules += _rule("id", "END_WITH", query.ids) + _rule("qualifiedName", "END_WITH", query.ids)
    alternatives = [[rule] for rule in rules]
    if Kind.DATASET in kinds and query.names:
        # A dbt node's name ends its `dbt_unique_id`. It can also end a warehouse view's SQL.
        ending = _rule("customProperties", "END_WITH", [f".{name}" for name in query.names])
        alternatives.append(ending + _rule("platform", "EQUAL", ["urn:li:dataPlatform:dbt"]))
    return alternatives


def _rule(field: str, condition: str, values: Iterable[str]) -> list[Json]:
    distinct = list(dict.fromkeys(value.encode(errors="replace").decode() for value in values))
    return [{"field": field, "condition": condition, "values": distinct}] if distinct else []


def _full_text(phrases: Iterable[str]) -> str:
    """Words are joined by AND, and phrases by `|`. What does not fit is left out."""
    groups: list[str] = []
    for phrase in phrases:
        words = " ".join(SEARCH_TERM.findall(phrase))
        if len(words) > _MAX_TEXT - 2:
            words = words[: _MAX_TEXT - 1].rpartition(" ")[0]
        if words and len(" | ".join([*groups, f"({words})"])) <= _MAX_TEXT:
            groups.append(f"({words})")
    return groups[0][1:-1] if len(groups) == 1 else " | ".join(groups)
