"""A question about many assets: its filters, which of them are negated, and its order."""

from collections.abc import Iterator, Sequence
from typing import Any

from core.domain.requests import Intent, ListAssets, Lookup, Request, request_of
from core.domain.urns import DATA_KINDS, Kind, kind_of
from core.lookups.standing import Layer
from core.routing.clauses import Message
from core.routing.fitting import LABELS
from core.routing.intents import AGAIN, CONCERNS, EVEN, LIST, Ask
from core.routing.language import PLATFORMS, language, says
from core.routing.spans import sought_words
from core.routing.tokens import Shape
from core.turn import Turn

_FILTERS = (Kind.DOMAIN, Kind.TAG, Kind.TERM, Kind.USER, Kind.GROUP)
_OF_MANY = (LIST, Intent.LABELLED, Intent.OWNED_BY, Intent.GROUPING)
_SORTS = ("model", "source", "seed", "snapshot")


def listing(turn: Turn, message: Message, ask: Ask) -> tuple[Request, set[str]] | None:
    """With the words that it used. None for one plain filter, which has a lookup of its own."""
    known, lead = language(), message.whole.lead
    words = [token.word for token in message.tokens]
    kinds = [
        known.kinds.get(w.removesuffix("s")) for w in words if ask.label == LIST or w[-1] == "s"
    ]
    kind = next((each for each in kinds if each in DATA_KINDS), None)
    earlier = request_of(turn.context.listing) if turn.context.listing else None
    is_more = earlier and (ask.label == AGAIN or message.whole.refers_back) and not lead
    is_adrift = not (lead or message.has_subject or message.spans or message.whole.refers_back)
    is_domain = lead and lead.mention.is_only(Kind.DOMAIN)
    is_adrift |= bool(is_domain) and not says("why", message.whole.masked)
    is_adrift &= message.has_request
    is_sweeping = is_adrift and ask.label in (Intent.HEALTH, Intent.TESTS, *CONCERNS)
    if not (kind or is_more or is_sweeping or ask.label in _OF_MANY):
        return None
    is_doubtful = ask.confidence < EVEN and (message.spans or (message.has_subject and not kind))
    if (ask.label == LIST and is_doubtful) or (lead and lead.mention.is_data and lead.is_spelled):
        return None
    fields, used = _fields(turn, message)
    if ask.label == Intent.PREFERRED and kind and not (message.spans or message.has_subject):
        return ListAssets(kind=kind, traits=Layer.MART), {*words}  # "which tables are for me?"
    if message.whole.refers_back and message.has_subject and not (fields or kind):
        return None
    filtered = fields.keys() - ({"topic"} if ask.label == Intent.LABELLED else set())
    is_tied_once = filtered == {"having"} and len(fields["having"]) == 1
    is_plain = is_tied_once and kind in (None, Kind.DATASET)
    if is_plain and ask.label == LIST and not is_more and kind_of(fields["having"][0]) in LABELS:
        return Lookup(intent=Intent.LABELLED, asset=fields["having"][0]), used
    is_all = ask.label == Intent.SEARCH and kind and not (message.spans or lead)
    if ask.label != LIST and not (is_all or (is_more and fields)):
        is_negated = fields.keys() & {"without", "lacking"}
        is_many = ask.label in _OF_MANY and fields.keys() - {"topic"}
        is_failing = is_sweeping and (kind or "failing" in fields) and bool(fields)
        is_about_it = ask.clause.refers_back and message.has_subject and "having" not in fields
        if not (is_negated or is_many or is_failing) or is_about_it or is_plain:
            return None
    if is_more and isinstance(earlier, ListAssets):
        kind = kind or earlier.kind
        for name in ("traits", "without", "having", "lacking", "platform", "place", "topic"):
            fields[name] = [*filter(None, [getattr(earlier, name)]), *fields.get(name, ())]
    values: dict[str, Any] = {
        name: ("\n" if name in ("having", "lacking") else " ").join(dict.fromkeys(said))
        for name, said in fields.items()
    }
    is_of_tables = values.keys() & {"traits", "rank", "place"} or "tests" in values.get(
        "without", ""
    )
    return ListAssets(kind=kind or (Kind.DATASET if is_of_tables else None), **values), used


def _fields(turn: Turn, message: Message) -> tuple[dict[str, list[str]], set[str]]:
    fields: dict[str, list[str]] = {}
    known, used = language(), set[str]()
    for name, value, words in _filters(turn, message):
        fields.setdefault(name, []).append(value)
        used.update(words)
    traits = fields.get("traits", [])
    if "having" in fields:  # in "tagged PII" and "owned by Ann", the verb is no filter of its own
        traits[:] = [trait for trait in traits if trait not in ("owner", "labels")]
    if "rank" in fields:  # what it is ranked by is no filter
        fields["rank"] = fields["rank"][:1]
        traits[:] = [trait for trait in traits if trait not in ("tests", "read")]
    if any(trait.endswith("_test") for trait in fields.get("without", ())) or "failing" in fields:
        traits[:] = [trait for trait in traits if not trait.endswith(("tests", "_test"))]
    if len(sorts := [trait for trait in traits if trait in _SORTS]) > 1 and "without" in fields:
        traits[:] = [trait for trait in traits if trait not in sorts[1:]]  # "used by no model"
    topic = [w for w in sought_words(message.spans or ()).split() if w not in used]
    idle = known.generic | known.words["most"] if "rank" in fields else frozenset()
    fields["topic"] = [word for word in topic if word not in idle]
    return {name: values for name, values in fields.items() if values}, used | idle


def _filters(turn: Turn, message: Message) -> Iterator[tuple[str, str, Sequence[str]]]:
    """Each field of the request, with its value and the words that gave it."""
    known, tokens = language(), message.tokens
    words = [token.word for token in tokens]
    ties = {
        m.name.start: m for m in message.whole.mentions if any(a.kind in _FILTERS for a in m.assets)
    }
    nouns = {known.kinds.get(word) for word in words}
    is_ranked = bool(known.words["most"].intersection(words) | known.words["fewest"] & {*words})
    negation, index = "", 0
    while index < len(words):
        word, size = words[index], 1
        trait = _phrase_at(words, index, known.traits)
        measure = _phrase_at(words, index, known.measures) if is_ranked else None
        if word in known.negations and not trait:
            negation = word
        elif mention := ties.get(index):
            options = [asset for asset in mention.assets if asset.kind in _FILTERS]
            asset = min(options, key=lambda a: (a.kind not in nouns, _FILTERS.index(a.kind)))
            size, urn = mention.name.end - index, turn.keep(asset, mention.parts)
            yield "lacking" if negation else "having", urn, [negation, *words[index : index + size]]
            negation = ""
        elif measure and index > 1:
            yield "rank", measure[0], words[index : index + (size := measure[1])]
        elif word in known.words["recent"] and not is_ranked:
            yield "rank", "changed", [word]
        elif trait and not any(index < start <= index + 2 for start in ties if trait[0] == "owner"):
            name, size = trait
            is_undescribed = name == "description" and negation and {*words} & {"columns", "fields"}
            is_negated = negation and not (name in _SORTS and words[index - 1] != negation)
            yield (
                "without" if is_negated else "traits",
                "column_descriptions" if is_undescribed else name,
                [negation, *words[index : index + size]],
            )
            negation = negation if words[index + size : index + size + 1] == ["or"] else ""
        elif word in known.aspects["failing"]:
            yield "failing", "1", [word, negation]
        elif word in PLATFORMS and word != "dbt":
            yield "platform", PLATFORMS[word], [word]
        elif _is_place(message, index):
            yield "place", word, [word]
        if word in known.words["fewest"]:
            yield "fewest", "1", [word]
        index += size


def _phrase_at(words: list[str], index: int, phrases: dict[str, str]) -> tuple[str, int] | None:
    """The meaning of the longest that starts here, and its length."""
    for size in (3, 2, 1):
        said = " ".join(word.replace("_", " ") for word in words[index : index + size])
        name = phrases.get(said) or phrases.get(said.removesuffix("s"))
        if name and index + size <= len(words):
            return name, size
    return None


def _is_place(message: Message, index: int) -> bool:
    known, tokens = language(), message.tokens
    beside = (known.kinds.get(token.word) for token in tokens[max(0, index - 1) : index + 2])
    is_spelled = (
        tokens[index].shape is Shape.IDENTIFIER and index and tokens[index - 1].word == "in"
    )
    is_called = Kind.CONTAINER in beside and tokens[index].word not in known.stop | known.cues
    return tokens[index].word[0].isalpha() and bool(is_spelled or is_called)
