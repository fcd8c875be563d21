"""The sample catalogue: company.yml, expanded into the records that connectors would write."""

from collections.abc import Iterator
from datetime import datetime
from importlib.resources import files
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.catalog.sample.company import Company

# The table that the demo's story is about, and questions that reach the rest of the company.
FEATURED = "urn:li:dataset:(urn:li:dataPlatform:snowflake,larkspur.marts.daily_revenue,PROD)"
EDITED = "urn:li:dataset:(urn:li:dataPlatform:snowflake,larkspur.marts.fleet_health,PROD)"
# What must run again, in this order, to put the featured table right.
LOADS = ("load_payments", "raw.payments")
BUILDS = ("marts.fct_payments", "marts.daily_revenue")
WHY_EDITED = "why is fleet_health missing rows?"
QUESTIONS = (
    "why is station_availability nearly empty?",
    "the numbers in rider_retention look wrong",
    "the numbers in promo_redemptions look wrong",
    "what breaks if I drop dim_riders.plan_code?",
    "who owns tickets?",
)


def records() -> Iterator[dict[str, Any]]:
    """Metadata change proposals, the same on every call."""
    return _company().records()


def rerun(name: str, at: datetime) -> Iterator[dict[str, Any]]:
    """What connectors would report of one good run of a job, or of a table (`schema.name`)."""
    return _company().rerun(name, at)


def _company() -> "Company":
    import yaml

    from core.catalog.sample.company import Company

    text = files(__name__).joinpath("company.yml").read_text(encoding="utf-8")
    return Company(yaml.safe_load(text))
