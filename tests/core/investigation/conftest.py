import pytest

from core.domain.report import Concern
from tests.support.estate import NOW, report_on


@pytest.fixture
def diagnose(make_catalog, db):
    async def run(*groups, of="mart", concern=Concern.WRONG, **fields):
        catalog = make_catalog([record for group in groups for record in group], NOW)
        return await report_on(catalog, db, of, concern, **fields)

    return run
