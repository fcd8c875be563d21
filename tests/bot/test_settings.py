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
        ("MYCELIUM_AS_OF", "2026"),
        ("MYCELIUM_AS_OF", "202606110900"),
        ("MYCELIUM_AS_OF", "20261311"),
        ("DATAHUB_GMS_URL", "http://localhost:gms"),
        ("SLACK_API_URL", "https://slack..example/api/"),
        ("SLACK_BOT_TOKEN", "xoxb-ab\ncd"),
        ("SLACK_APP_TOKEN", "xapp-ab\u200bcd"),
        ("DATAHUB_GMS_TOKEN", "eyJhbGci…"),
        ("OPENAI_API_KEY", "“sk-ab”"),
        ("DATABASE_URL", "postgresql://user:ab\ncd@127.0.0.1/db"),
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


@pytest.mark.parametrize(
    "typed",
    [
        "20260611",
        "2026-06-11",
        "2026/06/11",
        "20260611T020000+0200",
        "2026-06-11 00:00 utc",
        "1781136000",
    ],
)
def test_a_moment_is_the_same_however_it_is_written(typed, monkeypatch):
    monkeypatch.setenv("MYCELIUM_AS_OF", typed)
    assert load_settings().mycelium_as_of == datetime(2026, 6, 11, tzinfo=UTC)
