import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.routing.dbt_log import Failure, Stage, condensed, read_log, split_log
from tests.support.commands import run

LINES = [
    "Running with dbt=1.9.4",
    "1 of 5 START sql table model marts.dim_riders ........ [RUN]",
    "1 of 5 OK created sql table model marts.dim_riders ... [SELECT 40 in 0.2s]",
    "2 of 5 WARN 12 not_null_dim_riders_email ............. [WARN 12 in 0.1s]",
    "3 of 5 ERROR creating sql table model marts.fct_trips  [ERROR in 0.1s]",
    "4 of 5 SKIP relation marts.daily_revenue ............. [SKIP]",
    "5 of 5 FAIL 3 unique_dim_stations_station_id ......... [FAIL 3 in 0.1s]",
    "",
    "  Database Error in model fct_trips (trips.sql)\n  no such function: km\n  LINE 4: km(",
    "",
    "Failure in test unique_dim_stations_station_id (models/schema.yml)",
    "  Got 3 results, configured to fail if != 0",
    "Done. PASS=1 WARN=1 ERROR=2 SKIP=1 TOTAL=5",
]
FAILURES = (
    Failure(Stage.BUILD, "fct_trips", place="marts", error="no such function: km"),
    Failure(Stage.TEST, "unique_dim_stations_station_id", rows=3),
)
STYLES = {
    "bare": lambda line: line,
    "printed": lambda line: f"03:00:01  {line}",
    "coloured": lambda line: f"\x1b[0m03:00:01  {line}".replace("ERROR", "\x1b[31mERROR\x1b[0m"),
    "windows": lambda line: f"03:00:01  {line}\r",
    "file": lambda line: f"03:00:01.123456 [info ] [Thread-1 (]: {line}",
    "airflow": lambda line: f"[2026-03-10, 03:00:01 UTC] {{bash.py:9}} INFO - 03:00:01  {line}",
    "actions": lambda line: f"2026-03-10T03:00:01.1234567Z 03:00:01  {line}",
    "json": lambda line: json.dumps({"info": {"msg": line}}),
}
LOG = "\n".join(map(STYLES["printed"], LINES))


@pytest.mark.parametrize("style", STYLES)
def test_failures_are_read_however_the_log_was_kept(style):
    text = "\n".join(map(STYLES[style], LINES))
    for log in (read_log(text), read_log(condensed(text.splitlines()))):
        assert log.failures == FAILURES
        assert [warning.rows for warning in log.warnings] == [12]


def test_a_retry_that_passes_clears_the_failure():
    retried = f"{LOG}\n1 of 1 OK created sql table model marts.fct_trips [SELECT 9 in 1s]"
    assert read_log(retried).failures == FAILURES[1:]


def test_a_project_that_does_not_parse_names_its_model():
    crash = "Encountered an error:\nCompilation Error\n  Model 'model.x.trips' depends on 'gone'"
    assert [failure.name for failure in read_log(crash).failures] == ["trips"]


def test_a_persons_words_are_kept_apart_from_what_they_pasted():
    words, log = split_log(f"what broke? ```{LOG}```\nit is urgent")
    assert (words, read_log(log).failures) == ("what broke? it is urgent", FAILURES)
    assert split_log("why is trips late?") == ("why is trips late?", "")


@given(st.lists(st.sampled_from(LINES) | st.text(max_size=30), max_size=12))
def test_condensing_any_text_invents_no_failure(lines):
    whole, short = read_log("\n".join(lines)), read_log(condensed(lines))
    names = [{failure.name for failure in log.failures} if log else set() for log in (whole, short)]
    assert names[1] <= names[0]


def test_a_piped_log_of_megabytes_covers_each_failure_and_sets_the_exit_code():
    noise = "03:00:00  9 of 9 PASS some_test ...... [PASS in 0.1s]\n" * 60_000
    done = run("triage", "--exit-code", "-o", "json", input=noise + LOG)
    answer = json.loads(done.stdout)
    assert done.exit_code in (10, 11, 12)
    assert [urn.split(".")[-1] for urn in answer["subjects"]] == [
        "fct_trips,PROD)",
        "dim_stations,PROD)",
    ]
    assert "no such function: km" in answer["text"]


@pytest.mark.parametrize(
    ("lines", "code", "said"),
    [
        ([*LINES[:3], "Done. PASS=1 WARN=0 ERROR=0"], 0, "Nothing failed"),
        (LINES[:3], 1, "stops before"),
        (["Encountered an error:", "Runtime Error", "Could not find profile"], 1, "find profile"),
        (["1 of 1 ERROR creating sql view model a.unheard_of [ERROR in 1s]"], 1, "no entry"),
    ],
)
def test_a_log_with_no_table_to_blame_says_why(lines, code, said):
    done = run("triage", "--exit-code", input="\n".join(lines))
    assert (done.exit_code, said in done.stdout) == (code, True)
