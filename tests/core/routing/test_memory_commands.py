from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.errors import InputError
from core.routing.commands import Command, Verb, parse
from core.routing.moments import split_moment

THURSDAY = datetime(2026, 9, 17, 10, 0, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "verb", "rest"),
    [
        ("remember: orders is big", Verb.REMEMBER, "orders is big"),
        ("  *Remember:*\r\n orders  is big", Verb.REMEMBER, "orders is big"),
        ("please remember that orders is big", Verb.REMEMBER, "orders is big"),
        ("Remember this : “orders is big”", Verb.REMEMBER, "orders is big"),
        ("remember - orders is big", Verb.REMEMBER, "orders is big"),
        ("can you remember that orders is big?", Verb.REMEMBER, "orders is big"),
        ("keep in mind, orders is big", Verb.REMEMBER, "orders is big"),
        ("don’t forget that orders is big", Verb.REMEMBER, "orders is big"),
        ("FYI for the future: orders is big", Verb.REMEMBER, "orders is big"),
        ("tolong ingat bahwa orders besar", Verb.REMEMBER, "orders besar"),
        ("actually the cause was a deploy", Verb.CAUSE, "a deploy"),
        ("The root cause turned out to be a deploy", Verb.CAUSE, "a deploy"),
        ("penyebab sebenarnya adalah deploy", Verb.CAUSE, "deploy"),
        ("lupakan itu", Verb.FORGET, "itu"),
        ("apa yang kita ketahui tentang orders", Verb.RECALL, "tentang orders"),
        ("No, the real cause was a deploy", Verb.CAUSE, "a deploy"),
        ("actual root cause was: a deploy", Verb.CAUSE, "a deploy"),
        ("forget `0123456789ab`", Verb.FORGET, "0123456789ab"),
        ("What do you know about orders?", Verb.RECALL, "about orders?"),
        ("what’s waiting for review?", Verb.REVIEW, ""),
    ],
)
def test_commands_as_people_type_them(text, verb, rest):
    assert parse(text, addressed=True) == Command(verb, text=rest)


@pytest.mark.parametrize(
    "text",
    [
        "do you remember who owns orders",
        "remember when orders broke",
        "remember orders?",
        "the real cause was what?",
        "the real cause was not found yet",
        "forget it",
        "forget it, who owns orders?",
        "note that orders is late; why?",
        "don't forget to rerun orders",
        "reviews table owner",
        "forgetful_users is stale",
    ],
)
def test_other_sentences_are_left_to_the_router(text):
    assert parse(text, addressed=True) is None


@given(st.text("abc xyz019", min_size=1).filter(str.strip), st.sampled_from(["", " ", "\r\n"]))
def test_a_fact_survives_any_spacing(fact, gap):
    command = parse(f"{gap}REMEMBER:{gap}{fact}{gap}", addressed=False)
    assert command == Command(Verb.REMEMBER, text=" ".join(fact.split()))


@pytest.mark.parametrize(
    ("when", "moment"),
    [
        ("last Tuesday", "2026-09-15T23:59:59"),
        ("on thursday", "2026-09-10T23:59:59"),
        ("yesterday", "2026-09-16T23:59:59"),
        ("3 days ago", "2026-09-14T10:00:00"),
        ("last month", "2026-08-18T10:00:00"),
        ("on September 9th", "2026-09-09T23:59:59"),
        ("on 24 Dec", "2025-12-24T23:59:59"),
        ("on 13/09/2026", "2026-09-13T23:59:59"),
        ("on 2026/9/1", "2026-09-01T23:59:59"),
        ("as of 2026-09-01T08:00+02:00", "2026-09-01T06:00:00"),
    ],
)
def test_moments(when, moment):
    expected = datetime.fromisoformat(f"{moment}Z")
    assert split_moment(f"orders {when}", THURSDAY) == ("orders", expected)


def test_a_date_that_reads_two_ways_is_refused():
    with pytest.raises(InputError, match="either of two days"):
        split_moment("orders on 03/09/2026", THURSDAY)
