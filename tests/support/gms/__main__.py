"""Serves a catalogue on loopback as DataHub would, with authentication off, until interrupted."""

import argparse
import asyncio
import os
import signal
import sys
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from core.catalog.embedded.catalog import EmbeddedCatalog
from core.domain.errors import MyceliumError
from tests.support.gms import serve_gms
from tests.support.gms.rest import CLOUD_ONLY


async def serve(options, folder):
    as_of = options.as_of and options.as_of.replace(tzinfo=options.as_of.tzinfo or UTC)
    catalog = EmbeddedCatalog.open(options.catalogue, folder, as_of)
    stopped = asyncio.Event()
    for name in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(name, stopped.set)
    async with serve_gms(catalog, token="", version=options.version) as gms:
        gms.call_seconds, gms.is_vast = options.call_ms / 1000, options.vast
        print(gms.url, flush=True)
        pinned = f" MYCELIUM_AS_OF={catalog.as_of.isoformat()}" if catalog.as_of else ""
        print(f"Use it with DATAHUB_GMS_URL={gms.url}{pinned}", flush=True)
        has_extras = any(name in CLOUD_ONLY for _, name in gms.stored.observed)
        gms.is_cloud = has_extras and not options.open_source
        if gms.is_cloud:
            print(f"It serves {' and '.join(CLOUD_ONLY)}, as only DataHub Cloud would.", flush=True)
        await stopped.wait()
        print(
            f"Served {len(gms.requests):,} requests: {gms.calls:,} Elasticsearch calls"
            f" and {gms.queries:,} SQL queries.",
            file=sys.stderr,
        )
    await catalog.close()


def main():
    parser = argparse.ArgumentParser("python -m tests.support.gms", description=__doc__)
    parser.add_argument("catalogue", help="anything that MYCELIUM_CATALOG takes, such as sample")
    parser.add_argument("--version", default="1.5.0.2", help="of DataHub")
    parser.add_argument("--call-ms", type=float, default=0, help="for each Elasticsearch call")
    parser.add_argument("--vast", action="store_true", help="as a part of a far larger catalogue")
    parser.add_argument("--open-source", action="store_true", help="without Cloud's own aspects")
    parser.add_argument(
        "--as-of",
        type=datetime.fromisoformat,
        default=os.environ.get("MYCELIUM_AS_OF") or None,
        help="the data's now; MYCELIUM_AS_OF by default",
    )
    with TemporaryDirectory() as folder:
        try:
            asyncio.run(serve(parser.parse_args(), Path(folder)))
        except MyceliumError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
