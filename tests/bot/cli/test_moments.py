from datetime import UTC, datetime

import click
import pytest

from bot.cli import moments


@pytest.fixture(autouse=True)
def thursday(monkeypatch):
    monkeypatch.setattr(moments, "system_clock", lambda: datetime(2026, 3, 5, 12, tzinfo=UTC))


@pytest.mark.parametrize(
    "text", ["2026-03-03", " 2026/03/03", "20260303", "2026-W10-2", "3 March 2026", "last Tuesday"]
)
def test_a_bare_day_is_its_start_or_its_end(text):
    assert moments.day_start(None, None, text) == datetime(2026, 3, 3, tzinfo=UTC)
    assert moments.day_end(None, None, text) == datetime(2026, 3, 3, 23, 59, 59, tzinfo=UTC)


@pytest.mark.parametrize("read", [moments.day_start, moments.day_end])
@pytest.mark.parametrize(
    "text", ["2026-03-05T08", "2026-03-05 08:00 UTC", "2026-03-05t10:00+02:00", "4 hours ago"]
)
def test_a_stated_time_is_kept(read, text):
    assert read(None, None, text) == datetime(2026, 3, 5, 8, tzinfo=UTC)


@pytest.mark.parametrize("text", ["", "03/04/2026", "2026-02-30", "soon", "yesterday or so"])
def test_anything_else_is_refused_with_the_remedy(text):
    with pytest.raises(click.BadParameter, match="year first"):
        moments.day_start(None, None, text)
