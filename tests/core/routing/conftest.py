import uuid
from dataclasses import replace

import pytest

from blocks.text import to_text
from core.domain.conversation import Question
from core.domain.requests import Investigate, Lookup
from core.domain.urns import id_of, platform_of
from core.routing.reading import Reading


def _named(urn, column=""):
    return f"{platform_of(urn)}:{id_of(urn)}".lstrip(":") + (f"#{column}" if column else "")


def _brief(request):
    if isinstance(request, Investigate):
        return f"{request.concern} {_named(request.asset, request.column)}"
    if not isinstance(request, Lookup):
        return getattr(request, "verb", type(request).__name__)
    ends = [_named(request.asset, request.column) if request.asset else ""]
    ends += [_named(request.other) if request.other else ""]
    return " ".join(filter(None, [request.intent, *ends, "" if request.asset else request.topic]))


class Conversation:
    """One thread with the whole assistant. What each message was read as is written in brief."""

    def __init__(self, assistant):
        self.assistant, self._thread = assistant, uuid.uuid4().hex

    @property
    def classifier(self):
        return self.assistant.router.classifier

    async def route(self, turn):
        self.read = await self.assistant.router.route(turn)
        return self.read

    async def say(self, text="", **fields):
        watched = replace(self.assistant, router=self)
        self.answer = await watched.ask(Question(text, thread=self._thread, **fields))
        if not isinstance(self.read, Reading):
            return self.answer.route.value
        self.request = self.read.requests[0]
        return " + ".join(map(_brief, self.read.requests))

    async def overhear(self, text, **fields):
        return await self.say(text, addressed=False, **fields)

    @property
    def text(self):
        return to_text(self.answer.body)


@pytest.fixture
def talk(make_assistant):
    return lambda catalog, **options: Conversation(make_assistant(catalog, **options))


@pytest.fixture(scope="session")
def _read_only_sample(tmp_path_factory):
    from core.catalog.embedded.catalog import EmbeddedCatalog

    return EmbeddedCatalog.open("sample", tmp_path_factory.mktemp("routing"))


@pytest.fixture
def chat(talk, _read_only_sample):
    return talk(_read_only_sample)
