"""A question about many assets: its filters, and which of them are negated."""

from core.domain.requests import Intent, ListAssets
from core.domain.urns import Kind
from core.routing.clauses import Message
from core.routing.intents import LIST, Ask
from core.routing.language import language
from core.routing.mentions import DATA_KINDS
from core.turn import Turn

_FILTERS = (Kind.DOMAIN, Kind.TAG, Kind.TERM, Kind.USER, Kind.GROUP)
_OF_MANY = (LIST, Intent.LABELLED, Intent.OWNED_BY, Intent.GROUPING)


def listing(turn: Turn, message: Message, ask: Ask) -> tuple[ListAssets, set[str]] | None:
    """With the words that it used. None for one plain filter, which has a lookup of its own."""
    known, tokens, lead = language(), message.tokens, message.whole.lead
    plurals = [known.kinds.get(t.word[:-1]) for t in tokens if t.word.endswith("s")]
    kind = next((each for each in plurals if each in DATA_KINDS), None)
    if not (kind or ask.label in _OF_MANY) or (
        lead and lead.mention.is_data and lead.mention.is_exact and lead.mention.name.weight > 1
    ):
        return None
    mentions = {
        m.name.start: m for m in message.whole.mentions if any(a.kind in _FILTERS for a in m.assets)
    }
    found: dict[str, list[str]] = {"having": [], "lacking": [], "without": [], "failing": []}
    used, negation = set[str](), ""
    for index, word in enumerate(token.word for token in tokens):
        absent = [name for name in ("owner", "description", "tests") if word in known.aspects[name]]
        if word in known.negations:
            negation = word
            continue
        if mention := mentions.get(index):
            nouns = {known.kinds.get(token.word) for token in tokens}
            options = [asset for asset in mention.assets if asset.kind in _FILTERS]
            asset = min(options, key=lambda a: (a.kind not in nouns, _FILTERS.index(a.kind)))
            found["lacking" if negation else "having"].append(turn.keep(asset, mention.parts))
            used.update(token.word for token in tokens[index : mention.name.end])
        elif absent and negation and not any(index < start <= index + 2 for start in mentions):
            found["without"] += absent
        elif word in known.aspects["failing"] and not negation:
            found["failing"].append(word)
        else:
            continue
        used |= {word, negation}
        negation = ""
    filters = sum(map(len, found.values()))
    is_plain = (filters == len(found["having"]) == 1 and kind in (None, Kind.DATASET)) or (
        found["failing"] and ask.label not in (LIST, Intent.HEALTH)
    )
    if (
        not filters
        or (is_plain and ask.label != LIST)
        or (ask.clause.refers_back and message.has_subject and not found["having"])
    ):
        return None
    request = ListAssets(
        kind=kind,
        having="\n".join(found["having"]),
        lacking="\n".join(found["lacking"]),
        without=" ".join(found["without"]),
        failing=bool(found["failing"]),
    )
    return request, used
