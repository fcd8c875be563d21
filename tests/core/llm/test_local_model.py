"""Opt-in: the prose loop against a real local server. docs/models.md says how to run it."""

import os

import pytest

from blocks.text import to_text
from core.domain.conversation import Question
from core.llm.providers import connect

SERVER = os.environ.get("MYCELIUM_TEST_MODEL_URL", "").rstrip("/")
pytestmark = pytest.mark.skipif(not SERVER, reason="MYCELIUM_TEST_MODEL_URL is not set")


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
@pytest.mark.parametrize(
    ("question", "origin"),
    [
        ("why is daily_revenue stale?", "load_payments"),
        ("station_availability looks wrong", "dock_events"),
        ("rider_retention looks wrong", "riders"),
    ],
)
async def test_the_facts_stand_whatever_the_model_says(
    make_assistant, sample, provider, question, origin
):
    model = connect(provider, "none", "local", SERVER + "/v1" * (provider == "openai"), 300)
    answer = await make_assistant(sample, model, mycelium_llm_use="narrow").ask(Question(question))
    await model.close()
    print(to_text(answer.body), answer.cost)
    assert answer.report.suspects[0].asset.name == origin
    assert answer.cost.model_calls >= 1 and "could not be reached" not in to_text(answer.body)
