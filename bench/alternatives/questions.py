"""The questions in questions.yml, and the test of whether their evidence was surfaced."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import yaml


class Needs(StrEnum):
    """Which of the agent tools a model that never errs would reach for."""

    DETAILS = "details"
    CHECKS = "checks"
    UPSTREAMS = "upstreams"
    DASHBOARDS = "dashboards"
    DIAGNOSIS = "diagnosis"


class Passage(NamedTuple):
    about: str  # a URN, or the line that names the asset
    text: str


@dataclass(frozen=True)
class Probe:
    text: str
    subject: str  # the end of the table's id
    needs: Needs
    evidence: dict[str, list[str]]
    hops: int = 1

    @property
    def name(self) -> str:
        return self.subject.rpartition(".")[2]

    def is_subject(self, urn: str) -> bool:
        pattern = rf":(snowflake|dbt),[^,]*\b{re.escape(self.subject)},"
        return bool(re.search(pattern, urn, re.IGNORECASE))

    def missing(self, passages: Sequence[Passage]) -> list[str]:
        def shows(passage: Passage, asset: str, *patterns: str) -> bool:
            is_about = self.is_subject(passage.about) if asset == "subject" else True
            if asset not in ("subject", "any"):
                is_about = bool(re.search(asset, passage.about, re.IGNORECASE))
            return is_about and all(re.search(p, passage.text, re.IGNORECASE) for p in patterns)

        return [
            label
            for label, fact in self.evidence.items()
            if not any(shows(passage, *fact) for passage in passages)
        ]


def probes() -> dict[str, list[Probe]]:
    """By catalogue."""
    text = Path(__file__).with_name("questions.yml").read_text("utf-8")
    return {
        catalog: [
            Probe(question, **entry | {"needs": Needs(entry["needs"])})
            for question, entry in entries.items()
        ]
        for catalog, entries in yaml.safe_load(text).items()
    }
