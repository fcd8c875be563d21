"""Signs whose meaning depends on an asset's neighbours."""

import pytest

from core.domain.report import Concern
from tests.support import metadata as m
from tests.support.estate import DAY, HOUR, LAST_NIGHT, NOW, reasons, suspects, table, urn

LOAD = m.job_urn("load")


def written(name, moments, *upstreams):
    return m.dataset(urn(name), upstreams=map(urn, upstreams)) + m.operations(urn(name), moments)


def loading(name, moments):
    return m.job(LOAD, outputs=[urn(name)]) + m.runs(LOAD, [(at, "SUCCESS") for at in moments])


def dipped(name):
    return m.profiles(
        urn(name), zip(m.daily(LAST_NIGHT, 5), [1001, 1000, 998, 1002, 850], strict=True)
    )


async def test_a_job_rests_overnight_with_the_table_that_it_writes(diagnose):
    daytime = [at for at in m.daily(NOW, 96, HOUR) if 11 <= at.hour <= 22]
    report = await diagnose(loading("mart", daytime), written("mart", daytime))
    assert suspects(report) == []
    assert reasons(report)["load"].startswith("has paused")


async def test_a_job_that_stopped_is_late_though_another_still_writes_its_table(diagnose):
    hourly = m.daily(NOW, 40, HOUR)
    report = await diagnose(loading("mart", hourly[:-9]), written("mart", hourly))
    assert suspects(report) == ["load"]


async def test_a_load_that_is_just_overdue_counts_when_that_is_the_complaint(diagnose):
    yesterday = m.daily(NOW - 28 * HOUR, 8)
    estate = (written("raw", yesterday), written("mart", yesterday, "raw"))
    assert suspects(await diagnose(*estate, concern=Concern.STALE)) == ["raw"]
    other = await diagnose(*estate)
    assert suspects(other) == []
    assert reasons(other)["raw"].startswith("is past its usual time")


@pytest.mark.parametrize(
    ("names", "expected"), [(["raw"], []), (["mart"], []), (["raw", "mart"], [("raw", True)])]
)
async def test_a_slight_dip_is_a_weak_lead_only_if_the_subject_shares_it(diagnose, names, expected):
    report = await diagnose(table("raw"), table("mart", "raw"), *map(dipped, names))
    assert [(suspect.asset.name, suspect.is_weak) for suspect in report.suspects] == expected


@pytest.mark.parametrize(("own", "expected"), [([], ["mart"]), (m.daily(LAST_NIGHT, 8), [])])
async def test_a_dbt_twins_writes_count_only_where_the_table_has_none(diagnose, own, expected):
    model = m.dataset_urn("shop.main.mart", "dbt")
    stale = m.dataset(model) + m.operations(model, m.daily(LAST_NIGHT - 3 * DAY, 8))
    report = await diagnose(stale, m.siblings(model, urn("mart")), written("mart", own))
    assert suspects(report) == expected
