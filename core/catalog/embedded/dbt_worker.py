"""Runs acryl-datahub's dbt source, as a script, so that its imports and memory die with it.

Its arguments are the file of the source's configuration, and a file to write, one record a line.
It prints a line for each node as it parses its SQL, and one for each node that it had to leave out.
"""

import gzip
import json
import logging
import sys
from pathlib import Path
from typing import Any

MISSING_EXTRA = 3
PARSING = "Processing CLL/schemas for "  # the source's debug message, its only sign of progress
LEFT_OUT = "Left out "


def convert(config: dict[str, Any], path: str) -> None:
    try:
        from datahub.emitter.mcp_builder import mcps_from_mce
        from datahub.ingestion.api.common import PipelineContext
        from datahub.ingestion.source.dbt.dbt_core import DBTCoreSource
    except ImportError:
        sys.exit(MISSING_EXTRA)

    log = logging.getLogger("datahub.ingestion.source.dbt.dbt_common")
    log.setLevel(logging.DEBUG)
    log.addHandler(logging.StreamHandler(sys.stdout))
    source = DBTCoreSource.create(config, PipelineContext(run_id="mycelium"))
    with gzip.open(path, "wt", compresslevel=3, encoding="utf-8") as out:
        for unit in source.get_workunits():
            whole = unit.metadata
            for change in mcps_from_mce(whole) if hasattr(whole, "proposedSnapshot") else [whole]:
                change.systemMetadata = None
                record = change.to_obj()
                if "value" in (aspect := record.get("aspect", {})):
                    record["aspect"] = {"json": json.loads(aspect["value"])}
                out.write(json.dumps(record) + "\n")
    report = source.get_report()
    for node in getattr(report, "node_extraction_failures_list", ()):
        print(f"{LEFT_OUT}{node}")
    for failure in report.failures:
        sys.exit(f"{failure.message} {list(failure.context)}")


if __name__ == "__main__":
    convert(json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2])
