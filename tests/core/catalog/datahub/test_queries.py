import re
from unicodedata import category

import graphql
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.catalog.datahub import queries
from core.catalog.datahub.search import kinds_for, search_input
from core.domain.entities import Part, Query
from core.domain.urns import Kind
from tests.support.gms.schema import complexity, full_schema, own_schema

SLOTS = {"Get": ["entities"], "Search": [*"abc"], "Walk": ["entities", *"abcd"]}


@pytest.mark.parametrize(("version", "documents"), [("1.0.0", False), ("1.5.0.2", True)])
def test_every_operation_is_valid_and_within_the_limit(shared, version, documents):
    schema = full_schema(shared / "datahub" / f"schema-v{version}.json")
    operations = queries.every_operation(documents)
    repeats = [queries.repeated(name, 100) for name in ("SavedQueries", "Exists")]
    for text in [*operations.values(), *repeats]:
        document = graphql.parse(text)
        assert graphql.validate(schema, document) == []
        assert complexity(document) <= 2000
    unused = {
        name
        for name, text in queries.definitions().items()
        if text not in "".join(operations.values())
    }
    assert {name for name in unused if documents or "Document" not in name} == set()


def test_the_old_schema_does_reject_documents(shared):
    schema = full_schema(shared / "datahub/schema-v1.0.0.json")
    assert graphql.validate(schema, graphql.parse(queries.every_operation(documents=True)["Get"]))


@pytest.mark.parametrize(("version", "documents"), [("1.0.0", False), ("1.5.0.2", True)])
def test_the_stand_ins_schema_is_a_part_of_the_real_one(shared, version, documents):
    real = full_schema(shared / "datahub" / f"schema-v{version}.json").type_map
    for name, own in own_schema(documents).type_map.items():
        assert set(getattr(own, "values", ())) <= set(getattr(real[name], "values", ())), name
        for key, field in getattr(own, "fields", {}).items():
            assert str(field.type) == str(real[name].fields[key].type), (name, key)
            for argument, value in getattr(field, "args", {}).items():
                assert str(value.type) == str(real[name].fields[key].args[argument].type)


@settings(max_examples=25)
@given(st.sampled_from(list(SLOTS)), st.sets(st.sampled_from(Part)), st.sets(st.sampled_from(Kind)))
def test_no_choice_of_parts_and_kinds_passes_the_limit(name, parts, left_out):
    slots = dict.fromkeys(SLOTS[name], set(Kind) - left_out)
    assert complexity(graphql.parse(queries.entity_read(name, slots, parts, True))) <= 2000


@given(
    st.lists(st.text() | st.text("ab .|()*", min_size=400, max_size=700), min_size=1, max_size=4)
)
def test_full_text_holds_only_words_and_fits(phrases):
    query = Query(phrases=tuple(phrases))
    if found := search_input(query, kinds_for(query, True)):
        assert len(found["query"]) <= 500
        # A combining mark is part of its word, though `\w` does not match it.
        text = "".join("a" if category(c).startswith("M") else c for c in found["query"])
        assert re.fullmatch(r"[\w ]+|\([\w ]+\)( \| \([\w ]+\))+", text)
