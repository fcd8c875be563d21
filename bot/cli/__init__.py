"""The `mycelium` command. A subcommand is imported only when it runs, so `--help` is instant."""

import logging
import os
from importlib import import_module
from typing import Any

import click

from bot import __version__
from core.domain.errors import MyceliumError

# Each is `command` in the module of its name.
_COMMANDS = {
    "demo": "Try the bot in a browser, with no Slack and no DataHub.",
    "ask": "Answer one question.",
    "triage": "Investigate an alert or an asset.",
    "serve": "Run the Slack bot and its HTTP API.",
    "doctor": "Check Slack, DataHub, the model and the database.",
    "manifest": "Print the Slack app manifest.",
    "mcp": "Serve the bot's tools to a coding agent.",
    "approve": "Decide a proposal that an agent made.",
    "memory": "List, show, verify and export findings.",
    "audit": "Show what was written to DataHub, and by whom.",
    "status": "Show how diagnoses turned out, and the work that is waiting.",
    "jobs": "List and retry work that failed.",
    "db": "Back up, restore or move the bot's state.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"bot.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MyceliumError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Answers questions and investigates incidents from DataHub.

    \b
    Examples:
      mycelium demo
      mycelium ask "who owns fct_trips?"
      mycelium triage --exit-code "daily_revenue is stale"

    Settings come from the environment or .env: see docs/configuration.md.
    """
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # a failure is told once, by us
    os.environ.setdefault("DATAHUB_TELEMETRY_ENABLED", "false")
