"""Both real SDKs, over loopback."""

import pytest
from pydantic import BaseModel

from bot.settings import Settings, SettingsError
from bot.wiring import open_model
from core.llm import failures
from core.llm.budget import BudgetedModel
from core.llm.openai_names import needs_responses
from core.llm.protocol import ModelError, Tool, ToolCall
from tests.support.model import ScriptedModel
from tests.support.provider import KEY, connected

ZOOM = Tool("zoom", "Look closer.", {"type": "object", "properties": {}})
each_provider = pytest.mark.parametrize("name", ["anthropic", "openai", "responses", "deepseek"])


class Verdict(BaseModel):
    clash: bool


@each_provider
async def test_text_tool_calls_and_structured_replies(name):
    async with connected(name) as (provider, model):
        provider.tool = ("zoom", {"asset": "orders"})
        assert (await model.complete("s", "p")).text == provider.text
        assert (await model.complete("s", "p", [ZOOM])).calls == (ToolCall(*provider.tool),)
        provider.text = '{"clash": true}'
        assert await model.structured("s", "p", Verdict) == Verdict(clash=True)
        provider.text = "I think so"
        with pytest.raises(ModelError, match="could not be read"):
            await model.structured("s", "p", Verdict)


@each_provider
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"status": 429}, "rate-limiting"),
        ({"status": 401}, "refused the API key"),
        ({"status": 500}, "HTTP 500"),
        ({"ending": "refused"}, "declined"),
        ({"ending": "cut off"}, "cut off"),
        ({"ending": "garbled"}, "model's reply"),
    ],
)
async def test_a_failure_is_worded_once_and_never_quotes_the_key(name, fault, words):
    async with connected(name) as (provider, model):
        vars(provider).update(fault)
        with pytest.raises(ModelError, match=words) as raised:
            await model.complete("s", "p")
    assert KEY not in str(raised.value)
    assert len(provider.requests) == 1


@each_provider
async def test_a_silent_provider_times_out(name):
    async with connected(name, seconds=0.05) as (provider, model):
        provider.ending = "silent"
        with pytest.raises(ModelError, match="did not answer"):
            await model.complete("s", "p")


@pytest.mark.parametrize(
    ("name", "model_name", "sent", "withheld"),
    [
        ("openai", "", {"store": False, "reasoning_effort": "none"}, "max_tokens"),
        ("openai", "llama3", {"max_tokens": failures.MAX_REPLY_TOKENS}, "reasoning_effort"),
        ("openai", "gpt-5-mini", {"store": False}, "reasoning_effort"),
        ("openai", "gpt-5.2-chat-latest", {}, "reasoning_effort"),
        ("openai", "gpt-6.3-astra", {"reasoning": {"effort": "low"}, "store": False}, "messages"),
        ("openai", "gpt-5.5-pro", {"store": False}, "reasoning"),
        ("deepseek", "", {"response_format": {"type": "json_object"}}, "store"),
    ],
)
async def test_each_server_gets_the_options_that_it_accepts(name, model_name, sent, withheld):
    async with connected(name, model_name) as (provider, model):
        provider.text = '{"clash": false}'
        await model.structured("s", "p", Verdict)
    assert sent.items() <= provider.requests[0].items()
    assert withheld not in provider.requests[0]


@pytest.mark.parametrize(
    ("name", "option"), [("openai", "reasoning_effort"), ("responses", "reasoning")]
)
async def test_an_effort_that_is_refused_is_asked_for_only_once(name, option):
    async with connected(name) as (provider, model):
        provider.unsupported = option
        for _ in range(2):
            assert (await model.complete("s", "p")).text == provider.text
        assert [option in sent for sent in provider.requests] == [True, False, False]
        provider.unsupported = "store"
        with pytest.raises(ModelError, match="HTTP 400"):
            await model.complete("s", "p")


@pytest.mark.parametrize(
    ("name", "mark"), [("anthropic", "cache_control"), ("responses", "prompt_cache_breakpoint")]
)
async def test_the_fixed_part_is_marked_for_the_cache_and_still_counted(name, mark):
    async with connected(name) as (provider, model):
        reply = await model.complete("fixed", "varying", [ZOOM])
    sent = provider.requests[0]
    [fixed] = sent.get("system") or sent["input"][0]["content"]
    assert fixed["text"] == "fixed" and mark in fixed
    assert reply.input_tokens == 1000


@pytest.mark.parametrize(
    ("name", "needs"), [("gpt-6-luna", True), ("o4-mini", True), ("gpt-4.1", False)]
)
def test_openai_itself_is_asked_through_responses_where_the_model_reasons(name, needs):
    assert needs_responses(name, "") == needs


async def test_the_daily_budget_is_shared_and_renews(any_db, clock):
    first, second = (BudgetedModel(ScriptedModel("a", "b"), any_db, 2, clock) for _ in range(2))
    await first.complete("s", "p")
    await second.complete("s", "p")
    with pytest.raises(ModelError, match="MYCELIUM_LLM_DAILY_CALLS"):
        await first.complete("s", "p")
    clock.advance(days=1)
    assert (await first.complete("s", "p")).text == "b"


def test_auto_takes_the_first_provider_with_a_key(db, clock):
    assert open_model(Settings(), db, clock) is None
    settings = Settings(deepseek_api_key="k", openai_api_key="k")
    assert open_model(settings, db, clock).name.startswith("gpt")


def test_naming_a_provider_without_its_key_is_an_error(db, clock):
    with pytest.raises(SettingsError, match="ANTHROPIC_API_KEY is not set"):
        open_model(Settings(mycelium_llm="anthropic", openai_api_key="k"), db, clock)
