"""One line of `mycelium doctor`."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"  # it works, with less
    FAIL = "FAIL"


@dataclass(frozen=True, slots=True)
class Check:
    verdict: Verdict
    text: str


Checks = AsyncIterator[Check]


def ok(text: str) -> Check:
    return Check(Verdict.OK, text)


def note(text: str) -> Check:
    return Check(Verdict.NOTE, text)


def fail(text: str) -> Check:
    return Check(Verdict.FAIL, text)
