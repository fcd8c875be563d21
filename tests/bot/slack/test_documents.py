"""What becomes a DataHub document, and when it may no longer."""

import json


async def approve(live, card):
    await live.slack.click(live.owner, card, "Approve")
    await live.settle()


def card_in(messages):
    return next(message for message in reversed(messages) if "Approve" in message.buttons)


async def test_a_thread_between_people_is_saved_on_what_it_discusses(live):
    root = await live.slack.say(live.asker, "revenue looks low for March, anyone know why?")
    await live.slack.say(live.upstream_owner, "shop.stores closed on the 2nd", root)

    card = card_in(await live.ask("save this thread as a document", root))

    assert "Attached to revenue, stores." in card.words
    await approve(live, card)
    [found] = await live.ask("is there a runbook for stores?")
    assert "revenue looks low" in found.words


async def test_a_saved_thread_holds_each_of_the_bots_lines_once_and_no_card(live):
    report, *_ = await live.ask("why is revenue stale?")
    await live.ask("check again", report)

    card = card_in(await live.ask("save this thread", report))

    assert card.text.count("The fault most likely began") == 1
    assert "Save the report" not in card.words


async def test_a_report_whose_grounds_have_drifted_is_not_written(live):
    card = card_in(await live.ask("why is revenue stale?"))
    await live.stop()
    catalog = live.folder / "catalog.json"
    catalog.write_text(catalog.read_text().replace("amount_cents", "amount"))
    await live.start()

    await approve(live, card)

    refusal = live.slack.ephemerals(live.owner)[-1].words
    assert "I wrote nothing" in refusal and "column amount_cents is gone" in refusal
    assert "Withdrawn" in card.words and "amount_cents is gone" in card.words and not card.buttons
    assert "Investigation" not in json.dumps((await live.ask("any runbook for revenue?"))[0].blocks)


async def test_a_card_is_withdrawn_once_a_later_question_finds_the_drift(live):
    card = card_in(await live.ask("why is revenue stale?"))
    await live.stop()
    catalog = live.folder / "catalog.json"
    catalog.write_text(catalog.read_text().replace("amount_cents", "amount"))
    await live.start()

    fresh = card_in(await live.ask("why is revenue stale?"))

    assert "Withdrawn" in card.words and not card.buttons and "Approve" in fresh.buttons


async def test_the_bots_own_incident_is_no_change(live):
    report, *rest = await live.ask("why is revenue stale?")
    await approve(live, card_in(await live.ask("raise an incident", report)))

    again = await live.ask("why is revenue stale?")

    assert "From memory" in again[0].words and "is different" not in again[0].words
    assert not [message for message in again if "Approve" in message.buttons]
    await approve(live, card_in(rest))
    assert "Undo" in rest[-1].buttons
