"""Finds the files that MYCELIUM_CATALOG names."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.catalog.embedded.dbt_artifacts import find_target
from core.catalog.embedded.dbt_target import DbtTarget
from core.catalog.embedded.files import read_records, unreadable
from core.catalog.embedded.packs import pack_files
from core.domain.errors import InputError

Numbered = tuple[str, int, Any]  # a file's name, a record's number in it, and the record

_SAMPLE = "sample"
_INDEX = "index.json"
_SUFFIXES = (".json", ".jsonl", ".ndjson")
_PACK_NAME = re.compile(r"[A-Za-z0-9][\w-]*")
_MAX_FILE_GB = 16


@dataclass(frozen=True)
class Source:
    name: str  # the same however the path was spelt
    files: dict[Path, tuple[int, int]]  # in the order of import, each with its size and date

    @property
    def fingerprint(self) -> str:
        return json.dumps([(str(file), *state) for file, state in self.files.items()])

    def records(self, progress: Callable[[float], None]) -> Iterator[Numbered]:
        """Tells `progress` what share of the bytes has been read."""
        if self.name == _SAMPLE:
            from core.catalog.sample import records

            yield from ((_SAMPLE, number, record) for number, record in enumerate(records(), 1))
            return
        done, total = 0, sum(size for size, _ in self.files.values())

        def advance(read: int) -> None:
            progress((done + read) / max(total, 1))

        for file, (size, _) in self.files.items():
            name = file.name
            for number, record in enumerate(read_records(file, advance), 1):
                yield name, number, record
            done += size


def find_source(text: str, cache: Path) -> Source | DbtTarget:
    """`cache` is where the files of a datapack are remembered. dbt's runs are kept beside it."""
    text = text.strip().strip("\"'")
    path = Path(text).expanduser().absolute()
    try:
        if text.casefold() == _SAMPLE:
            package = Path(__file__).parents[1] / _SAMPLE
            return _source(_SAMPLE, sorted(package.glob("*.*")))
        if target := find_target(path):
            return DbtTarget(target, cache.parent / "dbt-runs")
        if path.is_dir():
            return _source(str(path.resolve()), _folder_files(path))
        if path.name.casefold() == _INDEX and path.exists():
            return _source(str(path.resolve()), _listed_files(path))
        if path.exists():
            return _source(str(path.resolve()), [path])
        if _PACK_NAME.fullmatch(text):
            return _source(text.lower(), pack_files(text.lower(), cache))
    except OSError as error:
        raise unreadable(error.filename or path, error) from None
    raise InputError(
        f"{text} does not exist. Set MYCELIUM_CATALOG to a DataHub metadata file, "
        "a folder of them, a dbt target folder, a datapack's name or `sample`."
    )


def _source(name: str, files: list[Path]) -> Source:
    states = {}
    for file in files:
        stat = file.stat()
        if not file.is_file():
            raise InputError(f"{file} is not a regular file. Save the metadata to one first.")
        if stat.st_size > _MAX_FILE_GB * 2**30:
            raise InputError(f"{file} is over {_MAX_FILE_GB} GB. Split it, or use a live DataHub.")
        states[file.resolve()] = (stat.st_size, stat.st_mtime_ns)
    return Source(name, states)


def _folder_files(folder: Path) -> list[Path]:
    # Editors and archivers leave hidden files, such as `._data.json`, beside the real ones.
    found = sorted(
        file
        for file in folder.iterdir()
        if file.suffix.lower() in _SUFFIXES and file.name[0] not in ".~" and not file.is_dir()
    )
    index = next((file for file in found if file.name.casefold() == _INDEX), None)
    listed = _listed_files(index) if index else []
    if not (files := listed + [file for file in found if file != index and file not in listed]):
        raise InputError(f"{folder} holds no .json file. Point MYCELIUM_CATALOG at one that does.")
    return files


def _listed_files(index: Path) -> list[Path]:
    try:
        entries = json.loads(index.read_bytes())["files"]
        return [
            index.parent / (each["path"] if isinstance(each, dict) else each) for each in entries
        ]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f'{index} is not a datapack\'s index, such as {{"files": [{{"path": "data.json"}}]}}. '
            "Mend it, or rename it."
        ) from None
