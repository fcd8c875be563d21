"""Which faults bear on the question. Each sieve sets some aside, and says why."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from itertools import chain

from core.domain.phrases import stems_of
from core.domain.report import Case, Concern
from core.domain.urns import Urn
from core.health.rules import column
from core.health.signs import CHRONIC, LONG_STANDING, Nature, Sign, Weight
from core.investigation.builds import SKIPPED
from core.investigation.survey import Survey

Faults = Mapping[Urn, Sequence[Sign]]
_Sieve = tuple[Callable[[Urn, Sign], bool], str] | None  # what to keep; the reason for the rest


def sift(survey: Survey) -> tuple[Faults, Mapping[Urn, str]]:
    """The faults that remain, and a reason for each faulty asset that has none left."""
    faults = _where(survey.signs, lambda _, sign: sign.is_fault)
    reasons: dict[Urn, str] = {}
    for sieve in (_by_request, _by_column, _by_concern, _by_strength, _by_age):
        if found := sieve(survey, faults):
            kept = _where(faults, found[0])
            reasons |= dict.fromkeys(faults.keys() - kept.keys(), found[1])
            faults = kept
    return faults, reasons


def likeness(case: Case) -> Callable[[str], float]:
    """The share of a name's words that the question has, apart from the subject's own name."""
    asked = stems_of(case.text) - stems_of(case.subject.name)
    return lambda name: len(asked & (words := stems_of(name))) / max(len(words), 1)


def _by_request(survey: Survey, _: Faults) -> _Sieve:
    def keep(urn: Urn, _: Sign) -> bool:
        return survey.case.excluded.isdisjoint(survey.readings[urn].asset.urns)

    return keep, "but you ruled it out"


def _by_column(survey: Survey, faults: Faults) -> _Sieve:
    """By the column that was named; else by those that fail on the subject; else by all of its."""
    subject = survey.graph.subject
    is_skipped = any(sign.rule is SKIPPED for sign in _signs(faults))
    if (named := survey.column_trace) and not is_skipped:  # which leaves every column stale
        reason = f"but that does not feed {survey.case.column}"
        # A sentence often names a sound column too, so what the subject shows counts as well.
        odd = tuple(c for s in survey.signs.get(subject, ()) if s.is_symptom for c in s.columns)
        traces = (named, survey.column_lineage.trace(subject, odd))
        return lambda u, sign: not sign.is_narrow or any(t.touches(u, sign) for t in traces), reason
    if not any(sign.is_narrow for sign in _signs(faults)):
        return None
    symptoms = faults.get(subject, ())
    if symptoms and all(sign.is_narrow for sign in symptoms):
        names = tuple(sorted({name for sign in symptoms for name in sign.columns}))
        failing = survey.column_lineage.trace(subject, names)
        reason = f"but that does not feed {names[0] if len(names) == 1 else 'what fails'}"
        return lambda urn, sign: not sign.is_narrow or failing.touches(urn, sign), reason
    whole = survey.column_lineage.trace(subject)
    # A failing check can also stop the next build or skew a join, whatever its column.
    harmed = _where(faults, lambda _, sign: sign.rule.nature in (Nature.RUN, Nature.ROWS))

    def keep(urn: Urn, sign: Sign) -> bool:
        if not sign.is_narrow or sign.rule is column.RULE or whole.touches(urn, sign):
            return True
        return any(survey.shows_at(urn, other) for other in harmed)

    return keep, f"but that column does not reach {survey.graph.ref(subject).name}"


def _by_concern(survey: Survey, _: Faults) -> _Sieve:
    if survey.case.concern is not Concern.STALE:
        return None
    return lambda _, sign: sign.rule.nature is not Nature.RATING, "which would not make data late"


def _by_strength(_: Survey, faults: Faults) -> _Sieve:
    if not any(sign.weight is Weight.STRONG for sign in _signs(faults)):
        return None
    return lambda _, sign: sign.weight is Weight.STRONG, "which is weak evidence"


def _by_age(survey: Survey, faults: Faults) -> _Sieve:
    def is_older(sign: Sign, age: timedelta) -> bool:
        return sign.began is not None and survey.now - sign.began > age

    # A new alarm may be an old fault that has only now been noticed.
    events = (s for s in _signs(faults) if s.began and s.rule.nature is not Nature.ALARM)
    if all(is_older(sign, CHRONIC) for sign in events):
        return None
    reason = "but that began long before this fault"
    return lambda _, sign: not is_older(sign, LONG_STANDING), reason


def _where(faults: Faults, holds: Callable[[Urn, Sign], bool]) -> Faults:
    kept = {urn: [sign for sign in signs if holds(urn, sign)] for urn, signs in faults.items()}
    return {urn: signs for urn, signs in kept.items() if signs}


def _signs(faults: Faults) -> Iterable[Sign]:
    return chain.from_iterable(faults.values())
