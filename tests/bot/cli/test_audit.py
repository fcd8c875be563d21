import asyncio
import csv
import io
import json
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.settings import load_settings
from bot.wiring import open_database
from core.writeback.audit import Entry, append

TEXTS = ["=SUM(A1)", " +1", "-1", "@x", "\tx", 'Zoë said, "two\nlines"']


def audit(*words):
    return CliRunner().invoke(main, ["audit", *words])


@pytest.fixture
def written():
    """One write a day, from 1 March."""

    def fill(tx):
        for day, text in enumerate(TEXTS, 1):
            at = datetime(2026, 3, day, tzinfo=UTC)
            append(tx, str(day), Entry(at, "p", "written", "U1", "Ana", "it", "", "old", text, ""))

    async def store():
        db = await open_database(load_settings())
        await db.transaction(fill)
        await db.close()

    asyncio.run(store())


def test_an_empty_log_says_so():
    assert "no entries" in audit().stdout


def test_csv_holds_no_formula_and_json_holds_the_exact_text(written):
    rows = csv.DictReader(io.StringIO(audit("-o", "CSV").stdout_bytes.decode("utf-8-sig")))
    assert [row["after"] for row in rows] == [*(f"'{text}" for text in TEXTS[:-1]), TEXTS[-1]]
    assert [row["after"] for row in json.loads(audit("-o", "json").stdout)] == TEXTS


@pytest.mark.parametrize(
    "since", ["2026-03-05", " 2026/03/05", "2026-03-05 00:00 UTC", "2026-03-05T02:00+02:00"]
)
def test_since_takes_a_date_as_people_write_it(written, since):
    assert len(json.loads(audit("--since", since, "-o", "json").stdout)) == 2


def test_an_ambiguous_date_is_refused_with_the_remedy():
    result = audit("--since", "03/05/2026")
    assert result.exit_code == 2 and "year first" in result.stderr


def test_a_limit_keeps_the_newest_and_says_that_there_are_more(written):
    result = audit("--limit", "1")
    assert "2026-03-06 00:00 UTC  Ana  written" in result.stdout and "03-05" not in result.stdout
    assert "--limit" in result.stderr
