import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.facts import ASSET, score
from core.domain.assets import Asset
from core.domain.entities import Entity
from core.matching.encoder import Encoder
from core.matching.meanings import Meanings
from core.memory.statements.comparing import Comparer, Relation
from core.memory.statements.stances import weights
from core.memory.statements.training import fingerprint
from tests.support.metadata import dataset_urn

ORDERS = Asset((Entity(dataset_urn("shop.mart.order_lines"), "ORDER_LINES"),))

OUTSIDE = dict(os.environ)


def relation(new, old):
    """Without MiniLM, which no test's home folder holds."""
    return Comparer(ORDERS, Meanings()).compare(new, old).relation


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("order_lines is rebuilt at 02:15 UTC", "snowflake ORDER_LINES gets refreshed at 6:45"),
        ("it loads at 2am", "it loads at 2pm"),
        ("it is rebuilt nightly at 2am", "it is rebuilt at 5am"),
        ("it runs at 2", "it runs at 3"),
        ("it loads hourly", "it loads every 6 hours"),
        ("it loads on Mondays", "it loads on Fridays"),
        ("rows are kept for 30 days", "rows are retained for ninety days"),
        ("it has about 2M rows", "it has 3,000,000 rows"),
        ("it is owned by Ana Diaz", "Ben owns order_lines"),
        ("the owner of order_lines is @ana", "order_lines belongs to the finance team"),
        ("the contact for order_lines is Ana", "the contact for order_lines is Ben"),
        ("it contains PII", "it doesn’t contain PII"),
        ("it includes refunds", "it excludes refunds"),
        ("it is safe to truncate", "it is never safe to truncate"),
        ("it is rebuilt at 02:15", "it is no longer rebuilt"),
        ("it was migrated on 2026-03-01", "it was migrated on 2026/4/1"),
        ("it is rebuilt at 02:15 by dbt", "it is rebuilt at 06:45"),
        ("amounts are in euros", "amounts are stored in US dollars"),
        ("amounts are in euros", "amounts are not in EUR"),
        ("latency is in ms", "latency is measured in seconds"),
        ("timestamps are in UTC", "timestamps are in local time"),
        ("it is partitioned by day", "it is partitioned on city"),
        ("its primary key is id", "it is keyed on id and day"),
        ("order_lines termasuk retur", "order_lines tidak termasuk retur"),
    ],
)
def test_clashes(one, other):
    assert relation(one, other) is relation(other, one) is Relation.CLASHES


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("order_lines is rebuilt at 02:15 UTC", "`mart.order_lines`  is REBUILT at 2:15 AM GMT."),
        ("it loads at noon", "order lines loads at 12pm"),
        ("it is kept for 2 days", "it is kept for 48h"),
        ("it loads daily", "it loads every 24 hours"),
        ("it has 1.5 million rows", "it has 1,500,000 rows"),
        ("amounts are in €", "amounts are given in euros"),
        ("it excludes refunds", "it does not include refunds"),
        ("it is owned by Ana Diaz", "ana.diaz@example.com owns it"),
    ],
)
def test_one_statement_in_other_words(one, other):
    assert relation(one, other) is relation(other, one) is Relation.SAME


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("it is rebuilt at 02:15", "it is backed up at 06:45"),
        ("it loads at 2am on Mondays", "it loads at 5am on Fridays"),
        ("it runs in the morning", "it runs in the evening"),
        ("it lists members", "it lists clients"),
        ("it is not rebuilt at 02:15", "it is rebuilt at 06:45"),
        ("it is not rebuilt on Sundays", "it is rebuilt at 06:45"),
        ("it includes refunds", "it excludes test orders"),
        ("amount_v1 is in cents", "amount_v2 is not in cents"),
        ("refunds are kept for 30 days", "orders are kept for 90 days"),
        ("it loads at 2am", "it loads at 5am in staging"),
        ("it feeds billing", "it is fed by billing"),
        ("net is in euros", "gross is in dollars"),
        ("amounts are in euros", "amounts are not in dollars"),
        ("it holds payments in euros", "it holds payments in dollars"),
        ("it is partitioned by day", "it is clustered by city"),
        ("it was down on 2026-02-01", "it was down on 2026-02-14"),
        ("gross is above net", "net is above gross"),
    ],
)
def test_statements_that_can_both_stand_are_both_kept(one, other):
    assert relation(one, other) is relation(other, one) is Relation.UNRELATED


def test_a_closer_figure_adds_to_a_rough_one():
    assert relation("it has 5,000 rows", "it has over 1,000 rows") is Relation.EXTENDS


def test_without_minilm_the_labelled_pairs_are_judged_as_the_manual_says():
    right = score(Comparer(ASSET, Meanings()).compare)
    assert right["clash"] >= 0.75 and right["stand"] >= 0.96
    assert relation("it omits children", "it has kids") is Relation.UNRELATED


@pytest.fixture(scope="module")
def meanings():
    """With MiniLM, from the real home folder."""
    script = "from core.matching.encoder import *; print(*model_files(False) or (), sep='\\n')"
    root = Path(__file__).parents[3]
    paths = subprocess.check_output(
        [sys.executable, "-c", script], env=OUTSIDE, cwd=root, text=True
    )
    if not paths.strip() and not OUTSIDE.get("MYCELIUM_TEST_MINILM"):
        pytest.skip("MiniLM is not on disk: run `python -m core.matching.encoder`")

    class Loaded(Meanings):
        encoder = Encoder(*paths.splitlines())

    return Loaded()


def test_with_minilm_the_labelled_pairs_are_judged_as_the_manual_says(meanings):
    right = score(Comparer(ASSET, meanings).compare)
    assert right["clash"] >= 0.92 and right["stand"] >= 0.87


def test_minilm_knows_synonyms_that_the_vocabulary_lacks(meanings):
    verdict = Comparer(ORDERS, meanings).by_rule("it omits children", "it has kids")
    assert verdict.relation is Relation.CLASHES


@pytest.mark.parametrize(
    ("one", "other", "attribute"),
    [
        ("order_lines.line_id never repeats", "a line_id can be on many rows", "uniqueness"),
        ("we wipe order_lines and refill it", "it only picks up what changed", "way of loading"),
        ("It is big. If it fails, ring Ana Diaz", "Bo Lund fixes its outages", "incident contact"),
        ("order_lines.line_id never repeats", "a cart_id can be on many rows", ""),
        ("we wipe order_lines and refill it", "it is recreated on every run", ""),
        ("if it fails, ring Ana Diaz", "Ana fixes its outages", ""),
    ],
)
def test_stances_are_compared_where_no_rule_applies(meanings, one, other, attribute):
    by = Comparer(ORDERS, meanings)
    for verdict in (by.compare(one, other), by.compare(other, one)):
        assert verdict.reason == (attribute and f"they seem to disagree on its {attribute}")
        assert not (attribute and verdict.is_sure)  # so it never replaces a fact unasked


def test_a_clash_is_noticed_on_an_attribute_that_no_wording_teaches(meanings):
    verdict = Comparer(ORDERS, meanings).compare(
        "the seats in order_lines are numbered from the front",
        "seat numbers in order_lines start at the back",
    )
    assert verdict.relation is Relation.CLASHES and not verdict.is_sure


def test_facts_in_another_language_do_not_clash_for_sounding_alike(meanings):
    facts = ["dimuat setiap malam", "tidak termasuk retur", "dipakai oleh dasbor penjualan"]
    by = Comparer(ORDERS, meanings)
    for one, other in combinations([f"order_lines {fact}" for fact in facts], 2):
        assert by.compare(one, other).relation is Relation.UNRELATED


@given(one=st.text(max_size=80), other=st.text("X_.,'! aS0", max_size=400))
@settings(max_examples=30, deadline=None)
def test_with_minilm_a_clash_between_any_texts_is_mutual(meanings, one, other):
    by = Comparer(ORDERS, meanings)
    found = [
        by.compare(*pair).relation is Relation.CLASHES for pair in ((one, other), (other, one))
    ]
    assert found[0] == found[1]


def test_the_stances_were_learnt_from_todays_wordings():
    assert weights()["fingerprint"] == fingerprint(), (
        "run python -m core.memory.statements.training"
    )


@given(
    st.text(max_size=60) | st.text("0123456789:.,- apmhdkevry", max_size=30), st.text(max_size=30)
)
def test_any_text_equals_itself_and_a_clash_is_mutual(one, other):
    assert relation(one, one) is Relation.SAME
    assert (relation(one, other) is Relation.CLASHES) == (relation(other, one) is Relation.CLASHES)


@given(st.times(), st.times())
def test_two_times_clash_exactly_when_they_differ(one, other):
    clashes = (
        relation(f"it loads at {one:%H:%M}", f"it loads at {other:%I:%M %p}") is Relation.CLASHES
    )
    assert clashes == (f"{one:%H:%M}" != f"{other:%H:%M}")
