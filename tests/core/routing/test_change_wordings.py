"""From people's words to the proposal on the card, or to none."""

from pathlib import Path

from core.domain.conversation import Question
from core.domain.layout import text_of
from core.domain.people import Person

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
