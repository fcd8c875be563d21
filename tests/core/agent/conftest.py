import pytest

from tests.support import metadata as m


@pytest.fixture
def make_shop(make_catalog):
    """`sales` is built from `tills`, which Ravi owns, and `refunds`, which nobody does."""

    def make(about="What the tills send.", refunds_owners=()):
        tills, refunds, sales = (m.dataset_urn(f"shop.{n}") for n in ("tills", "refunds", "sales"))
        ravi = m.user_urn("ravi")
        return make_catalog(
            [
                *m.person("ravi", "Ravi Nair"),
                *m.dataset(tills, description=about, columns=["till_id", "cents"], owners=[ravi]),
                *m.dataset(
                    refunds, columns=["refund_id"], owners=[*map(m.user_urn, refunds_owners)]
                ),
                *m.dataset(sales, columns=["day", "net_cents"], upstreams=[tills, refunds]),
            ]
        )

    return make
