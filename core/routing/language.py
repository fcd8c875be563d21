"""The words and patterns of every language under `languages/`, merged: people mix them."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from core.domain.urns import Kind

_FOLDERS = Path(__file__).with_name("languages")
# What people call each platform, where that is not its id in DataHub.
_PLATFORM_IDS = """snowflake bigquery redshift databricks postgres mysql mariadb mssql oracle hive
hdfs s3 gcs kafka dbt looker tableau powerbi superset metabase airflow dagster prefect spark trino
presto athena glue clickhouse mongodb sqlite duckdb fivetran airbyte iceberg teradata vertica
elasticsearch dynamodb cassandra sqlmesh dataform feast mlflow sagemaker"""
PLATFORMS = {name: name for name in _PLATFORM_IDS.split()} | {
    "pg": "postgres",
    "postgresql": "postgres",
    "bq": "bigquery",
    "pbi": "powerbi",
    "mongo": "mongodb",
    "sqlserver": "mssql",
    "lookml": "looker",
}
ENVIRONMENTS = {"prod": "PROD", "production": "PROD", "dev": "DEV", "development": "DEV"} | {
    "staging": "STG",
    "qa": "QA",
    "uat": "UAT",
}


class Language:
    def __init__(self, files: list[dict[str, Any]]) -> None:
        self._files = files
        words = self._lists("words")
        self.stop = words["stop"]
        self.articles = words["articles"]
        self.pronouns = words["pronouns"]
        self.introducers = words["introducers"]
        self.followers = words["followers"]
        self.meaning = words["meaning"]
        self.inside = words["inside"]
        self.people = words["people"]
        self.fillers = words["fillers"]
        self.holding = words["holding"]
        self.about = words["about"]
        self.data = words["data"]
        self.within = words["within"]
        self.conjunctions = words["conjunctions"]
        self.columns = words["columns"]
        self.copies = words["copies"]
        self.generic = words["generic"]
        self.variants = words["variants"]
        self.myself = words["myself"]
        self.clitics = sorted(words["clitics"], key=len, reverse=True)
        self.kinds = {w: Kind(kind) for kind, nouns in self._lists("kinds").items() for w in nouns}
        self.ordinals = {w: int(n) for n, said in self._lists("ordinals").items() for w in said}
        self.abbreviations: dict[str, str] = dict(self._entries("abbreviations"))
        self.spellings: dict[str, str] = dict(self._entries("spellings"))
        self._listed = frozenset().union(*words.values(), self.kinds, PLATFORMS, ENVIRONMENTS)

    @cached_property
    def cues(self) -> frozenset[str]:
        """The words that the patterns look for."""
        sources = " ".join(" ".join(sources) for _, sources in self._entries("patterns"))
        plain = re.sub(r"\\\w", " ", sources)
        return frozenset(re.findall(r"[a-z]{2,}", f"{plain} {re.sub(r'[a-z][?]', '', plain)}"))

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The words with which people ask. Any other word may well be a name."""
        written = re.findall(r"[a-z]{2,}", " ".join(text for _, _, text in corpus()).lower())
        return self._listed | self.cues | frozenset(written)

    def is_english(self, text: str) -> bool:
        """Unless more of its words are known only from another language's corpus."""
        return sum(self._englishness.get(word, 0) for word in text.split()) >= 0

    @cached_property
    def _englishness(self) -> dict[str, int]:
        written: dict[bool, set[str]] = {True: set(), False: set()}
        for code, _, text in corpus():
            written[code == "en"].update(text.lower().split())
        english, other = written[True], written[False]
        return {word: (word in english) - (word in other) for word in english | other}

    @cached_property
    def patterns(self) -> dict[str, re.Pattern[str]]:
        return self._compiled("patterns")

    @cached_property
    def phrases(self) -> dict[str, re.Pattern[str]]:
        return self._compiled("phrases")

    def _entries(self, table: str) -> Iterator[tuple[str, Any]]:
        for file in self._files:
            yield from file[table].items()

    def _lists(self, table: str) -> dict[str, frozenset[str]]:
        lists: dict[str, frozenset[str]] = defaultdict(frozenset)
        for name, words in self._entries(table):
            lists[name] |= frozenset(words.split())
        return lists

    def _compiled(self, table: str) -> dict[str, re.Pattern[str]]:
        merged: dict[str, list[str]] = defaultdict(list)
        for name, sources in self._entries(table):
            merged[name] += sources
        anything = f"(?:X|{'|'.join(sorted(self.pronouns))})"
        return {
            name: re.compile(
                rf"(?<!\S)(?:{'|'.join(sources)})(?!\S)".replace("~", r"(?:\S+ ){0,4}").replace(
                    "IT", anything
                )
            )
            for name, sources in merged.items()
        }


@cache
def language() -> Language:
    paths = sorted(_FOLDERS.glob("*/language.toml"))
    return Language([tomllib.loads(path.read_text("utf-8")) for path in paths])


def corpus() -> Iterator[tuple[str, str, str]]:
    """Every example, as (language, label, wording)."""
    for path in sorted(_FOLDERS.glob("*/corpus.txt")):
        label = ""
        for line in path.read_text("utf-8").splitlines():
            if line.startswith("["):
                label = line.strip("[] ")
            elif not line.startswith("#"):
                wordings = filter(None, map(str.strip, line.split("|")))
                yield from ((path.parent.name, label, wording) for wording in wordings)
