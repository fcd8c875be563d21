import asyncio
import copy
import json
import re
import sqlite3
from contextlib import closing

import graphql
import pytest
import yaml

from bot.doctor.coverage import SAMPLE_SIZE
from bot.sandbox.workspace import Workspace
from bot.settings import Settings
from bot.wiring import open_database, sqlite_path
from core.domain.entities import Part
from tests.support import metadata as m
from tests.support.commands import run
from tests.support.deployment import MANIFEST, ROOT
from tests.support.estate import NOW
from tests.support.gms import serve_gms
from tests.support.provider import serve_provider


@pytest.fixture
def embedded(make_catalog):
    return make_catalog(m.dataset(m.dataset_urn("shop.orders")))


@pytest.fixture
async def gms(embedded):
    async with serve_gms(embedded) as server:
        yield server


@pytest.fixture
async def slack():
    async with Workspace(manifest=MANIFEST) as workspace:
        yield workspace


@pytest.fixture
def doctor(slack, gms, monkeypatch):
    async def examine(*options, **changes):
        healthy = slack.settings(socket_mode=True) | gms.settings
        for name, value in (healthy | {"mycelium_writeback_enabled": True} | changes).items():
            monkeypatch.setenv(name.upper(), str(value or ""))
        result = await asyncio.to_thread(run, "doctor", *options)
        result.failures = [line for line in result.output.splitlines() if "FAIL" in line]
        assert result.exit_code == bool(result.failures)
        return result

    return examine


async def test_a_healthy_site_passes_and_nothing_is_written(doctor, slack, gms):
    async with serve_provider() as provider:
        result = await doctor(openai_api_key="key-1", openai_base_url=f"{provider.url}/v1")
    assert result.failures == []
    for said in ("version v1.5.0.2", "has documents", "accepts all", "1 dataset", "with this key"):
        assert said in result.output
    assert not any(secret in result.output for secret in (slack.bot_token, gms.token, "key-1"))
    assert (gms.changes, slack.state.messages, len(provider.requests)) == ([], [], 1)
    assert not Settings().mycelium_data_dir.exists()


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"slack_bot_token": ""}, "SLACK_BOT_TOKEN is not set"),
        ({"slack_bot_token": "xoxb-wrong"}, "OAuth & Permissions"),
        ({"slack_app_token": "xapp-wrong"}, "connections:write"),
        ({"slack_app_token": ""}, "Set SLACK_APP_TOKEN"),
        ({"datahub_gms_url": ""}, "Set DATAHUB_GMS_URL"),
        ({"datahub_gms_token": "wrong"}, "Access Tokens"),
        ({"mycelium_catalog": "absent.json"}, "does not exist"),
        ({"mycelium_llm": "anthropic"}, "ANTHROPIC_API_KEY is not set"),
        ({"mycelium_data_dir": __file__}, "Set MYCELIUM_DATA_DIR"),
    ],
)
async def test_a_wrong_setting_is_the_one_failure_and_has_its_remedy(doctor, changes, remedy):
    [failure] = (await doctor(**changes)).failures
    assert remedy in failure


async def test_missing_scopes_are_named(doctor):
    manifest = copy.deepcopy(MANIFEST)
    manifest["oauth_config"]["scopes"]["bot"].remove("reactions:read")
    async with Workspace(manifest=manifest) as slack:
        [failure] = (await doctor(**slack.settings())).failures
    assert "turn off: approval by emoji (reactions:read)." in failure


async def test_the_released_manifest_passes_and_is_told_what_it_lacks(doctor):
    released = yaml.safe_load((ROOT / "tests/releases/manifest_1.yml").read_text("utf-8"))
    async with Workspace(manifest=released) as slack:
        result = await doctor(**slack.settings())
    assert not result.failures
    for feature in ("assistant pane", "DataHub links (links:read, links:write)", "group DMs"):
        assert feature in " ".join(result.output.split())


async def test_a_refused_model_key(doctor):
    async with serve_provider() as provider:
        provider.status = 401
        [failure] = (
            await doctor(openai_api_key="k", openai_base_url=f"{provider.url}/v1")
        ).failures
    assert "refused the API key" in failure


async def test_missing_privileges_are_named_and_writing_ones_only_if_needed(doctor, gms):
    gms.privileges.remove("MANAGE_DOCUMENTS")
    gms.view_privileges.remove("VIEW_DATASET_PROFILE")
    reading, writing = (await doctor()).failures
    assert "lacks View Dataset Profile," in reading
    assert "lacks Manage Documents." in writing
    assert (await doctor(mycelium_writeback_enabled=False)).failures == [reading]


async def test_with_authentication_off_no_privilege_is_lacking(doctor, embedded):
    async with serve_gms(embedded, token="") as open_to_all:
        result = await doctor(**open_to_all.settings)
    assert (result.failures, "Authentication is off" in result.output) == ([], True)


async def test_a_token_that_cannot_raise_incidents_is_told_so(doctor, gms):
    gms.privileges -= {"EDIT_ENTITY", "EDIT_ENTITY_INCIDENTS"}
    assert "Edit Incidents" in (await doctor()).failures[0]


@pytest.mark.parametrize("is_admin", [False, True])
async def test_it_says_when_datahub_will_choose_incidents_urns(doctor, gms, is_admin):
    gms.uneditable -= {"incident"} if is_admin else set()
    result = await doctor()
    assert (result.failures, "choose each incident's URN" in result.output) == ([], not is_admin)


@pytest.mark.parametrize("broken", ["", "runEvents", "operation", "searchAcrossLineage"])
async def test_deep_times_every_read_writes_nothing_and_names_nothing(doctor, sample, broken):
    async with serve_gms(sample, version="1.5.0-larkspur") as gms:
        gms.break_field(broken)
        result = await doctor("--deep", **gms.settings)
    failed = {"runEvents": "one asset: results", "operation": "page: operations"}
    assert [re.split(r"\s{2,}", line.strip())[1] for line in result.failures] == (
        [failed.get(broken, "walk: downstream")] if broken else []
    )
    assert len(re.findall(r"\d ms  ", result.output)) > 40
    for part in Part:
        assert f"read: {part.value}" in result.output
    for secret in (gms.token, "127.0.0.1", "urn:", "larkspur", "_", "@"):
        assert secret not in result.output.lower()
    assert gms.writes == []


async def test_deep_names_no_address_when_the_server_is_down(doctor, gms):
    gms.outage = "drop"
    result = await doctor("--deep")
    assert (len(result.failures), "127.0.0.1" in result.output) == (1, False)


async def test_old_versions(doctor, embedded):
    async with serve_gms(embedded, version="1.0.0") as old:
        result = await doctor(**old.settings)
        assert (result.failures, "has no documents" in result.output) == ([], True)
        old.version = "0.15.0"
        assert "Upgrade to 1.0" in (await doctor(**old.settings)).failures[0]


async def test_a_mutation_that_the_servers_schema_lacks_is_named(doctor, gms):
    changed = graphql.print_schema(gms.schema).replace("addTags(", "attachTags(")
    gms.schema = graphql.build_schema(changed)
    [failure] = (await doctor()).failures
    assert "rejects AddTags: " in failure and "Field 'addTags' in type 'Mutation'" in failure


async def test_a_server_that_is_down_leaves_the_other_checks(doctor, gms):
    gms.outage = "drop"
    result = await doctor()
    assert ["cannot be reached" in failure for failure in result.failures] == [True]
    assert "Socket Mode" in result.output


async def test_sqlite_that_is_current_newer_or_broken(doctor):
    await (await open_database(Settings())).close()
    path = sqlite_path(Settings())
    assert "is up to date" in (await doctor(mycelium_catalog="sample")).output
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO migrations VALUES ('m999_future')")
    assert "newer Mycelium" in (await doctor(mycelium_catalog="sample")).failures[0]
    path.write_text("not a database")
    assert "db restore" in (await doctor(mycelium_catalog="sample")).failures[0]


async def test_an_empty_postgres_is_left_empty(doctor, postgres_url):
    for _ in range(2):
        result = await doctor(mycelium_catalog="sample", database_url=postgres_url)
        assert "PostgreSQL will be set up" in result.output
    await (await open_database(Settings())).close()
    assert "up to date" in (await doctor(mycelium_catalog="sample")).output


@pytest.fixture(params=["files", "server"])
def coverage_of(request, doctor, make_catalog, tmp_path):
    async def examine(records):
        if request.param == "files":
            (path := tmp_path / "shop.json").write_text(json.dumps(records))
            result = await doctor(mycelium_catalog=path)
        else:
            async with serve_gms(make_catalog(records)) as server:
                result = await doctor(**server.settings)
        assert result.failures == []
        assert not Settings().mycelium_data_dir.exists()
        return " ".join(result.output.split())

    return examine


async def test_each_share_counts_twins_once_and_each_gap_has_its_recipe_line(coverage_of):
    raw, orders, view, stray = (m.dataset_urn(f"shop.{n}") for n in ("raw", "orders", "v", "stray"))
    model, owners = m.dataset_urn("shop.orders", "dbt"), [m.user_urn("ana")]
    runs = m.runs(model, [(NOW, "SUCCESS")])
    profile = {"timestampMillis": 1, "rowCount": 9, "fieldProfiles": [{"fieldPath": "id"}]}
    said = await coverage_of(
        [
            *m.dataset(raw, owners=owners),
            *m.operations(raw, [NOW]),
            *m.record(raw, "datasetProfile", profile),
            *m.job(m.job_urn("build"), inputs=[raw], outputs=[model]),
            *m.dataset(model, owners=owners),
            *runs,
            *m.record(runs[0]["entityUrn"], "dataProcessInstanceOutput", {"outputs": [model]}),
            *m.assertion(model, "unique_id", [(NOW, "SUCCESS")]),
            *m.dataset(orders, upstreams=[model]),
            *m.siblings(model, orders),
            *m.dataset(view, upstreams=[orders], subtype="View", owners=owners),
            *m.dataset(stray, owners=owners),
        ]
    )
    for line in (
        "Coverage is of every dataset: 4 tables",
        "lineage: 75% (3 of 4). Set `manifest_path`",
        "runs or loads: 66% (2 of 3, views aside). Set `run_results_paths` and `sources_path`",
        "test results: 25% (1 of 4). Set `run_results_paths`",
        "column profiles: 33% (1 of 3, views aside). Set `profiling: {enabled: true}`",
        "owners: 100% (4 of 4).",
    ):
        assert line in said
    assert "meta_mapping" not in said


async def test_a_large_catalogue_is_sampled_and_the_sample_is_stated(coverage_of):
    urns = [m.dataset_urn(f"shop.t{n}") for n in range(SAMPLE_SIZE + 20)]
    said = await coverage_of([record for urn in urns for record in m.dataset(urn)])
    assert f"the first {SAMPLE_SIZE} of the {len(urns)} datasets" in said
    assert f"owners: 0% (0 of {SAMPLE_SIZE}). Set `meta: {{owner: …}}`" in said


async def test_a_file_that_cannot_be_imported_is_named(doctor, tmp_path):
    (path := tmp_path / "half.json").write_text('[{"entityUrn": ')
    [failure] = (await doctor(mycelium_catalog=path)).failures
    assert "half.json" in failure


async def test_each_privilege_of_the_changes_to_labels_is_checked(doctor, gms):
    gms.privileges = gms.privileges - {"EDIT_ENTITY"} | {"EDIT_ENTITY_OWNERS", "EDIT_ENTITY_TAGS"}
    [failure] = (await doctor()).failures
    for name in ("Column Tags", "Edit Glossary Terms", "Edit Domain", "Edit Deprecation"):
        assert name in failure
    assert "Edit Owners" not in failure
