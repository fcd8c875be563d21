import asyncio
import csv
import io
import json
from dataclasses import asdict, fields
from datetime import datetime

import click

from bot.cli.moments import day_start
from bot.cli.output import show
from bot.settings import Settings, load_settings
from bot.wiring import open_database
from core.domain.layout import Layout, Strong, note, paragraph
from core.domain.phrases import shortened, timestamp
from core.writeback.audit import Entry, read_log

_SHOWN = 50
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


@click.command("audit")
@click.option("--since", metavar="DATE", callback=day_start, help="UTC unless stated.")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), help=f"Only the newest; {_SHOWN} for text, else all."
)
@click.option("--output", "-o", type=click.Choice(["text", "csv", "json"], False), default="text")
def command(since: datetime | None, limit: int | None, output: str) -> None:
    """Show who proposed, approved, refused or undid what, with the values before and after.

    \b
    Examples:
      mycelium audit
      mycelium audit --since 2026-03-01 -o csv > audit.csv
    """
    settings = load_settings()
    limit = limit or (_SHOWN if output == "text" else None)
    entries = asyncio.run(_read(settings, since, limit + 1 if limit else None))
    if limit and len(entries) > limit:
        entries = entries[1:]
        click.echo(f"Only the newest {limit:,} entries. Raise --limit for more.", err=True)
    if output == "csv":
        click.echo(_csv(entries), nl=False)
    elif output == "json":
        click.echo(json.dumps([_row(entry) for entry in entries], indent=2))
    elif entries:
        show(tuple(block for entry in entries for block in _lines(entry)), settings)
    else:
        click.echo(f"The audit log has no entries{' since then' if since else ''}.")


async def _read(settings: Settings, since: datetime | None, limit: int | None) -> list[Entry]:
    async with await open_database(settings) as db:
        return await read_log(db, since, limit)


def _row(entry: Entry) -> dict[str, str]:
    return asdict(entry) | {"at": entry.at.isoformat(timespec="seconds")}


def _csv(entries: list[Entry]) -> bytes:
    sheet = io.StringIO()
    csv.writer(sheet).writerow(field.name for field in fields(Entry))
    rows = (map(_inert, _row(entry).values()) for entry in entries)
    csv.writer(sheet, quoting=csv.QUOTE_ALL).writerows(rows)
    return sheet.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    is_live = cell.startswith(("\t", "\r", "\n")) or cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_live else cell


def _lines(entry: Entry) -> Layout:
    details = {"before": entry.before, "after": entry.after}
    details = {name: shortened(" ".join(text.split()), 200) for name, text in details.items()}
    if entry.event in ("proposed", "written", "restored"):
        details["thread"] = entry.permalink
    what = " ".join(entry.what.split())
    return (
        paragraph(f"{timestamp(entry.at)}  {entry.person}  ", Strong(entry.event), f": {what}"),
        *(note(f"    {name}: {text}") for name, text in details.items() if text),
    )
