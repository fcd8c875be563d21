import json
from datetime import UTC, datetime

from core.investigation.report import Concern
from tests.support.estate import report_on, turn_on
from tests.support.gms import serve_gms

AS_OF = datetime(2026, 6, 1, 9, tzinfo=UTC)


async def test_both_backends_name_the_same_suspects(shared, open_catalog, db):
    folder = shared / "cases" / "incidents"
    embedded = open_catalog(folder / "catalog.json", AS_OF)
    async with serve_gms(embedded) as gms:
        live = gms.connect()
        for case in map(json.loads, (folder / "cases.jsonl").read_text("utf-8").splitlines()):
            subject = case["subjects"][0]
            here, there = [
                await report_on(catalog, db, subject, Concern.WRONG, turn=turn_on(catalog, AS_OF))
                for catalog in (embedded, live)
            ]
            assert (there.suspects, there.severity) == (here.suspects, here.severity), case["id"]
            assert not case["causes"] or here.suspects[0].asset.urn in case["causes"], case["id"]
        await live.close()
