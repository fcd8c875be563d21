"""The little that Mycelium asks of a language model. Every call stands alone, with no history."""

import json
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
    arguments: Mapping[str, Any] | None  # None where they were not a JSON object


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    calls: tuple[ToolCall, ...] = ()
    input_tokens: int = 0  # as the provider counted them, cached ones too; 0 where it did not say


class Model(Protocol):
    @property
    def name(self) -> str: ...

    async def complete(self, system: str, prompt: str, tools: Sequence[Tool] = ()) -> Reply: ...

    async def structured(self, system: str, prompt: str, shape: type[Shape]) -> Shape: ...

    async def close(self) -> None: ...


def tool_call(name: str, arguments: object) -> ToolCall:
    """From an object or its JSON. A garbled call is the model's to correct, not a failure."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            arguments = None
    return ToolCall(str(name), arguments if isinstance(arguments, dict) else None)


def sound(text: str) -> str:
    """Without halves of characters, which can be neither sent nor stored."""
    return text.encode(errors="replace").decode()


def tokens_sent(system: str, prompt: str, tools: Sequence[Tool] = ()) -> int:
    offered = (
        json.dumps([t.name, t.description, t.parameters], separators=(",", ":")) for t in tools
    )
    return sum(map(count_tokens, (system, prompt, *offered)))


def count_tokens(text: str) -> int:
    """An estimate that needs no provider's tokenizer."""
    return math.ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)
