"""One JSON object a line, with the job's id, and with no secrets or message text."""

import logging
import traceback
from contextvars import ContextVar
from typing import Any

from pydantic import SecretStr
from pythonjsonlogger.json import JsonFormatter

from bot.settings import Settings, secret
from core.domain.errors import MyceliumError

job_id: ContextVar[int | None] = ContextVar("job_id", default=None)


class _Formatter(JsonFormatter):
    def __init__(self, settings: Settings) -> None:
        names = {"levelname": "level", "name": "logger", "exc_info": "error"}
        super().__init__("{levelname}{name}{message}", style="{", rename_fields=names)
        self.timestamp = True
        self._is_debug = settings.mycelium_log_level == "debug"
        secrets = (secret(value) for _, value in settings if isinstance(value, SecretStr))
        # Local model servers take any key, and hiding one such as "x" would garble every line.
        self._secrets = [value for value in secrets if len(value) >= 8]

    def format(self, record: logging.LogRecord) -> str:
        if job := job_id.get():
            record.job = job
        line = super().format(record)
        for value in self._secrets:
            line = line.replace(value, "[secret]")
        return line

    def formatException(self, ei: Any) -> str:
        """An unexpected error's own words may quote a message, so only `debug` shows them."""
        kind, error, trace = ei
        if isinstance(error, MyceliumError):
            return f"{kind.__name__}: {error}"
        if self._is_debug:
            return "".join(traceback.format_exception(error))
        return "".join([*traceback.format_tb(trace), kind.__name__])


def configure_logs(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings))
    # Libraries stay at `warning`: below it, they log whole requests.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("bot", "core"):
        logging.getLogger(package).setLevel(settings.mycelium_log_level.upper())
