"""Fetches a datapack by its name, through acryl-datahub's registry and download cache."""

import json
import logging
import os
import sys
import time
from contextlib import redirect_stdout, suppress
from pathlib import Path

from core.domain.errors import InputError

_log = logging.getLogger(__name__)
# Asking the registry takes over a second, so its answer is kept for a day.
_KEPT_SECONDS = 86_400


def pack_files(name: str, cache: Path) -> list[Path]:
    note = cache / f"{name}.pack"
    files: list[Path] = []
    with suppress(OSError, ValueError):
        files = [Path(file).resolve(strict=True) for file in json.loads(note.read_bytes())]
    if files and time.time() - note.stat().st_mtime < _KEPT_SECONDS:
        return files
    try:
        files = _download(name)
    except InputError:
        if not files:
            raise
        _log.warning("The datapack %s could not be refreshed, so the earlier copy is used.", name)
    note.write_text(json.dumps([str(file) for file in files]))
    return files


def _download(name: str) -> list[Path]:
    os.environ["DATAHUB_TELEMETRY_ENABLED"] = "false"
    import click
    from datahub.cli.datapack import loader, registry

    missed: list[str] = []

    def note_a_miss(record: logging.LogRecord) -> bool:
        """The loader only logs a file that it could not fetch, and returns part of the pack."""
        if record.levelno >= logging.WARNING:
            missed.append(record.getMessage().removesuffix(", skipping"))
        return False

    loader.logger.addFilter(note_a_miss)
    try:
        with redirect_stdout(sys.stderr):  # its chatter would spoil `--output json` and MCP
            entries = loader.download_pack(registry.get_pack(name))
    except click.UsageError as error:
        raise InputError(
            f"MYCELIUM_CATALOG is {name}, which is not a file or a folder here. {error.message}"
        ) from None
    except (click.ClickException, OSError) as error:
        missed.append(str(error).splitlines()[0])
    finally:
        loader.logger.removeFilter(note_a_miss)
    if missed:
        raise InputError(
            f"The datapack {name} could not be downloaded ({missed[0][:200]}). "
            "Check the network, or set MYCELIUM_CATALOG to a folder that holds its files."
        )
    return [Path(entry.path) for entry in entries]
