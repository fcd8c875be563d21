"""What an entity is called, and what it links to, from its own aspects."""

from collections.abc import Iterator, Sequence

from core.catalog.stored.shapes import Aspects, Field, destinations
from core.domain.urns import Kind, Urn, id_of, key_of, kind_of, platform_of

PEOPLE = ("urn:li:corpuser:", "urn:li:corpGroup:")


def name_of(urn: Urn, held: Aspects) -> str:
    info = held.info
    return (
        held.edits.display_name
        or info.display_name
        or info.full_name
        or info.name
        or (info.title if kind_of(urn) is not Kind.USER else "")  # a person's is their job
        or id_of(urn)
    )


def description_of(held: Aspects) -> str:
    return held.info.description or held.info.definition or held.info.contents.text


def platform_for(urn: Urn, held: Aspects) -> str:
    return platform_of(urn) or held.data_platform_instance.platform.rpartition(":")[2]


def links_of(urn: Urn, held: Aspects) -> Iterator[tuple[str, Sequence[Urn]]]:
    """By role, the entities that its own aspects name."""
    kind, info = kind_of(urn), held.info
    if kind is Kind.DATASET:
        yield "reads", [upstream.dataset for upstream in held.upstream_lineage.upstreams]
    elif kind is Kind.JOB:
        job = held.data_job_input_output
        yield "reads", destinations(job.input_datasets, job.input_dataset_edges)
        yield "reads", destinations(job.input_datajobs, job.input_datajob_edges)
        yield "writes", destinations(job.output_datasets, job.output_dataset_edges)
        yield "joins", key_of(urn)[:1]
    elif kind is Kind.CHART:
        inputs = (item if isinstance(item, str) else item.get("string", "") for item in info.inputs)
        yield "reads", destinations(tuple(inputs), info.input_edges)
    elif kind is Kind.DASHBOARD:
        yield "reads", destinations(info.charts, info.chart_edges)
        yield "reads", destinations(info.datasets, info.dataset_edges + info.dashboards)
    elif kind is Kind.USER:
        yield "joins", held.group_membership.groups + held.native_group_membership.native_groups
    elif kind is Kind.DOCUMENT:
        yield "describes", [related.asset for related in info.related_assets]
    elif kind is Kind.INCIDENT:
        yield "affects", info.entities
    elif kind is Kind.DATA_PRODUCT:
        yield "offers", destinations((), info.assets)
    elif held.assertion_info:
        yield "checks", [held.assertion_info.check.dataset or held.assertion_info.check.entity]
    else:
        yield "reads", info.sources + info.ml_features + info.training_jobs
        yield "queries", [subject.entity for subject in held.query_subjects.subjects]
        if template := held.data_process_instance_relationships.parent_template:
            yield "runs", [template]


def is_live(urn: Urn, held: Aspects | None) -> bool:
    """Whether it exists, is not deleted, and is no draft."""
    return held is not None and not held.status.removed and is_published(urn, held)


def is_published(urn: Urn, held: Aspects) -> bool:
    return kind_of(urn) is not Kind.DOCUMENT or held.info.state.state == "PUBLISHED"


def targets(urn: Urn, held: Aspects, role: str) -> list[Urn]:
    return [target for each, found in links_of(urn, held) if each == role for target in found]


def parent_of(urn: Urn, held: Aspects) -> Urn:
    if kind_of(urn) is Kind.JOB:
        return key_of(urn)[0]
    return held.container.container or held.info.parent_node or held.info.parent_domain


def listed_members(urn: Urn, held: Aspects) -> list[Urn]:
    """A data product's assets or a dashboard's charts. Other members name what they belong to."""
    if kind_of(urn) is Kind.DASHBOARD:
        return destinations(held.info.charts, held.info.chart_edges)
    return destinations((), held.info.assets)


def named_by(urn: Urn, held: Aspects, with_members: bool) -> Iterator[Urn]:
    """The entities whose names its own entity shows."""
    for owner in held.ownership.owners:
        yield from filter(None, (owner.owner, owner.type_urn))
    edited = held.editable_schema_metadata.editable_schema_field_info
    labelled: tuple[Aspects | Field, ...] = (held, *held.schema_metadata.fields, *edited)
    for each in labelled:
        for tag in each.global_tags.tags:
            yield tag.tag
        for term in each.glossary_terms.terms:
            yield term.urn
    for assignment in held.structured_properties.properties:
        yield assignment.property_urn
        yield from (
            v for v in assignment.plain_values if isinstance(v, str) and v.startswith(PEOPLE)
        )
    yield from held.domains.domains[:1]
    yield from filter(None, [parent_of(urn, held)])
    yield from held.group_membership.groups + held.native_group_membership.native_groups
    yield from (item.test for item in held.test_results.failing + held.test_results.passing)
    if with_members:
        yield from listed_members(urn, held)
