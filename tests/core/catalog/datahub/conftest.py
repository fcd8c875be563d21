from datetime import UTC, datetime

import pytest

from tests.support import metadata as m
from tests.support.gms import serve_gms


@pytest.fixture
def embedded(make_catalog):
    """shop.raw feeds shop.orders, which has a dbt twin and feeds shop.revenue."""
    raw, orders, revenue = (m.dataset_urn(f"shop.{name}") for name in ("raw", "orders", "revenue"))
    model = m.dataset_urn("shop.orders", "dbt")
    return make_catalog(
        [
            *m.person("ada"),
            *m.dataset(raw),
            *m.dataset(model, upstreams=[raw]),
            *m.dataset(
                orders, columns=["id", "total"], upstreams=[model], owners=[m.user_urn("ada")]
            ),
            *m.dataset(revenue, upstreams=[orders]),
            *m.siblings(model, orders),
            *m.operations(orders, [datetime(2026, 9, 1, tzinfo=UTC)]),
            *m.dashboard(m.dashboard_urn("sales"), datasets=[revenue]),
        ]
    )


@pytest.fixture
async def gms(embedded):
    async with serve_gms(embedded) as server:
        yield server


@pytest.fixture
def live(gms):
    return gms.connect()
