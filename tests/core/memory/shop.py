"""A small catalogue, and a way to talk to the assistant about it.

raw_payments -> stg_payments -> revenue; raw_payments stopped loading three days ago.
"""

import itertools
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from blocks.text import to_text
from core.catalog.protocol import CatalogError
from core.domain.conversation import Question
from core.domain.layout import Action, Buttons
from core.domain.people import Person
from core.memory.archive import browse
from core.memory.findings import Source
from core.memory.ledger import OPERATOR, with_ledger
from core.memory.trust import trust_of
from tests.support import metadata as m

NOW = datetime(2026, 9, 15, 3, 0, tzinfo=UTC)
RAW, STG, REVENUE, STORES = (
    m.dataset_urn(f"shop.main.{name}")
    for name in ("raw_payments", "stg_payments", "revenue", "stores")
)
COLUMNS = [("id", "INT", "The key."), ("amount", "NUMBER")]
ANA = Person("U1", "Ana", "ana@example.com")  # owns everything
BEN = Person("U2", "Ben", "ben@example.com")
CY = Person("U3", "Cy", "cy@example.com")
_KEYS = itertools.count()


def records():
    table = {"columns": COLUMNS, "owners": [m.user_urn("ana")], "description": "Money."}
    return [
        *m.person("ana"),
        *m.person("zoe"),
        *m.dataset(RAW, **table),
        *m.dataset(STG, upstreams=[RAW], **table),
        *m.dataset(REVENUE, upstreams=[STG], **table),
        *m.dataset(STORES, **table),
        *m.operations(RAW, m.daily(NOW - timedelta(days=3), 14)),
        *(
            record
            for urn in (STG, REVENUE, STORES)
            for record in m.operations(urn, m.daily(NOW - timedelta(hours=1), 14))
        ),
    ]


class Live:
    """The catalogue as a server would be: it follows the clock, and it can fail."""

    as_of = None

    def __init__(self, inner):
        self.inner = inner
        self.gets = []
        self.failures = 0
        self.spoil = lambda entity: entity

    def __getattr__(self, name):
        return getattr(self.inner, name)

    async def get(self, urns, parts=(), budget=None):
        if parts and self.failures:
            self.failures -= 1
            raise CatalogError("DataHub timed out.")
        self.gets.append((set(urns), set(parts)))
        return {urn: self.spoil(e) for urn, e in (await self.inner.get(urns, parts)).items()}


@dataclass
class Chat:
    assistant: object
    db: object
    clock: object
    catalog: object = field(init=False)

    def __post_init__(self):
        self.catalog, self.memory = self.assistant.catalog, self.assistant.memory

    async def say(self, text="", by=BEN, thread="", **more):
        number = next(_KEYS)
        thread = thread or f"thread-{number}"
        more = {"key": f"key-{number}", "permalink": f"https://chat.example/{thread}"} | more
        return await self.assistant.ask(Question(text, asker=by, thread=thread, **more))

    async def hear(self, text, **more):
        return words(await self.say(text, **more))

    async def investigate(self, urn=REVENUE, concern="stale", args=None, **more):
        action = Action("ask.investigate", {"urn": urn, "concern": concern} | (args or {}))
        return await self.say(action=action, **more)

    async def press(self, answer, label, **more):
        rows = [block for block in answer.body if isinstance(block, Buttons)]
        action = next(b.action for row in rows for b in row.buttons if b.label == label)
        return await self.say(action=action, **more)

    async def findings(self):
        """Oldest first."""
        return (await with_ledger(self.db, lambda ledger: browse(ledger, None), OPERATOR))[::-1]

    async def states(self):
        return [finding.state for finding in await self.findings()]

    async def operations(self):
        rows = await self.db.all("SELECT operation FROM decisions ORDER BY seq")
        return [row["operation"] for row in rows]

    async def trust(self, who):
        source = Source.of(who) if isinstance(who, Person) else who
        return await self.db.transaction(lambda tx: trust_of(tx, source, self.clock()))

    def turn(self):
        return self.assistant.begin(Question())


def words(answer):
    return to_text(answer.body)
