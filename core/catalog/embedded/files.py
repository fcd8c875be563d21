"""Streams the records of one metadata file, holding little more than one of them at a time."""

import json
import re
from collections.abc import Callable, Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from core.domain.errors import InputError

_CHUNK = 2**20
_MAX_RECORD_MB = 32  # twice what DataHub accepts, which leaves room for indentation
_RECORD_KEYS = frozenset({"entityUrn", "proposedSnapshot", "bucket"})
_BETWEEN = re.compile(r"[\s,\ufeff\x1a]*")
# Python's own parser, because it alone takes the NaN and huge integers that connectors write.
_DECODER = json.JSONDecoder(strict=False)


def read_records(file: Path, advance: Callable[[int], None]) -> Iterator[Any]:
    """Calls `advance` now and then with the number of bytes read so far."""
    seen = recognised = False
    try:
        with file.open("rb") as raw:
            text = TextIOWrapper(raw, json.detect_encoding(raw.peek(4)))
            for record in _values(text, lambda: advance(raw.tell())):
                seen = True
                recognised = recognised or _is_record(record)
                yield record
    except OSError as error:
        raise unreadable(file, error) from None
    except UnicodeError:
        raise InputError(f"{file} is not UTF-8 text. Unpack it, or save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{file} is nested too deeply to be metadata. Export it again.") from None
    except ValueError as error:
        raise InputError(f"{file} {error}. Mend it, or export it again.") from None
    if seen and not recognised:
        raise InputError(
            f"{file} holds no DataHub metadata: no record has an entityUrn or a proposedSnapshot. "
            "Use what the `file` sink of `datahub ingest` writes, and keep other JSON elsewhere."
        )


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path} cannot be read ({error.strerror}). Check MYCELIUM_CATALOG.")


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and not _RECORD_KEYS.isdisjoint(value)


def _values(stream: TextIOWrapper, on_read: Callable[[], None]) -> Iterator[Any]:
    """The items of a JSON list, or of several; or values that simply follow one another."""
    text, at, line = "", 0, 1
    in_list = started = False

    def read_more() -> bool:
        nonlocal text, at, line
        room = _MAX_RECORD_MB * 2**20 - (len(text) - at)
        if room <= 0:
            raise ValueError(f"has a record of over {_MAX_RECORD_MB} MB at line {line}")
        if more := stream.read(min(max(_CHUNK, len(text) - at), room)):
            text, at, line = text[at:] + more, 0, line + text.count("\n", 0, at)
        on_read()
        return bool(more)

    while True:
        at = gap.end() if (gap := _BETWEEN.match(text, at)) else at
        if at == len(text):
            if not read_more():
                break
        elif text[at] == ("]" if in_list else "["):
            in_list, started, at = not in_list, True, at + 1
        else:
            try:
                value, at = _DECODER.raw_decode(text, at)
            except json.JSONDecodeError as error:
                at_the_end = error.msg.startswith("Unterminated") or error.pos > len(text) - 12
                if at_the_end and read_more():
                    continue
                cause = "is cut short" if at_the_end else "is not valid JSON"
                detail = error.msg.removesuffix(" at").removesuffix(" starting").lower()
                raise ValueError(f"{cause}: {detail} at line {line + error.lineno - 1}") from None
            started = True
            yield value
    if in_list or not started:
        raise ValueError("is cut short: its list is never closed" if in_list else "is empty")
