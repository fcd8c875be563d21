"""The demo's suggested steps. Each does only what a person, a monitor or a connector would do."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from blocks.blockkit import action_of
from bot.sandbox.state import Message
from bot.sandbox.workspace import Workspace
from bot.server import Bot
from core.catalog.embedded.catalog import EmbeddedCatalog
from core.catalog.protocol import Catalog
from core.catalog.sample import BUILDS, EDITED, FEATURED, LOADS, QUESTIONS, WHY_EDITED, rerun
from core.catalog.sample.aspects import proposals
from core.domain.assets import Asset, distinct_assets
from core.domain.clock import system_clock
from core.domain.entities import Direction, Entity, Owner, Part, Query
from core.domain.errors import InputError
from core.domain.urns import Kind, Urn, column_name, id_of
from core.following.follower import LONGEST_PAUSE

_CANDIDATES = 500
_A_RUN = timedelta(minutes=10)


@dataclass(frozen=True)
class Plot:
    subject: Asset
    name: str  # qualified where the short name would be ambiguous
    owner: Owner | None  # a person with an email
    upstream: Asset | None  # where a column will be renamed
    column: str
    colleagues: tuple[Entity, ...]  # the catalogue's people, so that mentions find them


@dataclass(frozen=True)
class Step:
    title: str
    about: str
    actor: str  # who is at the keyboard
    play: Callable[[Bot], Awaitable[object]]
    shows: Urn = ""  # in the side panel, instead of the asset in hand


async def plan_story(catalog: Catalog) -> Plot:
    """Chooses the table that tells it best: one with lineage and an owner, and much used."""
    queries = [Query(kinds=(kind,), limit=_CANDIDATES) for kind in (Kind.DATASET, Kind.USER)]
    tables, people = await catalog.search(queries, [Part.UPSTREAMS])
    if not (assets := distinct_assets(tables.entities)):
        raise InputError("That catalogue has no tables. Leave out --catalog to use the sample.")

    def appeal(asset: Asset) -> tuple[object, ...]:
        has_lineage = bool(asset.upstreams)
        return asset.urn == FEATURED, has_lineage, bool(_person_owning(asset)), asset.popularity

    subject = max(assets, key=appeal)
    namesakes = sum(asset.name.casefold() == subject.name.casefold() for asset in assets)
    name = subject.name if namesakes == 1 else id_of(subject.urn)
    lineage = await catalog.lineage(subject.urns, [Direction.UPSTREAM], [Part.SCHEMA], limit=50)
    above = distinct_assets(lineage.nodes[urn] for urn in lineage.upstream)
    upstream = next((a for a in above if a.columns and a.urn != subject.urn), None)
    # A measure or a label reads better than a key, which usually comes first.
    column = upstream.columns[len(upstream.columns) // 2].name if upstream else ""
    return Plot(subject, name, _person_owning(subject), upstream, column, people.entities)


def _catalog_of(bot: Bot) -> EmbeddedCatalog:
    catalog = bot.services.assistant.catalog
    assert isinstance(catalog, EmbeddedCatalog)
    return catalog


def _person_owning(asset: Asset) -> Owner | None:
    return next((owner for owner in asset.owners if owner.email and not owner.is_group), None)


@dataclass
class SkippingClock:
    """The real time, plus what the story has skipped so that nobody waits for the bot's rounds."""

    skipped: timedelta = timedelta()

    def __call__(self) -> datetime:
        return system_clock() + self.skipped


class Story:
    def __init__(self, slack: Workspace, plot: Plot, clock: SkippingClock) -> None:
        self._slack, self._clock = slack, clock
        self._plot = plot
        self._alert: Message | None = None
        self.subject = plot.subject.urn
        self.played = 0

        self._visitor = slack.add_person("Sam Whitaker", "sam@example.com")
        self._monitor = slack.add_person("Freshness Monitor", kind="bot")
        if plot.owner:
            self._owner = slack.add_person(plot.owner.name, plot.owner.email)
        else:
            self._owner = slack.add_person("Alex Moreau", "alex@example.com")
        seated = {user.email for user in slack.state.users.values()}
        for person in plot.colleagues:
            if person.email not in seated:
                slack.add_person(person.name, person.email)
        self.approvers = () if plot.owner else (self._owner,)
        self.roles = {
            self._visitor: "is on call, and may not approve",
            self._owner: f"owns {plot.subject.name}" if plot.owner else "is an approver",
        }
        self.steps = self._steps()
        self.questions = [
            f"@mycelium set the description of {plot.name} to: Reviewed after the incident.",
            f"/mycelium what depends on {plot.name}?",
            *(f"@mycelium {text}" for text in (QUESTIONS if self.subject == FEATURED else ())),
        ]

    async def play(self, number: int, bot: Bot) -> None:
        """Returns once the bot has answered. Each is played once: some write."""
        if not 0 <= number <= min(self.played, len(self.steps) - 1):
            raise InputError("Take the steps in order.")
        if number < self.played:
            return
        self.played += 1
        try:
            await self.steps[number].play(bot)
            await self._slack.settle(bot.idle)
        finally:
            self._slack.state.touch()

    def _steps(self) -> list[Step]:
        plot, visitor, owner = self._plot, self._visitor, self._owner
        why = f"why is {plot.name} stale?"
        steps = [
            Step(
                "Look something up",
                "A lookup is answered at once, with no model call.",
                visitor,
                lambda _: self._ask(f"who owns {plot.name}?"),
            ),
            Step(
                "An alert fires",
                f"A monitor says that {plot.subject.name} is late.",
                visitor,
                lambda _: self._raise_alert(),
            ),
            Step(
                "Ask for a report",
                "Mention the bot under the alert. It forages upstream for the cause.",
                visitor,
                lambda _: self._ask("what happened?", self._alert),
            ),
            Step(
                "Try to approve it",
                "The report is offered to the catalogue, but not just anyone may say yes.",
                visitor,
                lambda bot: self._approve(bot, visitor),
            ),
            Step(
                "Approve it as the owner" if plot.owner else "Approve it as an approver",
                "One emoji, and the document lands in the entry on the right.",
                owner,
                lambda bot: self._approve(bot, owner),
            ),
            Step(
                "Ask the same again",
                "The answer comes from memory, once its grounds have been checked.",
                visitor,
                lambda _: self._ask(why),
            ),
        ]
        if plot.upstream:
            change = f"In {plot.upstream.name}, {plot.column} becomes {plot.column}_v2."
            steps += [
                Step("Rename a column upstream", change, visitor, self._rename, plot.upstream.urn),
                Step(
                    "Catch the drift",
                    "Ask once more. The bot names what changed, and investigates afresh.",
                    visitor,
                    lambda _: self._ask(why),
                ),
            ]
        if self.subject == FEATURED:
            steps += [
                Step(
                    "Mend the load",
                    "The failed job is run again. Unasked, the bot says what still needs a rerun.",
                    visitor,
                    lambda bot: self._rerun(bot, *LOADS),
                ),
                Step(
                    "Rebuild the tables",
                    "The rename is undone and dbt runs. The bot sees it, and says that it's fixed.",
                    visitor,
                    self._rebuild,
                ),
                Step(
                    "Catch a change of SQL",
                    "No test failed, but a table shrank. The bot finds the edit that did it.",
                    visitor,
                    lambda _: self._ask(WHY_EDITED),
                    EDITED,
                ),
            ]
        return steps

    async def _ask(self, text: str, thread: Message | None = None) -> None:
        await self._slack.mention(self._visitor, self._slack.encode(text), thread)

    async def _raise_alert(self) -> None:
        table = self._slack.encode(id_of(self.subject))
        attachment = {
            "color": "#d93a3a",
            "title": "Freshness check failed",
            "text": f"`{table}` is stale: it has not been updated on time.",
        }
        self._alert = await self._slack.say(self._monitor, "", attachments=[attachment])

    async def _approve(self, bot: Bot, user: str) -> None:
        if not self._proposal():  # only a report that found a cause is offered unasked
            await self._ask("save this report", self._alert)
            await self._slack.settle(bot.idle)
        if not (proposal := self._proposal()):
            raise InputError("No proposal is waiting under the alert, so this step was skipped.")
        await self._slack.react(user, proposal, "white_check_mark", added=False)
        await self._slack.react(user, proposal, "white_check_mark")

    def _proposal(self) -> Message | None:
        for message in self._slack.replies(self._alert) if self._alert else ():
            actions = filter(None, map(action_of, message.buttons.values()))
            if any(action.name == "proposal.approve" for action in actions):
                return message
        return None

    async def _rebuild(self, bot: Bot) -> None:
        await self._rename(bot, undo=True)
        await self._rerun(bot, *BUILDS)

    async def _rerun(self, bot: Bot, *names: str) -> None:
        catalog = _catalog_of(bot)
        for name in names:
            assert catalog.as_of
            await asyncio.to_thread(catalog.ingest, rerun(name, catalog.as_of + _A_RUN))
        await self._slack.settle(bot.idle)  # so that no job's lease runs out in the skip
        self._clock.skipped += LONGEST_PAUSE

    async def _rename(self, bot: Bot, undo: bool = False) -> None:
        catalog, column = _catalog_of(bot), self._plot.column.casefold()
        assert self._plot.upstream
        for urn in self._plot.upstream.urns:
            schema = (await asyncio.to_thread(catalog.aspects, urn)).get("schemaMetadata", {})
            for field in schema.get("fields", ()):
                path = field["fieldPath"].removesuffix("_v2" * undo)
                if column_name(path).casefold() == column:
                    field["fieldPath"] = path if undo else f"{path}_v2"
            await asyncio.to_thread(catalog.ingest, proposals(urn, schemaMetadata=schema))
