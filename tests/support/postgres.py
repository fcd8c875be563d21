"""A throwaway PostgreSQL server on loopback, from the programs installed on this machine."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit


def find_programs():
    on_path = shutil.which("initdb")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = Path(on_path).resolve() if on_path else next(reversed(debian), None)
    return found and found.parent


@contextmanager
def postgres_server(programs):
    """Yields the server's URL, without a database name."""
    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:

        def run(program, *args):
            command = [programs / program, "-D", f"{folder}/data", *args]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync")
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        options = f"-p {port} -h 127.0.0.1 -k {folder} -F"
        run("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", options)
        try:
            yield f"postgresql://postgres@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@asynccontextmanager
async def line_to(url):
    """A relay with its own `url`. While `flowing` is clear, each side finds the other hung."""
    flowing, relays, port = asyncio.Event(), [], urlsplit(url).port
    flowing.set()

    async def carry(reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                await flowing.wait()
                writer.write(data)
        await flowing.wait()
        writer.close()

    async def relay(reader, writer):
        answers, server = await asyncio.open_connection("127.0.0.1", port)
        relays.append(asyncio.gather(carry(reader, server), carry(answers, writer)))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as listener:
        own = listener.sockets[0].getsockname()[1]
        try:
            yield SimpleNamespace(url=url.replace(f":{port}/", f":{own}/"), flowing=flowing)
        finally:
            for each in relays:
                each.cancel()
            await asyncio.gather(*relays, return_exceptions=True)
