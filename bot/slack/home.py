"""App Home: what waits for this person, and what the bot has been doing."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.slack.posting import Poster
from core.domain.audience import Audience
from core.domain.conversation import Answer, Question
from core.domain.layout import Block, Bullets, Heading, Layout, Line, Link, note, paragraph
from core.domain.people import Person
from core.domain.phrases import shortened, timestamp
from core.domain.requests import (
    ListProposals,
    ListSubscriptions,
    ListUnanswered,
    OwnWords,
    Request,
    Review,
)
from core.following.record import Tally
from core.investigation.report_store import Reports

_SHOWN = 8
_BLOCKS_A_PART = 19  # a view takes 100, and the subscriptions 3


@dataclass(frozen=True)
class Home:
    poster: Poster
    reports: Reports
    ask: Callable[[Question], Awaitable[Answer]]
    tally: Callable[[], Awaitable[Tally]]

    async def publish(self, person: Person) -> None:
        alone = Audience(person=person.id)

        async def listed(request: Request) -> Layout:
            question = Question(action=request.action, asker=person, audience=alone)
            return (await self.ask(question)).body

        record = note(f"Diagnoses, judged by how each fault ended: {await self.tally()}.")
        await self._publish(
            person.id,
            (Heading("Approvals"), *await listed(ListProposals())),
            (Heading("Reviews"), *await listed(Review())),
            (Heading("Recent investigations"), await self._investigations(alone), record),
            (Heading("Subscriptions"), *await listed(ListSubscriptions())),
            (Heading("Your facts"), *await listed(OwnWords(verb="list"))),
            (Heading("Unanswered questions"), *await listed(ListUnanswered())),
        )

    async def refuse(self, user: str, reason: str) -> None:
        await self._publish(user, (paragraph(reason),))

    async def _investigations(self, audience: Audience) -> Block:
        lines: list[Line] = []
        for saved in await self.reports.recent(_SHOWN, audience):
            report = saved.report
            title = f"{report.severity} {report.subject.name}"
            link = Link(title, saved.permalink) if saved.permalink else title
            lines.append((link, f": {shortened(report.verdict, 200)} ({timestamp(saved.at)})"))
        if not lines:
            return paragraph("None yet. Mention me under an alert, or try /mycelium triage.")
        return Bullets(tuple(lines))

    async def _publish(self, user: str, *parts: Layout) -> None:
        blocks = [block for part in parts for block in self.poster.blocks(part)[:_BLOCKS_A_PART]]
        view = {"type": "home", "blocks": blocks}
        await self.poster.api.call("views.publish", user_id=user, view=view)
