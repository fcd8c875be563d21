import re
from unicodedata import category

import graphql
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.catalog.datahub import queries
from core.catalog.datahub.search import full_text
from tests.support.gms.schema import complexity, full_schema, own_schema


@pytest.mark.parametrize(("version", "documents"), [("1.0.0", False), ("1.5.0.2", True)])
def test_every_operation_is_valid_and_within_the_limit(shared, version, documents):
    schema = full_schema(shared / "datahub" / f"schema-v{version}.json")
    for name, text in queries.operations().items():
        document = graphql.parse(text)
        is_valid = not graphql.validate(schema, document)
        assert is_valid == (documents or "Document" not in name), name
        assert complexity(document) <= 2000


@pytest.mark.parametrize(("version", "documents"), [("1.0.0", False), ("1.5.0.2", True)])
def test_the_stand_ins_schema_is_a_part_of_the_real_one(shared, version, documents):
    real = full_schema(shared / "datahub" / f"schema-v{version}.json").type_map
    for name, own in own_schema(documents).type_map.items():
        assert set(getattr(own, "values", ())) <= set(getattr(real[name], "values", ())), name
        for key, field in getattr(own, "fields", {}).items():
            assert str(field.type) == str(real[name].fields[key].type), (name, key)
            for argument, value in getattr(field, "args", {}).items():
                assert str(value.type) == str(real[name].fields[key].args[argument].type)


@given(
    st.lists(st.text() | st.text("ab .|()*", min_size=400, max_size=700), min_size=1, max_size=4)
)
def test_full_text_holds_only_words_and_fits(phrases):
    if found := full_text(phrases):
        assert len(found) <= 500
        # A combining mark is part of its word, though `\w` does not match it.
        text = "".join("a" if category(c).startswith("M") else c for c in found)
        assert re.fullmatch(r"[\w ]+|\([\w ]+\)( \| \([\w ]+\))+", text)
