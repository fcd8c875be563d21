"""A host installs `requirements.txt` and nothing else, moves the files, and runs the Procfile."""

import asyncio
import os
import re
import shutil
import socket
import subprocess
import sys

import aiohttp
import pytest

from core.domain.clock import system_clock
from tests.support.deployment import ROOT, deployment

BUILD_ENV = dict(os.environ)  # before it is isolated, since pip may need its proxy and its settings


def test_a_host_installs_the_versions_that_are_tested():
    deployed, tested = (
        {line.split(" ;")[0] for line in (ROOT / name).read_text().splitlines()}
        for name in ("requirements.txt", "requirements-dev.txt")
    )
    assert deployed < tested


def build(folder):
    """Returns the app's folder, and the folder of the programs that were installed."""
    source = folder / "build"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, env=BUILD_ENV, text=True).split("\0"):
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    subprocess.run([sys.executable, "-m", "venv", folder / "python"], check=True)
    programs = folder / "python" / "bin"
    install = [programs / "pip", "install", "--quiet", "--no-compile", "-r", "requirements.txt"]
    subprocess.run(install, cwd=source, env=BUILD_ENV, check=True)
    return source.rename(folder / "app"), programs


@pytest.mark.skipif(
    not os.environ.get("MYCELIUM_TEST_BUILD"),
    reason="set MYCELIUM_TEST_BUILD=1 to install packages",
)
async def test_the_procfile_builds_starts_answers_and_stops(tmp_path, postgres_url, clock):
    app, programs = build(tmp_path)
    [command] = re.findall(r"(?m)^web: (.*)$", (app / "Procfile").read_text())
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    clock.now = system_clock()
    async with deployment(tmp_path, clock) as site:
        url = postgres_url.replace("postgresql:", "postgres:")  # as Heroku spells it
        settings = site.settings(port=port, database_url=url, mycelium_data_dir=None)
        env = {name.upper(): str(value) for name, value in settings.items() if value is not None}
        env |= {"PATH": f"{programs}:/usr/bin:/bin", "HOME": str(app), "DYNO": "web.1"}
        env |= {"HF_HUB_OFFLINE": "1"}
        dyno = await asyncio.create_subprocess_exec(
            "bash", "-c", command, cwd=app, env=env, stderr=subprocess.PIPE
        )
        try:
            log = b""
            while f"running on http://0.0.0.0:{port}".encode() not in log:
                log += (line := await dyno.stderr.readline())
                assert line, log.decode()
            async with aiohttp.request("GET", f"http://127.0.0.1:{port}/healthz") as health:
                assert health.status == 200
            site.slack.connect(port)
            asked = await site.slack.mention(site.asker, "why is revenue stale?")
            await site.slack.until(lambda: site.slack.state.files, seconds=60)  # its picture
            assert "payments" in site.slack.replies(asked)[0].words
        finally:
            if dyno.returncode is None:
                dyno.terminate()
            log += (await dyno.communicate())[1]
    assert dyno.returncode == 0 and b'"ERROR"' not in log, log.decode()
