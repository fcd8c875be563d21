"""Answers a `Query` from the index."""

import re
from typing import Any

from core.catalog.embedded.index import facet
from core.catalog.embedded.store import Store, json_list
from core.catalog.models import Query
from core.catalog.urns import Kind, Urn

_WORD = re.compile(r"[^\W_]+(?:_+[^\W_]+)*")
_SEARCHABLE = tuple(kind for kind in Kind if kind not in (Kind.OTHER, Kind.INCIDENT))
_NAMED = """SELECT names.id FROM json_each(?) AS wanted CROSS JOIN names
    WHERE form = json_extract(wanted.value, '$[0]')
    AND text BETWEEN json_extract(wanted.value, '$[1]') AND json_extract(wanted.value, '$[2]')"""


def search(store: Store, query: Query) -> tuple[list[Urn], int]:
    """The best URNs, and how many match in all."""
    phrases = _any([" ".join(f'"{w}"' for w in _WORD.findall(p)) for p in query.phrases])
    ranges = _name_ranges(query)
    if query.phrases and not phrases:
        return [], 0
    terms = [
        phrases and f"{{name text columns}}: {phrases}",
        _any([facet("owner", urn) for urn in query.owners]),
        _any([facet("label", urn) for urn in query.labels]),
        _any([facet("domain", urn) for urn in query.domains]),
        _any([facet("column", name.casefold()) for name in query.columns]),
    ]
    tables, order = "entities", "uses DESC, urn"
    conditions: dict[str, Any] = {
        "live AND kind IN (SELECT value FROM json_each(?))": json_list(query.kinds or _SEARCHABLE)
    }
    if match := " AND ".join(filter(None, terms)):
        tables = "words CROSS JOIN entities ON id = words.rowid"
        conditions["words MATCH ?"] = match
    if phrases:
        order = f"bm25(words, 10, 3, 1, 0), {order}"
    if ranges:
        conditions[f"{'+' if match else ''}id IN ({_NAMED})"] = json_list(ranges)
    if query.platforms:
        platforms = [name.rpartition(":")[2].casefold() for name in query.platforms]
        conditions["platform IN (SELECT value FROM json_each(?))"] = json_list(platforms)
    matching, args = f"FROM {tables} WHERE {' AND '.join(conditions)}", conditions.values()
    urns = store.column(
        f"SELECT urn AS item {matching} ORDER BY {order} LIMIT ?", *args, query.limit
    )
    if len(urns) < query.limit:
        return urns, len(urns)
    return urns, store.value(f"SELECT count(*) {matching}", *args)


def _any(expressions: list[str]) -> str:
    joined = " OR ".join(f"({expression})" for expression in expressions if expression)
    return joined and f"({joined})"


def _name_ranges(query: Query) -> list[tuple[str, str, str]]:
    starts = [("name", text.casefold()) for text in query.prefixes]
    starts += [("ending", text.casefold()[::-1]) for text in query.suffixes]
    starts += [("id", text.casefold()[::-1]) for text in query.ids]
    exact = [("name", name.casefold(), name.casefold()) for name in query.names]
    return exact + [(form, text, f"{text}\U0010ffff") for form, text in starts]
