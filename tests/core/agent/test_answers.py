"""Which questions reach the model, what is kept of its answers, and what it adds to a report."""

from dataclasses import replace

import pytest

from blocks.text import to_text
from core.agent.tools import intents, tools
from core.domain.audience import Audience
from core.domain.conversation import Question, Route, Utterance
from core.domain.layout import buttons_in
from core.domain.people import Person
from core.llm.budget import BudgetedModel
from core.llm.protocol import Reply, ToolCall
from tests.support import metadata as m
from tests.support.model import ScriptedModel

ADA = Person("U1", "Ada Moss")
ASKED = "Welche Quellen von sales haben keinen Besitzer?"
ANSWER = "`refunds` hat keinen Besitzer."


def call(tool, **arguments):
    return Reply("", (ToolCall(tool, arguments),))


SURVEY = call("survey", asset="sales", along="upstream")


def think_harder(answer):
    return next(b.action for b in buttons_in(answer.body) if b.label == "Think harder")


@pytest.mark.parametrize(
    ("text", "goes"),
    [
        ("who owns fct_trips?", False),
        ("which dashboards depend on fct_payments?", False),
        ("why is daily_revenue stale?", False),
        ("help", False),
        ("thanks!", False),
        ("remember: no_such_table is rebuilt on Mondays", False),
        ("which dashboards read PII from tables that have no owner?", True),
        ("who owns no_such_table?", True),
        ("explain fct_trips to a new analyst", True),
        ("кто владелец fct_trips?", True),
        ("why would the counts in fct_trips and stg_trips differ?", True),
    ],
)
async def test_the_rules_keep_what_they_understand(make_assistant, sample, text, goes):
    answer = await make_assistant(sample, ScriptedModel()).ask(Question(text, asker=ADA))
    assert bool(answer.cost.model_calls) == goes


async def test_narrow_use_has_no_tools_and_no_button(make_assistant, make_shop):
    model = ScriptedModel({"label": "owner"})
    assistant = make_assistant(make_shop(), model, mycelium_llm_use="narrow")
    answer = await assistant.ask(Question(ASKED, thread="t"))
    assert not answer.is_worked_out and "<question>" not in "".join(model.prompts)
    assert "Think harder" not in [button.label for button in buttons_in(answer.body)]


async def test_the_daily_cap_leaves_the_keyless_answer(make_assistant, make_shop, db, clock):
    model = BudgetedModel(ScriptedModel(SURVEY, ANSWER), db, 1, clock)
    text = to_text((await make_assistant(make_shop(), model).ask(Question(ASKED))).body)
    assert "model calls are spent" in text and "by the rules alone" in text


@pytest.mark.parametrize("intent", intents())
async def test_every_lookup_is_a_tool_that_works(make_assistant, sample, intent):
    model = ScriptedModel(call("lookup", intent=intent, asset=["fct_trips"]), "Fertig.")
    await make_assistant(sample, model).ask(Question("Was weißt du darüber?"))
    assert intent in tools(may_propose=False)[0].parameters["properties"]["intent"]["enum"]
    result = model.prompts[1].partition("<result>")[2].splitlines()[2:-1]
    assert result and not result[0].startswith("Error")


async def test_a_filter_is_given_by_name(make_assistant, make_shop):
    model = ScriptedModel(call("list_assets", kind="dataset", lacking=["Ravi Nair"]), ANSWER)
    await make_assistant(make_shop(), model).ask(Question(ASKED))
    result = model.prompts[1].partition("<result>")[2]
    assert "refunds" in result and "tills" not in result


async def test_long_sql_can_be_searched_to_its_end(make_assistant, make_catalog):
    urn, filler = m.dataset_urn("shop.sales"), "".join(f"  c{n},\n" for n in range(3000))
    logic = {"viewLogic": f"select\n{filler}  cents\nfrom tills\nwhere not is_void"}
    catalog = make_catalog([*m.dataset(urn), *m.record(urn, "viewProperties", logic)])
    model = ScriptedModel(call("lookup", intent="sql", asset="sales", find="where"), "Ja.")
    await make_assistant(catalog, model).ask(Question(ASKED))
    assert "from tills\nwhere not is_void" in model.prompts[1] and "c5," not in model.prompts[1]


async def test_garbled_text_breaks_nothing(make_assistant, make_shop):
    model = ScriptedModel(call("lookup", intent="search", topic="\ud83d\x00"), "Nichts \ud83d.")
    assistant, question = make_assistant(make_shop(), model), Question(f"{ASKED} {'x' * 30_000}")
    assert (await assistant.ask(question)).is_worked_out
    assert (await assistant.ask(question)).from_memory


async def test_a_name_is_not_made_real_by_asking_about_it(make_assistant, make_shop):
    asked = call("lookup", intent="column", asset="sales", column="gross_margin")
    said = "`sales` hat `net_cents`. Nimm `gross_margin`."
    answer = await make_assistant(make_shop(), ScriptedModel(asked, said, said)).ask(
        Question(ASKED)
    )
    assert "net_cents" in to_text(answer.body) and "gross_margin" not in to_text(answer.body)
    assert answer.hedged


async def test_a_name_from_the_question_is_marked_as_unconfirmed(make_assistant, make_shop):
    model = ScriptedModel("There is no `gift_cards`.")
    answer = await make_assistant(make_shop(), model).ask(Question("who owns gift_cards?"))
    assert "Not confirmed by the catalogue: gift_cards." in to_text(answer.body)
    assert answer.route is Route.NOT_FOUND


async def test_an_answer_is_kept_until_what_it_read_changes(make_assistant, make_shop, any_db):
    async def ask(shop, text=ASKED):
        model = ScriptedModel(SURVEY, ANSWER)
        return await make_assistant(shop, model, db=any_db).ask(Question(text))

    await ask(shop := make_shop())
    again = await ask(shop)
    assert again.from_memory and again.cost.model_calls == again.cost.context_tokens == 0
    assert "refunds hat keinen Besitzer" in to_text(again.body)
    assert (await ask(make_shop(about="Never read."))).from_memory
    assert not (await ask(shop, ASKED.replace("keinen", "einen"))).from_memory
    assert not (await ask(make_shop(refunds_owners=["ravi"]))).from_memory


async def test_a_kept_answer_carries_no_words_out_of_its_thread(make_assistant, make_shop):
    async def transcript():
        return [Utterance("Ada", "We are selling the company."), Utterance("Ada", ASKED)]

    model = ScriptedModel(SURVEY, f"{ANSWER} Klärt das vor dem Verkauf.", SURVEY, ANSWER)
    assistant = make_assistant(make_shop(), model)
    await assistant.ask(Question(ASKED, thread="private", transcript=transcript))
    assert "Ada: We are selling the company." in model.prompts[0]
    elsewhere = await assistant.ask(Question(ASKED, thread="public"))
    assert not elsewhere.from_memory and "Verkauf" not in to_text(elsewhere.body)
    assert (await assistant.ask(Question(ASKED, thread="public"))).from_memory


async def test_kept_answers_are_swept_away(make_assistant, make_shop, clock):
    assistant = make_assistant(make_shop(), ScriptedModel(SURVEY, ANSWER))
    await assistant.ask(Question(ASKED))
    clock.advance(days=31)
    await assistant.sweep()
    assert (await assistant.ask(Question(ASKED))).cost.model_calls


async def test_thinking_harder_drops_the_kept_answer(make_assistant, make_shop):
    model = ScriptedModel(SURVEY, ANSWER, SURVEY, "Nur `refunds`.")
    assistant, question = make_assistant(make_shop(), model), Question(ASKED, thread="t")
    pressed = Question(action=think_harder(await assistant.ask(question)), thread="t")
    assert to_text((await assistant.ask(pressed)).body).startswith("Nur refunds.")
    assert (await assistant.ask(replace(question, thread="u"))).cost.model_calls
    assert "The earlier answer stands" in to_text((await assistant.ask(pressed)).body)


async def test_it_means_what_the_model_spoke_of(make_assistant, make_shop):
    assistant = make_assistant(make_shop(), ScriptedModel(SURVEY, ANSWER))
    await assistant.ask(Question(ASKED, thread="t"))
    answer = await assistant.ask(Question("what columns does it have?", thread="t"))
    assert "refund_id" in to_text(answer.body)


async def test_a_hypothesis_leaves_the_report_as_it_was(make_assistant, make_shop):
    query = "select t.till_id, count(*) as copies\nfrom tills t group by 1 having count(*) > 1"
    said = f"Perhaps `tills` has `copies` of a row.\n```sql\n{query}\n```"
    model = ScriptedModel(call("zoom", asset="tills"), said)
    shop, question = make_shop(), Question("sales looks wrong", investigate=True)
    keyless = (await make_assistant(shop).ask(question)).report
    answer = await make_assistant(shop, model).ask(question)
    assert "A model's hypothesis:\nPerhaps tills has copies of a row." in to_text(answer.body)
    assert query in to_text(answer.body) and answer.route is Route.INVESTIGATION
    assert replace(answer.report, id=keyless.id) == keyless
    assert not (await make_assistant(shop, model).ask(question)).cost.model_calls


@pytest.mark.parametrize(("said", "stands"), [("REPORT", True), ("Es ist `daily_revenue`.", False)])
async def test_the_model_says_whether_a_doubted_report_was_wanted(
    make_assistant, sample, said, stands
):
    assistant = make_assistant(sample, ScriptedModel(said), mycelium_writeback_enabled=True)
    answer = await assistant.ask(Question("why is daily_revenue stale? 教えて", thread="t"))
    assert bool(answer.report) == stands and not answer.proposals
    assert "REPORT" not in to_text(answer.body)


async def test_the_model_is_told_and_repeats_only_what_its_audience_may_hear(
    make_assistant, make_shop
):
    script = [call("lookup", intent="owner", asset="refunds"), ANSWER]
    model = ScriptedModel({"contradictions": []}, *script, *script, *script)
    assistant, room = make_assistant(make_shop(), model), Audience("C1")
    await assistant.ask(Question("remember: tills is tiny", asker=ADA))
    secret = await assistant.ask(
        Question("remember: refunds hides the merger", asker=ADA, audience=room)
    )

    async def asked(audience):
        model.prompts.clear()
        answer = await assistant.ask(Question(ASKED, asker=ADA, audience=audience))
        assert answer.is_worked_out
        return answer.from_memory, "merger" in str(model.prompts)

    assert await asked(room) == (False, True)
    assert await asked(room) == (True, False)
    assert await asked(Audience()) == (False, False)
    assert await asked(Audience("C2")) == (True, False)

    await assistant.ask(Question(f"erase {secret.taught}", asker=ADA))
    assert await asked(room) == (False, False)
