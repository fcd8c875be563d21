"""The little that Mycelium asks of a language model. Every call stands alone, with no history."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel

from core.domain.errors import MyceliumError

BYTES_PER_TOKEN = 4

Shape = TypeVar("Shape", bound=BaseModel)


class ModelError(MyceliumError):
    """A timeout, refusal, spent budget or unusable reply. The facts stand without the model."""


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]  # JSON Schema


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    calls: tuple[ToolCall, ...] = ()


class Model(Protocol):
    @property
    def name(self) -> str: ...

    async def complete(self, system: str, prompt: str, tools: Sequence[Tool] = ()) -> Reply: ...

    async def structured(self, system: str, prompt: str, shape: type[Shape]) -> Shape: ...

    async def close(self) -> None: ...


def count_tokens(text: str) -> int:
    """An estimate that needs no provider's tokenizer."""
    return math.ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)
