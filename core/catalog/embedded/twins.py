"""Finds the dbt nodes and tables that are one asset, which connectors leave to the server."""

from collections.abc import Sequence

from core.catalog.embedded.records import to_json
from core.catalog.embedded.store import Store, json_list
from core.catalog.stored.shapes import Aspects
from core.domain.urns import Urn, id_of

_DATASET = "urn:li:dataset:(urn:li:dataPlatform:"
_DBT = f"{_DATASET}dbt,"
_MAY_HAVE_TWIN = f"""SELECT value AS item FROM json_each(?) WHERE value LIKE '{_DATASET}%'
    AND (value LIKE '{_DBT}%' OR EXISTS (SELECT 1 FROM aspects
        WHERE urn = value AND aspect = 'upstreamLineage' AND instr(json, '{_DBT}')))
    AND NOT EXISTS (SELECT 1 FROM aspects WHERE urn = value AND aspect = 'siblings')"""


def pair_twins(store: Store, urns: Sequence[Urn]) -> set[Urn]:
    """Returns the URNs that it paired, one of which may be new."""
    paired: set[str] = set()
    for urn in store.column(_MAY_HAVE_TWIN, json_list(urns)):
        twins = _unstated_twin(store, urn)
        if not twins or any(store.raw(u, "siblings") for u in twins):
            continue
        for own, other in (twins, twins[::-1]):
            aspect = to_json({"siblings": [other], "primary": own == twins[0]})
            store.db.execute(
                "INSERT OR REPLACE INTO aspects VALUES (?, 'siblings', 'siblings', 0, ?)",
                (own, aspect),
            )
        paired.update(twins)
    return paired


def _unstated_twin(store: Store, urn: Urn) -> tuple[Urn, Urn] | None:
    """The dbt node and the table that this URN is one of, where lineage or names show a pair."""
    held = store.aspects([urn], ["schemaMetadata", "viewProperties"]).get(urn) or Aspects()
    across = [
        u
        for u in held.upstream_lineage.upstreams
        if u.dataset.startswith(_DBT) != urn.startswith(_DBT)
    ]
    if not urn.startswith(_DBT):
        # A view also has the upstreams that the warehouse knows.
        same = [
            u
            for u in across
            if u.type == "COPY" or id_of(urn).casefold() == id_of(u.dataset).casefold()
        ]
        is_paired = len(same) == 1 and store.has_aspects(same[0].dataset)
        return (same[0].dataset, urn) if is_paired else None
    if any(subtype.casefold() == "source" for subtype in held.sub_types.type_names):
        return (urn, across[0].dataset) if len(across) == 1 else None
    # The warehouse's connector, where it runs second, erases the edge from the model.
    table = urn.replace(_DBT, f"{_DATASET}{held.info.custom_properties.get('manifest_adapter')},")
    return (urn, table) if store.has_aspects(table) else None
