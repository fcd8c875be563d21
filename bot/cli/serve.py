import asyncio
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import click

from bot.cli import options
from bot.server import serve
from bot.settings import load_settings


@click.command("serve")
@options.catalog
@options.llm
@options.port
def command(**overrides: Any) -> None:
    """Run the Slack bot and its HTTP API.

    It needs SLACK_BOT_TOKEN, either SLACK_APP_TOKEN or SLACK_SIGNING_SECRET, and either
    DATAHUB_GMS_URL or a catalogue.

    \b
    Examples:
      mycelium serve
      mycelium serve --catalog sample --llm none
    """
    settings = load_settings(**overrides)
    # uvloop, which Windows lacks, saves a tenth of a mention's CPU time.
    new_loop = import_module("uvloop").new_event_loop if find_spec("uvloop") else None
    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(serve(settings))
