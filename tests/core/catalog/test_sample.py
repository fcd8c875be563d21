import json
import re
from collections import Counter

from core.catalog.sample import records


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
