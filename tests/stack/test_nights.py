"""PostgreSQL, dbt and DataHub's connectors for real, from a fault to the report."""

import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.commands import run
from tests.support.deployment import ROOT, deployment

STACK = ROOT / ".venv" / "stack" / "bin"
INGEST = """import json, sys
from datahub.ingestion.run.pipeline import Pipeline
for recipe in json.loads(sys.argv[1]):
    pipeline = Pipeline.create(recipe, no_progress=True)
    pipeline.run()
    pipeline.raise_from_status()"""

pytestmark = pytest.mark.skipif(
    not (STACK / "dbt").exists(), reason="dbt and the connectors are not installed: make stack"
)


class Library:
    """A copy of the dbt project in `library/`, with a database of its own."""

    def __init__(self, folder, url):
        self.project, self.exports, self.url = folder / "library", folder / "exports", url
        self.port, self.database = urlsplit(url).port, urlsplit(url).path[1:]
        shutil.copytree(Path(__file__).with_name("library"), self.project)
        self.exports.mkdir()
        self.sql((self.project / "setup.sql").read_text())

    def sql(self, statements):
        import psycopg

        with psycopg.connect(self.url) as connection:
            connection.execute(statements)

    def night(self, number, builds):
        """Returns what `dbt build` printed."""
        self._run("dbt", "docs", "generate", "--no-compile")
        log = self._run("dbt", "build", status=0 if builds else 1)
        configs = {
            "postgres": {
                "host_port": f"127.0.0.1:{self.port}",
                "database": self.database,
                "username": "postgres",
                "profiling": {"enabled": True, "max_workers": 1},
            },
            "dbt": {
                "manifest_path": "target/manifest.json",
                "catalog_path": "target/catalog.json",
                "run_results_paths": ["target/run_results.json"],
                "target_platform": "postgres",
                "write_semantics": "OVERRIDE",
            },
        }
        recipes = [
            {
                "source": {"type": name, "config": config},
                "sink": {
                    "type": "file",
                    "config": {"filename": str(self.exports / f"{number}-{order}-{name}.json")},
                },
            }
            for order, (name, config) in enumerate(configs.items())
        ]
        self._run("python", "-c", INGEST, json.dumps(recipes))
        return log

    def _run(self, program, *args, status=0):
        env = os.environ | {
            "LIBRARY_PORT": str(self.port),
            "LIBRARY_DATABASE": self.database,
            "DATAHUB_TELEMETRY_ENABLED": "false",
            "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
        }
        command = [STACK / program, *args]
        done = subprocess.run(command, cwd=self.project, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout


async def test_a_column_renamed_in_a_source_is_named_under_the_failed_build(
    postgres_url, tmp_path, clock
):
    library = Library(tmp_path, postgres_url)
    triage = ("triage", "--catalog", library.project, "--exit-code", "-o", "json")

    log = library.night(1, builds=True)
    assert (await asyncio.to_thread(run, *triage, input=log)).exit_code == 0

    library.sql("alter table desk.loans rename days_late to days_overdue")
    log = library.night(2, builds=False)

    async with deployment(tmp_path, clock) as site:
        await site.start(mycelium_catalog=str(library.exports), mycelium_as_of=None)
        alert = await site.slack.say(site.monitor, log)
        report, *_ = await site.ask("", alert)
    assert "loans" in report.words
    assert "days_late renamed to days_overdue" in report.words
    assert f"<@{site.upstream_owner}>" in report.words
    assert "income_dashboard" in report.words

    # The same from the target folder alone, with no connector run by hand.
    result = await asyncio.to_thread(run, *triage, input=log)
    assert result.exit_code in (10, 11, 12)
    assert ".desk.loans," in json.loads(result.stdout)["suspects"][0]["urn"]


async def test_the_thread_hears_when_the_source_is_put_right(postgres_url, tmp_path, clock):
    library = Library(tmp_path, postgres_url)
    files = {"mycelium_catalog": str(library.exports), "mycelium_as_of": None}
    library.night(1, builds=True)
    library.sql("alter table desk.loans rename days_late to days_overdue")
    log = library.night(2, builds=False)

    async with deployment(tmp_path, clock) as site:
        await site.start(**files)
        alert = await site.slack.say(site.monitor, log)
        told = len(await site.ask("", alert))

        async def news_of(night, builds):
            await site.stop()
            await asyncio.to_thread(library.night, night, builds)
            await site.start(**files)
            await site.settle(minutes=17)
            return [message.words for message in site.slack.replies(alert)[told:]]

        assert await news_of(3, builds=False) == []
        library.sql("alter table desk.loans rename days_overdue to days_late")
        fixed, _ = await news_of(4, builds=True)
        assert "It's fixed" in fixed and "bears the diagnosis out" in fixed
