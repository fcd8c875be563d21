"""Everything that can be proposed, from the words to what DataHub holds afterwards."""

import json
from datetime import timedelta

import pytest

from blocks.blockkit import to_message
from blocks.fitting import fitted
from blocks.text import to_text
from core.catalog.protocol import CatalogRefusal
from core.domain.conversation import Question, Route
from core.domain.entities import Part
from core.domain.layout import Preformatted
from core.domain.requests import ProposeReport
from core.domain.writes import SaveDocument, SetTag
from core.llm.protocol import ModelError
from tests.support import metadata as m
from tests.support.model import ScriptedModel

STALE = "why is orders stale?"


async def documents(desk, urn=None):
    return (await desk.read(urn or desk.ORDERS, Part.DOCUMENTS)).documents


async def tags(desk):
    return [tag.name for urn in (desk.ORDERS, desk.RAW) for tag in (await desk.read(urn)).tags]


async def active(desk):
    return [i.title for i in (await desk.read(desk.ORDERS, Part.SIGNALS)).incidents if i.active]


async def test_a_columns_description_goes_to_that_column_alone(desk):
    card = await desk.propose("set the description of the total column in orders to: With VAT.")
    await desk.press("approve", card)
    orders = await desk.read(desk.ORDERS, Part.SCHEMA)
    assert [column.description for column in orders.columns] == ["", "With VAT."]
    assert not orders.edited_description


async def test_a_description_goes_to_the_twin_that_datahub_displays(desk):
    model = m.dataset_urn("shop.mart.orders", "dbt")
    records = m.dataset(model, description="From dbt.", owners=[m.user_urn("cy")])
    desk.catalog.ingest([*records, *m.siblings(model, desk.ORDERS)])
    card = await desk.dictate("New.")
    assert "the dbt twin" in to_text(card.body) and "From dbt." in to_text(card.body)
    await desk.press("approve", card, by="Cy")
    assert (await desk.read(model)).description == "New."
    assert not (await desk.read()).edited_description


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("set the description of orders to:", "Give me the text"),
        ("set the description of orders to: " + "x" * 3001, "3,001 characters"),
        ("set the description of orders to: Orders. From the tills.", "already"),
        ("set the description of orders.zebra to: Stripes.", "zebra"),
        ("set the description of the zebra column of orders to: Stripes.", "column"),
        ("set the description of giraffes to: Tall.", "giraffes"),
        ("raise an incident on orders", "Say what is wrong"),
        ("resolve the incident on orders", "no active incident"),
        ("save this report", "no report"),
        ("save this fact", "remember"),
        ("save this", "nothing to save"),
        ("publish the hot paths", "no hot paths"),
        ("approve", "buttons"),
    ],
    ids=lambda text: text[:60],
)
async def test_what_cannot_be_proposed_is_explained(desk, typed, told):
    answer = await desk.say(typed)
    assert told in to_text(answer.body) and not answer.proposals


@pytest.mark.parametrize("named", ["the big table", "orders and refunds", "everything"])
async def test_the_threads_asset_does_not_stand_in_for_words_that_name_another(desk, named):
    await desk.say("who owns orders?")
    answer = await desk.say(f"set the description of {named} to: New.")
    assert answer.body and not answer.proposals
    assert (await desk.say("set the description of this table to: New.")).proposals


async def test_a_choice_between_namesakes_keeps_the_dictated_text(desk):
    other = m.dataset_urn("canteen.lunch.orders", "mysql")
    desk.catalog.ingest(m.dataset(other, description="Sandwiches.", columns=["filling"]))
    assert (await desk.say("set the description of orders to: New.")).route is Route.CLARIFY
    answer = await desk.say("mysql", addressed=False)
    assert answer.subjects == (other,) and answer.proposals[0].editable_text == "New."


async def test_the_longest_description_is_shown_whole_over_a_longer_one(desk):
    desk.edit_in_datahub("An old sentence. " * 5000)
    text = "<!channel> & *so* " * 166 + "The very end"
    card = await desk.dictate(text)
    assert len(text) == 3000 and fitted(card.body) == card.body
    assert "".join(b.text for b in card.body if isinstance(b, Preformatted)) == text
    assert "mrkdwn" not in json.dumps(to_message(card.body))


async def test_overheard_talk_is_left_alone_and_an_overheard_command_is_not(desk):
    await desk.say("who owns orders?")
    for talk in [
        "document everything please",
        "approved",
        "write it up",
        "close the zoom incident",
    ]:
        assert (await desk.say(talk, addressed=False)).route is Route.SILENT, talk
    assert (await desk.say("set its description to: New.", addressed=False)).proposals


async def test_a_draft_rests_on_schema_lineage_and_facts(desk):
    await desk.say("remember: refunds is rebuilt at 02:15 UTC")
    await desk.press("approve", await desk.propose("document refunds"))
    text = (await desk.read(desk.REFUNDS)).description
    for part in ["built from landing", "landing: What the tills send.", "02:15", "Drafted by"]:
        assert part in text


async def test_a_draft_keeps_a_persons_text_and_replaces_an_earlier_draft(desk):
    await desk.press("approve", await desk.propose("document orders"))
    desk.restart(model=(model := ScriptedModel("Holds what was ordered.")))
    card = await desk.propose("document orders")
    assert f"Drafted by the model {model.name}" in to_text(card.body)
    assert card.editable_text == (
        "Orders. From the tills.\n\n"
        f"Holds what was ordered. (Drafted by Mycelium with the model {model.name}.)"
    )


async def test_a_draft_does_without_a_model_that_fails(desk):
    desk.restart(model=ScriptedModel(ModelError("Down.")))
    card = await desk.propose("document refunds")
    assert "built from landing" in card.editable_text and "model" not in card.editable_text


async def test_a_report_is_offered_compactly_and_written_exactly_as_shown(desk):
    [card] = (await desk.say(STALE)).proposals
    assert len(to_text(card.body)) < 700 and not await documents(desk)
    exact = await desk.press("show", card, by="Cy")
    await desk.press("approve", card)
    [document] = await documents(desk)
    assert document.title.startswith("Investigation: orders")
    assert document.text == "".join(b.text for b in exact.body if isinstance(b, Preformatted))
    assert await documents(desk, desk.RAW) == (document,)
    assert await tags(desk) == ["mycelium-investigated"] * 2
    await desk.press("undo", card)
    assert not await documents(desk) and not await tags(desk)


async def test_offers_are_not_repeated_but_survive_a_retry(desk):
    first = await desk.say("why is refunds stale?", key="asked")
    assert [bool(card.editable_text) for card in first.proposals] == [False, True]
    assert (await desk.say("why is refunds stale?", key="asked")).proposals == first.proposals
    assert not (await desk.say("why is refunds stale?", thread="C1/2")).proposals


async def test_no_description_is_offered_where_no_source_explains_the_asset(desk):
    desk.catalog.ingest(m.dataset(desk.RAW))
    assert [c.editable_text for c in (await desk.say("why is refunds stale?")).proposals] == [None]


async def test_a_half_written_report_says_what_stands_and_is_resumed(desk, faulty):
    card = await desk.propose(STALE)
    desk.restart(faulty(desk.catalog, SetTag, CatalogRefusal("Grant Edit Tags.")))
    told = to_text((await desk.press("approve", card)).body)
    assert "Stands: the document" in told and "Not written: the tag" in told and "Grant" in told
    desk.restart(faulty(desk.catalog, SaveDocument, AssertionError("written twice")))
    await desk.press("approve", card, by="Dee")
    assert len(await tags(desk)) == 2 and (await desk.events()).count("written") == 3


async def test_a_tag_stays_until_the_last_report_that_needs_it_is_undone(desk):
    cards = [await desk.propose(STALE), await desk.propose("why is refunds stale?")]
    for card in cards:
        await desk.press("approve", card)
    await desk.press("undo", cards[0])
    assert (await desk.read(desk.RAW)).tags and not (await desk.read()).tags
    await desk.press("undo", cards[1])
    assert not await tags(desk)


async def test_without_documents_the_assets_link_to_the_thread(desk, monkeypatch):
    async def no():
        return False

    monkeypatch.setattr(desk.catalog, "has_documents", no)
    answer = await desk.say(STALE)
    [card] = answer.proposals
    assert "no documents" in to_text(card.body) and desk.LINK in to_text(card.body)
    await desk.press("approve", card)
    orders = await desk.read(desk.ORDERS, Part.DOCUMENTS)
    assert [link.url for link in orders.links] == [desk.LINK] and not orders.documents
    await desk.press("undo", card)
    assert not (await desk.read(desk.ORDERS, Part.DOCUMENTS)).links
    turn = desk.assistant.begin(Question())
    refusal = await desk.assistant.handle(turn, ProposeReport(report_id=answer.report.id))
    assert "1.4" in to_text(refusal.body) and not refusal.proposals


async def test_save_this_takes_the_fact_just_taught(desk):
    await desk.say("remember: orders is rebuilt at 02:15 UTC", by="Bo")
    await desk.press("approve", await desk.propose("save this"))
    [document] = await documents(desk)
    assert document.title.startswith("Note on orders")
    assert "02:15" in document.text and "Bo" in document.text


async def test_save_this_takes_the_thread_and_saving_again_updates_it(desk):
    await desk.say("who owns orders?")
    await desk.press("approve", await desk.propose("save this"))
    await desk.say("we reran it by hand", by="Bo", addressed=False)
    again = await desk.propose("save this thread")
    assert "+ > we reran it by hand" in to_text(again.body)
    await desk.press("approve", again)
    [document] = await documents(desk)
    assert "reran" in document.text and "save this" not in document.text
    await desk.press("undo", again)
    [document] = await documents(desk)
    assert "who owns orders?" in document.text and "reran" not in document.text


@pytest.mark.parametrize("talk", ["word " * 1700, "* " * 3900])
async def test_a_thread_too_long_to_show_whole_is_refused(desk, talk):
    await desk.say(talk, addressed=False)
    answer = await desk.say("save this thread")
    assert "characters" in to_text(answer.body) and not answer.proposals


async def test_an_incident_is_raised_resolved_and_reopened(desk):
    raised = await desk.propose("raise an incident on orders: Totals doubled\nSince Monday.")
    await desk.press("approve", raised)
    assert await active(desk) == ["Totals doubled"]
    resolved = await desk.propose("resolve the incident: Backfilled.")
    await desk.press("approve", resolved)
    assert await active(desk) == []
    await desk.press("undo", resolved)
    assert await active(desk) == ["Totals doubled"]
    await desk.press("undo", raised)
    assert await active(desk) == []


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("resolve the incident on orders, we backfilled", "we backfilled"),
        ("the incident on orders is fixed, close it", "Resolved through Mycelium."),
        ("can you mark the orders incident as resolved? Rerun at 9", "Rerun at 9"),
        ("close out the open incident for orders: Rerun, thanks", "Rerun"),
        ("orders is fine again, please resolve its incident", "Resolved through Mycelium."),
        ("the incident on orders should be closed", "Resolved through Mycelium."),
        ("is the incident on orders resolved?", None),
        ("Bo closed the incident on orders", None),
        ("don't resolve the incident on orders yet", None),
        ("the incident on orders should be fixed by tonight", None),
    ],
)
async def test_ways_to_resolve_an_incident_and_to_talk_about_it(desk, typed, message):
    desk.catalog.ingest(m.incident(desk.ORDERS, "Late", desk.NOW - timedelta(hours=1)))
    cards = [c for c in (await desk.say(typed)).proposals if "Resolve an" in to_text(c.body)]
    assert [card.editable_text for card in cards] == [message] * bool(message)


async def test_under_a_report_an_incident_takes_the_verdict(desk):
    report = (await desk.say(STALE)).report
    text = (await desk.propose("raise an incident")).editable_text
    assert text.startswith(f"Fault traced to landing\n{report.verdict}")


async def test_one_of_several_incidents_is_chosen(desk):
    for title in ["Late", "Doubled"]:
        desk.catalog.ingest(m.incident(desk.ORDERS, title, desk.NOW - timedelta(hours=1)))
    choice = await desk.say("resolve the incident on orders")
    [late] = [button for button in choice.body[-1].buttons if button.label == "Late"]
    await desk.press("approve", (await desk.say(action=late.action)).proposals[0])
    assert await active(desk) == ["Doubled"]


async def test_hot_paths_need_an_approver_state_their_caveats_and_cool(desk, clock):
    async def weighed():
        entities = await desk.catalog.get([desk.RAW, desk.ORDERS, desk.REFUNDS])
        return {e.name: p.name for e in entities.values() for p in e.properties}

    await desk.say(STALE)
    card = await desk.propose("publish the hot paths")
    await desk.press("approve", card, by="Ana")
    assert not await weighed()
    await desk.press("approve", card, by="Dee")
    assert await weighed() == dict.fromkeys(["landing", "orders"], "mycelium.pathWeight")
    assert "Traffic is not correctness" in (await documents(desk))[0].text

    clock.advance(days=900)
    await desk.say("why is refunds stale?")
    await desk.press("approve", await desk.propose("publish the hot paths"), by="Dee")
    assert set(await weighed()) == {"landing", "refunds"}


async def test_drift_proposes_one_correction_in_the_original_thread(desk):
    await desk.press("approve", await desk.propose(STALE))
    await desk.press("approve", await desk.dictate("Our own write is not drift."))
    assert await desk.assistant.sweep() == []
    [before] = await documents(desk)

    desk.catalog.ingest(m.schema(desk.RAW, ["till_id"]))
    [card] = [card for answer in await desk.assistant.sweep() for card in answer.proposals]
    assert card.thread == "C1/1" and "till_id" in to_text(card.body)
    assert [answer.proposals for answer in await desk.assistant.sweep()] == [(card,)]
    assert await documents(desk) == (before,)
    await desk.press("approve", card)
    assert await desk.assistant.sweep() == []
    [after] = await documents(desk)
    kept, block, _ = before.text.partition("\n\nFor Mycelium")
    assert block and "Correction" in after.text and after.text.endswith(kept)


async def test_a_report_that_was_never_saved_is_withdrawn_and_needs_no_correction(desk):
    offered = await desk.propose(STALE)
    desk.catalog.ingest(m.schema(desk.RAW, ["till_id"]))

    [card] = [card for answer in await desk.assistant.sweep() for card in answer.proposals]

    assert card.id == offered.id and not card.is_open and "till_id" in to_text(card.body)
    assert await desk.assistant.sweep() == []
    for verb in ("approve", "renew"):
        assert "was withdrawn" in to_text((await desk.press(verb, card)).body)
    assert not await documents(desk)


async def test_an_expired_report_that_has_drifted_is_not_proposed_again(desk, clock):
    card = await desk.propose(STALE)
    clock.advance(days=8)
    await desk.assistant.sweep()
    desk.catalog.ingest(m.schema(desk.RAW, ["till_id"]))

    answer = await desk.press("renew", card)

    assert "will not propose that again" in to_text(answer.body) and not answer.proposals


async def test_erasing_a_fact_leaves_what_was_written_and_other_peoples_proposals(desk, clock):
    earlier = await desk.dictate("Orders excludes vouchers.", by="Dee")
    clock.advance(minutes=1)
    await desk.say("remember: orders excludes vouchers")
    await desk.press("approve", saved := await desk.propose("save this fact"))

    await desk.say("erase that")

    assert "Proposal" in await desk.shows(earlier)
    assert "Undone" in to_text((await desk.press("undo", saved)).body)
