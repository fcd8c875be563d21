import pytest

from core.domain.conversation import Question
from core.domain.people import Person
from tests.support import metadata as m
from tests.support.model import ScriptedModel

SQL = "select day, sum(cents) as net_cents from shop.tills where status <> 'void' group by day"


@pytest.fixture
def draft(make_assistant, make_catalog):
    tills, sales = m.dataset_urn("shop.tills"), m.dataset_urn("shop.sales")
    term = "urn:li:glossaryTerm:net"
    records = [
        *m.dataset(tills, description="What the tills send.", columns=["day", "cents", "status"]),
        *m.dataset(sales, columns=["day", "net_cents"], upstreams=[tills], terms=[term]),
        *m.record(sales, "viewProperties", {"viewLogic": SQL, "viewLanguage": "SQL"}),
        *m.record(term, "glossaryTermInfo", {"name": "Net", "definition": "After voids."}),
    ]

    async def drafted(model=None, **settings):
        catalog = make_catalog(records)
        assistant = make_assistant(catalog, model, mycelium_writeback_enabled=True, **settings)
        answer = await assistant.ask(Question("document sales", asker=Person("U1", "Ada")))
        return answer.proposals[0].editable_text

    return drafted


async def test_rules_give_the_grain_the_filters_and_the_sources(draft):
    text = await draft()
    for part in ["one row per day", "status <> 'void'", "built from tills", "What the tills send"]:
        assert part in text
    assert "net_cents" not in text


@pytest.mark.parametrize("use", ["full", "narrow"])
async def test_a_model_is_sent_the_sql_and_the_glossary_unless_its_use_is_narrow(draft, use):
    model = ScriptedModel("Daily takings from tills.")
    assert (await draft(model, mycelium_llm_use=use)).startswith("Daily takings from tills.")
    sent = [part in model.prompts[0] for part in (SQL, "'void'", "After voids", "one row per day")]
    assert sent == [use == "full"] * 4


async def test_a_draft_that_invents_gives_way_to_the_rules(draft):
    text = await draft(ScriptedModel("Built from gift_cards."))
    assert "gift_cards" not in text and "one row per day" in text
