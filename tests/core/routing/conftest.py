import pytest

from blocks.text import to_text
from core.domain.conversation import Answer, Question
from core.domain.report import Case
from core.domain.thread import ThreadContext
from core.domain.urns import id_of, platform_of


def _named(urn, column=""):
    return f"{platform_of(urn)}:{id_of(urn)}".lstrip(":") + (f"#{column}" if column else "")


class Conversation:
    """One thread with the router, whose decisions are written in brief."""

    def __init__(self, assistant):
        self.assistant, self.context = assistant, ThreadContext()

    async def say(self, text="", **fields):
        self.turn = self.assistant.begin(Question(text, thread="t", **fields), self.context)
        router = self.assistant.router
        self.routed = routed = await router.prepare(self.turn) or await router.route(self.turn)
        if isinstance(routed, Answer):
            return routed.route.value
        if isinstance(routed, Case):
            return f"{routed.concern} {_named(routed.subject.urn, routed.column)}"
        return " + ".join(map(self._brief, routed))

    async def overhear(self, text):
        return await self.say(text, addressed=False)

    @property
    def text(self):
        return to_text(self.routed.body)

    @staticmethod
    def _brief(lookup):
        ends = [_named(s.asset.urn, s.column) for s in (lookup.subject, lookup.other) if s]
        return " ".join(filter(None, [lookup.intent, *ends, lookup.topic]))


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
