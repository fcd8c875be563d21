"""Starting and stopping, the HTTP routes, and what is logged."""

import json
import logging
import re
import subprocess
import sys
import time

import pytest
from slack_sdk.signature import SignatureVerifier

from bot.logs import configure_logs, job_id
from bot.settings import Settings, SettingsError
from core.store.database import StoreError
from core.store.jobs import Jobs
from tests.support.deployment import PAYMENTS, REVENUE, STORES


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"slack_bot_token": None}, "SLACK_BOT_TOKEN is not set"),
        ({"slack_bot_token": "xoxb-wrong"}, "refused SLACK_BOT_TOKEN"),
        ({"slack_signing_secret": None}, "SLACK_SIGNING_SECRET"),
        ({"slack_app_token": "xapp-wrong"}, "refused SLACK_APP_TOKEN"),
        ({"mycelium_catalog": ""}, "DATAHUB_GMS_URL"),
    ],
)
async def test_a_wrong_setting_names_itself(site, changes, named):
    with pytest.raises(SettingsError, match=named):
        await site.start(**changes)


async def test_a_port_in_use_names_the_setting(live):
    with pytest.raises(SettingsError, match="another PORT"):
        await live.start(port=live.bot.port)


async def test_sqlite_on_a_procfile_platform_is_warned_of(site, monkeypatch, caplog):
    monkeypatch.setenv("DYNO", "web.1")
    await site.start()
    assert "Set DATABASE_URL" in caplog.text


async def test_sigterm_finishes_the_work_in_hand(site):
    process = await site.spawn()
    site.slack.connect(process.port)
    held = site.slack.fail("users.info", "held")
    asked = await site.slack.mention(site.asker, "who owns stores?")
    await held.reached.wait()
    process.terminate()
    while b"Stopping" not in (line := await process.stderr.readline()):
        assert line
    held.release.set()
    log = (await process.communicate())[1]
    assert process.returncode == 0
    assert "Olga Berg" in site.slack.replies(asked)[0].words
    [answered] = [line for line in map(json.loads, log.splitlines()) if "route" in line]
    assert b"ERROR" not in log
    assert answered["route"] == "lookup" and answered["job"] and b"stores" not in log


def test_logs_hold_no_secret_and_no_words_from_an_unexpected_error(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logs(Settings(slack_bot_token="xoxb-12345678"))
    token, words = job_id.set(7), "what somebody typed"
    try:
        raise ValueError(words)
    except ValueError:
        logging.getLogger("bot.test").exception("Failed with %s", "xoxb-12345678\nforged")
    job_id.reset(token)
    line = json.loads(capsys.readouterr().err)
    assert (line["job"], line["message"]) == (7, "Failed with [secret]\nforged")
    assert "ValueError" in line["error"] and words not in line["error"]


async def test_the_api_answers_and_is_measured(live):
    async def post(path, **body):
        return (await live.http("POST", path, json=body))[1]

    assert (await live.http("GET", "/healthz", token=""))[0] == 200
    assert (await post("/api/ask", text="who owns stores?"))["subjects"] == [STORES]
    alert = {"attachments": [{"text": "shop.revenue is late"}]}
    for body in ({"alert": alert}, {"subject": REVENUE}):
        assert (await post("/api/triage", **body))["suspects"][0]["urn"] == PAYMENTS
    [card] = await live.ask("set the description of stores to: Shops.")
    await live.slack.react(live.owner, card, "white_check_mark")
    await live.settle()
    metrics = (await live.http("GET", "/metrics"))[1]
    assert 'mycelium_answer_seconds_count{route="investigation"} 2.0' in metrics
    assert 'mycelium_jobs{state="dead"} 0.0' in metrics
    assert 'outcome="written"} 1.0' in metrics


@pytest.mark.parametrize(("token", "status"), [("right-token", 401), (None, 404)])
async def test_guarded_routes_need_the_token(site, token, status):
    await site.start(mycelium_api_token=token)
    for method, path in (("POST", "/api/ask"), ("POST", "/api/triage"), ("GET", "/metrics")):
        for given in ("", "wröng"):
            assert (await site.http(method, path, given))[0] == status


async def test_bad_requests_say_what_is_wrong(live):
    for body, status, words in (
        (b"", 400, "not JSON"),
        (b"\xff", 400, "not JSON"),
        (b"[]", 400, "JSON object"),
        (b'{"text": " "}', 400, "no `text`"),
        (b'{"text": 1}', 400, "`text`"),
        (b'{"question": "hi"}', 400, "`question`"),
        (b'{"subject": "stores"}', 400, "URN"),
        (b'{"text": "%s"}' % (b"a" * 40_001), 400, "40,000"),
        (b'{"alert": {"blocks": %s}}' % (b"[" * 99 + b"]" * 99), 400, "nested"),
        (b"[" * 500_000, 400, "not JSON"),
        (b" " * (2**20 + 1), 413, "1,048,576"),
    ):
        got, reply = await live.http("POST", "/api/ask", data=_streamed(body))
        assert (got, words in reply["error"]) == (status, True), reply


async def _streamed(body):
    yield body


async def test_slacks_route_takes_only_signed_payloads(live):
    async def post(body, secret=live.slack.signing_secret, age=0):
        stamp = str(int(time.time()) - age)
        headers = {
            "Content-Type": "application/json",
            "X-Slack-Request-Timestamp": stamp,
            "X-Slack-Signature": SignatureVerifier(secret).generate_signature(
                timestamp=stamp, body=body
            ),
        }
        return await live.http("POST", "/slack/events", data=body, headers=headers)

    challenge = '{"type": "url_verification", "challenge": "c"}'
    assert await post(challenge) == (200, {"challenge": "c"})
    assert (await post(challenge, secret="wrong"))[0] == 401
    assert (await post(challenge, age=600))[0] == 401
    assert (await live.http("POST", "/slack/events", data=challenge))[0] == 401
    assert (await post('{"type": "app_rate_limited"}'))[0] == 200
    for broken in ("{", "[]", '{"event": {"type": "message"}}', '{"a":' * 50_000):
        assert (await post(broken))[0] == 400, broken[:40]


async def test_socket_mode_leaves_no_route_for_events(site):
    await site.start(socket_mode=True)
    assert (await site.http("POST", "/slack/events", data="{}"))[0] == 404


async def test_the_sweep_is_measured(site):
    await site.start()
    await site.ask("why is revenue stale?")
    await site.stop()
    site.clock.advance(days=1)
    await site.start()
    metrics = (await site.http("GET", "/metrics"))[1]
    assert re.search(r"^mycelium_catalog_requests_total [1-9]", metrics, re.MULTILINE)


async def test_metrics_outlast_the_database(live, monkeypatch):
    async def away(*_):
        raise StoreError("The database is away.")

    assert "mycelium_jobs{" in (await live.http("GET", "/metrics"))[1]
    monkeypatch.setattr(Jobs, "depth", away)
    status, metrics = await live.http("GET", "/metrics")
    assert status == 200 and "mycelium_jobs{" not in metrics


def test_the_exit_waits_for_a_download_that_is_about_to_end():
    script = """
import atexit, threading
from core.matching import meanings
exiting = threading.Event()
meanings.model_files = lambda may_download: (may_download and exiting.wait()) and None
atexit.register(lambda: print(threading.active_count()))
meanings.Meanings().warm_up()
atexit.register(exiting.set)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"
