"""`mycelium status`."""

import asyncio

import click

from bot.settings import load_settings
from bot.wiring import open_database
from core.domain.clock import system_clock
from core.domain.phrases import counted
from core.following.record import Record
from core.store.jobs import Jobs


@click.command("status")
def command() -> None:
    """Show how this deployment's diagnoses turned out, and the work that is waiting.

    It reads only the bot's own state. `mycelium doctor` checks Slack and DataHub.

    \b
    Example:
      mycelium status
    """
    asyncio.run(_show())


async def _show() -> None:
    async with await open_database(load_settings()) as db:
        tally, depth = await Record(db).tally(system_clock()), await Jobs(db).depth()
    click.echo(f"Diagnoses: {tally}")
    click.echo(f"Queue: {counted(depth['ready'], 'job')} waiting, {depth['dead']:,} failed")
