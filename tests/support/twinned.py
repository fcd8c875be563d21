"""A dbt project as its connectors record it: each table has a twin, four tests and ten nights."""

from tests.support import metadata as m
from tests.support.estate import DAY, LAST_NIGHT

_COLUMNS = ("id", "amount", "status", "day")


def table(number):
    return m.dataset_urn(f"shop.main.table_{number}")


def model(number):
    return m.dataset_urn(f"shop.main.table_{number}", "dbt")


def below(number):
    """It, and what is built from it, down to table 0."""
    return [number, *(below((number - 1) // 3) if number else ())]


def project(size, stopped=None, failing=None, shrunk=None):
    """Table n reads tables 3n + 1 to 3n + 3. Each fault begins at the table with that number."""
    records = m.dashboard(m.dashboard_urn("sales"), datasets=[table(0)])
    for n in range(size):
        is_stopped, is_failing, is_shrunk = (
            at is not None and n in below(at) for at in (stopped, failing, shrunk)
        )
        nights = m.daily(LAST_NIGHT - 2 * DAY * is_stopped, 10)
        sources = [table(up) for up in range(3 * n + 1, min(3 * n + 4, size))]
        rows = [*range(1000, 1090, 10), 200 if is_shrunk else 1090]
        records += [
            *m.dataset(model(n), columns=_COLUMNS, upstreams=sources),
            *m.dataset(table(n), columns=_COLUMNS, upstreams=[model(n)]),
            *m.siblings(model(n), table(n)),
            *m.operations(table(n), nights),
            *m.profiles(table(n), zip(nights, rows, strict=True)),
            *m.runs(model(n), [(night, "SUCCESS") for night in nights]),
        ]
        for column in _COLUMNS:
            last = "FAILURE" if is_failing and column == "amount" else "SUCCESS"
            results = zip(nights, ["SUCCESS"] * 9 + [last], strict=True)
            records += m.assertion(model(n), f"not_null_{column}", results, column)
    return records
