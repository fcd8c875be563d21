"""Runs `mycelium` on the live backend, with MYCELIUM_CATALOG served by the stand-in for DataHub."""

import os
import re
import subprocess
import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    env = dict(os.environ)
    source = env.pop("MYCELIUM_CATALOG", "") or "sample"
    command = [sys.executable, "-m", "tests.support.gms", source]
    own = {"PYTHONPATH": str(_ROOT)}
    if folder := env.get("MYCELIUM_DATA_DIR"):  # so that its import goes when the bot's data does
        Path(folder).mkdir(parents=True, exist_ok=True)
        own["TMPDIR"] = folder
    with subprocess.Popen(command, env=env | own, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            if not server.stdout.readline():
                sys.exit(server.wait())
            env |= dict(re.findall(r"(\w+)=(\S+)", server.stdout.readline()))
            bot = Path(sys.executable).with_name("mycelium")
            sys.exit(subprocess.call([bot, *sys.argv[1:]], env=env))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
