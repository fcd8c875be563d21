"""The options and set-up that several commands share."""

import getpass
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import click

from bot.cli.output import FORMATS, progress_bar
from bot.settings import Settings
from bot.wiring import Services, datahub_address, open_services
from core.domain.people import Person

catalog = click.option(
    "--catalog",
    "mycelium_catalog",
    metavar="SOURCE",
    help="A dbt project or its target, DataHub metadata files, a datapack's name, or `sample`.",
)
llm = click.option(
    "--llm", "mycelium_llm", metavar="PROVIDER", help="none, anthropic, openai, deepseek or auto."
)
port = click.option("--port", type=int, help="Where to listen; 3000 unless PORT is set.")
output = click.option(
    "--output", "-o", type=click.Choice(FORMATS, case_sensitive=False), default="text"
)


def operator() -> Person:
    """Whoever is at this terminal, as the audit log names them."""
    login = getpass.getuser()
    return Person(f"terminal:{login}", f"{login} (terminal)", is_operator=True)


@asynccontextmanager
async def services_for(settings: Settings) -> AsyncIterator[Services]:
    if not settings.mycelium_catalog and not datahub_address(settings):
        click.echo("Using the sample catalogue. For yours, set DATAHUB_GMS_URL.", err=True)
    logging.getLogger("core.assistant").setLevel(logging.ERROR)  # the answer says the same
    async with AsyncExitStack() as stack:
        with progress_bar("Importing the catalogue") as progress:
            services = await stack.enter_async_context(open_services(settings, progress=progress))
        yield services
