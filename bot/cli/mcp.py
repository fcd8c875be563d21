import asyncio
from importlib.util import find_spec
from typing import Any

import click

from bot.cli import options
from bot.settings import Settings, SettingsError, load_settings


@click.command("mcp")
@options.catalog
def command(**overrides: Any) -> None:
    """Serve the bot's tools to a coding agent, over MCP on stdio.

    It calls no model of its own, and the agent can only propose changes.

    \b
    Example:
      claude mcp add mycelium -- mycelium mcp
    """
    if not find_spec("mcp"):
        raise SettingsError("This needs the mcp extra. In the clone, run: pip install '.[mcp]'")
    asyncio.run(_serve(load_settings(mycelium_llm="none", **overrides)))


async def _serve(settings: Settings) -> None:
    from bot.mcp.server import build_server

    async with options.services_for(settings) as services:
        await build_server(services).run_stdio_async()
