"""The words of every language under `languages/`, merged: people mix them."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from core.domain.phrases import words_of
from core.domain.urns import Kind

_FOLDERS = Path(__file__).with_name("languages")
SPAN = re.compile(r"(\{.*?\}|<.*?>)")  # as questions.txt marks one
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
        self.negations = words["negations"]
        self.cues = words["cues"]
        self.words = words  # for the lists that have one reader
        self.aspects = self._lists("aspects")
        self.clitics = sorted(words["clitics"], key=len, reverse=True)
        self.kinds = {w: Kind(kind) for kind, nouns in self._lists("kinds").items() for w in nouns}
        self.ordinals = {w: int(n) for n, said in self._lists("ordinals").items() for w in said}
        self.layers = {w: layer for layer, said in self._lists("layers").items() for w in said}
        self.traits, self.measures = self._meanings("traits"), self._meanings("measures")
        self.abbreviations: dict[str, str] = dict(self._entries("abbreviations"))
        self.spellings: dict[str, str] = dict(self._entries("spellings"))
        self._listed = frozenset().union(
            *words.values(), *self.aspects.values(), self.kinds, PLATFORMS, ENVIRONMENTS
        )

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The words with which people ask. Any other word may well be a name."""
        written = re.findall(r"[a-z]{2,}", " ".join(text for _, _, text in corpus()).lower())
        return self._listed | frozenset(written)

    @cached_property
    def written(self) -> frozenset[str]:
        """Real words, which are no slips however like a cue they are."""
        return frozenset(word for word, count in self._uses[""].items() if count > 1)

    @cached_property
    def framing(self) -> frozenset[str]:
        """Words that people ask with, and hardly ever ask about."""
        asking = sum((uses for label, uses in self._uses.items() if label), Counter[str]())
        return frozenset(w for w, n in asking.items() if n > 4 and n > 0.9 * self._uses[""][w])

    @cached_property
    def _uses(self) -> dict[str, Counter[str]]:
        """Each label's words outside spans, and under "" all words."""
        uses = defaultdict[str, Counter[str]](Counter)
        for _, label, text in corpus("questions.txt"):  # a list of every word would cost 12 MB
            uses[""].update(words_of(text))
            uses[label].update(words_of(SPAN.sub(" ", text)))
        return uses

    def belongs(self, word: str, labels: Iterable[str]) -> bool:
        """Whether it is a word with which these things are asked, or one that asks nothing."""
        return word in self._listed or any(word in self._wordings[each] for each in labels)

    @cached_property
    def _wordings(self) -> dict[str, set[str]]:
        words: dict[str, set[str]] = defaultdict(set)
        for _, label, text in corpus():
            words[label].update(words_of(text))
        for label, uses in self._uses.items():
            words[label].update(word for word in uses if word in self.framing)
        return words

    def is_foreign(self, said: Iterable[str]) -> bool:
        """In no language that the classifier knows, however sure it may be."""
        words = [word for word in said if word.isalpha()]
        unknown = sum(word not in self.vocabulary and word not in self.written for word in words)
        return unknown > max(2, 0.55 * len(words))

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
    def phrases(self) -> dict[str, list[str]]:
        merged: dict[str, list[str]] = defaultdict(list)
        for name, listed in self._entries("phrases"):
            merged[name] += [" ".join(phrase.split()) for phrase in listed.split(",")]
        return merged

    @cached_property
    def fragments(self) -> dict[str, str]:
        merged: dict[str, list[str]] = defaultdict(list)
        for name, source in self._entries("fragments"):
            merged[name].append(source)
        return {name: f"(?:{'|'.join(sources)})" for name, sources in merged.items()}

    @cached_property
    def commands(self) -> list[tuple[str, str]]:
        return [(verb, form) for verb, forms in self._entries("commands") for form in forms]

    def _entries(self, table: str) -> Iterator[tuple[str, Any]]:
        for file in self._files:
            yield from file.get(table, {}).items()

    def _meanings(self, table: str) -> dict[str, str]:
        entries = self._entries(table)
        return {phrase.strip(): name for name, listed in entries for phrase in listed.split(",")}

    def _lists(self, table: str) -> dict[str, frozenset[str]]:
        lists: dict[str, frozenset[str]] = defaultdict(frozenset)
        for name, words in self._entries(table):
            lists[name] |= frozenset(words.split())
        return lists


@cache
def language() -> Language:
    paths = sorted(_FOLDERS.glob("*/language.toml"))
    return Language([tomllib.loads(path.read_text("utf-8")) for path in paths])


def says(phrases: str, masked: str) -> bool:
    text = f" ^ {masked} $ "
    return any(f" {phrase} " in text for phrase in language().phrases[phrases] if phrase in text)


def unpadded(masked: str) -> str:
    """Without the words around a question that say nothing about it."""
    phrases, text = language().phrases, f" {masked} $ "
    for phrase in phrases["courtesy"]:
        if phrase in text and (rest := text.replace(f" {phrase} ", " ")).strip(" $"):
            text = rest
    masked = text.strip(" $")
    for kind in ("padding", "lead_in"):
        for phrase in phrases[kind]:
            rest = masked.removeprefix(f"{phrase} ")
            if rest != masked and (kind == "padding" or says("request", unpadded(rest))):
                return unpadded(rest)
    return masked


def corpus(file: str = "corpus.txt") -> Iterator[tuple[str, str, str]]:
    """Every example, as (language, label, wording)."""
    for path in sorted(_FOLDERS.glob(f"*/{file}")):
        label = ""
        for line in path.read_text("utf-8").splitlines():
            if line.startswith("["):
                label = line.strip("[] ")
            elif not line.startswith("#"):
                wordings = filter(None, map(str.strip, line.split("|")))
                yield from ((path.parent.name, label, wording) for wording in wordings)
