from contextlib import suppress
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.catalog.embedded.patches import patched
from core.catalog.embedded.records import InvalidRecord
from core.domain.entities import Part
from tests.support import metadata as md

ORDERS, RAW = md.dataset_urn("shop.orders"), md.dataset_urn("shop.raw")
FILE = md.dataset_urn("bucket/a~b/orders", "s3")


def step(op, path, value=None):
    return {"op": op, "path": path, "value": value}


async def test_the_patches_that_acryl_datahub_builds_add_and_remove(make_catalog):
    from datahub.metadata import schema_classes as aspects
    from datahub.specific.dataset import DatasetPatchBuilder

    async def apply(builder):
        catalog.ingest(proposal.to_obj() for proposal in builder.build())
        orders = (await catalog.get([ORDERS], list(Part)))[ORDERS]
        return (
            orders.upstreams,
            [owner.name for owner in orders.owners],
            [label.name for label in orders.tags + orders.terms + orders.columns[0].tags],
            [edge.upstream.urn for edge in orders.column_edges],
            [each.values for each in orders.properties],
        )

    catalog = make_catalog(
        md.dataset(ORDERS, columns=["id"], upstreams=[RAW], owners=[md.user_urn("ana")], tags=["a"])
        + md.dataset(RAW)
        + md.dataset(FILE)
    )
    edge = aspects.FineGrainedLineageClass(
        "FIELD_SET", "FIELD", [md.field_urn(FILE, "id")], [md.field_urn(ORDERS, "id")]
    )
    adding = (
        DatasetPatchBuilder(ORDERS)
        .add_upstream_lineage(aspects.UpstreamClass(FILE, "COPY"))
        .add_owner(aspects.OwnerClass(md.user_urn("bo"), "DATA_STEWARD"))
        .add_tag(aspects.TagAssociationClass("urn:li:tag:b"))
        .add_term(aspects.GlossaryTermAssociationClass("urn:li:glossaryTerm:c"))
        .add_fine_grained_lineage(edge)
        .set_structured_property("urn:li:structuredProperty:sla", "Daily")
    )
    adding.for_field("id").add_tag(aspects.TagAssociationClass("urn:li:tag:d"))
    added = ((FILE, RAW), ["ana", "bo"], ["a", "b", "c", "d"], [FILE], [("Daily",)])
    assert await apply(adding) == added
    assert await apply(adding) == added
    removing = (
        DatasetPatchBuilder(ORDERS)
        .remove_upstream_lineage(FILE)
        .remove_owner(md.user_urn("ana"))
        .remove_tag("urn:li:tag:a")
        .remove_term("urn:li:glossaryTerm:c")
        .remove_fine_grained_lineage(edge)
        .remove_structured_property("urn:li:structuredProperty:sla")
    )
    removing.for_field("id").remove_tag("urn:li:tag:d")
    assert await apply(removing) == ((RAW,), ["bo"], ["b"], [], [])


def test_removing_one_column_edge_keeps_the_others_of_its_set():
    aspect = {"fineGrainedLineages": [{"upstreams": ["a", "b"], "downstreams": ["x", "y"]}]}
    result = patched(aspect, [step("remove", "/fineGrainedLineages/NONE/x/NONE/a")])
    assert {
        (up, down)
        for entry in result["fineGrainedLineages"]
        for up in entry["upstreams"]
        for down in entry["downstreams"]
    } == {("a", "y"), ("b", "x"), ("b", "y")}


def test_a_list_can_be_replaced_whole_and_removing_nothing_is_harmless():
    aspect = {"upstreams": [{"dataset": RAW}]}
    assert patched(aspect, [step("add", "/upstreams", {})]) == {"upstreams": []}
    assert patched({}, [step("remove", f"/upstreams/{RAW}")]) == {}


@pytest.mark.parametrize(
    "patch",
    ["text", [{}], [step("move", "/a")], [step("add", "a", 1)], [step("add", "/name/first", 1)]],
)
def test_a_malformed_patch_is_invalid(patch):
    with pytest.raises(InvalidRecord, match="patch: "):
        patched({"name": "orders"}, patch)


LISTS = ["upstreams", "tags", "siblings", "fields", "fineGrainedLineages", "domainAssociations"]
WORDS = st.sampled_from([*LISTS, "tag", "dataset", "downstreams", "NONE", "a", "0", "-", "", "~1"])
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=5,
)
PATHS = st.lists(WORDS, min_size=1, max_size=5).map(lambda parts: "/" + "/".join(parts))
STEPS = st.lists(st.builds(step, st.sampled_from(["add", "remove"]), PATHS, VALUES), max_size=4)
KEYS = st.dictionaries(WORDS, st.lists(WORDS, max_size=2), max_size=2)


@settings(max_examples=250)
@given(st.dictionaries(WORDS, VALUES, max_size=3), STEPS, KEYS)
def test_any_patch_applies_or_is_invalid_and_leaves_its_inputs_alone(aspect, steps, keys):
    before = deepcopy((aspect, steps))
    with suppress(InvalidRecord):
        assert isinstance(patched(aspect, {"patch": steps, "arrayPrimaryKeys": keys}), dict)
    assert (aspect, steps) == before


@given(st.lists(st.tuples(st.booleans(), st.text("a/~01", min_size=1, max_size=3))))
def test_a_keyed_list_behaves_as_an_ordered_set(changes):
    aspect, expected = {"tags": []}, {}
    for adds, tag in changes:
        path = "/tags/" + tag.replace("~", "~0").replace("/", "~1")
        aspect = patched(aspect, [step("add" if adds else "remove", path, {"tag": tag})])
        expected = expected | {tag: 1} if adds else {key: 1 for key in expected if key != tag}
    assert [entry["tag"] for entry in aspect["tags"]] == list(expected)
