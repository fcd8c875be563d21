"""A dbt target folder, through DataHub's real dbt source."""

import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from core.catalog.embedded import dbt_target
from core.catalog.embedded.catalog import EmbeddedCatalog
from core.catalog.embedded.sources import Source, find_source
from core.domain.entities import Part
from core.domain.errors import InputError
from tests.support import metadata as md
from tests.support.dbt import COLUMNS, write_target

NIGHTS = md.daily(datetime(2026, 5, 4, 2, tzinfo=UTC), 3)
RAW = md.dataset_urn("shop.raw.raw0", "dbt")
M0, M1, M2 = (md.dataset_urn(f"shop.analytics.m{number}", "dbt") for number in range(3))


@pytest.fixture
def target(tmp_path):
    return write_target(tmp_path / "shop [1]" / "target", NIGHTS[0], models=3)


@pytest.fixture
def read(target, tmp_path):
    async def read(source=target, progress=None):
        catalog = EmbeddedCatalog.open(str(source), tmp_path / "data", progress=progress)
        try:
            return await catalog.get([RAW, M0, M1, M2], list(Part))
        finally:
            await catalog.close()

    return read


def edit(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))


async def test_each_run_adds_to_the_history_at_its_own_time(target, read):
    await read()
    write_target(target, NIGHTS[1], columns=COLUMNS[:-1], edited="m1")
    found = await read()
    [dropped], [edited] = found[RAW].schema_changes, found[M1].sql_changes
    assert (dropped.column, dropped.at, edited.at) == (COLUMNS[-1], NIGHTS[1], NIGHTS[1])
    assert not found[M0].sql_changes and len(found[M0].runs) == 2
    assert not found[M2].exists


async def test_an_unchanged_folder_is_not_converted_again(target, read, tmp_path, monkeypatch):
    shares = []
    first = await read(progress=lambda done, total: shares.append(done / total))
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    assert len({share for share in shares if share < 0.5}) > 3  # it moves while SQL is parsed

    monkeypatch.delattr(subprocess, "Popen")
    (target / "manifest.json").touch()
    (target.parent / "dbt_project.yml").touch()
    for source in (target, target.parent, target / "manifest.json"):
        assert await read(source) == first
    for file in (tmp_path / "data" / "imports").iterdir():
        file.unlink()
    assert await read() == first


async def test_losing_the_optional_artifacts_invents_no_change(target, read, caplog):
    await read()
    write_target(target, NIGHTS[1])
    (target / "catalog.json").unlink()
    (target / "sources.json").unlink()
    edit(target / "run_results.json", lambda results: results.update(args={"which": "compile"}))
    found = await read()
    assert not found[RAW].schema_changes and len(found[RAW].columns) == len(COLUMNS)
    assert len(found[M0].runs) == 1
    assert "run `dbt build` last" in caplog.text


async def test_the_oldest_runs_are_deleted(target, read, tmp_path, monkeypatch):
    monkeypatch.setattr(dbt_target, "RUNS_KEPT", 2)
    await read()
    [kept] = tmp_path.glob("data/dbt-runs/*/*")
    kept.with_name(f"1_1_1_old{''.join(kept.suffixes)}").touch()
    write_target(target, NIGHTS[0] + timedelta(hours=1))
    assert len((await read())[M0].runs) == 2
    assert len(list(kept.parent.iterdir())) == 2


@pytest.mark.parametrize(
    "name, command",
    [
        ("manifest", "dbt build"),
        ("run_results", "dbt build"),
        ("catalog", "dbt docs generate"),
        ("sources", "dbt source freshness"),
    ],
)
@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "",
        lambda text: "[]",
        lambda text: text.replace("/dbt/", "/dbt/other-"),
        lambda text: json.dumps({"metadata": json.loads(text)["metadata"]}),
    ],
)
async def test_a_bad_artifact_is_named_with_its_command(target, read, name, command, spoil):
    file = target / f"{name}.json"
    file.write_text(spoil(file.read_text()))
    with pytest.raises(InputError, match=f"{name}.json .*`{command}`"):
        await read()


async def test_a_project_that_was_never_built_is_told_to_build(read, tmp_path):
    (tmp_path / "dbt_project.yml").touch()
    for source in (tmp_path, tmp_path / "target", "target"):
        with pytest.raises(InputError, match=r"manifest\.json does not exist. Run `dbt build`"):
            await read(source)


async def test_a_manifest_that_is_too_old_is_refused(target, read):
    file = target / "manifest.json"
    file.write_text(file.read_text().replace("v12", "v2"))
    with pytest.raises(InputError, match=r"unsupported schema v2\. With dbt 1\.0 or later"):
        await read()


async def test_what_the_source_cannot_read_adds_no_run(target, read, tmp_path):
    edit(target / "sources.json", lambda sources: sources["results"][0].clear())
    with pytest.raises(InputError, match=r"cannot read manifest\.json.*KeyError.*`dbt build`"):
        await read()
    assert not list(tmp_path.glob("data/dbt-runs/*/*"))


async def test_a_node_that_the_source_drops_is_named(target, read, caplog):
    edit(target / "manifest.json", lambda manifest: manifest["nodes"]["model.shop.m2"].clear())
    assert (await read())[M1].exists
    assert "Left out model.shop.m2" in caplog.text


async def test_a_missing_extra_names_the_install_command(read, tmp_path, monkeypatch):
    (tmp_path / "datahub.py").write_text("raise ModuleNotFoundError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(InputError, match=r"pip install '\.\[dbt\]'"):
        await read()


def test_an_export_called_manifest_is_still_an_export(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps(md.dataset(RAW)))
    assert isinstance(find_source(str(tmp_path), tmp_path), Source)
