"""The rules that read profiles: each fault, and healthy nights with the same noise."""

from dataclasses import replace
from functools import cache

import pytest

from core.domain.entities import Column, DbtNode, Part, Ref
from core.health.signs import Lead
from tests.core.health.nights import each, orders, signs
from tests.support.estate import DAY, HOUR, LAST_NIGHT

PII = (Ref("urn:li:tag:PII", "PII"),)
FAULTS = {
    "nulls": (each("status", lambda _: None), "nulls in status, where it had none"),
    "duplicates": (lambda load: load + load[:5], "5 duplicates in order_id"),
    "scale": (each("amount", lambda amount: amount * 100), "high values in amount: its mean"),
    "growth": (lambda load: load[: len(load) // 4], "where it usually gains"),
    "dates": (each("placed_at", lambda at: at.replace(year=1970)), "far older than any before"),
}


def night(fault, seed=0):
    return orders(seed, fault, rate=120, last=LAST_NIGHT, history=10)


def faults(**fields):
    return {sign.rule.name: sign for sign in signs(**fields) if sign.is_fault}


@cache
def healthy_nights():
    return [signs(**orders(seed)) for seed in range(200)]


@pytest.mark.parametrize("rule", [*FAULTS, "category", "volume"])
def test_a_rule_invents_a_fault_on_at_most_one_noisy_night_in_two_hundred(rule):
    found = [s for night in healthy_nights() for s in night if s.rule.name == rule and s.is_fault]
    assert len(found) <= 1, [sign.summary for sign in found]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rule", FAULTS)
def test_a_fault_in_one_load_shows_through_the_noise(rule, seed):
    fault, words = FAULTS[rule]
    sign = faults(**night(fault, seed))[rule]
    assert words in sign.summary
    assert (sign.at, sign.last_good) == (LAST_NIGHT, LAST_NIGHT - DAY)


@pytest.mark.parametrize(
    ("fault", "rule", "words"),
    [
        (lambda _: [], "growth", "has no new rows"),
        (lambda _: [], "dates", "has not moved"),
        (each("placed_at", lambda at: at + 400 * DAY), "dates", "in the future"),
        (each("amount", lambda amount: -amount), "scale", "low values in amount"),
        (each("phone", lambda _: None), "nulls", "nulls in phone"),
    ],
)
def test_other_faults_of_a_load(fault, rule, words):
    assert words in faults(**night(fault))[rule].summary


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (each("coupon", lambda code: code and "C"), "a new value in coupon: 3 distinct"),
        (each("placed_at", lambda at: at - 8 * HOUR), "earlier than usual"),
    ],
)
def test_what_may_be_meant_is_a_lead_and_no_fault(change, words):
    [sign] = [sign for sign in signs(**night(change)) if words in sign.summary]
    assert (sign.is_fault, sign.lead) == (False, Lead.FAIR)


@pytest.mark.parametrize(
    "quirk",
    [
        lambda load: [*load[1:], load[0] | {"amount": 250_000}],
        lambda load: [*load[1:], load[0] | {"status": None}],
        each("amount", lambda amount: amount * 1.2),
        each("margin", lambda margin: margin + 3),
        lambda load: load[: len(load) * 9 // 10],
    ],
    ids=["one whale", "one null", "a price rise", "a mean near zero", "a slow day"],
)
def test_an_odd_night_is_no_fault(quirk):
    assert not faults(**night(quirk))


def test_a_category_that_collapses_is_a_fault():
    newest, *earlier = night(None)["profiles"]
    columns = tuple(replace(c, distinct=1) if c.name == "status" else c for c in newest.columns)
    found = faults(profiles=(replace(newest, columns=columns), *earlier))
    assert "fewer values in status" in found["category"].summary


def test_a_model_only_repeats_the_figures_that_it_is_given():
    found = signs(dbt=DbtNode("model.shop.t", "table"), **night(FAULTS["scale"][0]))
    assert {(s.is_fault, s.is_symptom) for s in found if s.rule.name == "scale"} == {(False, True)}


@pytest.mark.parametrize(
    "labels",
    [
        {"columns": (Column("amount", tags=PII), Column("placed_at", tags=PII))},
        {"columns": (Column("AMOUNT", terms=PII), Column("PLACED_AT", terms=PII))},
        {"tags": PII},
        {"unread": frozenset({Part.SCHEMA})},
    ],
)
@pytest.mark.parametrize(("rule", "column"), [("scale", "amount"), ("dates", "placed_at")])
def test_the_values_of_a_sensitive_column_are_never_shown(rule, column, labels):
    sign = faults(**night(FAULTS[rule][0]), **labels)[rule]
    assert column in sign.summary
    assert not any(map(str.isdigit, sign.summary + sign.detail + sign.event))
