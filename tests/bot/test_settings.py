from datetime import UTC, datetime
from pathlib import Path

import pytest

from bot.settings import SettingsError, load_settings, secret

CLEAN = "MYCELIUM_WRITEBACK_ENABLED=true\nMYCELIUM_APPROVERS=U01,S02\nSLACK_BOT_TOKEN=xoxb-1\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("=", " = ").replace("\n", "  # why\n\n"),
        "export mycelium_writeback_enabled='True'\nMYCELIUM_APPROVERS=\"@u01; s02,\"\n"
        'SLACK_BOT_TOKEN=" xoxb-1 "\nPORT=',
    ],
)
def test_env_files_as_people_save_them(saved):
    Path(".env").write_bytes(saved.encode())
    settings = load_settings()
    assert settings.mycelium_writeback_enabled
    assert settings.mycelium_approvers == ("U01", "S02")
    assert secret(settings.slack_bot_token) == "xoxb-1"


def test_a_utf16_file_names_the_cause():
    Path(".env").write_text(CLEAN, "utf-16")
    with pytest.raises(SettingsError, match="Save it again as UTF-8"):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "http"),
        ("MYCELIUM_LLM", "gemini"),
        ("MYCELIUM_APPROVERS", "ana@example.com"),
        ("DATAHUB_GMS_URL", "localhost:8080"),
        ("MYCELIUM_AS_OF", "yesterday"),
        ("MYCELIUM_PROPOSAL_CHANNEL", "#approvals"),
    ],
)
def test_a_wrong_setting_names_itself_in_one_line(name, value, monkeypatch):
    monkeypatch.setenv(name, value)
    with pytest.raises(SettingsError, match=rf"\A{name} is not valid: .*\Z"):
        load_settings()


def test_a_time_without_a_zone_is_utc(monkeypatch):
    monkeypatch.setenv("MYCELIUM_AS_OF", "2026-03-01 09:00")
    assert load_settings().mycelium_as_of == datetime(2026, 3, 1, 9, tzinfo=UTC)
