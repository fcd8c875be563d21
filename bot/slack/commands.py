"""`/mycelium`: its words, and the three that concern Slack alone."""

from dataclasses import replace

from bot.slack.people import SlackDirectory
from bot.slack.requests import Request
from bot.slack.watching import Watches
from bot.wiring import Services
from core.catalog.protocol import CatalogError
from core.domain.conversation import Answer, Question, Route, reply
from core.domain.entities import Query
from core.domain.errors import InputError
from core.domain.layout import Bullets, Code
from core.domain.phrases import counted, timestamp
from core.domain.requests import Intent, ListProposals, Lookup, Review
from core.domain.requests import Request as Wanted
from core.matching.encoder import MISSING, model_files
from core.store.jobs import Jobs

COMMANDS = {
    "help": ("", "what I can do"),
    "ask": ("<question>", "any question; this first word is optional"),
    "triage": ("<asset or alert>", "find where a fault began"),
    "search": ("<words>", "find assets"),
    "recall": ("<asset or words>", "what we have learned and been taught"),
    "review": ("", "findings that wait for your review"),
    "pending": ("", "proposals that wait for your approval"),
    "subscriptions": ("", "what you and this channel are told of"),
    "watch": ("", "triage other apps' alerts in this channel"),
    "unwatch": ("", "stop doing that"),
    "status": ("", "the catalogue, model and queue, and how diagnoses turned out"),
}
COMMAND_LIST = Bullets(
    tuple(
        (Code(f"/mycelium {word} {takes}".strip()), f": {does}")
        for word, (takes, does) in COMMANDS.items()
    ),
    "Commands, answered privately",
)


def split_command(text: str) -> tuple[str, str]:
    """`status of orders` is a question: a word that takes nothing counts only on its own."""
    first, *others = text.split(maxsplit=1) or ["help"]
    word, rest = first.casefold().rstrip(":?.!"), "".join(others).strip()
    if word not in COMMANDS or (rest and not COMMANDS[word][0]):
        return "ask", text.strip()
    if (takes := COMMANDS[word][0]) and not rest:
        raise InputError(f"Say what you want after that word: /mycelium {word} {takes}")
    return word, rest


class Commands:
    def __init__(self, services: Services, directory: SlackDirectory, jobs: Jobs) -> None:
        self._services, self._directory, self._jobs = services, directory, jobs
        self._watches = Watches(services.db)

    async def read(self, request: Request, question: Question) -> Question | Answer:
        word, rest = split_command(question.text)
        channel = request.place.channel
        match word:
            case "watch":
                return await self._watch(request)
            case "unwatch" if await self._watches.remove(channel):
                return _say("I have stopped watching this channel. Mentions still work.")
            case "unwatch":
                return _say("I was not watching this channel.")
            case "status":
                return await self._status(channel)
        requests: dict[str, Wanted] = {
            "search": Lookup(intent=Intent.SEARCH, topic=rest),
            "review": Review(),
            "pending": ListProposals(),
        }
        if wanted := requests.get(word):
            return replace(question, text="", action=wanted.action)
        text = f"recall {rest}" if word == "recall" else rest or word
        return replace(question, text=text, investigate=word == "triage")

    async def _watch(self, request: Request) -> Answer:
        if request.place.is_direct:
            return _say("Use this command in the channel where the alerts arrive.")
        channel = await self._directory.channel(request.place.channel, afresh=True)
        if not (channel and channel.has_bot):
            return _say("I can't read this channel. Type /invite @mycelium, then try again.")
        await self._watches.add(request.place.channel, request.user)
        return _say(
            "I am watching this channel. When another app posts a failure that names an asset, "
            "I will investigate in its thread. Stop me with /mycelium unwatch."
        )

    async def _status(self, channel: str) -> Answer:
        assistant, settings = self._services.assistant, self._services.settings
        as_of = assistant.catalog.as_of
        catalog = f"a snapshot, as of {timestamp(as_of)}" if as_of else "live DataHub, answering"
        try:
            await assistant.catalog.search([Query(names=("status",), limit=1)])
        except CatalogError as error:
            catalog = f"not answering. {error}"
        depth = await self._jobs.depth()
        is_watched = await self._watches.has(channel)
        facts = (
            f"Catalogue: {catalog}",
            f"Model: {assistant.model.name if assistant.model else 'none; facts need no model'}",
            f"Language: {'MiniLM is in use' if model_files(may_download=False) else MISSING}",
            f"Write-back: {'on' if settings.mycelium_writeback_enabled else 'off'}",
            f"This channel: {'watched' if is_watched else 'not watched'} for alerts",
            f"Diagnoses: {await assistant.follower.record.tally(assistant.clock())}",
            f"Queue: {counted(depth['ready'], 'job')} waiting, {depth['dead']:,} failed",
        )
        return Answer(Route.HELP, (Bullets(tuple((f,) for f in facts), "Status"),), private=True)


def _say(text: str) -> Answer:
    return reply(Route.HELP, text, private=True)
