"""What every Catalog must do. With MYCELIUM_TEST_GMS_URL, a real DataHub too: docs/datahub.md."""

import asyncio
import os
from contextlib import AsyncExitStack
from dataclasses import dataclass

import pytest

from core.catalog.datahub.catalog import DataHubCatalog
from core.domain.entities import (
    Query,
)
from tests.conftest import SHARED
from tests.support import quickstart
from tests.support.contract import (
    CREATED,
    records,
)
from tests.support.gms import serve_gms

LIVE_URL = os.environ.get("MYCELIUM_TEST_GMS_URL", "")
LIVE_TOKEN = os.environ.get("MYCELIUM_TEST_GMS_TOKEN", "")
FULL_SCHEMA = SHARED / "datahub/schema-v1.5.0.2.json"  # else the stand-in has its own
INDEX_SECONDS = float(os.environ.get("MYCELIUM_TEST_INDEX_SECONDS", "10"))


@dataclass
class Site:
    catalog: object
    _ingest: object
    _lag: float = 0

    async def ingest(self, more):
        await asyncio.to_thread(self._ingest, more)
        await self.indexed()

    async def indexed(self):
        await asyncio.sleep(self._lag)

    async def one(self, urn, *parts):
        return (await self.catalog.get([urn], parts))[urn]

    async def found(self, **fields):
        [hits] = await self.catalog.search([Query(**fields)])
        assert hits.total == len(hits.entities)
        return {entity.urn for entity in hits.entities}


@pytest.fixture(params=["embedded", "stand-in", "real"])
async def site(request, make_catalog):
    name = request.param
    if name == "real" and not LIVE_URL:
        pytest.skip("MYCELIUM_TEST_GMS_URL is not set")
    schema = FULL_SCHEMA if FULL_SCHEMA.exists() else None
    async with AsyncExitStack() as stack:
        if name == "real":
            ingest = stack.enter_context(
                quickstart.loaded(LIVE_URL, LIVE_TOKEN, records(), CREATED)
            )
            real = Site(DataHubCatalog(LIVE_URL, LIVE_TOKEN), ingest, INDEX_SECONDS)
            stack.push_async_callback(real.catalog.close)
            await real.indexed()
            yield real
            return
        catalog = embedded = make_catalog(records())
        if name != "embedded":
            catalog = (
                await stack.enter_async_context(serve_gms(embedded, schema=schema))
            ).connect()
        yield Site(catalog, embedded.ingest)
