import asyncio
from typing import Any

import click

from bot.cli import options
from bot.cli.output import show_answer
from bot.settings import Settings, load_settings
from core.domain.conversation import Answer, Question, Route


@click.command("ask")
@click.argument("words", nargs=-1, required=True)
@click.option("--subject", metavar="URN", help="The asset, whatever the question names.")
@options.output
@options.catalog
@options.llm
def command(words: tuple[str, ...], subject: str | None, output: str, **overrides: Any) -> None:
    """Answer one question. Exits with 1 where DataHub could not be read.

    \b
    Examples:
      mycelium ask "who owns fct_trips?"
      mycelium ask --catalog ./metadata.json -o json "what breaks if I drop orders.status?"
    """
    settings = load_settings(**overrides)
    answer = asyncio.run(_ask(settings, Question(" ".join(words), subject=subject)))
    show_answer(answer, settings, output)
    if answer.route is Route.ERROR:
        raise SystemExit(1)


async def _ask(settings: Settings, question: Question) -> Answer:
    async with options.services_for(settings) as services:
        return await services.assistant.ask(question)
