"""A small data estate for investigations: every table is healthy until a test says otherwise."""

from datetime import UTC, datetime, timedelta

from core.domain.assets import Asset
from core.domain.conventions import Conventions
from core.domain.conversation import Cost, Question
from core.domain.report import Case, Concern
from core.domain.thread import ThreadContext
from core.investigation.investigator import Investigator
from core.investigation.trails import Trails
from core.metering import MeteredCatalog
from core.turn import Turn
from tests.support import metadata as m

NOW = datetime(2026, 6, 11, 9, tzinfo=UTC)  # a Thursday
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
LAST_NIGHT = NOW - 6 * HOUR


def urn(name):
    return name if name.startswith("urn:") else m.dataset_urn(f"shop.main.{name}")


def table(name, *upstreams, missed=0, **options):
    """Written nightly, except on the last `missed` nights."""
    return [
        *m.dataset(urn(name), upstreams=list(map(urn, upstreams)), **options),
        *m.operations(urn(name), m.daily(LAST_NIGHT - missed * DAY, 8)),
    ]


def history(marks, last=LAST_NIGHT, every=DAY):
    """`"..x"` is two passes and then a failure; e errored, r is to be retried, s has started."""
    statuses = {".": "SUCCESS", "x": "FAILURE", "e": "ERROR", "r": "UP_FOR_RETRY", "s": "STARTED"}
    return list(zip(m.daily(last, len(marks), every), map(statuses.get, marks), strict=True))


def failing(name, column=None, marks="...x"):
    return m.assertion(urn(name), f"not_null_{column or name}", history(marks), column)


def shrunk(name):
    counts = zip(m.daily(LAST_NIGHT, 5), [1000, 1010, 1020, 1030, 200], strict=True)
    return m.profiles(urn(name), counts)


def turn_on(catalog, now=NOW):
    cost = Cost()
    metered = MeteredCatalog(catalog, cost)
    return Turn(Question(key="k"), metered, None, ThreadContext(), cost, now, Conventions())


async def case_of(catalog, subject, concern=Concern.WRONG, text="", **fields):
    entity = (await catalog.get([urn(subject)]))[urn(subject)]
    return Case(Asset.of(entity), concern, text, **fields)


async def report_on(catalog, db, subject, *details, turn=None, **fields):
    case = await case_of(catalog, subject, *details, **fields)
    return (await Investigator(Trails(db)).investigate(turn or turn_on(catalog), case)).report


def suspects(report):
    return [suspect.asset.name for suspect in report.suspects]


def reasons(report):
    return {ruled.asset.name: ruled.reason for ruled in report.ruled_out}
