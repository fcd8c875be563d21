"""Finds the files that MYCELIUM_CATALOG names, and streams their records."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.errors import InputError

Progress = Callable[[int, int], None]  # bytes read, of how many

_SAMPLE = "sample"
_PACK_NAME = re.compile(r"[a-z0-9][a-z0-9_-]*")
_MAX_FILE_BYTES = 8 * 2**30


@dataclass(frozen=True)
class Source:
    name: str  # the same however the path was spelt
    files: tuple[Path, ...]  # in the order of their import

    @property
    def fingerprint(self) -> str:
        stats = [(str(file), file.stat()) for file in self.files]
        return repr([(file, stat.st_size, stat.st_mtime_ns) for file, stat in stats])

    def records(self, progress: Progress | None) -> Iterator[tuple[str, int, Any]]:
        """Each with its file's name and its number in that file."""
        if self.name == _SAMPLE:
            from core.catalog.sample import records

            yield from ((_SAMPLE, number, record) for number, record in enumerate(records(), 1))
            return
        import ijson

        for file in self.files:
            with file.open("rb") as stream:
                try:
                    for number, record in enumerate(ijson.items(stream, "item", use_float=True), 1):
                        yield file.name, number, record
                except ijson.JSONError as error:
                    raise InputError(f"{file} is not valid JSON: {error}") from None


def find_source(text: str) -> Source:
    if text == _SAMPLE:
        return Source(_SAMPLE, tuple(sorted((Path(__file__).parents[1] / _SAMPLE).glob("*.*"))))
    path = Path(text).expanduser().resolve()
    if path.is_dir():
        files = [f for f in sorted(path.glob("*.json")) if f.name != "index.json"]
        return Source(str(path), tuple(files))
    return Source(str(path), (path,))
