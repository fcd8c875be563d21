from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from core.catalog.protocol import CatalogError
from core.domain.clock import from_millis
from core.domain.layout import paragraph
from core.store.reminders import RETRY, Notice, Reminders, Step, backed_off

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)


async def count_to_two(turn, reminders):
    return [
        Step(r, "2", turn.now + HOUR if r.state == "1" else None, (Notice((paragraph(r.state),)),))
        for r in reminders
    ]


async def remind(site):
    now = site.clock()
    await Reminders(site.bot.services.db).add("k", "count", site.slack.channel, "1", now, now)


def said(site):
    return [message.text for message in site.slack.state.messages]


async def test_a_reminder_outlives_a_restart_and_tells_each_thing_once(live):
    live.bot.services.checks["count"] = count_to_two
    await remind(live)
    await live.settle(minutes=59)
    assert said(live) == ["1"]
    await live.stop()
    await live.start()
    live.bot.services.checks["count"] = count_to_two
    await live.settle(minutes=1)
    await live.settle(days=1)
    assert said(live) == ["1", "2"]


async def test_a_check_that_fails_is_made_again(live):
    async def away(turn, reminders):
        raise CatalogError("DataHub is away.")

    live.bot.services.checks["count"] = away
    await remind(live)
    await live.settle()
    live.bot.services.checks["count"] = count_to_two
    await live.settle()
    assert said(live) == []
    await live.settle(seconds=RETRY.total_seconds())
    assert said(live) == ["1"]


async def test_only_the_replica_that_holds_a_row_tells_of_it(any_db, clock):
    reminders, now, told = Reminders(any_db), clock(), []
    for key in "ab":
        assert await reminders.add(key, "count", "C1", "", now, now)
    assert not await reminders.add("a", "count", "C1", "", now, now)
    slow = await reminders.take(now, 10)
    assert await reminders.take(now, 10) == []
    quick = await reminders.take(now + RETRY, 10)
    await reminders.remove("b")
    for name, taken in (("slow", slow), ("quick", quick)):
        steps = [Step(each, name, now + HOUR) for each in taken]
        await reminders.settle(steps, lambda tx, step: told.append((step.reminder.key, step.state)))
    assert told == [("a", "quick")]
    assert [each.state for each in await reminders.of("count")] == ["quick"]
    assert await reminders.of("count", "C2") == []


@given(st.integers(10**12, 2 * 10**12), st.integers(0, 10**9))
def test_backing_off_keeps_to_its_bounds_and_to_whole_minutes(millis, age):
    now, since = from_millis(millis), from_millis(millis - age)
    due = backed_off(now, since, MINUTE, 32 * MINUTE)
    assert now < due <= now + max(MINUTE, min(32 * MINUTE, (now - since) / 4))
    assert (due.second, due.microsecond) == (0, 0)
