"""Nights that real connectors recorded, diagnosed on both backends."""

import gzip
import json
from datetime import datetime

import pytest

from blocks.payload import to_payload
from bot.slack.text import readable
from core.domain.conversation import Question
from core.store.migrate import migrate
from core.store.sqlite import SqliteDatabase
from tests.conftest import SHARED
from tests.support import metadata as m
from tests.support.gms import serve_gms

FOLDER = SHARED / "cases/outages"
LINES = (FOLDER / "cases.jsonl").read_text("utf-8").splitlines() if FOLDER.is_dir() else []
CASES = [json.loads(line) for line in LINES]


def recorded(name):
    for file in sorted((FOLDER / name).iterdir()):
        yield from json.loads(gzip.decompress(file.read_bytes()))


@pytest.mark.parametrize("night", sorted({case["night"] for case in CASES}))
async def test_both_backends_name_the_same_suspects(
    night, make_catalog, make_assistant, clock, tmp_path
):
    cases = [case for case in CASES if case["night"] == night]
    clock.now = datetime.fromisoformat(cases[0]["as_of"])
    embedded = make_catalog(m.person("bystander"), clock.now)
    embedded.ingest([*recorded("history"), *recorded(night)])

    async def diagnose(catalog, case, name):
        db = SqliteDatabase(tmp_path / f"{name}-{case['id']}.db")  # with nothing remembered
        await migrate(db)
        question = Question(case["text"], readable(case["alert"] or {}))
        answer = to_payload(await make_assistant(catalog, db=db).ask(question))
        await db.close()
        return answer["route"], answer["subjects"], answer["suspects"]

    async with serve_gms(embedded) as gms:
        for case in cases:
            expected = await diagnose(embedded, case, "embedded")
            assert await diagnose(gms.connect(deadline=120), case, "live") == expected, case["id"]
            assert bool(expected[2]) == bool(case["causes"]), case["id"]
