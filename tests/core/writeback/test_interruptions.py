"""Through the live backend and the GMS stand-in: stop at every step, and count what was written."""

import itertools
from collections import Counter
from datetime import timedelta

import pytest

from blocks.text import to_text
from core.domain.entities import Part
from tests.support import metadata as m
from tests.support.gms import serve_gms

COMMANDS = {
    "description": "set the description of orders to: New.",
    "document and tags": "save this report",
    "link and tags": "save this report",
    "weights": "publish the hot paths",
    "raise": "raise an incident on orders: Totals doubled",
    "resolve": "resolve the incident on refunds",
}


class Killed(BaseException):
    """No handler runs, as when the process dies."""


class Fuse:
    """Kills the turn as it begins its nth guarded call."""

    left = -1

    def guard(self, monkeypatch, owner, name):
        call = getattr(owner, name)

        async def guarded(*args, **options):
            self.left -= 1
            if self.left == 0:
                raise Killed
            return await call(*args, **options)

        monkeypatch.setattr(owner, name, guarded)


@pytest.fixture
def kind():
    return "description"


@pytest.fixture
async def gms(desk, kind):
    desk.catalog.ingest(m.incident(desk.REFUNDS, "Late", desk.NOW - timedelta(hours=1)))
    async with serve_gms(desk.catalog, version="1.0.0" if "link" in kind else "1.5.0") as server:
        desk.restart(server.connect())
        await desk.say("why is orders stale?")
        yield server


async def written_by(gms, work):
    """The aspects that changed in DataHub, whatever new URN they went to."""
    start = len(gms.changes)
    await work
    return Counter(aspect for _, aspect in gms.changes[start:])


@pytest.mark.parametrize("kind", COMMANDS)
async def test_a_crash_at_any_step_leaves_exactly_one_write_of_each_kind(
    desk, gms, kind, monkeypatch
):
    fuse, crashes = Fuse(), Counter()
    # Dying at a read leaves the same behind as dying at the next change, so reads are let through.
    unguarded = desk.db.transaction
    monkeypatch.setattr(desk.db, "all", lambda *query: unguarded(lambda tx: tx.all(*query)))
    fuse.guard(monkeypatch, desk.db, "transaction")
    fuse.guard(monkeypatch, desk.assistant.catalog, "write")

    async def decide(verb, card, step):
        fuse.left, key = step, f"{verb} {card.id}"
        try:
            await desk.press(verb, card, by="Dee", key=key)
        except Killed:
            crashes[step] += 1
        fuse.left = -1
        answer = await desk.press(verb, card, by="Dee", key=key)
        assert to_text(answer.body).startswith("Written" if verb == "approve" else "Undone")

    async def cycle(step):
        card, start = await desk.propose(COMMANDS[kind]), len(await desk.events())
        applied = await written_by(gms, decide("approve", card, step))
        undone = await written_by(gms, decide("undo", card, step))
        return applied, undone, Counter((await desk.events())[start:])

    await cycle(-1)  # defines the tag or the property, which happens only once
    undisturbed = await cycle(-1)
    assert all(undisturbed)
    for step in itertools.count(1):
        assert await cycle(step) == undisturbed, f"killed at step {step}"
        if not crashes[step]:
            break
    assert step > 5


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("kind", ["description", "document and tags", "weights", "raise"])
async def test_an_outage_at_each_request_is_resumed_without_a_second_write(desk, gms, kind, when):
    card = await desk.propose(COMMANDS[kind])
    gms.uneditable.clear()  # or a refused write would count as a step
    gms.freeze_index()
    start = len(gms.changes)
    # Each attempt gets one write further before DataHub goes away.
    for nth in itertools.chain([1], itertools.repeat(2 if when == "before" else 1, 20)):
        gms.fail_write(nth, when, lasting=True)
        [card, *_] = (await desk.press("approve", card, by="Dee")).proposals
        gms.recover()
        if card.is_written:
            break
    assert card.is_written and "failed" in await desk.events()
    assert set(Counter(gms.changes[start:]).values()) == {1}


@pytest.mark.parametrize("verb", ["approve", "undo"])
async def test_a_document_left_half_overwritten_is_resumed_or_undone(desk, gms, verb):
    await desk.press("approve", await desk.propose("publish the hot paths"), by="Dee")
    await desk.say("why is refunds stale?")
    card = await desk.propose("publish the hot paths")
    gms.break_field("updateDocumentRelatedEntities")
    assert not (await desk.press("approve", card, by="Dee")).proposals[0].is_written
    gms.recover()
    await desk.press(verb, card, by="Dee")
    [document] = (await desk.read(desk.ORDERS, Part.DOCUMENTS)).documents
    attached = (await desk.read(desk.REFUNDS, Part.DOCUMENTS)).documents
    assert ("refunds" in document.text) == bool(attached) == (verb == "approve")


async def test_an_edit_that_lands_between_the_check_and_the_write_survives(desk, gms):
    card = await desk.dictate("New.")
    gms.before_write = lambda: desk.edit_in_datahub("Theirs.")
    answer = await desk.press("approve", card, by="Bo")
    assert await desk.description() == "Theirs."
    assert "Theirs." in to_text(answer.proposals[1].body)


async def test_the_daily_round_finishes_what_a_crash_left(desk, gms, monkeypatch):
    card, fuse = await desk.dictate("New."), Fuse()
    fuse.guard(monkeypatch, desk.assistant.catalog, "write")
    fuse.left = 1
    with pytest.raises(Killed):
        await desk.press("approve", card)
    [answer] = await desk.assistant.sweep()
    assert "Approved by Ana" in to_text(answer.proposals[0].body)
    assert await desk.description() == "New."
