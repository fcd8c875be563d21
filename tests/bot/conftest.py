import pytest

from tests.support.deployment import deployment


@pytest.fixture
async def site(tmp_path, clock):
    """A workspace and a bot that is not started yet."""
    async with deployment(tmp_path, clock) as deployed:
        yield deployed


@pytest.fixture
async def live(site):
    await site.start()
    return site
