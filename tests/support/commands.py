"""Runs the `mycelium` command."""

import os
import pty
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from bot.cli import main

PROGRAM = str(Path(sys.executable).with_name("mycelium"))


def run(*args, input=None):
    """In this process. A traceback fails the test."""
    return CliRunner().invoke(main, [*map(str, args)], input=input, catch_exceptions=False)


def run_at_terminal(*args, typed):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, f"{typed}\n".encode())
        return subprocess.run([PROGRAM, *args], stdin=terminal, capture_output=True, text=True)
    finally:
        os.close(keyboard)
        os.close(terminal)
