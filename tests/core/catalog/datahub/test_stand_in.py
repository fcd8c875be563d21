"""The stand-in's command, and its account of DataHub's work."""

import asyncio
import sys
from pathlib import Path

import pytest

from core.catalog.datahub.catalog import DataHubCatalog
from core.domain.entities import Query
from tests.support import metadata as m
from tests.support.gms.costs import Pool

ORDERS = m.dataset_urn("shop.orders")
ROOT = Path(__file__).parents[4]


async def test_the_command_prints_its_address_first_and_needs_no_token():
    command = [sys.executable, "-m", "tests.support.gms", "sample"]
    server = await asyncio.create_subprocess_exec(
        *command, cwd=ROOT, stdout=asyncio.subprocess.PIPE
    )
    try:
        url = (await server.stdout.readline()).decode().strip()
        assert url.startswith("http://127.0.0.1:")
        live = DataHubCatalog(url)
        [hits] = await live.search([Query(names=("fct_trips",))])
        await live.close()
    finally:
        server.terminate()
    assert (hits.total, await server.wait()) == (2, 0)


@pytest.mark.parametrize(
    ("fields", "calls"),
    [
        ("exists schemaMetadata { primaryKeys }", 0),
        ("operations(limit: 1) { timestampMillis } incidents { total }", 2),
        ("health { status }", 2),
        ("statsSummary { queryCountLast30Days }", 3),
        ("siblings { siblings { ... on Dataset { assertions { total } } } }", 1),
    ],
)
async def test_each_field_is_paid_for_each_time_that_it_appears(gms, live, fields, calls):
    query = (
        f"query($urns: [String!]!) {{ entities(urns: $urns) {{ ... on Dataset {{ {fields} }} }} }}"
    )
    await live.client.read("/api/graphql", {"query": query, "variables": {"urns": [ORDERS] * 2}})
    is_cached = "statsSummary" in fields
    assert gms.calls == calls * (1 if is_cached else 2)


def test_calls_share_two_connections_and_fail_after_waiting_five_seconds():
    pool = Pool()
    assert pool.serve(4, 1, now=0) == (2, False)
    assert pool.serve(1, 1, now=1) == (2, False)
    assert pool.serve(20, 1, now=1) == (5, True)
