import asyncio

import pytest

from core.catalog.datahub.catalog import DataHubCatalog
from core.catalog.datahub.config import read_datahubenv
from core.catalog.protocol import CatalogError, CatalogRefusal
from core.domain.entities import Direction, Query
from core.domain.errors import MyceliumError
from core.domain.writes import SetDescription
from tests.support import metadata as m
from tests.support.gms import serve_gms

ORDERS = m.dataset_urn("shop.orders")
ADA = m.user_urn("ada")  # whose card is one request


@pytest.fixture
def pauses():
    return []


@pytest.fixture
def patient(gms, pauses):
    async def note(seconds):
        pauses.append(seconds)

    return gms.connect(sleep=note)


@pytest.mark.parametrize("fault", [429, 500, 503, "drop"])
async def test_a_passing_fault_is_retried_with_growing_pauses(gms, patient, pauses, fault):
    gms.fail_next(fault, times=2)
    assert (await patient.get([ADA]))[ADA].name == "Ada"
    assert 0 < pauses[0] < pauses[1]
    gms.outage = fault
    with pytest.raises(CatalogError, match="Try again") as raised:
        await patient.get([ADA])
    assert not isinstance(raised.value, CatalogRefusal)
    assert len(gms.requests) == 6


async def test_retry_after_is_kept_to_unless_it_passes_the_deadline(gms, patient, pauses):
    gms.fail_next(429, retry_after=3)
    await patient.get([ADA])
    gms.fail_next(429, retry_after=60)
    with pytest.raises(CatalogError, match="limiting requests"):
        await patient.get([ADA])
    assert (pauses, len(gms.requests)) == ([3], 3)


@pytest.mark.parametrize(
    ("token", "remedy"),
    [("wrong-secret", "rejected the access"), ("", "needs an access"), ("a\nsecret", "one line")],
)
async def test_a_bad_token_is_explained_and_neither_retried_nor_shown(gms, token, remedy):
    with pytest.raises(CatalogRefusal, match=remedy) as raised:
        await gms.connect(token).get([ADA])
    assert "secret" not in str(raised.value)
    assert len(gms.requests) <= 1


@pytest.mark.parametrize("answer", ["html", 404, 302])
async def test_something_that_is_not_datahub_points_at_the_address(gms, live, answer):
    gms.outage = answer
    with pytest.raises(CatalogRefusal, match="Check DATAHUB_GMS_URL"):
        await live.get([ORDERS])


@pytest.mark.parametrize("ending", ["/", "/api/graphql", " \n"])
async def test_an_address_and_token_work_as_they_are_pasted(gms, ending):
    catalog = DataHubCatalog(gms.url + ending, f"Bearer {gms.token}\n")
    assert await catalog.has_documents()
    await catalog.close()


async def test_a_server_that_hangs_is_given_up_on_and_then_used_again(gms):
    gms.outage = "hang"
    live = gms.connect(deadline=0.05)
    for read in (live.get([ORDERS]), live.lineage([ORDERS], [Direction.UPSTREAM])):
        with pytest.raises(CatalogError, match=r"did not answer within 0\.05 s"):
            await read
    gms.recover()
    assert (await gms.connect().get([ORDERS]))[ORDERS].exists


async def test_a_slow_walk_is_waited_for_while_the_server_answers_a_probe(gms):
    live = gms.connect(deadline=1)
    gms.fail_next("hang")
    walk = asyncio.create_task(live.lineage([ORDERS], [Direction.DOWNSTREAM]))
    await asyncio.wait([walk], timeout=1.1)
    assert not walk.done()
    gms.recover()
    assert len((await walk).downstream) == 2


async def test_identical_reads_share_a_request_even_if_one_caller_leaves(gms, live):
    reads = [asyncio.create_task(live.get([ADA])) for _ in range(30)]
    await asyncio.sleep(0)
    reads.pop(0).cancel()
    assert {found[ADA].name for found in await asyncio.gather(*reads)} == {"Ada"}
    assert len(gms.requests) == 1
    await live.get([ADA])
    assert len(gms.requests) == 2


async def test_a_read_from_before_a_write_is_not_shared_with_one_after(gms, live):
    gms.fail_next("hang")
    early = asyncio.create_task(live.search([Query(names=("orders",), platforms=("snowflake",))]))
    while not gms.requests:
        await asyncio.sleep(0)
    await live.write(SetDescription(ORDERS, "New.", ""))
    [hits] = await live.search([Query(names=("orders",), platforms=("snowflake",))])
    assert (hits.entities[0].description, early.done()) == ("New.", False)
    gms.recover()
    await early


async def test_requests_at_once_are_capped(embedded):
    async with serve_gms(embedded, latency=0.01) as gms:
        live = gms.connect(calls_at_once=3)
        await asyncio.gather(*(live.get([m.user_urn(f"u{n}")]) for n in range(12)))
        assert len(gms.requests) == 12
        assert 1 < gms.most_at_once <= 3


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (None, None),
        (b"", None),
        (b"gms:\n  server: http://gms:8080\n  token: t\n", ("http://gms:8080", "t")),
        (b"\xef\xbb\xbfgms:\r\n  server: ' http://gms/ '\r\n  token:\r\n", ("http://gms/", "")),
    ],
)
def test_datahubenv(tmp_path, content, expected):
    if content is not None:
        (tmp_path / "home/.datahubenv").write_bytes(content)
    assert read_datahubenv() == expected


@pytest.mark.parametrize("content", [b"gms: {token: secret", b"gms: secret", b"- 1", b"\xff\0"])
def test_a_broken_datahubenv_gives_the_remedy_and_hides_the_token(tmp_path, content):
    (tmp_path / "home/.datahubenv").write_bytes(content)
    with pytest.raises(MyceliumError, match="datahub init") as raised:
        read_datahubenv()
    assert "secret" not in str(raised.value)
