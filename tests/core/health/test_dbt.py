"""The rules that read dbt's results, and the history of columns and SQL."""

from random import Random

import pytest

from core.domain.entities import Assertion, CheckKind, Column, DbtNode, Ref, SchemaChange, SqlChange
from core.health.signs import Lead, Weight
from tests.core.health.nights import examined, results, signs
from tests.support.estate import DAY, HOUR, LAST_NIGHT
from tests.support.metadata import daily

STRONG, WEAK, CONTEXT = Weight.STRONG, Weight.WEAK, Weight.CONTEXT
MODEL = DbtNode("model.shop.t", "table")
SQL = "select id, amount / 100 as amount\nfrom orders\nwhere status = 'paid'"


def check(history, name="not_null_t_id", column="id", kind=CheckKind.NOT_NULL, **fields):
    about = (column,) if column else ()
    return (Assertion("urn:li:assertion:a", name, "", about, history, kind, **fields),)


def freshness(marks, loads, last=LAST_NIGHT):
    history = results(marks, last, loaded_at=loads)
    return check(history, "fresh", "", CheckKind.FRESHNESS, limits="error after 2 days")


def test_a_failed_test_gives_its_count():
    [sign] = signs(assertions=check(results("..x", failures=[None, None, 236])))
    assert (sign.summary, sign.columns) == ("fails “not_null_t_id” with 236 null rows", ("id",))


def test_a_skipped_test_and_the_mirror_of_a_relationship_are_no_sign():
    assert not signs(assertions=check(results("...--")))
    assert not signs(assertions=check(results("...x"), is_mirror=True))
    assert examined(assertions=check(results("---"))).reassurance == ""


@pytest.mark.parametrize("seed", range(10))
def test_a_standing_warning_is_news_only_when_its_count_leaps(seed):
    random = Random(seed)
    counts = [round(random.gauss(200 + 5 * night, 20)) for night in range(8)]
    for last, is_news in ((counts[-1], False), (2000, True)):
        [sign] = signs(assertions=check(results("w" * 8, failures=[*counts[:-1], last])))
        assert (sign.is_fault, sign.is_symptom) == (False, is_news)


@pytest.mark.parametrize(
    ("name", "kind", "stops_data"),
    [("recency_t", CheckKind.OTHER, True), ("not_null_t_late_fee", CheckKind.NOT_NULL, False)],
)
def test_a_columns_name_does_not_make_its_test_one_of_lateness(name, kind, stops_data):
    [sign] = signs(assertions=check(results("..x"), name, kind=kind))
    assert sign.stops_data is stops_data


@pytest.mark.parametrize("marks", [".e", ".x"])
@pytest.mark.parametrize(("column", "is_shown"), [("id", True), ("email", False), ("", False)])
def test_an_error_that_may_quote_a_sensitive_value_is_withheld(marks, column, is_shown):
    columns = Column("id"), Column("email", tags=(Ref("urn:li:tag:PII", "PII"),))
    history = results(marks, message=["", 'invalid input syntax: "ana@example.com"'])
    [sign] = signs(columns=columns, assertions=check(history, column=column))
    assert sign.is_fault
    assert ("ana@example.com" in repr(sign)) is is_shown


@pytest.mark.parametrize(
    ("marks", "expected"), [("...x", [STRONG]), ("..x.", [CONTEXT]), ("....", []), ("....-", [])]
)
def test_a_model_is_judged_by_its_last_build(marks, expected):
    found = signs(dbt=MODEL, runs=results(marks))
    assert [sign.weight for sign in found if sign.rule.name == "run"] == expected


@pytest.mark.parametrize(
    ("marks", "missed", "words"),
    [
        (".......x", 2, "is stale: it was last loaded at"),
        (".......w", 1, "(error after 2 days)"),
        ("........", 1, "has not been loaded since"),
    ],
)
def test_a_source_that_stopped_is_a_fault_whatever_its_thresholds(marks, missed, words):
    loads = daily(LAST_NIGHT - HOUR - missed * DAY, len(marks) - missed)
    [sign] = signs(assertions=freshness(marks, loads + loads[-1:] * missed))
    assert (sign.weight, sign.stops_data, sign.last_good) == (STRONG, True, loads[-1])
    assert words in sign.summary


def test_an_empty_source_is_stale():
    [sign] = signs(assertions=freshness("..x", [*daily(LAST_NIGHT - DAY, 2), None]))
    assert sign.is_fault and "found no rows" in sign.summary


@pytest.mark.parametrize("day", range(7))
@pytest.mark.parametrize("marks", ["." * 10, "w" * 10])
@pytest.mark.parametrize("days_off", [(), (5, 6)])
def test_a_source_that_wanders_rests_at_weekends_or_always_warns_is_no_fault(day, marks, days_off):
    random, last = Random(day), LAST_NIGHT + day * DAY
    writes = [at - random.uniform(0, 3) * HOUR for at in daily(last, 14)]
    writes = [at for at in writes if at.weekday() not in days_off]
    loads = [max(write for write in writes if write <= at) for at in daily(last, 10)]
    found = signs(assertions=freshness(marks, loads, last), now=last + 6 * HOUR)
    assert not any(sign.is_fault for sign in found)


@pytest.mark.parametrize(
    ("changes", "words", "weight", "lead"),
    [
        ([("a", "text", None), ("b", None, "text")], "a renamed to b", CONTEXT, Lead.LIKELY),
        ([("a", "text", None)], "a dropped", CONTEXT, Lead.LIKELY),
        ([("a", "NUMERIC(12, 2)", "TEXT")], "to text", WEAK, Lead.LIKELY),
        ([("a", "VARCHAR(20)", "VARCHAR(80)")], "changed in type", CONTEXT, Lead.FAINT),
        ([("a", "integer", "bigint")], "changed in type", CONTEXT, Lead.FAINT),
        ([("b", None, "text")], "b added", CONTEXT, Lead.FAINT),
    ],
)
def test_a_change_of_column_leads_as_far_as_it_can_break_a_reader(changes, words, weight, lead):
    def changed(at):
        return tuple(SchemaChange(at, *change) for change in changes)

    [sign] = signs(schema_changes=changed(LAST_NIGHT))
    assert (words in sign.summary, sign.weight, sign.lead) == (True, weight, lead)
    [effect] = signs(dbt=MODEL, schema_changes=changed(LAST_NIGHT))
    assert (effect.weight, effect.lead) == (CONTEXT, Lead.NONE)
    assert not signs(schema_changes=changed(LAST_NIGHT - 9 * DAY))


def edited(*changes):
    columns = Column("id"), Column("amount")
    return signs(dbt=MODEL, view_sql=SQL, columns=columns, sql_changes=changes)


@pytest.mark.parametrize(
    ("after", "words", "lead", "columns"),
    [
        (SQL.replace("paid", "open"), "(a filter)", Lead.LIKELY, ()),
        (SQL.replace(" / 100", ""), "(the logic of amount)", Lead.LIKELY, ("amount",)),
        (SQL.replace("id,", "id, city,"), "SQL changed", Lead.FAINT, ()),
        (f"with paid as ({SQL})\nselect * from paid", "SQL changed", Lead.FAINT, ()),
    ],
)
def test_an_edit_is_a_likely_lead_only_where_it_changes_the_result(after, words, lead, columns):
    [sign] = edited(SqlChange(LAST_NIGHT, SQL, after))
    assert (sign.is_fault, sign.lead, sign.columns) == (False, lead, columns)
    assert sign.summary.endswith(words)
    assert "\n+ " in f"\n{sign.detail}"


def test_a_comment_an_old_edit_and_a_date_that_is_compiled_in_are_no_sign():
    assert not edited(SqlChange(LAST_NIGHT, SQL, f"-- Don't count refunds.\n{SQL}"))
    assert not edited(SqlChange(LAST_NIGHT - 9 * DAY, SQL, f"{SQL} limit 1"))
    nightly = [
        SqlChange(at, SQL, SQL, *(f"{SQL} and day < '{d.date()}'" for d in (at - DAY, at)))
        for at in daily(LAST_NIGHT, 5)
    ]
    assert not edited(*nightly)
    assert "by a macro or a variable" in edited(nightly[-1])[0].summary
