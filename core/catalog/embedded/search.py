"""Answers a `Query` from the index, without visiting the rows of entities that only count."""

import re
from collections.abc import Sequence
from typing import Any

from core.catalog.embedded.index import KIND_CODES, KIND_SLOTS, SEARCHABLE, facet
from core.catalog.embedded.store import Store, json_list
from core.catalog.models import Query
from core.catalog.urns import Urn

_WORD = re.compile(r"[^\W_]+(?:_+[^\W_]+)*")
_MOST_RANKED = 1000  # scoring text is slow, and a word that is in more entities says little
# Each of these gives matches as `id`, with a `score` and `uses` by which the best sort first.
_BY_NAME = """WITH wanted AS MATERIALIZED (SELECT json_extract(value, '$[0]') AS form,
        json_extract(value, '$[1]') AS low, json_extract(value, '$[2]') AS high FROM json_each(?))
    SELECT id, -max(length(low)) AS score, uses FROM wanted CROSS JOIN names USING (form)
    WHERE text BETWEEN low AND high GROUP BY id"""
_BY_WORDS = """SELECT rowid AS id, {score} AS score,
    (SELECT uses FROM entities WHERE id = words.rowid) AS uses FROM words WHERE words MATCH ?"""
_BY_KIND = """SELECT id, 0 AS score, uses FROM entities
    WHERE live AND kind IN (SELECT value FROM json_each(?))"""


def search(store: Store, query: Query) -> tuple[list[Urn], int]:
    """The best URNs, and how many match in all."""
    filters = _all(
        _any([facet("owner", urn) for urn in query.owners]),
        _any([facet("label", urn) for urn in query.labels]),
        _any([facet("domain", urn) for urn in query.domains]),
        _any([facet("column", name.casefold()) for name in query.columns]),
    )
    if query.phrases:
        return _by_phrases(store, query, filters)
    if ranges := _name_ranges(query):
        sql, args = _BY_NAME, [json_list(ranges)]
        if filters:
            sql += " HAVING id IN (SELECT rowid FROM words WHERE words MATCH ?)"
            args.append(filters)
    elif filters:
        sql, args = _BY_WORDS.format(score=0), [filters]
    else:
        sql, args = _BY_KIND, [json_list(query.kinds or SEARCHABLE)]
    return _best(store, query, *_narrowed(query, sql, args))


def _by_phrases(store: Store, query: Query, filters: str) -> tuple[list[Urn], int]:
    words = _any([" ".join(f'"{word}"' for word in _WORD.findall(each)) for each in query.phrases])
    if not words:
        return [], 0

    def matches(fields: str) -> tuple[str, list[Any]]:
        sql = _BY_WORDS.format(score="bm25(words, 10, 3, 1, 0)")
        return _narrowed(query, sql, [_all(f"{{{fields}}}: {words}", filters)])

    sql, args = anywhere = matches("name text columns")
    total = store.value(f"SELECT count(*) FROM ({sql})", *args)
    urns: dict[Urn, None] = {}
    for sql, args in [matches("name"), anywhere] if total > _MOST_RANKED else [anywhere]:
        if len(urns) < min(total, query.limit):
            some = f"{sql} LIMIT {max(_MOST_RANKED, query.limit)}"
            urns |= dict.fromkeys(_best(store, query, some, args)[0])
    return list(urns)[: query.limit], total


def _narrowed(query: Query, sql: str, args: Sequence[Any]) -> tuple[str, list[Any]]:
    codes = ", ".join(str(KIND_CODES[kind]) for kind in query.kinds or SEARCHABLE)
    sql = f"SELECT * FROM ({sql}) AS hit WHERE id % {KIND_SLOTS} IN ({codes})"
    if not query.platforms:
        return sql, [*args]
    sql += (
        " AND (SELECT platform FROM entities WHERE id = hit.id) IN (SELECT value FROM json_each(?))"
    )
    return sql, [*args, json_list(name.rpartition(":")[2].casefold() for name in query.platforms)]


def _best(store: Store, query: Query, sql: str, args: list[Any]) -> tuple[list[Urn], int]:
    total, *urns = store.column(
        f"""WITH hits AS MATERIALIZED ({sql}) SELECT count(*) AS item FROM hits UNION ALL
        SELECT (SELECT urn FROM entities WHERE id = best.id) FROM (
            SELECT id FROM hits ORDER BY score, uses DESC, id LIMIT ?) AS best""",
        *args,
        query.limit,
    )
    return urns, total


def _all(*expressions: str) -> str:
    return " AND ".join(filter(None, expressions))


def _any(expressions: list[str]) -> str:
    joined = " OR ".join(f"({expression})" for expression in expressions if expression)
    return joined and f"({joined})"


def _name_ranges(query: Query) -> list[tuple[str, str, str]]:
    starts = [("name", text.casefold()) for text in query.prefixes]
    starts += [("ending", text.casefold()[::-1]) for text in query.suffixes]
    starts += [("id", text.casefold()[::-1]) for text in query.ids]
    exact = [("name", name.casefold(), name.casefold()) for name in query.names]
    return exact + [(form, text, f"{text}\U0010ffff") for form, text in starts]
