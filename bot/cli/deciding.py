"""Approving a proposal at the terminal."""

import sys

import click

from blocks.payload import whole_layout
from bot.cli.options import operator
from bot.cli.output import show
from bot.wiring import Services
from core.domain.conversation import Answer, ProposalCard, Question
from core.domain.errors import InputError
from core.domain.layout import Action, buttons_in
from core.domain.requests import Decide


def require_terminal(remedy: str) -> None:
    if not sys.stdin.isatty():
        raise InputError(f"A person must confirm this at a terminal. {remedy}")


async def decide(services: Services, card: ProposalCard, assume_yes: bool = False) -> bool:
    """Shows the change and asks. False where it was approved and yet not written."""
    show(card.body, services.settings, err=True)
    choice = "y" if assume_yes else _choose()
    while choice == "show":
        await _show_exact_text(services, card)
        choice = _choose()
    decision = Decide(verb="approve" if choice == "y" else "reject", id=card.id)
    answer = await _act(services, decision.action)
    show(answer.body or whole_layout(answer), services.settings, err=True)
    return choice == "n" or any(c.id == card.id and c.is_written for c in answer.proposals)


def _choose() -> str:
    choices = click.Choice(["y", "n", "show"], case_sensitive=False)
    prompt = "Write this to DataHub? `show` prints the exact text"
    return str(click.prompt(prompt, type=choices, default="n", err=True))


async def _show_exact_text(services: Services, card: ProposalCard) -> None:
    page: Action | None = Decide(verb="show", id=card.id).action
    while page:
        body = (await _act(services, page)).body
        show(body, services.settings, err=True)
        page = next((button.action for button in buttons_in(body)), None)


async def _act(services: Services, action: Action) -> Answer:
    return await services.assistant.ask(Question(action=action, asker=operator()))
