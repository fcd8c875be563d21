import json
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from bot.cli import main
from tests.support.commands import PROGRAM, run, run_at_terminal

STALE = "daily_revenue is stale"


def answer_of(*args, **options):
    return json.loads(run(*args, "--output", "json", **options).stdout)


@pytest.mark.parametrize("name", main.list_commands(None))
def test_every_command_has_help_with_an_example(name):
    assert f"mycelium {name}" in run(name, "--help").stdout.partition("Example")[2]


def test_help_imports_nothing_heavy():
    script = "import sys, bot.cli; print({'pydantic', 'aiohttp', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_ask_uses_the_sample_and_says_so_apart_from_the_answer():
    result = run("ask", "who", "owns", "fct_trips?")
    assert "sample catalogue" in result.stderr
    assert result.stdout.startswith("fct_trips (") and "\x1b" not in result.stdout


def test_json_has_the_documented_keys():
    answer = answer_of("ask", "who owns fct_trips?")
    assert answer["route"] == "lookup" and "fct_trips" in answer["subjects"][0]
    assert (answer["suspects"], answer["severity"], answer["from_memory"]) == ([], None, False)
    assert set(answer["cost"]) == {"catalog_requests", "model_calls", "context_tokens", "ms"}


def test_a_wrong_setting_is_one_line():
    result = run("ask", "--llm", "anthropic", "--catalog", "sample", "hello")
    assert result.exit_code == 1
    assert result.stderr.count("\n") == 1 and "ANTHROPIC_API_KEY" in result.stderr


def test_the_exit_code_follows_the_severity_only_when_asked():
    severity = answer_of("triage", STALE)["severity"]
    assert run("triage", STALE, "--exit-code").exit_code == 9 + int(severity[1]) <= 12
    assert run("triage", STALE).exit_code == 0
    assert run("triage", "fct_trips", "--exit-code").exit_code == 0
    assert run("triage", "no_such_table is stale", "--exit-code").exit_code == 1


def test_triage_takes_a_urn_or_a_piped_alert():
    piped = answer_of("triage", "-", input="Freshness check failed for model daily_revenue\r\n")
    by_urn = answer_of("triage", "--subject", piped["subjects"][0])
    assert piped["suspects"][0]["name"] == by_urn["suspects"][0]["name"] == "load_payments"


def test_triage_writes_markdown_and_block_kit():
    assert "Not determined" in run("triage", STALE, "-o", "markdown").stdout
    assert json.loads(run("triage", STALE, "-o", "SLACK").stdout)["blocks"]


def test_triage_saves_a_report_only_when_allowed_and_confirmed(monkeypatch):
    def is_saved():
        return "Investigation: daily_revenue" in run("ask", "documents about daily_revenue").stdout

    assert "Write-back is off" in run("triage", STALE, "--writeback", "--yes").stderr
    monkeypatch.setenv("MYCELIUM_WRITEBACK_ENABLED", "true")
    assert "add --yes" in run("triage", STALE, "--writeback").stderr
    declined = run_at_terminal("triage", STALE, "--writeback", typed="show\nn")
    assert "The exact text of" in declined.stderr and declined.returncode == 0
    assert not is_saved()
    assert run("triage", STALE, "--writeback", "--yes").exit_code == 0
    assert is_saved()
    assert "(terminal)" in run("audit").stdout


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        catalogue_writes = ("CREATE TABLE writes", 'INSERT INTO "writes"')
        return sorted(s for s in connection.iterdump() if not s.startswith(catalogue_writes))


def test_a_backup_restores_whole_and_never_over_other_state(monkeypatch):
    assert "no database" in run("db", "backup", "early.db").stderr
    run("triage", STALE)
    assert run("db", "backup", "saved.db").exit_code == 0
    assert "exists already" in run("db", "backup", "saved.db").stderr
    assert "not empty" in run("db", "restore", "saved.db").stderr
    monkeypatch.setenv("MYCELIUM_DATA_DIR", "elsewhere")
    assert run("db", "restore", "saved.db").exit_code == 0
    assert dump("elsewhere/mycelium.db") == dump("data/mycelium.db")
    assert answer_of("triage", STALE)["from_memory"]


@pytest.mark.parametrize("room", [10_000, 40_000, 200_000])
def test_a_backup_that_runs_out_of_room_leaves_nothing(room):
    run("triage", STALE)
    (folder := Path("backups")).mkdir()
    limited = subprocess.run(
        [PROGRAM, "db", "backup", "backups/cut.db"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert limited.returncode == 1 and len(limited.stderr.splitlines()) == 1
    assert list(folder.iterdir()) == []
    assert run("db", "backup", "backups/cut.db").exit_code == 0
    assert [(f.name, f.stat().st_mode & 0o077) for f in folder.iterdir()] == [("cut.db", 0)]
    assert "could not be written" in run("db", "backup", "nowhere/cut.db").stderr


@pytest.mark.parametrize("content", ["", "name,value\n" * 100])
def test_restore_refuses_a_file_that_is_no_backup(content):
    Path("notes.db").write_text(content)
    assert "is not a backup" in run("db", "restore", "notes.db").stderr


def test_state_moves_to_postgres_and_work_goes_on_there(postgres_url, monkeypatch):
    monkeypatch.setenv("MYCELIUM_WRITEBACK_ENABLED", "true")
    run("triage", STALE, "--writeback", "--yes")
    monkeypatch.setenv("DATABASE_URL", postgres_url)
    assert "Copied" in run("db", "copy").stdout
    run("db", "backup", "saved.db")
    assert dump("saved.db") == dump("data/mycelium.db")
    assert answer_of("triage", STALE)["from_memory"]
    assert run("triage", "rider_retention looks wrong", "--writeback", "--yes").exit_code == 0


def test_a_backup_keeps_what_was_written_to_catalogue_files(monkeypatch):
    monkeypatch.setenv("MYCELIUM_WRITEBACK_ENABLED", "true")
    run("triage", STALE, "--writeback", "--yes")
    run("db", "backup", "saved.db")
    monkeypatch.setenv("MYCELIUM_DATA_DIR", "elsewhere")
    assert run("db", "restore", "saved.db").exit_code == 0
    assert "Investigation: daily_revenue" in run("ask", "documents about daily_revenue").stdout
    Path("elsewhere/mycelium.db").unlink()
    assert "catalog-writes.db" in run("db", "restore", "saved.db").stderr
    assert not Path("elsewhere/mycelium.db").exists()
