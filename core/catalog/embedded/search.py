"""Answers a `Query` from the index. Hits past the limit are counted but never read."""

from typing import Any

from core.catalog.embedded.index import KIND_CODES, KIND_SLOTS, SEARCHABLE, facet
from core.catalog.embedded.store import Store, json_list
from core.domain.entities import Query
from core.domain.phrases import SEARCH_TERM
from core.domain.urns import Urn

_Found = tuple[list[Urn], int]  # the best URNs, and how many match in all
_MOST_RANKED = 1000  # scoring is slow, and a word that is in more entities than this says little
_MOST_NAMES = 5  # of one entity
_RANGES = """WITH ranges AS MATERIALIZED (SELECT json_extract(value, '$[0]') AS wanted,
    json_extract(value, '$[1]') AS low, json_extract(value, '$[2]') AS high
    FROM json_each(:ranges))"""
_FAILING = """SELECT id FROM entities WHERE urn IN (
    SELECT target FROM entities CROSS JOIN links USING (urn) CROSS JOIN aspects USING (urn)
    WHERE kind = 'incident' AND live AND aspect = 'incidentInfo'
        AND json_extract(json, '$.status.state') = 'ACTIVE'
    UNION SELECT target FROM entities CROSS JOIN links USING (urn)
    WHERE kind = 'other' AND live AND role = 'checks' AND (
        SELECT json_extract(json, '$.result.type') FROM series
        WHERE urn = links.urn AND aspect = 'assertionRunEvent' AND shown
        ORDER BY at DESC, identity DESC LIMIT 1) IN ('FAILURE', 'ERROR')
    UNION SELECT target FROM (
        SELECT target, max(at), json_extract(json, '$.result.type') AS result
        FROM entities CROSS JOIN links USING (urn) CROSS JOIN series USING (urn)
        WHERE kind = 'other' AND live AND role = 'runs' AND result NOT NULL GROUP BY target)
    WHERE result = 'FAILURE')"""


def search(store: Store, query: Query) -> _Found:
    if query.checks:
        return _by_check(store, query)
    filters = _all(
        _any([facet("owner", urn.casefold()) for urn in query.owners]),
        _any([facet("label", urn) for urn in query.labels]),
        _any([facet("domain", urn) for urn in query.domains]),
        _any([facet("source", urn) for urn in query.sources]),
        _any([facet("column", name.casefold()) for name in query.columns]),
        _any([facet("materialization", name) for name in query.materializations]),
        facet("is", "deprecated") if query.deprecated else "",
        *(facet("lacks", what) for what in query.lacking),
    )
    if query.phrases:
        terms = map(SEARCH_TERM.findall, query.phrases)
        words = _any([" ".join(f'"{term}"' for term in each) for each in terms])
        matches = [_all(f"{{{f}}}: {words}", filters) for f in ("name", "name text columns")]
        return _by_words(store, query, matches, "bm25(words, 10, 3, 1, 0)") if words else ([], 0)
    if query.names or query.prefixes or query.suffixes or query.ids:
        return _by_name(store, query, filters)
    return _by_words(store, query, [filters], "0") if filters else _by_kind(store, query)


def _by_name(store: Store, query: Query, filters: str) -> _Found:
    """The longest name that was asked for comes first, then the most used entity."""
    allowed = _allowed(query, "names.id")
    rows = f"names WHERE form = wanted AND text BETWEEN low AND high AND {allowed}"
    if filters:
        rows += " AND +id IN (SELECT rowid FROM words WHERE words MATCH :filters)"
    args = _arguments(query, ranges=json_list(_name_ranges(query)), filters=filters)
    best = f"""SELECT value AS id, -max(length(low)) AS score FROM ranges CROSS JOIN json_each((
        SELECT json_group_array(id) FROM (SELECT id FROM {rows}
        ORDER BY uses DESC, id LIMIT :limit * {_MOST_NAMES}))) GROUP BY value"""
    urns = _ranked(store, f"{_RANGES} {best}", args)
    count = f"{_RANGES} SELECT count(DISTINCT id) FROM ranges CROSS JOIN {rows}"
    return urns, len(urns) if len(urns) < query.limit else store.value(count, args)


def _by_words(store: Store, query: Query, matches: list[str], score: str) -> _Found:
    """The last of `matches` is the search itself. With too many hits, narrower ones go first."""
    rows = f"words WHERE words MATCH :match AND {_allowed(query, 'words.rowid')}"
    total = store.value(f"SELECT count(*) FROM {rows}", _arguments(query, match=matches[-1]))
    best = f"SELECT rowid AS id, {score} AS score FROM {rows} LIMIT max(:limit, {_MOST_RANKED})"
    urns: dict[Urn, None] = {}
    for match in matches if total > _MOST_RANKED else matches[-1:]:
        if len(urns) < min(total, query.limit):
            urns |= dict.fromkeys(_ranked(store, best, _arguments(query, match=match)))
    return list(urns)[: query.limit], total


def _by_check(store: Store, query: Query) -> _Found:
    sql = """SELECT DISTINCT target AS item FROM names CROSS JOIN entities USING (id)
        CROSS JOIN links USING (urn) WHERE form = 'check' AND live AND role = 'checks'
        AND text IN (SELECT value FROM json_each(?))
        AND target IN (SELECT urn FROM entities WHERE live) ORDER BY target"""
    urns = store.column(sql, json_list(name.casefold() for name in query.checks))
    return urns[: query.limit], len(urns)


def _by_kind(store: Store, query: Query) -> _Found:
    rows = "entities WHERE live AND kind IN (SELECT value FROM json_each(:kinds))"
    if query.platforms:
        rows += " AND platform IN (SELECT value FROM json_each(:platforms))"
    if query.failing:
        rows += f" AND id IN ({_FAILING})"
    args = _arguments(query, kinds=json_list(query.kinds or SEARCHABLE))
    best = f"SELECT id, 0 AS score FROM {rows} ORDER BY uses DESC, id LIMIT :limit"
    return _ranked(store, best, args), store.value(f"SELECT count(*) FROM {rows}", args)


def _ranked(store: Store, scored_ids: str, args: dict[str, Any]) -> list[Urn]:
    sql = f"""SELECT urn AS item FROM ({scored_ids}) CROSS JOIN entities USING (id)
        ORDER BY score, uses DESC, id LIMIT :limit"""
    return store.column(sql, args)


def _allowed(query: Query, id_column: str) -> str:
    codes = ", ".join(str(KIND_CODES[kind]) for kind in query.kinds or SEARCHABLE)
    condition = f"{id_column} % {KIND_SLOTS} IN ({codes})"
    if query.platforms:
        condition += f""" AND (SELECT platform FROM entities WHERE id = {id_column})
            IN (SELECT value FROM json_each(:platforms))"""
    if query.failing:
        condition += f" AND +{id_column} IN ({_FAILING})"
    return condition


def _arguments(query: Query, **others: str) -> dict[str, Any]:
    platforms = json_list(name.rpartition(":")[2].casefold() for name in query.platforms)
    return {"limit": query.limit, "platforms": platforms, **others}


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
