import itertools
import json
import os
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import hypothesis
import pytest

from bot.settings import Settings
from core.domain.people import DirectoryError
from core.store.migrate import migrate
from core.store.sqlite import SqliteDatabase
from tests.support.postgres import find_programs, postgres_server

SHARED = Path(__file__).parents[2] / "shared"

os.environ.update(
    DATAHUB_TELEMETRY_ENABLED="false", DATAHUB_DATAPACK_REGISTRY_URL="none", HF_HUB_OFFLINE="1"
)
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    """No test sees the developer's settings, `.env`, `~/.datahubenv`, model cache or proxy."""
    for name in list(os.environ):
        if name.lower() in Settings.model_fields or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("HF_HOME", str(home / "models"))
    monkeypatch.setenv("MYCELIUM_DATA_DIR", str(home / "data"))
    monkeypatch.chdir(home)


class SetClock:
    def __init__(self):
        self.now = datetime(2026, 9, 15, 3, 0, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


@pytest.fixture
def clock():
    return SetClock()


class ListedDirectory:
    def __init__(self):
        self.people = {}
        self.groups = {}
        self.failing = False

    def add(self, person):
        self.people[person.id] = person
        return person

    async def person(self, person_id):
        if self.failing or person_id not in self.people:
            raise DirectoryError(f"{person_id} could not be looked up.")
        return self.people[person_id]

    async def group_members(self, group_id):
        if self.failing:
            raise DirectoryError(f"{group_id} could not be looked up.")
        return frozenset(self.groups.get(group_id, ()))


@pytest.fixture
def directory():
    return ListedDirectory()


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("../shared is absent")
    return SHARED


@pytest.fixture
async def db(tmp_path):
    database = SqliteDatabase(tmp_path / "state" / "mycelium.db")
    await migrate(database)
    yield database
    await database.close()


@pytest.fixture(scope="session")
def _postgres():
    pytest.importorskip("psycopg")
    if not (programs := find_programs()):
        pytest.skip("PostgreSQL is not installed")
    with postgres_server(programs) as url:
        yield url


@pytest.fixture
def postgres_url(_postgres):
    """An empty database."""
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{_postgres}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{_postgres}/{name}"


@pytest.fixture(params=["sqlite", "postgres"])
def _database_url(request):
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else ""


@pytest.fixture
async def any_db(_database_url, tmp_path):
    if _database_url:
        from core.store.postgres import PostgresDatabase

        database = PostgresDatabase(_database_url)
    else:
        database = SqliteDatabase(tmp_path / "any" / "mycelium.db")
    await migrate(database)
    yield database
    await database.close()


@pytest.fixture
async def open_catalog(tmp_path):
    """Opens a file, a folder or `sample`, each time into a data folder of its own."""
    from core.catalog.embedded.catalog import EmbeddedCatalog

    opened = []

    def open_one(source, as_of=None):
        folder = tmp_path / f"catalog-{len(opened)}"
        opened.append(EmbeddedCatalog.open(str(source), folder, as_of))
        return opened[-1]

    yield open_one
    for catalog in opened:
        await catalog.close()


@pytest.fixture
def sample(open_catalog):
    return open_catalog("sample")


@pytest.fixture
def make_catalog(open_catalog, tmp_path):
    numbers = itertools.count()

    def make(records, as_of=None):
        path = tmp_path / f"records-{next(numbers)}.json"
        path.write_text(json.dumps(list(records)))
        return open_catalog(path, as_of)

    return make


@pytest.fixture
def make_assistant(db, directory, clock):
    from bot.wiring import build_assistant

    def make(catalog, model=None, db=db, **settings):
        return build_assistant(Settings(**settings), db, catalog, model, directory, clock)

    return make
