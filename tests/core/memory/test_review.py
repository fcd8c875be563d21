"""Contradictions, their review, and the trust that follows from both."""

import json

import pytest

from core.domain.assets import Asset
from core.domain.errors import InputError
from core.domain.layout import Action
from core.llm.protocol import ModelError
from core.memory import trust
from core.memory.findings import Source
from tests.core.memory.shop import ANA, BEN, CY, RAW, REVENUE, words
from tests.support import metadata as m
from tests.support.model import ScriptedModel

EARLY, LATE = "revenue is rebuilt at 02:15 UTC", "revenue is rebuilt at 06:45 UTC"


async def written_down(chat):
    return [fact.claim for fact in await chat.memory.facts_about(chat.turn(), [REVENUE])]


async def clash(chat):
    await chat.say(f"remember: {EARLY}", by=BEN)
    return await chat.say(f"remember: {LATE}", by=CY)


async def test_a_contradiction_is_shown_side_by_side_and_is_not_served(chat):
    answer = await clash(chat)

    assert EARLY in words(answer) and LATE in words(answer)
    lookup = await chat.hear("who owns revenue?")
    assert LATE not in lookup and "Disputed" in lookup
    assert await written_down(chat) == []
    assert LATE in words(await chat.say(action=Action("memory.review"), by=ANA))
    assert (await chat.trust(BEN), await chat.trust(CY)) == (0.55, 0.3)


@pytest.mark.parametrize(
    ("button", "served", "trusted"),
    [
        ("Keep the new", [LATE], 0.55),
        ("Keep the known", [EARLY], 0.3),
        ("Keep both", [LATE, EARLY], 0.55),
    ],
)
async def test_an_owner_settles_it_once(make_chat, any_db, button, served, trusted):
    chat = make_chat(db=any_db)
    answer = await clash(chat)

    for _ in range(2):
        assert "Ana" in words(await chat.press(answer, button, by=ANA, key="once"))
    assert "no longer waiting" in words(await chat.press(answer, "Keep both", by=ANA))

    assert await written_down(chat) == served
    assert await chat.trust(CY) == trusted
    assert "Nothing is waiting" in await chat.hear("review", by=ANA)


async def test_an_old_card_cannot_retire_a_fact_that_it_never_showed(chat):
    answer = await clash(chat)
    await chat.say("remember: revenue is rebuilt at 03:00 UTC", by=BEN)

    again = await chat.press(answer, "Keep the new", by=ANA)
    assert "03:00" in words(again) and await chat.states() == ["superseded", "held", "live"]

    assert "03:00" in words(await chat.press(again, "Keep the new", by=ANA))
    assert await written_down(chat) == [LATE]


async def test_a_waiting_claim_is_compared_with_what_was_accepted_meanwhile(chat):
    for claim in (EARLY, LATE):
        await chat.memory.persist(chat.turn(), claim[-9:], claim, [REVENUE])

    await chat.press(await chat.say("review", by=ANA), "Accept", by=ANA)

    assert "they give a different time" in await chat.hear("review", by=ANA)


async def test_a_forgotten_fact_is_no_longer_contradicted(chat):
    await clash(chat)
    await chat.say(f"forget {(await chat.findings())[0].id}")
    assert EARLY not in await chat.hear("review", by=ANA)


@pytest.mark.parametrize("how", ["by hand on Fridays", "by a nightly job"])
async def test_how_a_table_is_maintained_is_not_who_owns_it(chat, how):
    assert "Remembered" in await chat.hear(f"remember: revenue is maintained {how}")


async def test_a_claim_is_shown_the_waiting_one_that_it_contradicts(chat):
    await chat.say("remember: revenue is owned by Zoe")
    assert "by Zoe” (Ben)" in await chat.hear("remember: Yusuf looks after revenue", by=CY)


async def test_no_amount_of_trust_lets_a_bystander_review(chat, directory):
    answer = await clash(chat)
    await chat.db.transaction(lambda tx: trust.adjust(tx, Source.of(BEN), 5, chat.clock()))

    refusal = await chat.press(answer, "Keep the known", by=BEN)
    directory.failing = True
    await chat.press(answer, "Keep the known", by=ANA)

    assert await chat.trust(BEN) == 1
    assert refusal.private and "(Ana)" in words(refusal)
    assert await chat.states() == ["live", "held"]


@pytest.mark.parametrize(
    ("fact", "shown"),
    [
        ("revenue is owned by Zoe", "owned by Ana"),
        ("Ana does not own revenue", "owned by Ana"),
        ("revenue has no owner", "owned by Ana"),
        ("revenue has no column amount", "has a column amount"),
        ("revenue has a column called tax", "has no column tax"),
        ("revenue is deprecated", "is not deprecated"),
        ("the SLA of revenue is 2 hours", "SLA is 26 hours"),
        ("revenue is kept for 30 days", "Kept for 90 days"),
    ],
)
async def test_a_fact_is_compared_with_the_catalogue(chat, fact, shown):
    chat.catalog.ingest(m.properties(REVENUE, {"acme.freshnessSla": "26 hours"}))
    text = {"description": "Money. Kept for 90 days."}
    chat.catalog.ingest(m.record(REVENUE, "editableDatasetProperties", text))

    answer = await chat.hear(f"remember: {fact}")

    assert "contradicts DataHub" in answer and shown in answer
    assert await chat.states() == ["held"]


@pytest.mark.parametrize(
    "fact",
    [
        "revenue is owned by ana@example.com",
        "Zoe does not own revenue",
        "revenue has a column amount",
        "revenue is not deprecated",
        "revenue will be deprecated in March",
        "ask the owner before you backfill revenue",
    ],
)
async def test_a_fact_that_agrees_with_the_catalogue_is_kept(chat, fact):
    await chat.say(f"remember: {fact}")
    assert await chat.states() == ["live"]


async def test_a_source_under_the_threshold_waits_and_recovers_with_silence(chat, clock):
    await clash(chat)
    await chat.say("remember: stores is owned by Zoe", by=CY)

    held = await chat.say("remember: stores lists closed shops too", by=CY)
    assert "trust is 0.10, under 0.30" in words(held)
    await chat.press(held, "Reject", by=ANA)
    assert await chat.trust(CY) == 0

    clock.advance(days=60)
    assert await chat.trust(CY) == 0.38
    assert "Remembered" in await chat.hear("remember: stores is small", by=CY)
    assert "rejected it before" in await chat.hear("remember: stores lists closed shops too", by=CY)


async def test_repeating_earns_nothing_and_costs_nothing_more(chat):
    await clash(chat)
    assert "still waits" in await chat.hear(f"remember: {LATE}", by=CY)
    await chat.say(f"remember: {EARLY}", by=ANA)
    await chat.say(f"forget {EARLY}", by=BEN)
    await chat.say(f"remember: {EARLY}", by=BEN)

    assert [await chat.trust(person) for person in (ANA, BEN, CY)] == [0.5, 0.55, 0.3]


def found(*items):
    names = ("number", "new_words", "known_words")
    return {"contradictions": [dict(zip(names, item, strict=True)) for item in items]}


async def test_one_model_call_finds_what_the_rules_cannot(make_chat):
    model = ScriptedModel(found(), found(), found((2, "is gross", "net of VAT")))
    chat = make_chat(model=model)
    await chat.say("remember: revenue is net of VAT")
    await chat.say("remember: revenue excludes refunds")

    answer = await chat.say("remember: revenue is gross", by=CY)

    assert answer.cost.model_calls == 1
    assert len(json.loads(model.prompts[-1])["known"]) == 4  # two facts, description and owners
    assert "“is gross” as against “net of VAT”" in words(answer)
    assert await chat.states() == ["live", "live", "held"]


@pytest.mark.parametrize(
    "reply", [ModelError("429"), found((1, "euros", "yen")), found((9, "in", "in"))]
)
async def test_a_failed_model_call_means_not_checked(make_chat, reply):
    chat = make_chat(model=ScriptedModel(reply))

    assert "Not checked" in await chat.hear("remember: revenue is in euros")

    assert "Not checked" in await chat.hear("what do we know about revenue?")
    assert await chat.trust(BEN) == 0.5


async def test_an_agents_claim_is_hashed_by_us_and_waits_until_it_is_trusted(chat):
    async def persist(claim):
        return await chat.memory.persist(chat.turn(), "coder", claim, [REVENUE, RAW])

    for claim in ["revenue excludes refunds", "revenue is in dollars"]:
        assert (await persist(claim)).finding.state == "held"
        await chat.press(await chat.say("review", by=ANA), "Accept", by=ANA)
    finding = (await persist(EARLY)).finding
    assert (await chat.memory.freshness(chat.turn(), finding.id)).is_fresh

    chat.catalog.ingest(m.incident(RAW, "Down", chat.clock()))

    asset = Asset.of((await chat.catalog.get([REVENUE]))[REVENUE])
    newest, *_ = await chat.memory.recall(chat.turn(), asset)
    assert newest.changes == ("raw_payments: incident “Down” is now open",)
    assert (await persist("revenue is owned by Zoe")).finding.clashes
    assert (await chat.memory.counts()).items() >= {"live": 3, "held": 1}.items()


@pytest.mark.parametrize("urns", [[], ["revenue"], [m.dataset_urn("no.such")], [REVENUE] * 51])
async def test_an_agent_cannot_rest_a_claim_on_nothing(chat, urns):
    with pytest.raises(InputError):
        await chat.memory.persist(chat.turn(), "coder", EARLY, urns)
