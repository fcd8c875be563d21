import json
import re
from collections import Counter

import pytest

from blocks.text import to_text
from core.catalog.sample import WHY_EDITED, records
from core.domain.conversation import Question
from core.domain.entities import Part, Query
from core.domain.urns import Kind
from tests.support.estate import suspects


def test_datahub_accepts_every_record_and_knows_every_field(monkeypatch):
    monkeypatch.setenv("DATAHUB_TELEMETRY_ENABLED", "false")
    from datahub.emitter.mcp import MetadataChangeProposalWrapper

    def keys(value):
        if isinstance(value, dict):
            return {*value, *(f"{k}.{inner}" for k, v in value.items() for inner in keys(v))}
        return {key for item in value for key in keys(item)} if isinstance(value, list) else set()

    for record in records():
        parsed = MetadataChangeProposalWrapper.from_obj(json.loads(json.dumps(record)))
        assert isinstance(parsed, MetadataChangeProposalWrapper), record
        assert parsed.validate(), record
        kept = parsed.to_obj(simplified_structure=True)["aspect"]["json"]
        assert keys(record["aspect"]["json"]) <= keys(kept), record


def test_nothing_refers_to_an_entity_or_column_that_is_missing():
    everything = list(records())
    known = {record["entityUrn"] for record in everything} | {"urn:li:corpuser:datahub"}
    known |= {
        f"urn:li:schemaField:({record['entityUrn']},{field['fieldPath']})"
        for record in everything
        for field in record["aspect"]["json"].get("fields", ())
        if record["aspectName"] == "schemaMetadata"
    }
    named = re.findall(
        r'"(urn:li:(?!dataPlatform|dataType|entityType)[^"]+)"', json.dumps(everything)
    )
    assert set(named) - known == set()


def test_it_is_a_whole_company_and_the_same_every_time():
    kinds = Counter(kind for kind, _ in {(r["entityType"], r["entityUrn"]) for r in records()})
    assert sum(kinds[kind] for kind in ("dataset", "dataJob", "dashboard", "chart")) >= 60
    assert list(records()) == list(records())


@pytest.mark.parametrize(
    ("question", "origins", "evidence"),
    [
        (WHY_EDITED, ["fleet_health"], ["SQL changed (a join)", "- left join repairs"]),
        ("the numbers in rider_retention look wrong", ["riders"], ["412,000 null rows"]),
        (
            "the numbers in promo_redemptions look wrong",
            ["promo_redemptions"],
            ["46 nulls in rider_id"],
        ),
        ("why is daily_revenue stale?", ["load_payments"], ["failed its last 2 runs"]),
        ("why is station_availability nearly empty?", ["dock_events"], ["61,000 rows"]),
        ("the numbers in fct_trips look wrong", [], []),
    ],
)
async def test_each_incident_is_traced_to_its_own_cause(
    sample, make_assistant, question, origins, evidence
):
    answer = await make_assistant(sample).ask(Question(question))
    assert suspects(answer.report) == origins
    assert [words for words in evidence if words not in to_text(answer.body)] == []


async def test_it_has_dbts_runs_failure_counts_and_source_freshness(sample):
    query = Query((Kind.DATASET,), names=("dim_riders", "payments"))
    [hits] = await sample.search([query], [Part.SIGNALS])
    latest = [check.results[0] for entity in hits.entities for check in entity.assertions]
    assert {(r.failures, bool(r.loaded_at)) for r in latest if r.status == "FAILURE"} == {
        (409_000, False),
        (None, True),
    }
    assert any(entity.dbt and entity.runs for entity in hits.entities)
