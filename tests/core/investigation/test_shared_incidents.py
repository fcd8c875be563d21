import json
from datetime import UTC, datetime

from tests.support.estate import report_on, turn_on
from tests.support.gms import serve_gms

AS_OF = datetime(2026, 6, 1, 9, tzinfo=UTC)


async def test_both_backends_name_the_labelled_suspects(shared, open_catalog, db):
    folder = shared / "cases" / "incidents"
    embedded = open_catalog(folder / "catalog.json", AS_OF)
    async with serve_gms(embedded) as gms:
        live = gms.connect()
        for case in map(json.loads, (folder / "cases.jsonl").read_text("utf-8").splitlines()):
            here, there = [
                await report_on(catalog, db, case["subjects"][0], turn=turn_on(catalog, AS_OF))
                for catalog in (embedded, live)
            ]
            assert (there.suspects, there.severity) == (here.suspects, here.severity), case["id"]
            first = [suspect.asset.urn for suspect in here.suspects[:1]]
            assert set(first) & set(case["causes"]) or first == case["causes"] == [], case["id"]
        await live.close()
