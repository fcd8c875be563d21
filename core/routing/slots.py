"""The place that a name takes in a sentence, with the words around it that narrow it down."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.domain.phrases import words_of
from core.domain.urns import DATA_KINDS, Kind, env_of
from core.lookups.standing import is_dbt_source, layer_of
from core.routing.language import ENVIRONMENTS, PLATFORMS, language
from core.routing.mentions import Mention
from core.routing.names import Name, Weight, key_of, name_of, places_of
from core.routing.spans import Span, is_identifier, sought_words
from core.routing.tokens import Shape, Token


@dataclass(frozen=True)
class Slot:
    mention: Mention
    start: int = 0  # in tokens, with the qualifiers that are masked along with the name
    end: int = 0
    platform: str = ""
    env: str = ""
    kind: Kind | None = None
    hints: frozenset[str] = frozenset()  # other words: a schema or a team, perhaps
    fuller: Name | None = None  # the name with the unexplained words that touch it
    is_another: bool = False  # those words rule its assets out, as in `orders v2`
    is_spelled: bool = False  # as only names are, and not as prose
    is_variant: bool = False  # a version, an environment or a schema is asked for
    is_column: bool = False  # "the X column", with no table in sight
    prominence: int = 0  # 2 if it is qualified, and 1 more if it stands where a subject would


def is_sure(slot: Slot, spans: Sequence[Span]) -> bool:
    """Whether it is an asset's name, and not merely a word that a raw table is named for."""
    mention = slot.mention
    own = [span for span in spans if span.overlaps(mention.name.start, mention.name.end)]
    if slot.is_spelled or slot.platform not in ("", "dbt") or slot.is_variant:
        return True
    if not mention.assets:
        return False
    said = set(words_of(sought_words(own))) - language().layers.keys()
    is_whole = said <= set(words_of(mention.name.text)) if own else not spans or slot.prominence > 0
    layers = {language().layers[w] for span in own for w in span.words if w in language().layers}
    if layers:
        return is_whole and any(layer_of(asset) in layers for asset in mention.assets)
    return is_whole and not all(map(is_dbt_source, mention.assets))


def word_at(tokens: Sequence[Token], index: int) -> str:
    return tokens[index].word if 0 <= index < len(tokens) else ""


def is_beside_column_noun(tokens: Sequence[Token], name: Name) -> bool:
    before = word_at(tokens, name.start - 1)
    if before in language().introducers:  # "a column called x"
        before = word_at(tokens, name.start - 2) if before not in language().stop else ""
    return bool({before, word_at(tokens, name.end)} & language().columns)


def column_extent(tokens: Sequence[Token], start: int, end: int) -> tuple[int, int]:
    """Widens "x" to "the x column", so that all its wordings are masked alike."""
    known = language()
    for words in (known.columns, known.articles - known.pronouns):
        if word_at(tokens, start - 1) in words:
            start -= 1
    return start, _past(tokens, end, known.columns)


def _past(tokens: Sequence[Token], index: int, words: frozenset[str]) -> int:
    return index + 1 if word_at(tokens, index) in words else index


def place(tokens: Sequence[Token], mention: Mention, taken: set[int], names: list[Name]) -> Slot:
    """Widens a mention over its qualifiers. `taken` holds the tokens of the other names."""
    known, name = language(), mention.name
    places = set().union(*map(places_of, mention.assets))
    start, end = name.start, name.end

    def qualifies(index: int) -> bool:
        word = word_at(tokens, index)
        is_place = key_of(word) in places and word not in known.stop and word not in known.cues
        is_noun = known.kinds.get(word) in DATA_KINDS or word in known.copies
        return index not in taken and (
            word in PLATFORMS or word in ENVIRONMENTS or is_place or is_noun
        )

    while qualifies(start - 1) or (word_at(tokens, start - 1) == "'s" and qualifies(start - 2)):
        start -= 1
    while True:
        step = _past(tokens, _past(tokens, end, known.within), known.articles)
        is_noun = word_at(tokens, step) in known.kinds or word_at(tokens, step) in known.copies
        if not qualifies(step) or (step > end and is_noun):
            break
        end = step + 1
    around = [t.word for t in (*tokens[name.end : end], *tokens[start : name.start])]
    nouns = [*around, word_at(tokens, end), word_at(tokens, start - 1)]
    fuller = _fuller(tokens, mention, taken | {*range(start, name.start), *range(name.end, end)})
    is_another = is_variant = False
    if fuller:
        extra = [t for t in tokens[name.end : fuller.end] if t.word]
        noun = known.kinds.get(word_at(tokens, fuller.end))
        is_variant = any(t.word in known.variants or not t.word.isalpha() for t in extra)
        is_another = is_variant or bool(extra and (noun or not mention.is_exact))
        nouns.append(word_at(tokens, fuller.end))
        end = max(end, fuller.end) if extra and not mention.is_exact else end
    env = next((word for word in around if word in ENVIRONMENTS), "")
    envs = {env_of(asset.urn) for asset in mention.assets}
    is_other_env = env and env not in places and envs.isdisjoint({"", ENVIRONMENTS.get(env)})
    is_other_schema = (
        step > end
        and known.kinds.get(word_at(tokens, step + 1)) is Kind.CONTAINER
        and tokens[step].shape in (Shape.UNFAMILIAR, Shape.IDENTIFIER)
    )
    if (is_other_env or is_other_schema) and mention.is_data and not (mention.is_crowded or fuller):
        end = step + 2 if is_other_schema else end
        fuller, is_another = name_of(tokens, start, end), True
        is_variant = True
    if word_at(tokens, start - 1) in known.articles - {"that"}:
        start -= 1
    kind = next((known.kinds[word] for word in nouns if word in known.kinds), None)
    before = word_at(tokens, min(start, fuller.start if fuller else start) - 1)
    is_introduced = before in known.introducers or word_at(tokens, end) in known.followers
    return Slot(
        mention,
        start,
        end,
        platform=next((PLATFORMS[word] for word in around if word in PLATFORMS), ""),
        env=ENVIRONMENTS.get(env, ""),
        kind=kind,
        hints=frozenset(
            other.text.casefold().replace(" ", "_")
            for other in names
            if not other.overlaps(name)
            and other.key not in known.cues
            and (other.weight or start - 2 <= other.start <= end + 2)
        ),
        fuller=fuller,
        is_another=is_another,
        is_spelled=any(map(is_identifier, tokens[name.start : name.end])),
        is_variant=is_variant,
        is_column=not mention.column and is_beside_column_noun(tokens, name),
        prominence=(2 if around or kind else 0) + (1 if is_introduced else 0),
    )


def _fuller(tokens: Sequence[Token], mention: Mention, taken: set[int]) -> Name | None:
    """The name with the words beside it that may belong to it, such as `v2` or `(old)`."""
    known, name = language(), mention.name
    # In "order date", `order` is no misspelling of `orders`.
    is_last = word_at(tokens, name.end + 1) in {"", "?", *known.stop}
    endings = known.variants | (known.generic if is_last and not mention.is_exact else set())

    def joins(index: int, words: frozenset[str]) -> bool:
        if index in taken or not 0 <= index < len(tokens):
            return False
        token = tokens[index]
        if token.is_version or (index == name.end and token.opening and token.closing):
            return True
        if name.weight is Weight.DELIBERATE:
            return token.word in known.variants
        is_serial = token.word.isdigit() and index >= name.end and word_at(tokens, index + 1) in "?"
        return token.shape is Shape.UNFAMILIAR or token.word in words or is_serial

    start, end = name.start, name.end
    while joins(start - 1, frozenset()) and name.start - start < 3:
        start -= 1
    while joins(end, endings) and end - name.end < 3:
        end += 1
    return name_of(tokens, start, end) if (start, end) != (name.start, name.end) else None
