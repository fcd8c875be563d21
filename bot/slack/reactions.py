"""A reaction names only a message. This finds the proposal that the message shows."""

from dataclasses import replace

from bot.slack.api import SlackAway
from bot.slack.cards import Cards, PostedCard
from bot.slack.requests import Kind, Request, enqueue, reply_place
from core.domain.layout import Action
from core.store.jobs import Job, Jobs

_TRIES = 8  # about four minutes


def action_on(card: PostedCard, reaction: Request) -> Request:
    assert reaction.action
    place = reply_place(card.place.channel, card.ts, card.place.thread_ts)
    action = Action(reaction.action.name, {"id": card.proposal_id})
    return replace(reaction, kind=Kind.ACTION, place=place, action=action)


async def match_later(job: Job, reaction: Request, cards: Cards, jobs: Jobs) -> None:
    """People see a proposal before we learn which message it is, if Slack's reply was lost."""
    may_be_posting = await jobs.has_earlier_work(job)
    if card := await cards.at(reaction.place.channel, reaction.ts):
        request = action_on(card, reaction)
        await enqueue(jobs, job.key.removeprefix("early:"), request, request.place.key)
    elif may_be_posting and job.attempts < _TRIES:
        raise SlackAway("A reaction is waiting for Slack to confirm an earlier post.")
