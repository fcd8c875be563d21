import asyncio
import json

import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.settings import Settings
from bot.wiring import open_services
from core.domain.conversation import Question
from tests.core.memory.shop import BEN, RAW, REVENUE, records
from tests.support import metadata as m


def run(*args):
    return CliRunner().invoke(main, ["memory", *args])


@pytest.fixture
def source(tmp_path, monkeypatch, clock):
    """A catalogue file, with one report and a corrected fact remembered about it."""
    path = tmp_path / "shop.json"
    path.write_text(json.dumps(records()))
    monkeypatch.setenv("MYCELIUM_CATALOG", str(path))

    async def talk():
        async with open_services(Settings(), clock=clock) as services:
            await services.assistant.ask(Question(subject=REVENUE, investigate=True))
            for time in ("02:15", "04:00"):
                told = Question(f"remember: revenue is rebuilt at {time}", asker=BEN)
                await services.assistant.ask(told)
                clock.advance(days=2)

    asyncio.run(talk())
    return path


def test_list_shows_what_is_believed_now_or_was_then(source):
    now, then = run("list", "MAIN.Revenue").output, run("list", "--at", "2026-09-16").output

    assert "04:00" in now and "02:15" not in now and "raw_payments" in now
    assert "02:15" in then and "04:00" not in then
    assert "superseded" in run("list", "--all").output
    assert "Only the newest 1" in run("list", "--limit", "1").output
    assert "No findings about other.revenue" in run("list", "other.revenue").output


def test_show_history_and_export_agree(source):
    report, old, new = map(json.loads, run("export").output.splitlines())

    assert (old["successor"], new["decisions"][0]["operation"]) == (new["id"], "SUPERSEDE")
    assert report["grounds"][RAW]["schema"] in run("show", report["id"]).output
    assert "from 2026-09-15 03:00 UTC until 2026-09-17 03:00 UTC" in run("show", old["id"]).output
    assert f"SUPERSEDE {new['id']}, replacing {old['id']}" in run("history", "revenue").output


def test_verify_names_drift_and_retires_only_the_report(source):
    clean = run("verify", "--exit-code")
    assert (clean.exit_code, clean.output.strip()) == (0, "2 findings: 2 unchanged, 0 drifted.")
    source.write_text(json.dumps(records() + m.ownership(REVENUE, [m.user_urn("zoe")])))

    result = run("verify", "--exit-code")

    assert result.exit_code == 10
    assert "revenue: owner Ana is gone, owner Zoe is new" in result.output
    assert "retired" in result.output and "kept, with a warning" in result.output


@pytest.mark.parametrize(
    ("args", "remedy"),
    [(["show", "nope"], "memory list"), (["list", "--at", "03/04/2026"], "2026-03-01")],
)
def test_bad_input_gets_its_remedy(args, remedy):
    result = run(*args)
    assert result.exit_code and remedy in result.output
