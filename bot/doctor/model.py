"""Checks that MiniLM is on disk, and that the model answers."""

import asyncio
import tempfile
from pathlib import Path

from bot.doctor.checks import Checks, note, ok
from bot.settings import Settings
from bot.wiring import (
    open_database,
    open_model,
)
from core.domain.clock import system_clock
from core.llm.protocol import ModelError
from core.matching.encoder import MISSING, model_files


async def check_model(settings: Settings) -> Checks:
    is_fetched = await asyncio.to_thread(model_files, may_download=False)
    yield ok("MiniLM, which reads questions, is on disk.") if is_fetched else note(MISSING)
    # The call is counted against a budget, which must not be the site's own.
    with tempfile.TemporaryDirectory() as folder:
        spare = {"database_url": None, "mycelium_data_dir": Path(folder)}
        settings = settings.model_copy(update=spare | {"mycelium_llm_daily_calls": 1})
        async with await open_database(settings) as db:
            if not (model := open_model(settings, db, system_clock)):
                yield note("No model is set. Every fact is still there, in plainer words.")
                return
            try:
                await model.complete("Reply with one word.", "Are you there?")
            except ModelError as error:
                raise ModelError(
                    f"{error} Check the provider's key and base URL, or set MYCELIUM_LLM=none."
                ) from None
            finally:
                await model.close()
    yield ok(f"{model.name} answers with this key.")
