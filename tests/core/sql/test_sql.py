import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.sql.comparing import DIFF_LINES, Difference, compare, short_diff, without_comments
from core.sql.parsing import MAX_NESTING, MAX_SQL_CHARS, parse, steering_columns

# Each clause: spellings that mean the same, then edits of it with what they should be called.
CLAUSES = [
    (["select", "SELECT"], {"select distinct": "the grouping"}),
    (["o.city,", "city,", '"city",', "o.city as city,"], {}),
    (["sum(o.paid) as total", "SUM(paid) total"], {"sum(paid) / 100 as total": "total"}),
    (["from orders o", "from shop.orders as o"], {"from old_orders o": "a source table"}),
    (["left join users u", "LEFT OUTER JOIN users AS u"], {"join users u": "a join"}),
    (
        ["on o.uid = u.uid", "on (u.uid = o.uid)", "using (uid)"],
        {"using (zip)": "a join", "on o.uid = u.uid and u.live": "a join"},
    ),
    (
        [
            "where state = 'a--b' and paid > 0 and live",
            "where (live and paid > 0) and ('a--b' = o.state)",
            "where 1 = 1 and (paid > 0 and live and state = 'a--b')",
        ],
        {"": "a filter", "where state = 'a--c' and paid > 0 and live": "a filter"},
    ),
    (["group by 1", "group by city", "group by all"], {"group by zip": "the grouping"}),
    (["", "order by total"], {"limit 10": "a limit"}),
]
KEYWORDS = "select from where join on and group by using union with as distinct"
EDITS = [(n, *edit) for n, (_, edits) in enumerate(CLAUSES) for edit in edits.items()]
spellings = st.tuples(*(st.sampled_from(same) for same, _ in CLAUSES))
gaps = st.sampled_from([" ", "\n\t", " -- it's late\n", "/* a\n'b */", ' -- 5" nails\n'])
words = st.sampled_from([*"()',*=\"\na1", *KEYWORDS.split(), "--", "/*", "{#", "{{ ref('a') }}"])
rubbish = st.text(max_size=40) | st.lists(words, max_size=14).map(" ".join)


@given(spellings, spellings, gaps, st.booleans())
def test_a_refactoring_changes_nothing(one, other, gap, is_wrapped):
    after = gap.join(other)
    after = f"with final as ({after}) select * from final" if is_wrapped else after
    assert compare(" ".join(one), after, "postgres") == Difference()


@pytest.mark.parametrize(("position", "edit", "called"), EDITS)
@given(spellings, spellings)
def test_an_edit_is_named_through_any_refactoring_either_way(position, edit, called, one, other):
    pair = " ".join(one), " ".join([*other[:position], edit, *other[position + 1 :]])
    for before, after in (pair, pair[::-1]):
        found = compare(before, after, "postgres")
        assert (*found.rows, *found.columns) == (called,)


@given(spellings, gaps | st.just("{# why #}"))
def test_comments_and_layout_are_not_code(clauses, gap):
    assert without_comments(gap.join(clauses)) == without_comments(" ".join(clauses))


@pytest.mark.parametrize("quote", "'\"")
def test_dashes_within_quotes_are_no_comment(quote):
    assert "b" in without_comments(f"select {quote}a--b{quote}")


@given(spellings)
def test_the_columns_that_steer_rows_are_those_of_filters_and_joins(clauses):
    found = steering_columns(" ".join(clauses), "postgres")
    assert found - {"o", "u"} == {"uid", "state", "paid", "live"}


@given(rubbish, rubbish, st.sampled_from(["postgres", "bigquery", "mssql", "dbt", "unheard-of"]))
def test_no_text_breaks_anything_and_a_diff_stays_short(before, after, platform):
    for start in ("", "select a from b "):
        compare(start + before, start + after, platform)
        steering_columns(start + before, platform)
    assert short_diff(before, after).count("\n") < DIFF_LINES
    assert short_diff(before, before) == ""


def test_a_diff_shows_only_the_lines_that_changed():
    before, after = "select\n a\nfrom t\nwhere x", "select\n a,\n b -- new\nfrom t\nwhere y"
    assert short_diff(before, after) == "+ b\n- where x\n+ where y"


@pytest.mark.parametrize(
    "sql",
    [
        "select " + "(" * (MAX_NESTING + 1) + "1" + ")" * (MAX_NESTING + 1),
        "select " + "a, " * MAX_SQL_CHARS + "b",
        "select " + "not " * 5000 + "a",
        "drop table t",
    ],
    ids=["deep", "long", "recursive", "no query"],
)
def test_what_cannot_be_read_is_not_taken_for_a_refactoring(sql):
    assert parse(sql, "postgres") is None
    assert compare("select 1", sql, "postgres").rows


@pytest.mark.parametrize("link", [" and a", " or a", " + a", "::int"])
def test_a_long_chain_is_compared_without_recursion(link):
    sql = "select 1 from t where a" + link * 1500
    assert compare(sql, sql + link, "postgres").rows
