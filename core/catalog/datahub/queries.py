"""Assembles each request from graphql/*.graphql, within DataHub's complexity limit."""

import re
from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from pathlib import Path

from core.domain.entities import Part
from core.domain.urns import Kind

MAX_COMPLEXITY = 2000  # DataHub's default; each selected field costs 1
# The GraphQL type and the `EntityType` of each kind, the most often needed first.
TYPES = {
    Kind.DATASET: ("Dataset", "DATASET"),
    Kind.JOB: ("DataJob", "DATA_JOB"),
    Kind.DASHBOARD: ("Dashboard", "DASHBOARD"),
    Kind.CHART: ("Chart", "CHART"),
    Kind.USER: ("CorpUser", "CORP_USER"),
    Kind.GROUP: ("CorpGroup", "CORP_GROUP"),
    Kind.TERM: ("GlossaryTerm", "GLOSSARY_TERM"),
    Kind.TAG: ("Tag", "TAG"),
    Kind.DOMAIN: ("Domain", "DOMAIN"),
    Kind.DATA_PRODUCT: ("DataProduct", "DATA_PRODUCT"),
    Kind.DOCUMENT: ("Document", "DOCUMENT"),
    Kind.FLOW: ("DataFlow", "DATA_FLOW"),
    Kind.CONTAINER: ("Container", "CONTAINER"),
    Kind.ML_MODEL: ("MLModel", "MLMODEL"),
}
LINEAGE_KINDS = (Kind.DATASET, Kind.JOB, Kind.DASHBOARD, Kind.CHART, Kind.ML_MODEL, Kind.OTHER)
_SUFFIXES = {
    Part.SCHEMA: ("Schema",),
    Part.COLUMN_LINEAGE: ("ColumnLineage",),
    Part.ALARM: ("Alarm",),
    Part.SIGNALS: ("Signals",),
    Part.DOCUMENTS: ("Links", "Documents"),
    Part.SQL: ("Sql",),
    Part.MEMBERS: ("Members",),
}
_SPREAD = re.compile(r"\.\.\.(\w+)")
_NOT_A_FIELD = re.compile(r"\([^)]*\)|\.\.\. on \w+|\.\.\.\w+|@\w+|\w+:")
_Slots = tuple[tuple[str, frozenset[Kind]], ...]


@cache
def definitions() -> dict[str, str]:
    """Every operation and fragment, by its name."""
    files = sorted((Path(__file__).parent / "graphql").glob("*.graphql"))
    text = re.sub(r"#.*", "", "\n".join(file.read_text("utf-8") for file in files))
    pieces = re.split(r"^(?=query |mutation |fragment )", text, flags=re.MULTILINE)[1:]
    return {re.split(r"\W", piece)[1]: " ".join(piece.split()) for piece in pieces}


def operation(name: str) -> str:
    return _with_fragments(definitions()[name], {})


def entity_read(
    name: str, slots: Mapping[str, Collection[Kind]], parts: Collection[Part], documents: bool
) -> str:
    """An operation whose slots select as many of their kinds as fit. The rest come as bare URNs."""
    frozen = tuple((slot.title(), frozenset(kinds)) for slot, kinds in slots.items())
    return _entity_read(name, frozen, frozenset(parts), documents)


def every_operation(documents: bool) -> dict[str, str]:
    """By name, with every fragment in at least one of them."""
    return {
        name: entity_read(
            name, {"entities" if name == "Get" else "a": tuple(Kind)}, tuple(Part), documents
        )
        if "...Slot" in text
        else operation(name)
        for name, text in definitions().items()
        if not text.startswith("fragment") and (documents or "Document" not in name)
    }


def repeated(name: str, count: int) -> str:
    """A query of one field and one variable, `count` times over: `$q0` gives `q0`, and so on."""
    head, _, field = definitions()[name].removesuffix("}").partition("{")
    variable = head[head.index("(") + 1 : head.rindex(")")]
    variables = " ".join(variable.replace("$q", f"$q{n}") for n in range(count))
    fields = " ".join(f"q{n}: {field.replace('$q', f'$q{n}')}" for n in range(count))
    return f"query {name}({variables}) {{ {fields} }}"


@lru_cache(maxsize=256)
def _entity_read(name: str, slots: _Slots, parts: frozenset[Part], documents: bool) -> str:
    text = definitions()[name]
    chosen = {slot: ["urn"] for slot in re.findall(r"\.\.\.Slot(\w+)", text)}
    room = MAX_COMPLEXITY - _cost(text) - len(chosen)
    choices = [(kind, _selection(kind, parts, documents)) for kind in (*TYPES, Kind.OTHER)]
    twins = f"... on Dataset {{ siblings {{ siblings {{ {choices[0][1]} }} }} }}"
    # A walk usually passes through both twins, so there they are the first to be left out.
    choices.insert(len(choices) if name == "Walk" else 1, (Kind.DATASET, twins))
    for kind, selection in choices:
        for slot, kinds in slots:
            if kind in kinds and (cost := _cost(f"{{ {selection} }}")) <= room:
                chosen[slot].append(selection)
                room -= cost
    filled = {
        f"Slot{slot}": f"fragment Slot{slot} on Entity {{ {' '.join(selections)} }}"
        for slot, selections in chosen.items()
    }
    return _with_fragments(text, filled)


def _selection(kind: Kind, parts: frozenset[Part], documents: bool) -> str:
    type_name = TYPES[kind][0] if kind in TYPES else "Other"
    suffixes = ["Card", *(s for part, each in _SUFFIXES.items() if part in parts for s in each)]
    names = [type_name + s for s in suffixes if documents or "Document" not in type_name + s]
    spreads = [f"...{name}" for name in names if name in definitions()]
    if Part.UPSTREAMS in parts and kind in LINEAGE_KINDS:
        spreads.append(
            f"... on {type_name} {{ ...Upstreams }}" if kind in TYPES else "...Upstreams"
        )
    return " ".join(spreads)


@cache
def _cost(text: str) -> int:
    body = _NOT_A_FIELD.sub(" ", text).partition("{")[2]
    spread = (definitions().get(name, "") for name in _SPREAD.findall(text))
    return len(re.findall(r"\w+", body)) + sum(map(_cost, spread))


def _with_fragments(text: str, extra: Mapping[str, str]) -> str:
    """GraphQL rejects a fragment that is not used."""
    known = {**definitions(), **extra}
    pieces = [text]
    for piece in pieces:
        for name in _SPREAD.findall(piece):
            if known[name] not in pieces:
                pieces.append(known[name])
    return "\n".join(pieces)
