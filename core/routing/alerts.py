"""From the items of a monitoring tool's message to the assets that they are about."""

import asyncio
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from core.catalog.protocol import Catalog
from core.domain.entities import Part
from core.domain.report import Concern
from core.domain.urns import Kind, env_of, key_of
from core.routing.alert_clues import URL, Clue, Named, Sureness, columns_in, looks_like_alert
from core.routing.alert_items import Item, items_in, without_context
from core.routing.alert_status import Status
from core.routing.alert_topic import Topic, platforms_in, topic_of
from core.routing.language import PLATFORMS
from core.routing.mentions import Mention, read_urns, search_names
from core.routing.names import Name, Weight, names_in
from core.routing.namesakes import of_kind, on_platform
from core.routing.slots import Slot
from core.routing.tokens import tokenize

_SEARCHES, _NAMES_A_SEARCH, _MOST_LINKS = 3, 80, 40
_STALE = re.compile(
    r"(?i)fresh|stale|\bsla\b|\blate\b|delay|overdue|recency|no (?:new )?(?:updates?|data|rows)"
    r"|(?:not|n't) (?:been )?(?:updated|refreshed|loaded)"
)
_CHANGED = re.compile(
    r"(?i)schema[ _]chang|(?:column|field)s? (?:was |were )?(?:remov|dropp|delet|renam)ed"
)
_IS_NEWS = re.compile(r"(?i)\b(?:still|again|firing|new)\b")
_TRIAL = r"(?:dev|development|ci|qa|sandbox|test|uat)"
_ON_TRIAL = re.compile(rf"(?i)\b(?:env|environment|target)\W{{1,6}}(?:{_TRIAL}|staging)\b")
_TRIAL_DATABASE = re.compile(rf"(?i)(?:\w+_)?{_TRIAL}(?:_\w+)?[.:]\w+\.\w+")


@dataclass(frozen=True)
class Alerted:
    """An asset that an alert names."""

    slot: Slot
    is_failing: bool
    concern: Concern


@dataclass(frozen=True)
class _Hit:
    item: Item
    named: Named
    clue: Clue
    mention: Mention


def concern_of(alert: str) -> Concern:
    text = URL.sub("", alert)
    if _CHANGED.search(text):
        return Concern.CHANGED
    return Concern.STALE if _STALE.search(text) else Concern.WRONG


async def assets_in(catalog: Catalog, alert: str, parts: Collection[Part]) -> list[Alerted]:
    """Each once, in the order of the alert. It takes an identifier, and no word of prose."""
    items, prose = await asyncio.to_thread(items_in, alert), URL.sub("", alert)
    known = await _identified(catalog, items, prose, parts)
    hits = [hit for item in items for hit in _hits(item, known)]
    if any(not h.item.is_detail and h.item.status is not Status.PASSED for h in hits):
        hits = [hit for hit in hits if not hit.item.is_detail]
    if any(hit.clue.sureness for hit in hits):
        hits = [h for h in hits if h.clue.sureness or h.item.is_entry or h.named.is_listed]
    hits = [hit for hit in hits if not _is_a_column(hit, hits)]
    by_asset: dict[str, list[_Hit]] = {}
    for hit in _without_their_pipelines(hits):
        urns = [asset.urn for asset in hit.mention.assets]
        by_asset.setdefault(next((u for u in urns if u in by_asset), urns[0]), []).append(hit)
    return [_alerted(same, prose, len(by_asset) == 1) for same in by_asset.values()]


def _is_a_column(hit: _Hit, hits: Sequence[_Hit]) -> bool:
    """A BI tool's "Pay Mode" is not what `pay_mode` means beside a table with that column."""
    is_title = all(a.kind is not Kind.DATASET or " " in a.name for a in hit.mention.assets)
    if hit.clue.sureness is Sureness.SURE or not is_title:
        return False
    return any(asset.column(hit.clue.name) for each in hits for asset in each.mention.assets)


def _is_admitted(named: Named, clue: Clue, prose: str, topic: Topic) -> bool:
    """The less an alert speaks of data, and the more of servers, the surer a name must be."""
    least = Sureness.SPELLED if topic.is_of_data or not topic.is_of_servers else Sureness.SURE
    least = Sureness.WORD if topic.takes_words else least
    is_called_data = named.label in ("table", "model", "dataset") and not topic.is_of_servers
    # A server that comes after a name like `load_orders` is only why that failed.
    is_first = "_" in clue.name and clue.name in prose[: topic.servers_from or 0]
    is_qualified = len(Name(clue.name).segments) > 1
    return clue.sureness >= least or is_called_data or is_first or is_qualified


async def _identified(
    catalog: Catalog, items: Sequence[Item], prose: str, parts: Collection[Part]
) -> dict[Clue, Mention]:
    """A doubtful word is a table's name beside one of its columns, or in a list of tables."""
    topic, spelled = topic_of(prose), set(re.findall(r"[^\W_]+(?:_[^\W_]+)+", prose.casefold()))
    pairs = [(named, clue) for item in items for named in item.names for clue in named.clues]
    sure = dict.fromkeys(clue for named, clue in pairs if _is_admitted(named, clue, prose, topic))
    may_be_data = (spelled or topic.has_hint) and not topic.is_of_servers
    known = await _known(catalog, [*sure, *(clue for _, clue in pairs if may_be_data)], parts)
    leading = (clue for item in items if item.is_entry for clue in item.names[0].clues)
    if topic.has_hint and len({clue.name for clue in leading if clue in known}) > 1:
        return known
    return {
        clue: mention
        for clue, mention in known.items()
        if clue in sure or any(a.column(name) for a in mention.assets for name in spelled)
    }


def _alerted(same: Sequence[_Hit], prose: str, is_alone: bool) -> Alerted:
    failing = [hit for hit in same if hit.item.status is Status.FAILED]
    if same[0].item.status is Status.OVER:  # a notice of recovery repeats the alert that it ends
        failing = [hit for hit in failing if _IS_NEWS.search(hit.item.text)]
    hit = min(failing or same, key=lambda each: len(each.mention.assets))
    own = prose if is_alone else "\n".join(each.item.text for each in failing)
    mention = _with_column(_on_its_platform(hit, prose), own, [each.clue.column for each in same])
    hints = Name(hit.clue.name).segments[:-1] or re.findall(r"\w+", prose.casefold())[:400]
    slot = Slot(mention, kind=hit.clue.kind, hints=frozenset(hints) - PLATFORMS.keys())
    return Alerted(slot, bool(failing) and not _is_a_trial(prose, hit), concern_of(own))


async def find_in_alert(catalog: Catalog, alert: str, parts: Collection[Part]) -> Slot | None:
    found = await assets_in(catalog, alert, parts)
    return max(found, key=lambda each: each.is_failing).slot if found else None


async def find_in_prose(
    catalog: Catalog, alert: str, parts: Collection[Part]
) -> tuple[Slot, bool] | None:
    """Where a person asks: words that are also a name, and whether they are used as one."""
    if topic_of(prose := URL.sub(" ", alert)).is_of_servers:
        return None
    names = [name for name in names_in(tokenize(prose)) if name.weight is Weight.PLAIN]
    mentions = [
        m for m in await search_names(catalog, names, {*parts, Part.UPSTREAMS}) if m.is_data
    ]
    if not mentions:
        return None
    best = min(mentions, key=lambda m: (not m.is_exact, m.name.start - m.name.end, m.name.start))
    name, verbs = re.escape(best.name.text), "is|was|has|looks?|seems?|table|data|numbers"
    is_subject = re.search(
        rf"(?im)(?:^|[^\w\s]|\b(?:the|why|but|think))\s*{name} (?:{verbs})", prose
    )
    return Slot(best), " " in best.name.text or bool(is_subject)


async def _known(
    catalog: Catalog, clues: Sequence[Clue], parts: Collection[Part]
) -> dict[Clue, Mention]:
    parts = {*parts, Part.SCHEMA, Part.UPSTREAMS}
    texts = dict.fromkeys(clue.name for clue in sorted(clues, key=lambda clue: -clue.sureness))
    linked = [Name(text) for text in texts if text.startswith("urn:li:")][:_MOST_LINKS]
    found = {m.name.text: m for m in await read_urns(catalog, linked, parts)}
    left = [Name(text, end=1) for text in texts if not text.startswith("urn:li:")]
    for _ in range(_SEARCHES):
        asked, left = left[:_NAMES_A_SEARCH], left[_NAMES_A_SEARCH:]
        mentions = await search_names(catalog, asked, parts)
        found |= {mention.name.text: mention for mention in mentions}
        if any(mention.is_crowded for mention in mentions):  # the rest may have been cut off
            left = [*(name for name in asked if name.text not in found), *left]
    return {c: found[c.name] for c in clues if c.name in found and _fits(c, found[c.name])}


def _fits(clue: Clue, mention: Mention) -> bool:
    if not mention.is_data or not (mention.is_exact or clue.sureness is Sureness.SURE):
        return False
    if clue.name.startswith("urn:li:"):
        return True
    title = clue.name.removesuffix(mention.column).strip("./:")
    if mention.column and title.isalnum():  # `payments.example.com` is no table's column
        return any(asset.column(mention.column) for asset in mention.assets)
    if clue.kind is Kind.DATASET or (clue.kind and clue.name.isalnum()):
        return bool(of_kind(mention.assets, clue.kind))
    return True


def _hits(item: Item, known: dict[Clue, Mention]) -> Iterator[_Hit]:
    is_first = True
    for named in item.names:
        clues = [clue for clue in named.clues if clue in known]
        is_scheduled = named.label in ("task", "dag")
        if clues and (is_first or named.is_listed or is_scheduled):
            clue = max(clues, key=lambda each: known[each].is_exact)
            is_first = False
            yield _Hit(item, named, clue, known[clue])


def _without_their_pipelines(hits: list[_Hit]) -> list[_Hit]:
    """A pipeline that is named beside its failed task is not a second failure."""
    jobs = [hit for hit in hits if hit.mention.assets[0].kind is Kind.JOB]
    jobs = [hit for hit in jobs if hit.item.status is Status.FAILED] or jobs
    is_task = any(hit.named.label == "task" for hit in jobs)
    flows = {key_of(asset.urn)[0] for hit in jobs for asset in hit.mention.assets}
    return [
        hit
        for hit in hits
        if hit.mention.assets[0].urn not in flows or not (is_task or hit.named.label == "dag")
    ]


def _on_its_platform(hit: _Hit, prose: str) -> Mention:
    """Of copies with one name, those on a platform that its line names, or else the alert."""
    for platforms in map(platforms_in, (hit.item.text, without_context(prose))):
        placed = [a for a in hit.mention.assets if any(on_platform(a, p) for p in platforms)]
        if placed:
            return replace(hit.mention, assets=tuple(placed))
    return hit.mention


def _is_a_trial(alert: str, hit: _Hit) -> bool:
    """A run in development says nothing of the table in production that has the same name."""
    is_live = all(env_of(asset.urn) in ("PROD", "") for asset in hit.mention.assets)
    written = hit.named.clues[0]
    is_shortened = hit.clue is not written and not looks_like_alert(written.name)
    is_elsewhere = is_shortened and _TRIAL_DATABASE.match(written.name)
    return is_live and bool(is_elsewhere or _ON_TRIAL.search(alert))


def _with_column(mention: Mention, text: str, rests: Sequence[str]) -> Mention:
    """Adds the column that the alert names, if the asset has it. `rests` end the names of tests."""
    columns = {c.name.casefold(): c.name for asset in mention.assets for c in asset.columns}
    leading = [c for c in columns for rest in rests if f"{rest.casefold()}_".startswith(f"{c}_")]
    labelled = columns_in(re.sub(r"\*\s*\n", ": ", text[:4000]).replace("*", ""))
    named = [mention.column, *sorted(leading, key=len, reverse=True), *labelled]
    column = next((columns[name.casefold()] for name in named if name.casefold() in columns), "")
    return replace(mention, column=column)
