from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.assets import Asset
from core.domain.conventions import Conventions
from core.domain.entities import Entity, Operation, Part, Property
from core.health.schedule import schedule
from tests.support.estate import DAY, HOUR, NOW, urn
from tests.support.metadata import daily

FRIDAY = datetime(2026, 6, 5, 3, tzinfo=UTC)
WORKING_DAYS = [at for at in daily(FRIDAY, 19) if at.weekday() < 5]


def judge(writes, now=NOW, sla=None, name="acme.freshnessSla", **fields):
    operations = tuple(Operation(at, "INSERT") for at in sorted(writes, reverse=True))
    properties = (Property(name, "", (sla,)),) if sla is not None else ()
    entity = Entity(urn("t"), "t", operations=operations, properties=properties, **fields)
    return schedule(Asset.of(entity), now, Conventions())


@pytest.mark.parametrize(
    ("sla", "words", "fine", "late"),
    [
        ("Daily", "daily SLA", 25, 27),
        (" DAILY by 06:00 ", "daily SLA", 25, 27),
        ("Hourly", "hourly SLA", 1.2, 2),
        ("Real-time", "real-time SLA", 0.5, 2),
        ("Weekly", "weekly SLA", 170, 200),
        ("bi-weekly", "fortnightly SLA", 300, 400),
        ("Monthly", "monthly SLA", 760, 900),
        ("24h", "SLA of 24 hours", 23, 25),
        ("within 6 Hours", "SLA of 6 hours", 5, 7),
        ("PT6H", "SLA of 6 hours", 5, 7),
        ("P1DT12H", "SLA of 36 hours", 35, 37),
        ("1,5 days", "SLA of 36 hours", 35, 37),
        ("1,440 minutes", "SLA of 24 hours", 23, 25),
        ("every 4 hours", "SLA of 4 hours", 4.2, 5),
        (12.0, "SLA of 12 hours", 11, 13),
    ],
)
def test_an_sla_is_read_as_people_write_it(sla, words, fine, late):
    assert judge([NOW - fine * HOUR], sla=sla).is_late is False
    missed = judge([NOW - late * HOUR], sla=sla)
    assert (missed.is_late, missed.expected) == (True, words)


def test_a_bare_number_takes_its_unit_from_the_property_name():
    assert judge([NOW - 4 * HOUR], sla=180.0, name="acme.slaMinutes").expected == "SLA of 3 hours"


@pytest.mark.parametrize("sla", ["best effort", "", "0", "99.9%", "9" * 30 + " days"])
def test_an_sla_that_names_no_time_gives_way_to_the_rhythm(sla):
    assert judge(daily(NOW - HOUR, 8), sla=sla).expected == "usually every day"


@given(st.text(max_size=40) | st.floats() | st.from_regex(r"\d{1,9}[.,]?\d* ?[a-z]{1,5}"))
def test_no_sla_can_break_the_rule(sla):
    assert judge([NOW], sla=sla).is_late is not True


@given(st.integers(5, 60 * 24 * 40), st.integers(4, 30), st.floats(0, 1))
def test_a_steady_rhythm_is_never_late_within_its_period(minutes, count, share):
    period = timedelta(minutes=minutes)
    assert judge(daily(NOW - period * share, count, period)).is_late is False


@pytest.mark.parametrize("period", [HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY])
def test_a_missed_period_is_late(period):
    assert judge(daily(NOW - 2 * period, 10, period)).is_late


@pytest.mark.parametrize("sla", [None, "Daily"])
def test_a_table_that_rests_at_weekends_is_late_only_once_monday_is_missed(sla):
    assert judge(WORKING_DAYS, FRIDAY + 3 * DAY - HOUR, sla).is_late is False
    assert judge(WORKING_DAYS, FRIDAY + 3 * DAY + 8 * HOUR, sla).is_late
    assert judge(WORKING_DAYS[:-3], FRIDAY - DAY, sla).is_late


def test_a_table_that_works_at_weekends_is_late_on_sunday():
    assert judge(daily(FRIDAY, 14), FRIDAY + 2 * DAY).is_late


def test_an_sla_in_business_days_needs_no_history():
    assert judge([FRIDAY], FRIDAY + 2.5 * DAY, "1 business day").is_late is False


def test_a_nightly_pause_excuses_only_the_night():
    evening = NOW.replace(hour=17) - DAY
    office = [at for at in daily(evening, 57, HOUR) if 9 <= at.hour <= 17]
    assert judge(office, evening + 14 * HOUR).is_late is False
    assert judge(office[:-5], evening).is_late


@pytest.mark.parametrize("zone", [-8, -5, 0, 2, 7, 10])
@pytest.mark.parametrize("step", [HOUR / 2, HOUR, 2 * HOUR])
def test_office_hours_are_never_late_in_any_time_zone(zone, step):
    moments = daily(FRIDAY, 21 * (DAY // step), step)
    local = {at: at + zone * HOUR for at in moments}
    writes = [at for at in moments if local[at].weekday() < 5 and 9 <= local[at].hour < 17]
    for now in daily(FRIDAY, 7 * 8, 3 * HOUR):
        assert not judge([at for at in writes if at <= now][-30:], now).is_late, now


def test_an_unseen_weekend_is_a_doubt_that_ends_on_monday():
    evening = FRIDAY.replace(hour=17)
    office = [at for at in daily(evening, 80, HOUR) if 9 <= at.hour <= 17][-30:]
    sunday = judge(office, evening + 2 * DAY)
    assert (sunday.is_late, sunday.may_be_resting) == (None, True)
    assert judge(office, evening + 3 * DAY).is_late


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_weekend_that_falls_a_day_to_either_side_is_learned_from_ten_writes(shift):
    writes = [at + shift * DAY for at in WORKING_DAYS[-10:]]
    resting = judge(writes, writes[-1] + 2.9 * DAY)
    assert (resting.is_late, resting.expected) == (False, "usually every working day")


def test_within_its_grace_a_missed_load_is_neither_late_nor_on_time():
    overdue = judge(daily(NOW - 28 * HOUR, 8))
    assert (overdue.is_late, overdue.is_overdue) == (None, True)


def test_a_hiccup_just_before_a_stop_is_not_taken_for_a_night():
    writes = [*daily(FRIDAY - HOUR, 29, HOUR / 6), FRIDAY]
    assert judge(writes, FRIDAY + 9 * HOUR).is_late


def test_one_past_outage_does_not_become_the_norm():
    writes = daily(NOW - 2 * DAY, 9) + daily(NOW - 15 * DAY, 9)
    assert judge(writes).is_late


def test_several_statements_in_one_load_are_one_write():
    writes = [at - timedelta(minutes=n) for at in daily(NOW - 20 * HOUR, 8) for n in range(3)]
    assert (judge(writes).expected, judge(writes).is_late) == ("usually every day", False)


def test_a_materialized_view_can_be_late():
    assert judge(daily(NOW - 3 * DAY, 8), subtypes=("Materialized View",)).is_late


def test_a_broken_rhythm_within_the_sla_is_not_late():
    quiet = judge(daily(NOW - 9 * HOUR, 20, HOUR), sla="Weekly")
    assert (quiet.is_late, quiet.broken_rhythm) == (False, "usually every hour")


@pytest.mark.parametrize(
    "unknown",
    [
        judge([]),
        judge([], sla="Daily"),
        judge([NOW - 400 * DAY]),
        judge([NOW - 400 * DAY], sla="Daily", subtypes=("View",)),
        judge([], sla="Daily", last_modified=NOW - 9 * DAY, unread=frozenset({Part.SIGNALS})),
    ],
)
def test_what_cannot_be_judged_is_neither_late_nor_on_time(unknown):
    assert unknown.is_late is None
