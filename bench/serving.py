"""Runs a bot in a process of its own."""

import asyncio
import os
import re
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from bot.settings import Settings

MYCELIUM = (str(Path(sys.executable).with_name("mycelium")), "serve")


@asynccontextmanager
async def serving(
    settings: dict[str, object], folder: Path, command: Sequence[str] = MYCELIUM
) -> AsyncIterator[tuple[int, int]]:
    """The process's id and port. It sees no `.env`, and none of the caller's own settings."""
    env = {k: v for k, v in os.environ.items() if k.lower() not in Settings.model_fields}
    env |= {name.upper(): str(value) for name, value in settings.items() if value is not None}
    log = folder / "serve.log"
    with log.open("wb") as sink:
        bot = await asyncio.create_subprocess_exec(
            *command, env=env, cwd=folder, stdout=sink, stderr=sink
        )
    try:
        while not (found := re.search(r"running on http://[\d.]+:(\d+)", log.read_text("utf-8"))):
            if bot.returncode is not None:
                raise RuntimeError(f"The bot did not start: {log.read_text('utf-8')}")
            await asyncio.sleep(0.1)
        yield bot.pid, int(found[1])
    finally:
        if bot.returncode is None:
            bot.terminate()
        await bot.wait()
