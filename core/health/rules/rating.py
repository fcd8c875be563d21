"""DataHub's Tests and a site's quality score, which rate an asset and not its latest data."""

from collections.abc import Iterator

from core.domain.assets import Asset
from core.domain.conventions import Conventions
from core.domain.phrases import counted, quoted
from core.health.signs import Nature, Patient, Rule, Sign, Weight

_LOW_SCORE = 0.7  # of full marks


def quality_score(asset: Asset, conventions: Conventions) -> float | None:
    """From 0 to 1, whether the site scores out of 1, 10 or 100."""
    for found in filter(None, map(conventions.quality, asset.twins)):
        for value in found.values:
            if isinstance(value, int | float) and 0 <= value <= 100:
                return value / next(top for top in (1, 10, 100) if value <= top)
    return None


def _find(patient: Patient) -> Iterator[Sign]:
    failing = {t.urn: t for t in patient.asset.merged(lambda twin: twin.tests) if not t.passing}
    # A Test whose definition is not in the catalogue has only its URN to say what it is about.
    quality = [t for t in failing.values() if "quality" in (t.category or t.urn).casefold()]
    for test in quality:
        yield Sign(RULE, Weight.WEAK, f"fails the quality Test {quoted(test.name)}")
    if others := len(failing) - len(quality):
        yield Sign(RULE, Weight.CONTEXT, f"fails {counted(others, 'governance or cost Test')}")
    score = quality_score(patient.asset, patient.conventions)
    if score is not None and score < _LOW_SCORE:
        yield Sign(RULE, Weight.CONTEXT, f"has a low quality score ({score:.0%})")


RULE = Rule(
    "test",
    100,
    Nature.RATING,
    _find,
    step="Check the data in {name} yourself: a Test alone does not show that it is wrong.",
)
