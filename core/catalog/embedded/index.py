"""Derives names, words and links from stored aspects, so that no read has to scan."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from core.catalog.embedded.store import Store, json_list
from core.catalog.stored.naming import description_of, is_live, links_of, name_of, platform_for
from core.catalog.stored.shapes import Aspects
from core.domain.entities import DbtNode
from core.domain.urns import Kind, Urn, column_name, id_of, kind_of

# A person or a label is also found by the id in its URN.
_KNOWN_BY_ID = frozenset({Kind.USER, Kind.GROUP, Kind.TAG, Kind.TERM})
SEARCHABLE = tuple(kind for kind in Kind if kind not in (Kind.OTHER, Kind.INCIDENT))
# An entity's id, modulo KIND_SLOTS, is its kind, so that a search can filter on ids alone.
KIND_SLOTS = 32
KIND_CODES = {kind: code for code, kind in enumerate(Kind)}


@lru_cache(maxsize=8192)
def facet(role: str, value: str) -> str:
    """A filter's value as one word, so that the full-text index can intersect filters."""
    return f"{blake2b(f'{role} {value}'.encode(errors='replace'), digest_size=8).hexdigest()}0"


def index_entities(store: Store, urns: Sequence[Urn], replace: bool = True) -> None:
    """`replace` may be false only for URNs that have never been indexed."""
    db, listed = store.db, json_list(urns)
    if replace:
        among = "IN (SELECT value FROM json_each(?))"
        ids = f"IN (SELECT id FROM entities WHERE urn {among})"
        for rows in (
            f"words WHERE rowid {ids}",
            f"names WHERE id {ids}",
            f"links WHERE urn {among}",
            f"entities WHERE urn {among}",
        ):
            db.execute(f"DELETE FROM {rows}", (listed,))
    present = store.column(
        """SELECT value AS item FROM json_each(?) WHERE EXISTS (SELECT 1 FROM aspects
        WHERE urn = value) OR EXISTS (SELECT 1 FROM series WHERE urn = value)""",
        listed,
    )
    aspects = store.aspects(present)
    usage = store.events(present, "datasetUsageStatistics", 1)
    entities: list[tuple[Any, ...]] = []
    links: list[tuple[Urn, str, Urn]] = []
    names: list[tuple[int, str, str, float]] = []
    words: list[tuple[int, str, str, str, str]] = []
    first = (store.value("SELECT max(id) FROM entities") or 0) // KIND_SLOTS + 1
    for place, urn in enumerate(present, first):
        held, kind = aspects.get(urn) or Aspects(), kind_of(urn)
        number = place * KIND_SLOTS + KIND_CODES[kind]
        live = is_live(urn, held)
        cloud = held.usage_features.queries if held.usage_features else 0
        uses = float(sum(event.total_sql_queries or 0 for event in usage[urn]) or cloud or 0)
        platform = platform_for(urn, held).casefold()
        entities.append((number, urn, kind.value, platform, live, uses))
        if held.assertion_info and (test := held.assertion_info.dbt_name):
            names.append((number, "check", test.casefold(), 0))
        links.extend((urn, role, to) for role, targets in links_of(urn, held) for to in targets)
        if live and kind in SEARCHABLE:
            name, key = name_of(urn, held), id_of(urn)
            names.extend((number, *form, uses) for form in _names(kind, name, key, held))
            words.append((number, f"{name} {key}", *_words(held)))
    db.executemany("INSERT INTO entities VALUES (?, ?, ?, ?, ?, ?)", entities)
    db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", links)
    db.executemany("INSERT OR IGNORE INTO names VALUES (?, ?, ?, ?)", names)
    db.executemany(
        "INSERT INTO words (rowid, name, text, columns, facets) VALUES (?, ?, ?, ?, ?)", words
    )


def _names(kind: Kind, name: str, key: str, held: Aspects) -> Iterator[tuple[str, str]]:
    """Endings are stored reversed, which makes them prefixes that an index can find."""
    known = {name, held.info.email, held.info.full_name, held.info.display_name}
    if kind is Kind.DATASET:
        known.add(DbtNode(str(held.info.custom_properties.get("dbt_unique_id", ""))).name)
    for text in filter(None, known | ({key} if kind in _KNOWN_BY_ID else set())):
        yield "name", text.casefold()
    yield "ending", name.casefold()[::-1]
    if kind is Kind.DATASET:
        for text in filter(None, {key, held.info.qualified_name}):
            yield "id", text.casefold()[::-1]


def _words(held: Aspects) -> tuple[str, str, str]:
    facets = [facet("owner", owner.owner.casefold()) for owner in held.ownership.owners]
    facets += [facet("domain", domain) for domain in held.domains.domains]
    tags, terms = held.global_tags.tags, held.glossary_terms.terms
    fields = held.schema_metadata.fields
    facets += [facet("column", column_name(field.field_path).casefold()) for field in fields]
    read = (up for edge in held.upstream_lineage.fine_grained_lineages for up in edge.upstreams)
    sources = {field.removeprefix("urn:li:schemaField:(").rpartition(",")[0] for field in read}
    facets += [facet("source", urn) for urn in sources]
    columns = []
    for field in fields + held.editable_schema_metadata.editable_schema_field_info:
        columns.append(f"{column_name(field.field_path)} {field.description or ''}")
        tags += field.global_tags.tags
        terms += field.glossary_terms.terms
    facets += [facet("label", urn) for urn in {*(t.tag for t in tags), *(t.urn for t in terms)}]
    text = f"{description_of(held)} {held.edits.description or ''}"
    if held.deprecation.deprecated:
        facets.append(facet("is", "deprecated"))
    if materialization := held.info.custom_properties.get("materialization"):
        facets.append(facet("materialization", str(materialization)))
    present = {"owner": held.ownership.owners, "description": text.strip()}
    facets += [facet("lacks", what) for what, value in present.items() if not value]
    return text, " ".join(columns), " ".join(facets)
