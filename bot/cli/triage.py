import asyncio
import sys
from dataclasses import replace
from typing import Any

import click

from bot.cli import options
from bot.cli.deciding import decide, require_terminal
from bot.cli.output import show, show_answer
from bot.settings import Settings, SettingsError, load_settings
from bot.wiring import Services
from core.domain.conversation import Answer, Question, Route
from core.domain.report import Report
from core.domain.requests import ProposeReport
from core.routing.dbt_log import MAX_LOG_CHARS

_EXIT_CODES = {"P1": 10, "P2": 11, "P3": 12}


@click.command("triage")
@click.argument("words", nargs=-1)
@click.option("--subject", metavar="URN", help="The asset, whatever the text names.")
@options.output
@click.option("--exit-code", is_flag=True, help="Exit with 10, 11 or 12 for P1, P2 or P3.")
@click.option("--writeback", is_flag=True, help="Save the report in DataHub, after confirmation.")
@click.option("--yes", is_flag=True, help="With --writeback: do not ask.")
@options.catalog
@options.llm
def command(
    words: tuple[str, ...],
    subject: str | None,
    output: str,
    exit_code: bool,
    writeback: bool,
    yes: bool,
    **overrides: Any,
) -> None:
    """Investigate an alert or an asset. With no text, or `-`, it reads stdin.

    Exits with 1 where there is no report, or the report could not be saved.

    \b
    Examples:
      mycelium triage "daily_revenue has not updated"
      dbt build | mycelium triage --exit-code -o markdown
      mycelium triage --subject 'urn:li:dataset:(...)' --writeback
    """
    if not words and not subject and not sys.stdin.isatty():
        words = ("-",)
    if not words and not subject:
        raise click.UsageError("Give the alert's text, or --subject with a URN.")
    settings = load_settings(**overrides)
    if writeback and not settings.mycelium_writeback_enabled:
        raise SettingsError("Write-back is off. Set MYCELIUM_WRITEBACK_ENABLED=true to turn it on.")
    if writeback and not yes:
        require_terminal("In a script, add --yes.")
    question = Question(" ".join(words), subject=subject, investigate=True)
    if words == ("-",):
        alert = click.open_file("-", errors="replace").read(MAX_LOG_CHARS + 1)
        if not alert.strip() and not subject:
            raise click.UsageError("Give the alert's text, or --subject with a URN.")
        question = replace(question, text="", alert=alert)
    if not (answer := asyncio.run(_triage(settings, question, output, writeback, yes))):
        raise SystemExit(1)
    severity = answer.report.severity if answer.report else ""
    raise SystemExit(_EXIT_CODES.get(severity, 0) if exit_code else 0)


async def _triage(
    settings: Settings, question: Question, output: str, writeback: bool, yes: bool
) -> Answer | None:
    """None where it failed. A log with nothing wrong in it needs no report."""
    async with options.services_for(settings) as services:
        answer = await services.assistant.ask(question)
        show_answer(answer, settings, output)
        if answer.report and writeback and not await _save(services, answer.report, yes):
            return None
        return answer if answer.report or answer.route is Route.LOOKUP else None


async def _save(services: Services, report: Report, yes: bool) -> bool:
    """False where it should have been written and was not."""
    turn = services.assistant.begin(Question(asker=options.operator()))
    offer = await services.assistant.handle(turn, ProposeReport(report_id=report.id))
    show(offer.body, services.settings, err=True)
    for card in offer.proposals:
        if card.is_open:
            return await decide(services, card, yes)
    return any(card.is_written for card in offer.proposals)
