from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.entities import Assertion, Incident, MetadataTest, Operation, Profile
from core.health.signs import Weight
from tests.core.health.nights import examined, results, signs
from tests.support.estate import DAY, HOUR, LAST_NIGHT, NOW
from tests.support.metadata import daily, job_urn

STRONG, WEAK, CONTEXT = Weight.STRONG, Weight.WEAK, Weight.CONTEXT
WEEK = (1000, 1020, 990, 1010, 980, 250, 240)


def weights(**fields):
    return [sign.weight for sign in signs(**fields)]


def check(*details, **options):
    return (Assertion("urn:li:assertion:a", "unique id", results=results(*details, **options)),)


def profiles(*counts, last=LAST_NIGHT):
    return tuple(map(Profile, daily(last, len(counts)), counts))[::-1]


def volume(*counts):
    return [sign for sign in signs(profiles=profiles(*counts)) if sign.rule.name == "volume"]


def writes(missed):
    return tuple(Operation(at, "INSERT") for at in daily(LAST_NIGHT - missed * DAY, 8))[::-1]


@pytest.mark.parametrize(
    ("marks", "expected", "words"),
    [
        ("....x", STRONG, "fails “unique id”"),
        ("x", STRONG, "fails"),
        ("..xxxx", STRONG, "fails"),
        ("x..x.xxx", STRONG, "fails"),
        ("...x.", CONTEXT, "recovered"),
        ("xxxxxx", CONTEXT, "chronic"),
        (".xxxxxxxxx", CONTEXT, "chronic"),
        ("x.x..x.x", CONTEXT, "on and off"),
        ("....e", CONTEXT, "could not run"),
        ("...x--", STRONG, "fails"),
        ("....w", WEAK, "warns on"),
        ("wwwww", CONTEXT, "as it has before"),
        ("w.w..w.w", CONTEXT, "as it has before"),
    ],
)
def test_only_a_new_assertion_failure_is_a_fault(marks, expected, words):
    [sign] = signs(assertions=check(marks))
    assert sign.weight is expected
    assert words in sign.summary


def test_a_check_that_stopped_running_is_neither_a_fault_nor_a_comfort():
    assert weights(assertions=check("..x", last=NOW - 20 * DAY)) == [CONTEXT]
    assert examined(assertions=check("...", last=NOW - 20 * DAY)).reassurance == ""


def test_a_failure_is_dated_from_its_beginning():
    assert signs(assertions=check("..xxx"))[0].at == LAST_NIGHT - 2 * DAY


@pytest.mark.parametrize(
    ("marks", "expected"),
    [("..x", STRONG), (".xs", STRONG), ("..r", CONTEXT), (".x.", CONTEXT), ("xxxxxxxx", CONTEXT)],
)
def test_a_job_is_judged_by_its_last_finished_run(marks, expected):
    assert signs(job_urn("load"), runs=results(marks))[0].weight is expected


def test_retries_are_not_counted_as_runs():
    [sign] = signs(job_urn("load"), runs=results("..rrxrrx", every=HOUR, last=NOW))[:1]
    assert sign.summary == "failed its last 2 runs"


def test_a_job_that_stopped_running_is_late():
    [sign] = signs(job_urn("load"), runs=results(".....", last=NOW - 3 * DAY))
    assert sign.summary == "is late: it usually runs every day"


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ((1000, 1010, 1020, 400), "holds 400 rows, 61% below its usual 1,020"),
        ((1000, 1010, 1020, 0), "100% below"),
        ((1000, 1010, 1020, 400, 405, 410), "holds 410 rows"),
        ((1000, 1010, 1020, 2040), "100% above"),
        ((1000, 1000, 1000, 400, 1000, 1000, 400), "60% below"),
        ((*(int(1000 * 1.05**day) for day in range(14)), 900), "52% below"),
        ((*WEEK, *WEEK, 220), "78% below its usual 1,000"),
    ],
)
def test_a_step_in_volume_is_a_fault(counts, words):
    [sign] = volume(*counts)
    assert sign.is_fault
    assert words in sign.summary


@pytest.mark.parametrize(
    "counts",
    [
        (1000, 1010, 1020, 990),
        (1000, 400),
        (100, 130, 170, 220, 290, 380),
        (1000, 1000, 1000, 400, 1000),
        (300, 1000, 1000, 1000, 1000, 1000, 1000, 300),
        (900, 300, 1500, 600, 1900, 450),
        (4, 4, 4, 2),
        (0, 0, 0, 0),
        (*WEEK, *WEEK, 1000),
        (*WEEK[5:], *WEEK, *WEEK[:6]),
        (*WEEK, 220, *WEEK[1:], 1000),
        (38, 39, 41, 44, 49, 49, 49, 52, 58, 61, 66, 73, 80),
    ],
    ids=[
        *("steady", "short", "growth", "recovered", "weekly dip", "noisy", "tiny", "empty"),
        *("a Monday", "a Saturday", "a week after a bad Monday", "growth with idle days"),
    ],
)
def test_ordinary_volume_is_no_fault(counts):
    assert not volume(*counts)
    assert STRONG not in weights(profiles=profiles(*counts))


@given(st.lists(st.integers(0, 10**12), max_size=15))
def test_a_volume_sign_always_rests_on_history(counts):
    assert len(counts) > 3 or not signs(profiles=profiles(*counts))
    assert len(volume(*counts)) <= 1


def test_a_month_to_date_table_may_start_again_on_the_first():
    counts = [1000 * day for day in (*range(20, 32), 1)]
    assert not signs(profiles=profiles(*counts, last=LAST_NIGHT.replace(day=1)))
    assert STRONG in weights(profiles=profiles(*counts))


@pytest.mark.parametrize(("empty_days", "expected"), [(0, []), (1, [STRONG]), (3, [STRONG])])
def test_loads_that_add_nothing_to_a_growing_table_are_a_fault(empty_days, expected):
    counts = profiles(*range(5000, 6000, 100), *[5900] * empty_days)
    assert weights(profiles=counts, operations=writes(missed=0)) == expected


@pytest.mark.parametrize("nights", [6, 15])
@pytest.mark.parametrize("day", range(7))
def test_a_table_that_is_counted_on_its_days_off_has_not_stopped_growing(nights, day):
    last = LAST_NIGHT + day * DAY
    gains = (100 * (at.weekday() not in (6, 0)) for at in daily(last, nights))
    counts = profiles(*(5000 + rows for rows in accumulate(gains)), last=last)
    assert STRONG not in weights(profiles=counts, now=last + 6 * HOUR)


def test_a_slight_dip_is_context_and_not_a_usual_row_count():
    dipped = examined(profiles=profiles(1000, 1005, 998, 1002, 850))
    assert [sign.weight for sign in dipped.signs] == [CONTEXT]
    assert dipped.reassurance == ""


def test_an_empty_load_is_seen_without_profiles():
    loads = map(Operation, daily(LAST_NIGHT, 5), ["INSERT"] * 5, [900, 1100, 1000, 950, 0])
    assert "loaded 0 rows" in signs(operations=tuple(loads)[::-1])[0].summary


@pytest.mark.parametrize(
    ("active", "age", "expected"),
    [(True, HOUR, [STRONG]), (False, HOUR, [CONTEXT]), (True, 90 * DAY, [CONTEXT])],
)
def test_only_a_live_incident_is_a_fault(active, age, expected):
    incident = Incident("urn:li:incident:i", "Vendor outage", active, NOW - age)
    assert weights(incidents=(incident,)) == expected


def test_deprecation_is_a_fault_only_once_writes_stop():
    assert weights(deprecation="", operations=writes(missed=0)) == [CONTEXT]
    [stopped] = signs(deprecation="Use v2", operations=writes(missed=3))
    assert (stopped.weight, stopped.summary) == (STRONG, "is deprecated (“Use v2”) and has stopped")
    assert weights(deprecation="", last_modified=NOW - 20 * DAY) == [WEAK]


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        (MetadataTest("urn:li:test:a", "No nulls", False, "Data Quality"), [WEAK]),
        (MetadataTest("urn:li:test:quality_checks", "quality_checks", False), [WEAK]),
        (MetadataTest("urn:li:test:quality_owner", "Has an owner", False, "Governance"), [CONTEXT]),
        (MetadataTest("urn:li:test:a", "No nulls", True, "Data Quality"), []),
    ],
)
def test_a_quality_test_is_weak_and_any_other_is_context(test, expected):
    assert weights(tests=(test,)) == expected
