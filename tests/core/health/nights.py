"""A table's nightly profiles, with the noise that real orders have, and ways to examine one."""

from datetime import timedelta
from math import fsum, sqrt
from random import Random

from core.domain.assets import Asset
from core.domain.conventions import Conventions
from core.domain.entities import ColumnProfile, Entity, Profile, Result
from core.health.examination import examine
from core.health.signs import Patient
from tests.support.estate import DAY, HOUR, LAST_NIGHT, NOW, urn
from tests.support.metadata import daily

_STATUSES = {
    ".": "SUCCESS",
    "x": "FAILURE",
    "e": "ERROR",
    "w": "WARN",
    "-": "SKIPPED",
    "r": "UP_FOR_RETRY",
    "s": "STARTED",
}


def examined(of=None, now=NOW, **fields):
    return examine(Patient(Asset.of(Entity(of or urn("t"), "t", **fields)), now, Conventions()))


def signs(of=None, **fields):
    return examined(of, **fields).signs


def results(marks, last=LAST_NIGHT, every=DAY, **fields):
    """One for each mark, oldest first. Each field is a list with a value for each."""
    moments = daily(last, len(marks), every)
    return tuple(
        Result(moments[n], _STATUSES[mark], **{name: each[n] for name, each in fields.items()})
        for n, mark in enumerate(marks)
    )[::-1]


def orders(seed, fault=None, rate=None, last=None, history=None):
    """The arguments of `signs`. `fault` turns the last night's rows into those that arrive."""
    random = Random(seed)
    rate = rate or random.choice([4, 15, 60, 250])
    last = last or LAST_NIGHT + random.randrange(7) * DAY
    weekend, tail = random.choice([1, 0.7, 0.4]), random.choice([0.5, 1, 1.5])
    rows, profiles = [], []
    nights = daily(last, (history or random.randint(6, 15)) + 10)
    for night in nights:
        day = night - DAY - 3 * HOUR
        mean = rate * (weekend if day.weekday() > 4 else 1) * random.gauss(1, 0.05)
        load = [
            _order(random, len(rows) + n, day, tail)
            for n in range(max(0, round(random.gauss(mean, sqrt(mean)))))
        ]
        for row in rows:
            if row["carrier"] is None and random.random() < 0.6:  # filled in once it ships
                row["carrier"] = random.choice(["post", "van"])
        rows += fault(load) if fault and night == last else load
        if night >= nights[10]:
            columns = tuple(_profile(name, [row[name] for row in rows]) for name in rows[0])
            profiles.append(Profile(night, len(rows), None, columns))
    return {"profiles": tuple(profiles[::-1]), "now": last + 6 * HOUR}


def each(column, change):
    """A fault that changes one column in every row."""
    return lambda load: [row | {column: change(row[column])} for row in load]


def _order(random, number, day, tail):
    placed = day + timedelta(seconds=random.randrange(86_400))
    return {
        "order_id": number,
        "customer_id": random.randrange(3000),  # in a small table, unique by chance
        "amount": round(random.lognormvariate(4, tail), 2),
        "margin": random.gauss(0, 20),
        "status": random.choices(["paid", "open", "void", "held"], [80, 15, 4.9, 0.1])[0],
        "coupon": random.choice(["A", "B"]) if random.random() < 0.2 else None,
        "phone": None if random.random() < 0.01 else str(random.random()),
        "carrier": None,
        "placed_at": placed,
        "due_at": placed + random.randrange(1, 60) * DAY,
    }


def _profile(name, values):
    filled = [value for value in values if value is not None]
    counts = name, len(values) - len(filled), len(set(filled))
    if not filled or isinstance(filled[0], str):
        return ColumnProfile(*counts)
    ends = str(min(filled)), str(max(filled))
    if not isinstance(filled[0], int | float):
        return ColumnProfile(*counts, *ends)
    mean = fsum(filled) / len(filled)
    deviation = sqrt(fsum((value - mean) ** 2 for value in filled) / len(filled))
    return ColumnProfile(*counts, *ends, mean, deviation)
