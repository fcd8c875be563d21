"""What share of a catalogue's tables have each signal that an investigation reads."""

from collections.abc import Iterator, Sequence

from bot.doctor.checks import Check, note, ok
from core.catalog.protocol import Catalog
from core.domain.assets import Asset, distinct_assets
from core.domain.entities import Part, Query
from core.domain.phrases import counted
from core.domain.urns import Kind, Urn, kind_of
from core.health.coverage import LINEAGE, OWNERS, PROFILES, RUNS, TESTS, Signal

SAMPLE_SIZE = 100  # datasets; their signals are the dearest thing that DataHub is asked for


async def measure(catalog: Catalog) -> list[Check]:
    query = Query((Kind.DATASET,), limit=SAMPLE_SIZE)
    [hits] = await catalog.search([query], [Part.UPSTREAMS, Part.SIGNALS])
    if not (assets := distinct_assets(hits.entities)):
        return [note("The catalogue has no datasets. Ingest some.")]
    size = len(hits.entities)
    sample = (
        f"the first {size} of the {hits.total:,} datasets that search returns"
        if size < hits.total
        else "every dataset"
    )
    heading = f"Coverage is of {sample}: {counted(len(assets), 'table')}, with twins counted once."
    return [ok(heading), *_shares(assets, await _feeding(catalog, assets))]


async def _feeding(catalog: Catalog, assets: Sequence[Asset]) -> set[Urn]:
    """What these are made from, directly or by a job: a first table has no other lineage."""
    above = {urn for asset in assets for urn in asset.upstreams}
    jobs = sorted(urn for urn in above if kind_of(urn) is Kind.JOB)[:SAMPLE_SIZE]
    found = await catalog.get(jobs, [Part.UPSTREAMS]) if jobs else {}
    return above.union(*(job.upstreams for job in found.values()))


def _shares(assets: Sequence[Asset], feeding: set[Urn]) -> Iterator[Check]:
    stored = [asset for asset in assets if not asset.is_view]  # a view has no loads or profiles
    for signal, part, judged in (
        (LINEAGE, Part.UPSTREAMS, assets),
        (RUNS, Part.SIGNALS, stored),
        (TESTS, Part.SIGNALS, assets),
        (PROFILES, Part.SIGNALS, stored),
        (OWNERS, Part.CARD, assets),
    ):
        read = [asset for asset in judged if asset.unread.isdisjoint({part, Part.CARD})]
        having = sum(
            bool(signal.is_recorded(asset) or (signal is LINEAGE and feeding & set(asset.urns)))
            for asset in read
        )
        if judged:
            aside = ", views aside" if len(judged) < len(assets) else ""
            yield _share(signal, having, len(read), len(judged) - len(read), aside)


def _share(signal: Signal, having: int, read: int, unread: int, aside: str) -> Check:
    share = f"{100 * having // read}% ({having} of {read}{aside})" if read else "unknown"
    text = f"Tables with {signal.name}: {share}."
    if unread:
        text += f" {counted(unread, 'table')} could not be read."
    if having < read:
        text += f" {signal.remedy}"
    return note(text) if having < read or unread else ok(text)
