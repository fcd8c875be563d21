import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.catalog.embedded import files
from core.catalog.embedded.catalog import EmbeddedCatalog
from core.domain.entities import Query
from core.domain.errors import InputError
from tests.support import metadata as md

ORDERS, USERS = md.dataset_urn("shop.orders"), md.dataset_urn("shop.users")
RECORDS = md.dataset(ORDERS, description="Café orders ☕") + md.dataset(USERS, description="[a], b")
DESCRIBED = {"orders": "Café orders ☕", "users": "[a], b"}
TEXT = json.dumps(RECORDS, indent=2, ensure_ascii=False)


async def described(catalog):
    (hits,) = await catalog.search([Query()])
    return {entity.name: entity.description for entity in hits.entities}


SAVED = {
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "PowerShell": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "old Mac line ends": TEXT.replace("\n", "\r").encode(),
    "blank lines": f"\n\n {TEXT}\n\n".encode(),
    "trailing comma": f"{TEXT[:-1]},]".encode(),
    "one record a line": "\n".join(map(json.dumps, RECORDS)).encode(),
    "two files joined": b"".join(json.dumps([each]).encode("utf-8-sig") for each in RECORDS),
    "NaN": TEXT.replace('"name"', '"mean": NaN, "name"').encode(),
    "huge integer": TEXT.replace('"name"', f'"id": {2**80}, "name"').encode(),
}


@pytest.mark.parametrize("way", SAVED)
async def test_a_file_reads_the_same_however_it_was_saved(way, tmp_path, open_catalog):
    (tmp_path / "c.json").write_bytes(SAVED[way])
    assert await described(open_catalog(tmp_path / "c.json")) == DESCRIBED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (TEXT[:-40].encode(), "is cut short"),
        (TEXT[:-1].encode(), "never closed"),
        (TEXT.replace('"UPSERT"', "UPSERT").encode(), "not valid JSON: expecting value at line 5"),
        (TEXT.encode("cp1252", "replace"), "not UTF-8"),
        (b"version https://git-lfs.github.com/spec/v1\n", "not valid JSON"),
        (b'{"nodes": {}, "metadata": {}}', "holds no DataHub metadata"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_an_unreadable_file_names_its_fault_and_leaves_the_import(content, cause, tmp_path):
    file = tmp_path / "c.json"
    file.write_text(json.dumps(RECORDS))
    running = EmbeddedCatalog.open(str(file), tmp_path / "data")
    file.write_bytes(content)
    with pytest.raises(InputError, match=cause) as raised:
        EmbeddedCatalog.open(str(file), tmp_path / "data")
    assert str(file) in str(raised.value) and "\n" not in str(raised.value)
    assert await described(running) == DESCRIBED


def test_a_record_past_the_limit_is_refused(tmp_path, open_catalog):
    (tmp_path / "c.json").write_text(f'[\n{{"entityUrn": "{"x" * 33 * 2**20}"}}]')
    with pytest.raises(InputError, match="record of over 32 MB at line 2"):
        open_catalog(tmp_path / "c.json")


@pytest.mark.skipif(os.name == "nt", reason="needs a sparse file")
def test_a_file_past_the_limit_is_refused_unread(tmp_path, open_catalog):
    (file := tmp_path / "c.json").touch()
    os.truncate(file, 17 * 2**30)
    with pytest.raises(InputError, match="over 16 GB"):
        open_catalog(file)
    file.unlink()


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(JSON, max_size=4), st.integers(1, 40), st.sampled_from([None, 2]))
def test_records_survive_any_chunk_boundary(tmp_path_factory, values, chunk, indent):
    records = [{"entityUrn": value} for value in values]
    file = tmp_path_factory.getbasetemp() / "chunks.json"
    file.write_text(json.dumps(records, indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_CHUNK", chunk)
        assert list(files.read_records(file, lambda _: None)) == records


async def test_a_folder_is_read_in_the_order_of_its_index_then_by_name(tmp_path, open_catalog):
    (pack := tmp_path / "pack").mkdir()
    (pack / "z.json").write_text(json.dumps(md.dataset(ORDERS, description="first")))
    (pack / "a.json").write_text(json.dumps(md.dataset(ORDERS, description="second")))
    (pack / "EXTRA.JSON").write_text(json.dumps(md.dataset(USERS, description="unlisted")))
    (pack / "index.json").write_text('{"files": [{"path": "z.json"}, "a.json"]}')
    (pack / "._a.json").write_bytes(b"\0\5\26\7")
    (pack / "README.md").write_text("# Notes")
    assert await described(open_catalog(pack)) == {"orders": "second", "users": "unlisted"}
    assert await described(open_catalog(f' "{pack}/index.json" ')) == {"orders": "second"}
    (pack / "z.json").unlink()
    with pytest.raises(InputError, match=r"z\.json cannot be read"):
        open_catalog(pack)


def test_a_wrong_source_says_what_would_be_right(tmp_path, open_catalog):
    with pytest.raises(InputError, match=r"does not exist\. Set MYCELIUM_CATALOG"):
        open_catalog("exports/gone.json")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match=r"holds no \.json file"):
        open_catalog(tmp_path / "empty")
