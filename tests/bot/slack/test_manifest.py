import re

import pytest
import yaml
from click.testing import CliRunner

from bot.cli.manifest import command
from bot.slack.commands import COMMANDS
from bot.slack.scopes import BOT_SCOPES, ESSENTIALS, EVENTS, EXTRAS, METHODS
from core.domain.errors import InputError
from tests.support.deployment import MANIFEST, ROOT


def test_the_manifest_asks_for_exactly_what_the_code_uses():
    source = {path.name: path.read_text("utf-8") for path in (ROOT / "bot/slack").glob("*.py")}
    code = "".join(text for name, text in source.items() if name != "scopes.py")
    families = "agents|assistant|auth|chat|conversations|files|reactions|usergroups|users|views"
    assert set(re.findall(rf'"((?:{families})\.[\w.]+)"', code)) == set(METHODS)
    assert all(f'"{event.partition(".")[0]}"' in code for event in EVENTS)
    assert EXTRAS.keys() | ESSENTIALS.keys() == BOT_SCOPES
    assert MANIFEST["oauth_config"]["scopes"]["bot"] == sorted(BOT_SCOPES)
    assert MANIFEST["settings"]["event_subscriptions"]["bot_events"] == sorted(EVENTS)


def test_the_usage_hint_names_every_command():
    hint = MANIFEST["features"]["slash_commands"][0]["usage_hint"]
    assert set(hint.split(" | ")) == set(COMMANDS) - {"ask"} | {"<question>"}


def test_without_a_url_it_prints_the_socket_mode_manifest():
    assert yaml.safe_load(CliRunner().invoke(command).output) == MANIFEST


@pytest.mark.parametrize("tail", ["", "/", "/slack/events", "/slack/events/ "])
def test_a_url_turns_socket_mode_off(tail):
    printed = CliRunner().invoke(command, ["--url", f"https://bot.example{tail}"]).output
    assert printed.count("https://bot.example/slack/events\n") == 3
    assert yaml.safe_load(printed)["settings"]["socket_mode_enabled"] is False


@pytest.mark.parametrize(
    ("given", "domains"),
    [
        ("https://DataHub.example.com:9002/ui/", ["datahub.example.com"]),
        (" datahub.example.com", ["datahub.example.com"]),
        ("http://localhost:9002", None),
        ("http://10.0.0.12", None),
    ],
)
def test_datahubs_domain_is_claimed_for_previews(given, domains):
    printed = CliRunner().invoke(command, ["--datahub", given])
    assert yaml.safe_load(printed.stdout)["features"].get("unfurl_domains") == domains
    assert ("no previews" in printed.stderr) == (domains is None)


def test_a_url_that_slack_would_refuse_is_refused():
    assert isinstance(CliRunner().invoke(command, ["--url", "http://x"]).exception, InputError)
