import itertools
from datetime import UTC, datetime, timedelta

import pytest

from blocks.text import to_text
from core.domain.conversation import Question, Utterance
from core.domain.layout import Action
from core.domain.people import Person
from core.writeback.audit import read_log
from tests.support import metadata as m

_NOW = datetime(2026, 9, 15, 3, tzinfo=UTC)
_PEOPLE = [
    Person("U1ANA", "Ana", "Ana@Example.com"),  # owns orders
    Person("U1BO", "Bo", "bo@example.com"),  # in the team that owns orders
    Person("U1CY", "Cy", "cy@example.com"),  # owns nothing
    Person("U1DEE", "Dee", "dee@example.com"),  # an approver
]


class Desk:
    """People talking to the assistant in one thread, about a small shop."""

    RAW, ORDERS = m.dataset_urn("shop.raw.landing"), m.dataset_urn("shop.mart.orders")
    REFUNDS = m.dataset_urn("shop.mart.refunds")
    LINK = "https://chat.example.com/archives/C1/p1"
    NOW = _NOW

    def __init__(self, catalog, directory, db, make_assistant):
        self.catalog, self.directory, self.db = catalog, directory, db
        self._make, self._keys, self.said = make_assistant, itertools.count(), []
        self.restart()

    def restart(self, catalog=None, **options):
        defaults = {
            "mycelium_writeback_enabled": True,
            "mycelium_approvers": "U1DEE",
            "db": self.db,
        }
        self.assistant = self._make(catalog or self.catalog, **defaults | options)

    async def say(self, text="", by="Cy", **fields):
        async def transcript():
            return self.said

        if text:
            self.said.append(Utterance(by, text))
        defaults = {"thread": "C1/1", "permalink": self.LINK, "key": f"event-{next(self._keys)}"}
        defaults |= {"asker": self.directory.people[f"U1{by.upper()}"], "transcript": transcript}
        return await self.assistant.ask(Question(text, **defaults | fields))

    async def propose(self, text, by="Cy"):
        answer = await self.say(text, by)
        assert answer.proposals, to_text(answer.body)
        return answer.proposals[0]

    async def dictate(self, text, by="Cy"):
        return await self.propose(f"set the description of orders to: {text}", by)

    async def press(self, verb, card=None, by="Ana", key=None, **args):
        action = Action(f"proposal.{verb}", ({"id": card.id} if card else {}) | args)
        return await self.say(by=by, action=action, **{"key": key} if key else {})

    async def read(self, urn=ORDERS, *parts):
        return (await self.catalog.get([urn], parts))[urn]

    async def description(self):
        return (await self.read()).description

    async def shows(self, card):
        return to_text((await self.assistant.writeback.card(card.id)).body)

    async def events(self):
        return [entry.event for entry in await read_log(self.db)]

    def edit_in_datahub(self, text):
        self.catalog.ingest(
            m.record(self.ORDERS, "editableDatasetProperties", {"description": text})
        )


class Faulty:
    """A catalogue whose writes of one kind fail, before or after they arrive."""

    def __init__(self, inner, kind, error, arrives=False):
        self._inner, self._kind, self._error, self._arrives = inner, kind, error, arrives

    def __getattr__(self, name):
        return getattr(self._inner, name)

    async def write(self, change):
        fails = isinstance(change, self._kind)
        if self._arrives or not fails:
            await self._inner.write(change)
        if fails and self._error:
            raise self._error


@pytest.fixture
def faulty():
    return Faulty


@pytest.fixture
def make_shop(make_catalog):
    """`orders` and the undocumented `refunds` are stale, because `landing` stopped."""
    days = m.daily(_NOW - timedelta(days=4), 12)
    owners = [m.user_urn("ana"), m.group_urn("finance")]
    tables = {"columns": ["id", ("total", "DECIMAL", "In euros.")], "owners": owners}
    tables["upstreams"] = [Desk.RAW]
    records = [
        *m.person("ana"),
        *m.person("bo", groups=[m.group_urn("finance")]),
        *m.person("cy"),
        *m.group("finance", "Finance"),
        *m.dataset(Desk.RAW, description="What the tills send. Kept a year.", columns=["id"]),
        *m.dataset(Desk.ORDERS, description="Orders. From the tills.", **tables),
        *m.dataset(Desk.REFUNDS, **tables),
        *m.operations(Desk.RAW, days),
        *m.operations(Desk.ORDERS, [day + timedelta(hours=1) for day in days]),
        *m.operations(Desk.REFUNDS, [day + timedelta(hours=1) for day in days]),
    ]
    return lambda: make_catalog(records, _NOW)


@pytest.fixture
def make_desk(make_shop, directory, make_assistant):
    for person in _PEOPLE:
        directory.add(person)
    return lambda db: Desk(make_shop(), directory, db, make_assistant)


@pytest.fixture
def desk(make_desk, db):
    return make_desk(db)
