"""The model's tools, generated from the requests and the lookups' recipes."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, Field

from core.domain.requests import Intent, Investigate, ListAssets, Lookup, ProposeDescription
from core.domain.urns import Urn
from core.investigation.zoom import MAX_LEAVES
from core.llm.protocol import Tool
from core.lookups.recipes import recipes
from core.lookups.sheet import Recipe
from core.lookups.traits import TRAITS

Fact = Literal["owners", "labels", "columns", "tests", "health", "sources", "about", "usage"]


class Survey(BaseModel):
    """One line for each of many assets, to filter, count or rank them. With no asset: every table
    and dashboard."""

    asset: Urn = ""
    along: Literal["upstream", "downstream"] | None = Field(
        default=None, description="list all that lies that way instead"
    )
    hops: int = Field(default=0, description="how far along; 1 for direct neighbours")
    is_shared: bool = Field(
        default=False, description="only what lies along from every one of the assets"
    )
    show: tuple[Fact, ...] = Field(
        default=("owners",), description="columns and tests are counts; labels include columns'"
    )


class Zoom(BaseModel):
    """The evidence on an asset: its faults, error messages and recent SQL diffs."""

    asset: Urn


@dataclass(frozen=True)
class Offer:
    request: type[BaseModel]
    hidden: tuple[str, ...] = ()
    most_assets: int = 1
    writes: bool = False


OFFERS = {
    "lookup": Offer(Lookup, ("expanded",), most_assets=25),
    "survey": Offer(Survey, most_assets=100),
    "list_assets": Offer(ListAssets, ("expanded",)),
    "investigate": Offer(Investigate, ("afresh",)),
    "zoom": Offer(Zoom, most_assets=MAX_LEAVES),
    "propose_description": Offer(ProposeDescription, ("manner", "remark"), writes=True),
}
# A model gives names in these fields, where the request holds URNs.
OTHER_ASSET, FILTERS = "other", ("having", "lacking")
_HINTS = dict.fromkeys(FILTERS, "the names of tags, terms, domains and owners") | {
    "traits": f"names in ({' '.join(TRAITS)}), with spaces between them"
}
_WINDOW = {
    "find": {
        "type": "string",
        "description": "only lines with one of these phrases, comma-separated",
    },
    "from_line": {"type": "integer"},
}
_NAMES = {"type": "array", "items": {"type": "string"}}
_FOR_PEOPLE = (Intent.CARD, Intent.FIGURE)  # they only say that the rules cannot answer


@cache
def tools(may_propose: bool) -> tuple[Tool, ...]:
    return tuple(_tool(name, o) for name, o in OFFERS.items() if may_propose or not o.writes)


def intents() -> dict[str, Recipe]:
    return {name: recipe for name, recipe in recipes().items() if name not in _FOR_PEOPLE}


def fields_of(offer: Offer) -> list[str]:
    """Those that a model may set."""
    fields = offer.request.model_fields.items()
    return [name for name, info in fields if not info.exclude and name not in offer.hidden]


def _tool(name: str, offer: Offer) -> Tool:
    schema = offer.request.model_json_schema(by_alias=False)
    schema = {**schema.get("$defs", {}).get(offer.request.__name__, {}), **schema}
    properties = {}
    for field in fields_of(offer):
        is_list = field in FILTERS or (field == "asset" and offer.most_assets > 1)
        shape = _NAMES if is_list else _plain(schema["properties"][field], schema.get("$defs", {}))
        hint = _HINTS.get(field) or offer.request.model_fields[field].description
        properties[field] = shape | ({"description": hint} if hint else {})
    about = " ".join(schema["description"].split())
    if offer.request is Lookup:
        properties["intent"] = {"type": "string", "enum": list(map(str, intents()))}
        about += " Intents: " + "; ".join(map(_meaning, intents().values()))
    if offer.most_assets > 1 or offer.request is ListAssets:
        properties |= _WINDOW
    required = [field for field in schema.get("required", ()) if field in properties]
    return Tool(name, about, {"type": "object", "properties": properties, "required": required})


def _meaning(recipe: Recipe) -> str:
    also = [word for word in ("column", "topic") if getattr(recipe, f"about_{word}")]
    meaning = recipe.meaning or recipe.label.lower()
    said = "" if meaning == recipe.intent else f": {meaning}"
    return recipe.intent + (f" [{', '.join(also)}]" if also else "") + said


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Without references, titles and nulls, which cost tokens and which some servers refuse."""
    if "anyOf" in schema:
        return _plain(next(s for s in schema["anyOf"] if s.get("type") != "null"), definitions)
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    plain = {key: schema[key] for key in ("type", "enum") if key in schema}
    return plain | ({"items": _plain(schema["items"], definitions)} if "items" in schema else {})
