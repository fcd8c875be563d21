"""Approving a proposal at the terminal."""

import sys

import click

from bot.cli.options import operator
from bot.cli.output import show
from bot.wiring import Services
from core.conversation import ProposalCard, Question
from core.errors import InputError
from core.layout import Action


def require_terminal(remedy: str) -> None:
    if not sys.stdin.isatty():
        raise InputError(f"A person must confirm this at a terminal. {remedy}")


async def decide(services: Services, card: ProposalCard, verb: str) -> bool:
    """Approves or rejects, shows what came of it, and returns whether the proposal is settled."""
    action = Action(f"proposal.{verb}", {"id": card.id})
    answer = await services.assistant.ask(Question(action=action, asker=operator()))
    cards = answer.proposals
    show(
        answer.body or tuple(b for shown in cards for b in shown.body), services.settings, err=True
    )
    return any(shown.id == card.id and not shown.is_open for shown in cards)


def confirm(services: Services, card: ProposalCard, assume_yes: bool = False) -> bool:
    show(card.body, services.settings, err=True)
    return assume_yes or click.confirm("Write this to DataHub?", err=True)
