"""Finds and checks the files that dbt leaves in its target folder."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from core.domain.clock import to_millis
from core.domain.errors import InputError

# By the name of its file: the command that writes an artifact, and what it must hold.
_KINDS: dict[str, tuple[str, dict[str, type]]] = {
    "manifest": ("dbt build", {"nodes": dict, "sources": dict}),
    "run_results": ("dbt build", {"results": list}),
    "catalog": ("dbt docs generate", {"nodes": dict, "sources": dict}),
    "sources": ("dbt source freshness", {"results": list}),
}
_OLDEST_MANIFEST = 4  # dbt 1.0


@dataclass(frozen=True)
class Artifact:
    content: dict[str, Any]
    generated_at: int
    digest: str


def find_target(path: Path) -> Path | None:
    """The target folder, where `path` is one, its manifest, or a dbt project."""
    if (path / "dbt_project.yml").is_file():
        return path / "target"
    if path.name == "dbt_project.yml":
        return path.with_name("target")
    if path.name == "manifest.json" and not _is_datahub_export(path):
        return path.parent
    telling = (path / "manifest.json", path / "run_results.json")
    if any(file.is_file() and not _is_datahub_export(file) for file in telling):
        return path
    is_unbuilt = not path.exists() or (path.parent / "dbt_project.yml").is_file()
    return path if path.name == "target" and is_unbuilt else None


def read_artifacts(target: Path) -> dict[str, Artifact]:
    """By kind. Only the manifest is required."""
    files = {kind: target / f"{kind}.json" for kind in _KINDS}
    if not files["manifest"].exists():
        raise _fault(files["manifest"], "does not exist")
    return {kind: _read(file) for kind, file in files.items() if file.exists()}


def _is_datahub_export(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as raw:
        start = raw.read(500).replace(b"\0", b"")
    return b'"entityUrn"' in start or b'"proposedSnapshot"' in start


def _read(file: Path) -> Artifact:
    if not file.is_file():
        raise _fault(file, "is not a regular file")
    data = file.read_bytes()
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        raise _fault(file, "is half-written, or is not JSON", "Let dbt finish, or run") from None
    try:
        metadata = content["metadata"]
        *_, kind, version = metadata["dbt_schema_version"].removesuffix(".json").split("/")
        number = int(version.removeprefix("v"))
        at = datetime.fromisoformat(metadata["generated_at"])
    except (KeyError, TypeError, ValueError, AttributeError):
        raise _fault(file, "has no dbt_schema_version and generated_at as dbt writes") from None
    if kind.replace("-", "_") != file.stem:
        raise _fault(file, f"holds dbt's {kind} artifact instead")
    if kind == "manifest" and number < _OLDEST_MANIFEST:
        raise _fault(file, f"has the unsupported schema {version}", "With dbt 1.0 or later, run")
    if kind == "manifest" and not isinstance(metadata.get("adapter_type"), str):
        raise _fault(file, "names no adapter_type")
    for key, shape in _KINDS[file.stem][1].items():
        if not isinstance(content.get(key), shape):
            raise _fault(file, f"has no {key}")
    at = at.replace(tzinfo=at.tzinfo or UTC)
    return Artifact(content, to_millis(at), sha256(data).hexdigest())


def _fault(file: Path, what: str, remedy: str = "Run") -> InputError:
    return InputError(f"{file} {what}. {remedy} `{_KINDS[file.stem][0]}` to write it.")
