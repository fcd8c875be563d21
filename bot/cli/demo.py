import asyncio

import click

from bot.cli import options
from bot.sandbox.demo import run_demo
from bot.settings import load_settings


@click.command("demo")
@options.catalog
@options.llm
@options.port
@click.option("--no-browser", is_flag=True, help="Print the page's address without opening it.")
def command(
    mycelium_catalog: str | None, mycelium_llm: str | None, port: int | None, no_browser: bool
) -> None:
    """Try the real bot on a local page that stands in for Slack.

    It never touches a live DataHub or your data folder, and calls a model only with --llm.

    \b
    Examples:
      mycelium demo
      mycelium demo --catalog ./my_dbt_project/target
      mycelium demo --catalog ./metadata.json --port 8080
    """
    settings = load_settings(
        mycelium_catalog=mycelium_catalog, mycelium_llm=mycelium_llm or "none", port=port
    )
    asyncio.run(run_demo(settings, not no_browser))
