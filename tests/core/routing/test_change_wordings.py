"""From people's words to the proposal on the card, or to none."""

from pathlib import Path

import pytest

from core.domain.conversation import Question
from core.domain.layout import text_of
from core.domain.people import Person
from core.routing.changes.asking import MODEL
from core.routing.linear import weights_of
from scripts.appeals import fingerprint

MAYA = Person("U1", "Maya Lindqvist", "maya@example.com")


def wordings():
    for line in Path(__file__).with_name("change_wordings.txt").read_text("utf-8").splitlines():
        if line.startswith("= "):
            expected = line[2:].strip()
        elif line.strip() and not line.startswith("#"):
            yield line.replace("\\n", "\n"), expected


def shown(card):
    title = text_of(card.body[0].line).removeprefix("Proposal: ")
    return title if card.editable_text is None else f"{title} | {card.editable_text}".strip()


async def test_each_wording_proposes_exactly_what_was_meant(make_assistant, sample):
    assistant, wrong = make_assistant(sample, mycelium_writeback_enabled=True), []
    for typed, expected in wordings():
        answer = await assistant.ask(Question(typed, asker=MAYA))
        proposed = " && ".join(map(shown, answer.proposals)) or "nothing"
        if proposed != expected:
            wrong.append(f"{typed!r} gave {proposed!r}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("said", "route"),
    [
        ("don't tag daily_revenue as PII yet, legal is still reviewing it", "lookup"),
        ("who changed the description of daily_revenue last?", "lookup"),
        ("was the PII tag ever removed from daily_revenue?", "lookup"),
        ("I raised an incident on daily_revenue this morning already, just fyi", "lookup"),
        ("we removed Kenji Morita from daily_revenue last month, right?", "lookup"),
        ("no need to add an owner to daily_revenue, we're deleting it", "lookup"),
        ("daily_revenue has been stale since we changed its owner", "investigation"),
        ("I raised an incident already. Why is daily_revenue stale?", "investigation"),
        ("the owner of daily_revenue says that its totals are doubled", "investigation"),
        ("rows with tags keep vanishing from daily_revenue, what broke?", "investigation"),
    ],
)
async def test_talk_of_an_edit_is_no_fault_to_investigate(make_assistant, sample, said, route):
    assistant = make_assistant(sample, mycelium_writeback_enabled=True)
    answer = await assistant.ask(Question(said, asker=MAYA, thread="C1:1"))
    assert answer.route == route
    assert route == "investigation" or not answer.proposals


@pytest.mark.parametrize("is_on", [True, False])
@pytest.mark.parametrize(
    "said",
    [
        "need to map an email domain like acme.com to the customer org",
        "I want to link a web domain to the company behind it",
        "we need to assign an owner to every stolen bike",
        "map a sender domain like example.org to an employer",
    ],
)
async def test_a_need_that_names_no_asset_is_no_request(make_assistant, sample, said, is_on):
    assistant = make_assistant(sample, mycelium_writeback_enabled=is_on)
    answer = await assistant.ask(Question(said, asker=MAYA))
    assert answer.route != "writeback" and not answer.proposals
    assert "which asset this is" not in text_of(answer.body[0].line)


async def test_a_plan_for_an_asset_is_told_that_write_back_is_off(make_assistant, sample):
    said = Question("I want to tag Revenue Overview as PII", asker=MAYA)
    assert (await make_assistant(sample).ask(said)).route == "writeback"


def test_the_model_has_learned_from_todays_wordings():
    assert weights_of(MODEL)["fingerprint"][0] == fingerprint(), "run python -m scripts.appeals"


async def test_a_report_that_was_only_a_guess_offers_no_write(make_assistant, sample):
    assistant = make_assistant(sample, mycelium_writeback_enabled=True)
    said = "Finance were grumbling about daily_revenue in the meeting today"
    answer = await assistant.ask(Question(said, asker=MAYA, thread="C1:1"))
    assert answer.hedged and answer.report.suspects and not answer.proposals
