import asyncio
import json
from collections.abc import Callable
from datetime import datetime
from functools import partial

import click

from bot.cli import options
from bot.cli.moments import day_end
from bot.cli.output import progress_bar, show
from bot.settings import Settings, load_settings
from bot.wiring import open_database
from core.domain.clock import system_clock
from core.domain.conversation import Question
from core.domain.errors import InputError
from core.domain.layout import (
    Bullets,
    Code,
    Layout,
    Line,
    Quote,
    Strong,
    link,
    note,
    paragraph,
)
from core.domain.phrases import counted, shortened, timestamp
from core.memory.archive import browse, records, subjects_named
from core.memory.findings import Decision, Finding, FindingKind, Freshness, State
from core.memory.ledger import OPERATOR, Ledger, with_ledger
from core.memory.trust import trust_of

_DRIFT_EXIT_CODE = 10


@click.group("memory")
def command() -> None:
    """List, show, verify and export findings.

    \b
    Examples:
      mycelium memory list orders
      mycelium memory list --at "last Tuesday"
      mycelium memory history orders
      mycelium memory verify
    """


@command.command("list")
@click.argument("asset", required=False)
@click.option("--at", metavar="WHEN", callback=day_end, help="What was believed then. UTC.")
@click.option("--all", "everything", is_flag=True, help="Retired findings too.")
@click.option("--limit", type=click.IntRange(1, 10**6), default=50, show_default=True)
def _list(asset: str | None, at: datetime | None, everything: bool, limit: int) -> None:
    """List findings, newest first. ASSET is a name or a URN."""
    states = tuple(State) if everything or at else (State.LIVE, State.HELD)

    def read(ledger: Ledger) -> Layout:
        subjects = subjects_named(ledger, asset) if asset else None
        found = browse(ledger, subjects, states, at, limit + 1)
        if not found:
            about = f" about {asset}" if asset else ""
            return (paragraph(f"No findings{about}{f' on {timestamp(at)}' if at else ''}."),)
        more = (note(f"Only the newest {limit:,}. Raise --limit for more."),)
        lines = (paragraph(*_summary(finding)) for finding in found[:limit])
        return (*lines, *(more if len(found) > limit else ()))

    _print(read)


@command.command("show")
@click.argument("finding_id", metavar="ID")
def _show(finding_id: str) -> None:
    """Show one finding with its source, its validity and the hashes of its grounds."""

    def read(ledger: Ledger) -> Layout:
        if not (finding := ledger.get(finding_id.strip().lower())):
            raise InputError(f"There is no finding {finding_id}. See: mycelium memory list --all")
        source = f"{finding.author}, {timestamp(finding.created_at)}"
        if finding.kind is not FindingKind.REPORT:
            source += f" (trust {trust_of(ledger.tx, finding.source, system_clock()):.2f})"
        topic = "" if finding.topic == finding.kind else f" ({finding.topic})"
        details = {
            "Kind": f"{finding.kind}{topic}",
            "Source": source,
            "Where": finding.permalink or finding.document,
            "Private to": finding.audience,
            "Believed": _period(finding),
            "Successor": finding.successor,
            "Contradicts": "; ".join(f"“{c.statement}” ({c.speaker})" for c in finding.clashes),
            "Not checked for contradictions": finding.unchecked,
        }
        grounds = [
            Bullets(tuple((f"{facet:<12}{digest}",) for facet, digest in held.digests.items()), urn)
            for urn, held in sorted(ledger.grounds([finding.id])[finding.id].items())
        ]
        return (
            paragraph(Code(finding.id), f" {finding.state}, about ", link(finding.subject)),
            Quote(finding.claim),
            *(paragraph(Strong(f"{name}: "), text) for name, text in details.items() if text),
            Bullets(tuple(map(_decided, ledger.decisions([finding.id]))), "Decisions"),
            *grounds,
        )

    _print(read)


@command.command("history")
@click.argument("asset")
def _history(asset: str) -> None:
    """Show every decision about an asset, oldest first. ASSET is a name, URN or finding's id."""

    def read(ledger: Ledger) -> Layout:
        named = ledger.get(asset.strip().lower())
        subjects = [named.subject.urn] if named else subjects_named(ledger, asset)
        findings = {finding.id: finding for finding in browse(ledger, subjects)}
        if not findings:
            return (paragraph(f"No findings about {asset}."),)
        return tuple(
            block
            for decision in ledger.decisions(list(findings))
            for block in (
                paragraph(*_decided(decision)),
                Quote(findings[decision.finding_id].claim),
            )
        )

    _print(read)


@command.command("verify")
@options.catalog
@click.option("--exit-code", is_flag=True, help=f"Exit with {_DRIFT_EXIT_CODE} unless all hold.")
def _verify(mycelium_catalog: str | None, exit_code: bool) -> None:
    """Hash every live finding's grounds again. Drift retires an investigation's finding."""
    settings = load_settings(mycelium_catalog=mycelium_catalog, mycelium_llm="none")
    total, doubtful = asyncio.run(_recheck(settings))
    body: Layout = ()
    for result in doubtful:
        is_kept = result.finding.is_taught or not result.changes
        fate = "kept, with a warning" if is_kept else "retired"
        lines = [*result.changes, *(f"could not read {unread}" for unread in result.unchecked)]
        title = f"{result.finding.id}  {result.finding.subject.name}: {fate}"
        body += (Bullets(tuple((line,) for line in lines), title),)
    drifted = sum(bool(result.changes) for result in doubtful)
    tally = f"{total - len(doubtful):,} unchanged, {drifted:,} drifted"
    if unchecked := len(doubtful) - drifted:
        tally += f", {unchecked:,} could not be checked"
    show((*body, paragraph(f"{counted(total, 'finding')}: {tally}.")), settings)
    if exit_code and doubtful:
        raise SystemExit(_DRIFT_EXIT_CODE)


@command.command("export")
def _export() -> None:
    """Print every finding, retired ones too, as JSON Lines, with its grounds and decisions."""

    def read_page(ledger: Ledger, after: str) -> list[dict[str, object]]:
        return records(ledger, ledger.page(after))

    async def export() -> None:
        async with await open_database(load_settings()) as db:
            last = ""
            while page := await with_ledger(db, partial(read_page, after=last), OPERATOR):
                click.echo("\n".join(map(json.dumps, page)))
                last = str(page[-1]["id"])

    asyncio.run(export())


async def _recheck(settings: Settings) -> tuple[int, list[Freshness]]:
    async with options.services_for(settings) as services:
        memory, turn = services.assistant.memory, services.assistant.begin(Question())
        total = (await memory.counts())[State.LIVE]
        with progress_bar("Re-checking findings") as progress:
            return total, await memory.recheck_all(turn, progress)


def _print(read: Callable[[Ledger], Layout]) -> None:
    settings = load_settings()

    async def run() -> Layout:
        async with await open_database(settings) as db:
            return await with_ledger(db, read, OPERATOR)

    show(asyncio.run(run()), settings)


def _summary(finding: Finding) -> Line:
    by = "investigation" if finding.kind is FindingKind.REPORT else finding.author
    when = f"  {finding.created_at:%Y-%m-%d}  {finding.state:<10}  "
    return (
        Code(finding.id),
        when,
        link(finding.subject),
        f": {shortened(finding.claim, 120)} ({by}{', in private' * bool(finding.audience)})",
    )


def _period(finding: Finding) -> str:
    if not finding.valid_from:
        return "never"
    until = f" until {timestamp(finding.valid_to)}" if finding.valid_to else ""
    return f"from {timestamp(finding.valid_from)}{until}"


def _decided(decision: Decision) -> Line:
    replaced = f", replacing {decision.previous_id}" if decision.previous_id else ""
    what = f" {decision.finding_id}{replaced} ({decision.actor}): {decision.reason}"
    return f"{timestamp(decision.at)}  ", Strong(decision.operation), what
