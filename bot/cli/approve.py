import asyncio
from typing import Any

import click

from bot.cli import options
from bot.cli.deciding import decide, require_terminal
from bot.cli.output import show
from bot.settings import Settings, load_settings
from core.domain.errors import InputError


@click.command("approve")
@click.argument("proposal_id", metavar="ID")
@options.catalog
def command(proposal_id: str, **overrides: Any) -> None:
    """Show a proposal that an agent made, and ask whether to write it.

    It needs a terminal and has no --yes, so that an agent cannot approve its own proposal.

    \b
    Example:
      mycelium approve 3f9a1c0b72de
    """
    require_terminal("Run the command yourself, or approve the proposal in Slack.")
    if not asyncio.run(_approve(load_settings(**overrides), proposal_id.strip().lower())):
        raise SystemExit(1)


async def _approve(settings: Settings, proposal_id: str) -> bool:
    async with options.services_for(settings) as services:
        if not (card := await services.assistant.writeback.card(proposal_id)):
            raise InputError(f"There is no proposal {proposal_id}. Check MYCELIUM_DATA_DIR too.")
        if not card.is_open:
            show(card.body, settings)
            return False
        return await decide(services, card)
