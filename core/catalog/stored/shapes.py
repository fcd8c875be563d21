"""The fields of DataHub's aspects that Mycelium reads. A record that does not fit is invalid."""

# msgspec passes `frozen` on to subclasses, which mypy does not know.
# mypy: disable-error-code="misc"

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from core.catalog.stored.assertions import AssertionInfo
from core.domain.clock import LATEST_MILLIS
from core.domain.urns import Urn

Millis = Annotated[int, Meta(ge=0, le=LATEST_MILLIS)]
_Moment = Annotated[int, Meta(ge=-(2**63), le=LATEST_MILLIS)]  # some tools write year 1 for "never"


class _Shape(Struct, rename="camel", frozen=True, gc=False):
    pass


class Stamp(_Shape):
    time: _Moment = 0


class _Edge(_Shape):
    destination_urn: Urn


class _Text(_Shape):
    text: str = ""
    value: str = ""


class _State(_Shape):
    state: str = ""
    last_updated: Stamp = Stamp()


class _Related(_Shape):
    asset: Urn


class Info(_Shape):
    """What `datasetProperties`, `chartInfo` and their like hold, whichever the entity has."""

    name: str = ""
    title: str = ""
    display_name: str = ""
    full_name: str = ""
    qualified_name: str = ""
    email: str = ""
    category: str = ""
    description: str = ""
    definition: str = ""
    contents: _Text = _Text()
    statement: _Text = _Text()
    external_url: str = ""
    dashboard_url: str = ""
    chart_url: str = ""
    type: str | dict[str, Any] = ""
    status: _State | str = ""
    created: Stamp = Stamp()
    last_modified: Stamp = Stamp()
    last_refreshed: _Moment = 0
    parent_node: Urn = ""
    parent_domain: Urn = ""
    entities: tuple[Urn, ...] = ()
    related_assets: tuple[_Related, ...] = ()
    assets: tuple[_Edge, ...] = ()
    inputs: tuple[Urn | dict[str, Urn], ...] = ()
    input_edges: tuple[_Edge, ...] = ()
    charts: tuple[Urn, ...] = ()
    chart_edges: tuple[_Edge, ...] = ()
    datasets: tuple[Urn, ...] = ()
    dataset_edges: tuple[_Edge, ...] = ()
    dashboards: tuple[_Edge, ...] = ()
    sources: tuple[Urn, ...] = ()
    ml_features: tuple[Urn, ...] = ()
    training_jobs: tuple[Urn, ...] = ()
    custom_properties: dict[str, Any] = {}

    @property
    def state(self) -> _State:
        return self.status if isinstance(self.status, _State) else _State()


class _Edits(_Shape):
    description: str | None = None
    display_name: str = ""


class _Tag(_Shape):
    tag: Urn


class _Tags(_Shape):
    tags: tuple[_Tag, ...] = ()


class _Term(_Shape):
    urn: Urn


class _Terms(_Shape):
    terms: tuple[_Term, ...] = ()


class Field(_Shape):
    field_path: str
    native_data_type: str = ""
    description: str | None = None
    nullable: bool = False
    is_part_of_key: bool = False
    global_tags: _Tags = _Tags()
    glossary_terms: _Terms = _Terms()


class _ForeignKey(_Shape):
    source_fields: tuple[Urn, ...] = ()
    foreign_dataset: Urn = ""
    foreign_fields: tuple[Urn, ...] = ()


class Schema(_Shape):
    fields: tuple[Field, ...] = ()
    primary_keys: tuple[str, ...] = ()
    foreign_keys: tuple[_ForeignKey, ...] = ()
    last_modified: Stamp = Stamp()


class _SchemaEdits(_Shape):
    editable_schema_field_info: tuple[Field, ...] = ()


class _Owner(_Shape):
    owner: Urn
    type: str = ""
    type_urn: Urn = ""


class _Value(_Shape):
    string: str = ""
    double: float | None = None

    @property
    def plain(self) -> str | float:
        return self.string if self.double is None else self.double


class _Assignment(_Shape):
    property_urn: Urn
    values: tuple[_Value | str | float, ...] = ()

    @property
    def plain_values(self) -> list[str | float]:
        plain = (value.plain if isinstance(value, _Value) else value for value in self.values)
        return [value for value in plain if value != ""]


class _Upstream(_Shape):
    dataset: Urn
    type: str = ""


class _FieldLineage(_Shape):
    upstreams: tuple[Urn, ...] = ()
    downstreams: tuple[Urn, ...] = ()


class _JobLineage(_Shape):
    input_datasets: tuple[Urn, ...] = ()
    input_dataset_edges: tuple[_Edge, ...] = ()
    input_datajobs: tuple[Urn, ...] = ()
    input_datajob_edges: tuple[_Edge, ...] = ()
    output_datasets: tuple[Urn, ...] = ()
    output_dataset_edges: tuple[_Edge, ...] = ()
    fine_grained_lineages: tuple[_FieldLineage, ...] = ()


class _Lineage(_Shape):
    upstreams: tuple[_Upstream, ...] = ()
    fine_grained_lineages: tuple[_FieldLineage, ...] = ()


class _InputField(_Shape):
    schema_field_urn: Urn = ""
    schema_field: Field | None = None


class _InputFields(_Shape):
    fields: tuple[_InputField, ...] = ()


class _Item(_Shape):
    """An entry of one of the simple lists."""

    url: str = ""
    description: str = ""
    documentation: str = ""
    test: Urn = ""
    entity: Urn = ""
    urn: Urn = ""


class _Lists(_Shape):
    owners: tuple[_Owner, ...] = ()
    properties: tuple[_Assignment, ...] = ()
    type_names: tuple[str, ...] = ()
    domains: tuple[Urn, ...] = ()
    groups: tuple[Urn, ...] = ()
    native_groups: tuple[Urn, ...] = ()
    elements: tuple[_Item, ...] = ()
    documentations: tuple[_Item, ...] = ()
    failing: tuple[_Item, ...] = ()
    passing: tuple[_Item, ...] = ()
    subjects: tuple[_Item, ...] = ()
    active_incident_details: tuple[_Item, ...] = ()
    resolved_incident_details: tuple[_Item, ...] = ()


class _Siblings(_Shape):
    siblings: tuple[Urn, ...] = ()
    primary: bool = False


class _Values(_Shape):
    removed: bool = False
    deprecated: bool = False
    note: str = ""
    replacement: Urn = ""
    decommission_time: int = 0
    container: Urn = ""
    parent_template: Urn = ""
    platform: Urn = ""


class Definition(_Shape):
    view_logic: str = ""
    formatted_view_logic: str = ""


class _CloudFigures(_Shape):
    queries: int | None = field(default=None, name="queryCountLast30Days")
    views: int | None = field(default=None, name="viewCountLast30Days")
    users: int | None = field(default=None, name="uniqueUserCountLast30Days")
    row_count: int | None = None
    size_in_bytes: int | None = None


class Aspects(_Shape):
    """One entity's aspects by their slot: the aspect's name, or `info` or `edits`."""

    info: Info = Info()
    edits: _Edits = _Edits()
    status: _Values = _Values()
    deprecation: _Values = _Values()
    container: _Values = _Values()
    data_platform_instance: _Values = _Values()
    data_process_instance_relationships: _Values = _Values()
    view_properties: Definition = Definition()
    ownership: _Lists = _Lists()
    structured_properties: _Lists = _Lists()
    sub_types: _Lists = _Lists()
    domains: _Lists = _Lists()
    group_membership: _Lists = _Lists()
    native_group_membership: _Lists = _Lists()
    institutional_memory: _Lists = _Lists()
    documentation: _Lists = _Lists()
    test_results: _Lists = _Lists()
    incidents_summary: _Lists = _Lists()
    query_subjects: _Lists = _Lists()
    global_tags: _Tags = _Tags()
    glossary_terms: _Terms = _Terms()
    siblings: _Siblings = _Siblings()
    schema_metadata: Schema = Schema()
    editable_schema_metadata: _SchemaEdits = _SchemaEdits()
    upstream_lineage: _Lineage = _Lineage()
    data_job_input_output: _JobLineage = _JobLineage()
    input_fields: _InputFields = _InputFields()
    assertion_info: AssertionInfo | None = None
    usage_features: _CloudFigures | None = None
    storage_features: _CloudFigures | None = None


class _Partition(_Shape):
    partition: str = "FULL_TABLE_SNAPSHOT"


class _Outcome(_Shape):
    type: str = ""
    external_url: str = ""
    native_results: dict[str, Any] = {}


class _FieldProfile(_Shape):
    field_path: str
    null_count: int | None = None
    unique_count: int | None = None
    min: str | float | None = None
    max: str | float | None = None
    mean: str | float | None = None
    stdev: str | float | None = None


class _UserCount(_Shape):
    user: Urn = ""


class Event(_Shape):
    """An entry of any time series."""

    timestamp_millis: Millis
    last_updated_timestamp: Millis = 0
    message_id: str = ""
    partition_spec: _Partition = _Partition()
    event_granularity: dict[str, Any] | None = None
    operation_type: str = ""
    custom_operation_type: str = ""
    num_affected_rows: int | None = None
    row_count: int | None = None
    size_in_bytes: int | None = None
    field_profiles: tuple[_FieldProfile, ...] = ()
    status: str = ""
    result: _Outcome = _Outcome()
    total_sql_queries: int | None = None
    views_count: int | None = None
    unique_user_count: int | None = None
    user_counts: tuple[_UserCount, ...] = ()


def destinations(urns: tuple[Urn, ...], edges: tuple[_Edge, ...]) -> list[Urn]:
    """DataHub lists neighbours in an old field of URNs, a newer one of edges, or both."""
    return [*urns, *(edge.destination_urn for edge in edges)]
