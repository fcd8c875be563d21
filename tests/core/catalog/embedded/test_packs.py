import json
import os
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from core.catalog.embedded.catalog import EmbeddedCatalog
from core.domain.errors import InputError
from tests.support import metadata as md

ORDERS = md.dataset_urn("shop.orders")


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The folder from which a registry and the pack `shop` are served on loopback."""
    from datahub.cli.datapack import loader, registry

    (folder := tmp_path / "site").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        pack = {"name": "shop", "description": "A shop", "url": f"{url}/index.json"}
        (folder / "registry.json").write_text(json.dumps({"packs": {"shop": pack}}))
        (folder / "index.json").write_text('{"version": "1", "files": ["a.json", "b.json"]}')
        (folder / "a.json").write_text(json.dumps(md.dataset(ORDERS, description="first")))
        (folder / "b.json").write_text(json.dumps(md.dataset(ORDERS, description="second")))
        monkeypatch.setenv("DATAHUB_DATAPACK_REGISTRY_URL", f"{url}/registry.json")
        monkeypatch.setattr(registry, "REGISTRY_CACHE_PATH", str(tmp_path / "registry.json"))
        monkeypatch.setattr(loader, "CACHE_DIR", str(tmp_path / "downloads"))
        yield folder
        server.shutdown()


async def test_a_pack_is_fetched_once_and_outlives_its_server(site, tmp_path, capsys):
    async def description():
        catalog = EmbeddedCatalog.open("shop", tmp_path / "data")
        return (await catalog.get([ORDERS]))[ORDERS].description

    assert await description() == "second"
    assert capsys.readouterr().out == ""
    (site / "index.json").unlink()
    assert await description() == "second"
    assert "GET" not in capsys.readouterr().err
    os.utime(next((tmp_path / "data").rglob("shop.pack")), (0, 0))
    assert await description() == "second"
    assert "GET" in capsys.readouterr().err


def test_part_of_a_pack_is_not_passed_off_as_the_whole(site, open_catalog):
    (site / "b.json").unlink()
    with pytest.raises(InputError, match=r"could not be downloaded \(.*b\.json"):
        open_catalog("shop")


def test_an_unknown_name_lists_the_packs(site, open_catalog):
    with pytest.raises(InputError, match=r"not a file or a folder.*packs: shop"):
        open_catalog("shoop")
