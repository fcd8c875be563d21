"""DataHub's search index: the fields that it holds, its filters and its full text."""

import re

from core.domain.urns import key_of, platform_of
from tests.support.gms.data import EDITABLE, GmsError, kind

# Regular expressions around a filter's values.
_CONDITIONS = {
    "IEQUAL": "(?i)^({})$",
    "EXISTS": ".",
    "CONTAIN": "(?i)({})",
    "START_WITH": "(?i)^({})",
    "END_WITH": "(?i)({})$",
}
# The field under which the name in an entity's key is indexed.
_KEY_FIELDS = {
    "dataset": "id",
    "tag": "id",
    "mlModel": "id",
    "glossaryTerm": "id",
    "dataJob": "jobId",
    "dataFlow": "flowId",
    "corpuser": "ldap",
    "corpGroup": "name",
}
_STATED = ("document", "incident")
_NAMES = ("name", "title", "displayName", "fullName", "qualifiedName", "email")


def search(index, text, types, or_filters, fulltext, order=()):
    """The URNs that match, the best first."""
    if len(text) > 500 or re.search(r"[\x00-\x1f]|\b(java|javax|org|com)\.\w+\.\w", text):
        raise GmsError("The search query is too long, or has forbidden characters.", 400)
    if not fulltext and re.search(r"[:^\[\]{}]", text):
        raise GmsError("Failed to parse the query as Lucene syntax.")
    # A word with underscores matches any one of its parts.
    phrases = ([_tokens(word) for word in re.findall(r"\w+", part)] for part in text.split("|"))
    alternatives = [words for phrase in phrases if (words := [*filter(None, phrase)])]
    matches, scores = matcher(or_filters), {}
    for urn in (urn for type in dict.fromkeys(types) for urn in index.by_type[type]):
        if urn not in index.search_documents:
            index.search_documents[urn] = _document(index, urn)
        fields, names, held = index.search_documents[urn]
        has_words = text in ("*", "") or any(all(map(held.intersection, a)) for a in alternatives)
        if has_words and fields["state"] != ["UNPUBLISHED"] and matches(fields):
            scores[urn] = max((sum(len(w & names) for w in a) for a in alternatives), default=0)
    found = sorted(scores, key=lambda urn: (-scores[urn], urn))
    for criterion in reversed(order):
        name, is_descending = criterion["field"], criterion["sortOrder"] == "DESCENDING"
        found.sort(key=lambda urn: index.search_documents[urn][0][name], reverse=is_descending)
    return found


def matcher(or_filters):
    """A test of an entity's fields against an OR of ANDs."""

    def prepared(rule):
        values, condition = set(rule["values"]), rule.get("condition", "EQUAL")
        if condition == "EQUAL":
            passes = values.__contains__
        elif condition == "GREATER_THAN":
            passes = float(*values).__lt__
        else:
            choice = "|".join(map(re.escape, values))
            passes = re.compile(_CONDITIONS[condition].format(choice)).search
        field, negated = rule["field"], rule.get("negated", False)
        return lambda fields: any(map(passes, fields.get(field, ()))) != negated

    choices = [[*map(prepared, each["and"])] for each in or_filters or [{"and": []}]]
    return lambda fields: any(all(holds(fields) for holds in rules) for rules in choices)


def _document(index, urn):
    def listed(aspect, name):
        return (index.aspect(urn, aspect) or {}).get(name, [])

    info, last = index.info(urn) or {}, index.last_events.get(urn, {})
    edits = index.aspect(urn, EDITABLE.get(kind(urn))) or {}
    summary = index.incidents_summary(urn) or {}
    columns = listed("schemaMetadata", "fields")
    annotated = columns + listed("editableSchemaMetadata", "editableSchemaFieldInfo")
    tags = [tag for c in annotated for tag in c.get("globalTags", {}).get("tags", [])]
    terms = [term for c in annotated for term in c.get("glossaryTerms", {}).get("terms", [])]
    platform = platform_of(urn) or str(listed("dataPlatformInstance", "platform")).split(":")[-1]
    fields = {name: [held[name] for held in (info, edits) if held.get(name)] for name in _NAMES}
    fields["email"] = [info["email"]] if info.get("email") and kind(urn) == "corpuser" else []
    if key_field := _KEY_FIELDS.get(kind(urn)):
        fields.setdefault(key_field, []).append(key_of(urn)[:2][-1])
    names = _tokens(" ".join(value for values in fields.values() for value in values))
    fields |= {
        "urn": [urn],
        "deprecated": ["true" if listed("deprecation", "deprecated") else "false"],
        "description": [held.get("description") or "" for held in (info, edits)],
        "type": [(last.get("result") or {}).get("type") or str(info.get("type", ""))],
        "hasActiveIncidents": [str(bool(summary.get("activeIncidentDetails"))).lower()],
        "totalSqlQueries": [last.get("totalSqlQueries") or 0],
        "created": [(info.get("created") or {}).get("time", 0)],
        "entities": index.neighbours(urn, ["IncidentOn", "IsAssociatedWith"], "OUTGOING"),
        "relatedAssets": index.neighbours(urn, ["RelatedAsset"], "OUTGOING"),
        "parentTemplate": index.neighbours(urn, ["InstanceOf"], "OUTGOING"),
        "outputs": listed("dataJobInputOutput", "outputDatasets"),
        "outputDatasetEdges": [
            edge["destinationUrn"] for edge in listed("dataJobInputOutput", "outputDatasetEdges")
        ],
        "platform": [f"urn:li:dataPlatform:{platform}"],
        "owners": [owner["owner"] for owner in listed("ownership", "owners")],
        "domains": listed("domains", "domains"),
        "tags": [tag["tag"] for tag in listed("globalTags", "tags") + tags],
        "glossaryTerms": [term["urn"] for term in listed("glossaryTerms", "terms") + terms],
        "fineGrainedUpstreams": [
            field
            for edge in listed("upstreamLineage", "fineGrainedLineages")
            for field in edge.get("upstreams") or ()
        ],
        "fieldPaths": [column["fieldPath"] for column in columns],
        "customProperties": [f"{k}={v}" for k, v in info.get("customProperties", {}).items()],
        "state": [info.get("status", {}).get("state", "")] if kind(urn) in _STATED else [],
    }
    if kind(urn) == "incident":  # not every version indexes an incident's text
        del fields["description"]
    texts = [held.get("description", "") for held in (info, edits, *annotated)]
    texts += [info.get("definition", ""), info.get("contents", {}).get("text", "")]
    return fields, names, names | _tokens(" ".join(texts + fields["fieldPaths"]))


def _tokens(text):
    """Lower-cased and roughly stemmed; short ones vanish."""
    words = re.findall(r"[^\W_]{3,}", text.lower())
    return {re.sub(r"(?<=...)(ies|ing|ed|es|[sey])$", "", word) for word in words}
