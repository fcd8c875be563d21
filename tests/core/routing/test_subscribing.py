from datetime import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blocks.text import to_text
from core.domain.conversation import Answer, Question
from core.domain.errors import InputError
from core.domain.people import Person
from core.domain.requests import ListSubscriptions, Subscribe, SubscribeToDigest, Unsubscribe
from core.domain.thread import ThreadContext
from core.routing.language import corpus
from core.routing.subscribing import read_subscription
from core.routing.subscribing.timetables import split_timetable
from core.routing.tokens import tokenize

TRIPS = "urn:li:dataset:(urn:li:dataPlatform:snowflake,larkspur.marts.fct_trips,PROD)"
FLEET = TRIPS.replace("fct_trips", "fleet_health")
FINANCE = "urn:li:domain:finance"
CHANGES = "deprecation description owner schema sql"


@pytest.fixture
def read(make_assistant, sample):
    assistant = make_assistant(sample)

    async def read(text, answered="", **fields):
        question = Question(text, asker=Person("U1", "Ada"), channel="C1", **fields)
        turn = assistant.begin(question, ThreadContext(TRIPS, "fct_trips", asker=answered))
        found = await read_subscription(turn, tokenize(text))
        return to_text(found.body) if isinstance(found, Answer) else found and found.requests[0]

    return read


def on(events, asset=TRIPS, **fields):
    return Subscribe(asset=asset, events=events, **fields)


def digest(at=None, for_channel=True, asset=FINANCE, **fields):
    return SubscribeToDigest(asset=asset, at=at, for_channel=for_channel, **fields)


WISHES = {
    "tell me when fct_trips is fresh": on("fresh"),
    "hey, could you drop me a line as soon as it has today's data? thanks!": on("fresh"),
    "when fct_trips has loaded, give me a shout": on("fresh"),
    "let me know when it's no longer stale": on("fresh"),
    "kabari saya kalau fct_trips sudah diperbarui": on("fresh"),
    "tell me when fleet health is rebuilt": on("fresh", FLEET),
    "fleet_health is off. ping me when it recovers, so I can start": on("well", FLEET),
    "ping me when fct_trips and fleet_health are ready": on("fresh", others=(FLEET,)),
    "would it be possible to get a ping when it is done loading?": on("fresh"),
    "has fleet_health landed? ping me when it has": on("fresh", FLEET),
    "can this channel get notified of breaking changes to it?": on("schema", for_channel=True),
    "alert me whenever fct_trips is updated": on("updated"),
    "give me a heads-up if fct_trips hasn't loaded": on("late"),
    "set up an alert for when fct_trips tests fail": on("broken"),
    "tell this channel when its schema changes": on("schema", for_channel=True),
    "if someone drops a column from it, let us know here": on("schema", for_channel=True),
    "tell me when fct_trips.rider_id changes": on("schema", column="rider_id"),
    "notify me when it is late or its owner changes": on("late owner"),
    "watch fct_trips and tell us if it breaks": on("broken", for_channel=True),
    "please subcribe me to fct_trips": on(f"broken {CHANGES}"),
    "what am I subscribed to?": ListSubscriptions(),
    "what's this channel subscribed to": ListSubscriptions(whose="channel"),
    "stop watching it": Unsubscribe(asset=TRIPS),
    "don't ping me about fleet_health anymore": Unsubscribe(asset=FLEET, whose="me"),
    "stop telling us about its schema": Unsubscribe(asset=TRIPS, events="schema", whose="channel"),
    "cancel all my subscriptions": Unsubscribe(whose="me", everything=True),
    "turn off the finance digest": Unsubscribe(asset=FINANCE, events="digest"),
    "send this channel a morning digest of Finance": digest(),
    "I want a morning briefing on finanse": digest(for_channel=False),
    "can we get a morning digest?": digest(asset=""),
    "move the digest to 8am": digest(time(8), asset="", is_move=True),
    "every weekday at 7.30 New York time tell us what's broken in finance": digest(
        time(7, 30), zone="America/New_York", days="01234"
    ),
}
OTHER_THINGS = [
    "tell me when fct_trips was last updated",
    "tell me when fct_trips usually loads",
    "tell me when load_payments failed",
    "tell me if fct_trips is fresh",
    "tell me if fct_trips changed",
    "let me know if fct_trips has a description",
    "tell me if dropping dim_riders breaks daily_revenue",
    "who should I notify if fct_trips breaks?",
    "follow the lineage of fct_trips",
    "alert on fct_trips: freshness failed",
    "drop the subscriptions table",
    "make a daily summary table from fct_trips",
    "tell me which tables load every morning",
    "watch this channel",
    "email me fct_trips",
    "I would like the subscriber counts",
    "can you rerun fct_trips and ping me when it is done?",
    "is there an alert on fct_trips?",
    "I want to know if fct_trips is reliable",
]


async def test_any_way_to_ask_goes_with_any_event(read):
    assert {text: await read(text) for text in WISHES} == WISHES


async def test_no_question_about_now_is_taken_for_a_subscription(read):
    wordings = [text.replace("X", "fct_trips") for _, _, text in corpus()]
    assert [text for text in (*OTHER_THINGS, *wordings) if await read(text)] == []


async def test_what_cannot_be_done_is_said(read):
    for text, said in {
        "tell me when fct_trips drops below 1000 rows": "I cannot watch for that",
        "tell @maya when fct_trips is fresh": "Others must ask themselves",
        "tell me when anything in Finance breaks": "is a domain",
        "tell me when tickets is updated": "Which do you mean?",
        "post a digest of marketing": "The domains are",
        "post a digest of finance every hour": "once a day at most",
        "post a digest of finance at 25:00": "no time of day",
        "post a digest of finance at 9 Narnia time": "do not know the zone",
    }.items():
        assert said in await read(text), text


async def test_without_a_mention_only_whoever_was_just_answered_subscribes(read):
    wish = "let me know when it's fixed"
    assert await read(wish, addressed=False) is None
    assert await read(wish, "U1", addressed=False) == on("well")
    assert await read("let me know when you're done", "U1", addressed=False) is None


@pytest.mark.parametrize(
    ("text", "at", "zone", "days"),
    [
        ("at 9", time(9), "", ""),
        ("12am PT daily", time(0), "America/Los_Angeles", "0123456"),
        ("at noon, utc+7, fri-mon", time(12), "Etc/GMT-7", "0456"),
        ("at 6 in the evening except weekends", time(18), "", "01234"),
        ("Tuesdays and Thursdays at 0830 europe/berlin", time(8, 30), "Europe/Berlin", "13"),
        ("for Customer 360 in Berlin", None, "", ""),
    ],
)
def test_timetables(text, at, zone, days):
    found = split_timetable(text, {"pt": "America/Los_Angeles"})
    assert (found.at, found.zone, found.days) == (at, zone, days)


PIECES = "at 9 25 : 30 pm utc + - 5 mon to / time in ſun frİ"


@given(st.lists(st.sampled_from(PIECES.split())))
def test_any_timetable_is_read_or_refused_in_words(pieces):
    for text in ("".join(pieces), " ".join(pieces)):
        try:
            assert set(split_timetable(text, {}).days) <= set("0123456")
        except InputError as error:
            assert str(error).endswith(".")
