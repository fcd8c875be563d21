"""A dbt target folder as a catalogue. dbt overwrites its artifacts, so each run seen is kept."""

import gzip
import json
import logging
import os
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from core.catalog.embedded import dbt_worker
from core.catalog.embedded.dbt_artifacts import Artifact, read_artifacts
from core.catalog.embedded.records import SERIES, Json
from core.domain.errors import InputError

RUNS_KEPT = 30
_log = logging.getLogger(__name__)
_SUFFIX = ".jsonl.gz"
_CONVERTING_SHARE = 0.8
_CONVERT_SECONDS = 3600
_PLATFORMS = {"sqlserver": "mssql", "synapse": "mssql"}  # where DataHub's name is not the adapter's
# These report every model as a success, and build none.
_DRY_COMMANDS = ("generate", "compile", "show", "run-operation")
_HISTORY = SERIES | {"schemaMetadata", "viewProperties"}
_RUN = "urn:li:dataProcessInstance:"


@dataclass(frozen=True, order=True)
class _Run:
    """One state of the target folder, converted. Its fields make up its file's name."""

    at: int
    manifest_at: int
    catalog_at: int  # 0 without catalog.json
    digest: str

    @classmethod
    def of(cls, artifacts: dict[str, Artifact]) -> "_Run":
        times = {kind: artifact.generated_at for kind, artifact in artifacts.items()}
        digest = sha256("".join(each.digest for each in artifacts.values()).encode()).hexdigest()
        return cls(max(times.values()), times["manifest"], times.get("catalog", 0), digest[:16])

    @property
    def name(self) -> str:
        return "_".join(map(str, astuple(self))) + _SUFFIX


class DbtTarget:
    def __init__(self, target: Path, histories: Path) -> None:
        """Checks the artifacts, and writes nothing."""
        self.name = str(target.resolve())
        self._folder = histories / sha256(os.fsencode(self.name)).hexdigest()[:16]
        self._artifacts = read_artifacts(target)
        self._run = _Run.of(self._artifacts)
        self.fingerprint = self._run.name

    def records(self, progress: Callable[[float], None]) -> Iterator[tuple[str, int, Any]]:
        """The history of what the project holds now, and then its present state."""
        progress(0)
        try:
            if not (self._folder / self._run.name).exists():
                self._convert(lambda share: progress(share * _CONVERTING_SHARE))
            earlier = self._earlier_runs()
            present = self._read(self._run)
        except OSError as error:
            raise InputError(
                f"{self._folder} cannot be used ({error.strerror}). Check MYCELIUM_DATA_DIR."
            ) from None
        entities = {record["entityUrn"] for record in present}
        stated: dict[tuple[str, str], Json] = {}  # each run restates nearly everything
        for done, run in enumerate(earlier):
            progress(_CONVERTING_SHARE + (1 - _CONVERTING_SHARE) * done / len(earlier))
            for number, record in enumerate(self._read(run), 1):
                key = record["entityUrn"], record["aspectName"]
                if _is_history(record, entities) and stated.get(key) != record["aspect"]:
                    stated[key] = record["aspect"]
                    yield run.name, number, record
        for number, record in enumerate(present, 1):
            yield self._run.name, number, record

    def _earlier_runs(self) -> list[_Run]:
        """Oldest first. Deletes those that are too many."""
        others = []
        for file in self._folder.glob(f"[0-9]*_*_*_*{_SUFFIX}"):
            at, manifest_at, catalog_at, digest = file.name.removesuffix(_SUFFIX).split("_", 3)
            if file.name != self._run.name:
                others.append(_Run(int(at), int(manifest_at), int(catalog_at), digest))
        others.sort()
        for run in others[: 1 - RUNS_KEPT]:
            (self._folder / run.name).unlink()
        return [run for run in others[1 - RUNS_KEPT :] if run.at <= self._run.at]

    def _read(self, run: _Run) -> list[Json]:
        file = self._folder / run.name
        try:
            records = [json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()]
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{file} is damaged. Delete it, to go on without it.") from None
        catalogued = {
            record["entityUrn"]
            for record in records
            if record["aspectName"] == "datasetProperties"
            and "catalog_type" in record["aspect"]["json"].get("customProperties", ())
        }
        for record in records:
            is_schema = record["aspectName"] == "schemaMetadata"
            is_known = is_schema and record["entityUrn"] in catalogued
            at = run.catalog_at if is_known else run.manifest_at
            record["systemMetadata"] = {"lastObserved": at}
            if is_schema and not is_known:
                # Guessed from the docs and the SQL. In place of real columns it would be a change.
                record["changeType"] = "CREATE"
        return records

    def _convert(self, progress: Callable[[float], None]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self._folder) as name, TemporaryFile() as log:
            scratch = Path(name).absolute()
            # The source reads copies, as dbt may be running again by now.
            for kind, artifact in self._artifacts.items():
                (scratch / kind).write_text(json.dumps(artifact.content))
            (scratch / "config").write_text(json.dumps(self._config()))
            manifest = self._artifacts["manifest"].content
            parsed, nodes = 0, len(manifest["nodes"]) + len(manifest["sources"])
            with subprocess.Popen(
                [sys.executable, "-P", "-Xutf8", dbt_worker.__file__, "config", "records"],
                cwd=scratch,
                env=os.environ | {"DATAHUB_TELEMETRY_ENABLED": "false"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
                errors="replace",
            ) as worker:
                started = time.monotonic()
                deadline = threading.Timer(_CONVERT_SECONDS, worker.kill)
                deadline.daemon = True
                deadline.start()
                for line in worker.stdout or ():
                    if line.startswith(dbt_worker.PARSING):
                        parsed += 1
                        progress(parsed / max(parsed, nodes))
                    elif line.startswith(dbt_worker.LEFT_OUT):
                        _log.warning("%s: DataHub cannot read it in manifest.json.", line.strip())
            deadline.cancel()
            if worker.returncode and time.monotonic() - started >= _CONVERT_SECONDS:
                raise InputError(
                    f"DataHub's dbt source did not read {self.name} in an hour. "
                    "Ingest the project with `datahub ingest`, and use the file that it writes."
                )
            if worker.returncode:
                log.seek(0)
                raise self._failure(worker.returncode, log.read().decode(errors="replace"))
            (scratch / "records").replace(self._folder / self._run.name)

    def _config(self) -> Json:
        adapter = self._artifacts["manifest"].content["metadata"]["adapter_type"].strip().lower()
        return {
            **{f"{kind}_path": kind for kind in self._artifacts if kind != "run_results"},
            "run_results_paths": ["run_results"] if self._has_results() else [],
            "target_platform": _PLATFORMS.get(adapter, adapter),
            "write_semantics": "OVERRIDE",  # the default needs a server
        }

    def _has_results(self) -> bool:
        results = self._artifacts.get("run_results")
        arguments = results.content.get("args") if results else None
        command = arguments.get("which") if isinstance(arguments, dict) else ""
        if results and command not in _DRY_COMMANDS:
            return True
        _log.warning(
            "%s %s. For the results of models and tests, run `dbt build` last.",
            Path(self.name, "run_results.json"),
            "is from a command that builds nothing" if results else "does not exist",
        )
        return False

    def _failure(self, status: int, log: str) -> InputError:
        if status == dbt_worker.MISSING_EXTRA:
            return InputError(
                "A dbt target folder needs the dbt extra. In the clone, run: pip install '.[dbt]'"
            )
        said = [line for line in log.splitlines() if line.strip() and not line[0].isspace()]
        reason = said[-1][:200] if said else f"exit status {status}"
        files = ", ".join(f"{kind}.json" for kind in self._artifacts)
        return InputError(
            f"DataHub's dbt source cannot read {files} in {self.name} ({reason}). "
            "Write them afresh: `dbt clean`, `dbt docs generate`, then `dbt build`."
        )


def _is_history(record: Json, entities: set[str]) -> bool:
    """A deleted model or test leaves nothing behind, so that its last failure is not blamed."""
    urn = record["entityUrn"]
    is_kept = record["aspectName"] in _HISTORY and record["changeType"] == "UPSERT"
    return urn.startswith(_RUN) or (is_kept and urn in entities)
