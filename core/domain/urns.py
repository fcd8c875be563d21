"""Reading URNs and linking to them. acryl-datahub's URN classes take 0.4 s to import."""

import re
from enum import StrEnum
from functools import lru_cache
from urllib.parse import quote, unquote

Urn = str


class Kind(StrEnum):
    """The entity types that Mycelium knows, by their name inside a URN."""

    DATASET = "dataset"
    DASHBOARD = "dashboard"
    CHART = "chart"
    JOB = "dataJob"
    FLOW = "dataFlow"
    CONTAINER = "container"
    DOMAIN = "domain"
    DATA_PRODUCT = "dataProduct"
    TERM = "glossaryTerm"
    TAG = "tag"
    USER = "corpuser"
    GROUP = "corpGroup"
    DOCUMENT = "document"
    INCIDENT = "incident"
    ML_MODEL = "mlModel"
    OTHER = "other"


# What holds, moves or shows data, in the order in which a bare name is taken to mean them.
DATA_KINDS = (Kind.DATASET, Kind.DASHBOARD, Kind.CHART, Kind.JOB, Kind.FLOW, Kind.ML_MODEL)
_KINDS = {kind.value: kind for kind in Kind}
UI_PATHS = {
    Kind.DATASET: "dataset",
    Kind.DASHBOARD: "dashboard",
    Kind.CHART: "chart",
    Kind.JOB: "tasks",
    Kind.FLOW: "pipelines",
    Kind.CONTAINER: "container",
    Kind.DOMAIN: "domain",
    Kind.DATA_PRODUCT: "dataProduct",
    Kind.TERM: "glossaryTerm",
    Kind.TAG: "tag",
    Kind.USER: "user",
    Kind.GROUP: "group",
    Kind.DOCUMENT: "document",
    Kind.ML_MODEL: "mlModels",
}
_KEY_SIZES = {Kind.DATASET: 3, Kind.DASHBOARD: 2, Kind.CHART: 2, Kind.JOB: 2, Kind.FLOW: 3}
_PUNCTUATION = re.compile(r"[(),]")
_TYPE_MARKS = re.compile(r"\[[^\]]*\]\.?")
_kept = lru_cache(maxsize=2048)  # an answer reads the same few URNs hundreds of times


@_kept
def kind_of(urn: Urn) -> Kind:
    return _KINDS.get(urn.removeprefix("urn:li:").partition(":")[0], Kind.OTHER)


def key_of(urn: Urn) -> list[str]:
    """The parts of a URN's key. URNs nest, so only commas at the top level divide it."""
    key = urn.split(":", 3)[-1]
    if not (key.startswith("(") and key.endswith(")")):
        return [key]
    parts, depth, start = [], 0, 1
    for mark in _PUNCTUATION.finditer(key, 1, len(key) - 1):
        if mark[0] != ",":
            depth += 1 if mark[0] == "(" else -1
        elif depth == 0:
            parts.append(key[start : mark.start()])
            start = mark.end()
    return [*parts, key[start:-1]]


def is_urn(text: str) -> bool:
    """Whether DataHub would accept it: one malformed URN fails a whole batch."""
    if not re.match(r"urn:li:[a-zA-Z]+:\S", text) or text.count("(") != text.count(")"):
        return False
    key, kind = key_of(text), kind_of(text)
    holder = {Kind.DATASET: "urn:li:dataPlatform:", Kind.JOB: "urn:li:dataFlow:("}.get(kind, "")
    return all(key) and len(key) == _KEY_SIZES.get(kind, len(key)) and key[0].startswith(holder)


@_kept
def id_of(urn: Urn) -> str:
    """The part that names it, such as `db.schema.table`."""
    key = key_of(urn)
    return unquote(key[min(1, len(key) - 1)])


def table_name(urn: Urn) -> str:
    """The last part of its id, in lower case."""
    return id_of(urn).rpartition(".")[2].casefold()


@_kept
def platform_of(urn: Urn) -> str:
    """`snowflake`, `looker` and so on; empty where the URN does not say."""
    key = key_of(urn)
    if len(key) == 1:
        return ""
    if kind_of(urn) is Kind.JOB:
        return platform_of(key[0])
    return key[0].removeprefix("urn:li:dataPlatform:")


@_kept
def env_of(urn: Urn) -> str:
    key = key_of(urn)
    return key[2].upper() if kind_of(urn) is Kind.DATASET and len(key) == 3 else ""


def ownership_type(name: str) -> Urn:
    """Of a role that DataHub's older enum names, such as `TECHNICAL_OWNER`."""
    return f"urn:li:ownershipType:__system__{name.lower()}"


def column_name(path: str) -> str:
    """`[version=2.0].[type=struct].a.[type=string].b` is shown as `a.b`."""
    return _TYPE_MARKS.sub("", path).strip(".") if path.startswith("[version=") else path


def field_urn(dataset: Urn, path: str) -> Urn:
    return f"urn:li:schemaField:({dataset},{_PUNCTUATION.sub(lambda mark: quote(mark[0]), path)})"


def ui_url(frontend: str, urn: Urn) -> str | None:
    path = UI_PATHS.get(kind_of(urn))
    if not frontend or not path:
        return None
    encoded = quote(urn.replace("%", "{{encoded_percent}}"), safe="")
    return f"{frontend.rstrip('/')}/{path}/{encoded}"
