"""Generates a catalogue of any size in which names collide, with questions whose answers are known.

Each team has a database of 100 tables in 20 pipelines of five stages. Ten pipelines have the same
names in every team, so `orders` exists 20 times among 2,000 tables and 2,000 times among 200,000.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from tests.support import metadata as md

NOW = datetime(2026, 5, 4, 9, tzinfo=UTC)
TABLES_A_TEAM = 100
_ASKED_TEAMS = 10  # spread over the catalogue; only these have a history of writes
_TOPICS = "orders customers payments invoices shipments refunds sessions products leads tickets"
_STAGES = ("raw_{}", "stg_{}", "int_{}", "fct_{}", "{}")
_COLUMNS = "id account_id status amount currency country channel created_at updated_at"
_SYLLABLES = "ba ko mi tu re sa lo vi ne du fa gi po ze hu ja ce wo ly xa"


@dataclass(frozen=True)
class Probe:
    kind: str
    text: str
    route: str
    subject: str = ""
    mentions: str = ""
    suspect: str = ""


def write_catalog(path: Path, datasets: int) -> int:
    """Returns the number of records."""
    teams, count = datasets // TABLES_A_TEAM, 0
    asked = set(_asked_teams(teams))
    with path.open("w") as file:
        for team in range(teams):
            for record in _team_records(team, team in asked):
                file.write((",\n" if count else "[") + json.dumps(record))
                count += 1
        file.write("]")
    return count


def probes(datasets: int) -> Iterator[Probe]:
    for team in _asked_teams(datasets // TABLES_A_TEAM):
        word, topics = _word(team), _topics(team)
        shared, own, owner = _chain(team, topics[1]), _chain(team, topics[11]), word.title()
        name, qualified = topics[11], f"{word}.mart.{topics[1]}"
        yield Probe("unique", f"who owns {name}?", "lookup", own[-1], owner)
        yield Probe("unique", f"what columns does {name} have?", "lookup", own[-1], "currency")
        yield Probe("unique", f"what feeds {name}?", "lookup", own[-1], f"fct_{name}")
        yield Probe("qualified", f"who owns {qualified}?", "lookup", shared[-1], owner)
        yield Probe("qualified", f"when was {qualified} last updated?", "lookup", shared[-1])
        yield Probe("ambiguous", f"who owns {topics[team % 10]}?", "clarify")
        yield Probe("typo", f"who owns {name[:-2]}{name[-1]}{name[-2]}?", "lookup", own[-1], owner)
        yield Probe("unknown", f"who owns {word}_telemetry_archive?", "not_found")
        yield Probe(
            "discovery",
            f"where do I find {word} payments by country?",
            "lookup",
            _chain(team, topics[12])[-1],
        )
        yield Probe(
            "discovery",
            f"which table has the currency of {word} refunds?",
            "lookup",
            _chain(team, topics[15])[-1],
        )
        for topic, asked in ((topics[0], f"{word}.mart.{topics[0]}"), (topics[10], topics[10])):
            chain = _chain(team, topic)
            text = f"why is {asked} stale?"
            yield Probe("investigation", text, "investigation", chain[-1], suspect=chain[1])


def _asked_teams(teams: int) -> range:
    return range(0, teams, max(1, teams // _ASKED_TEAMS))


def _word(team: int) -> str:
    syllables, scattered = _SYLLABLES.split(), (team + 1) * 7919
    return "".join(syllables[scattered // 20**place % 20] for place in range(4))


def _topics(team: int) -> list[str]:
    return [*_TOPICS.split(), *(f"{_word(team)}_{topic}" for topic in _TOPICS.split())]


def _chain(team: int, topic: str) -> list[str]:
    schemas = ("raw", "staging", "staging", "mart", "mart")
    return [
        md.dataset_urn(f"{_word(team)}.{schema}.{stage.format(topic)}")
        for schema, stage in zip(schemas, _STAGES, strict=True)
    ]


def _team_records(team: int, has_history: bool) -> Iterator[dict[str, Any]]:
    word, topics = _word(team), _topics(team)
    yield from md.person(word)
    for number, topic in enumerate(topics):
        chain = _chain(team, topic)
        lookup_table = _chain(team, topics[number // 10 * 10 + 9])[1]
        columns = [
            (name, "VARCHAR", f"The {name} of one of the {topic}.") for name in _COLUMNS.split()
        ]
        for stage, urn in enumerate(chain):
            yield from md.dataset(
                urn,
                description=f"The {topic} of the {word} team, at stage {stage}.",
                columns=columns,
                upstreams=[*chain[:stage][-1:], *([lookup_table] if stage == 3 else [])],
                owners=[md.user_urn(word)],
            )
            # The first pipeline of each ten stopped at its second stage, three days ago.
            late = timedelta(days=3 if number % 10 == 0 and stage else 0)
            last = NOW - late - timedelta(hours=5 - stage)
            yield from md.operations(urn, md.daily(last, 14 if has_history else 1))
