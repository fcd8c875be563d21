"""Settings, from the environment or `.env`. docs/configuration.md is generated from them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from core.domain.errors import MyceliumError


class SettingsError(MyceliumError):
    """A setting is missing or wrong."""


def _split_ids(value: Any) -> Any:
    return re.findall(r"[^\s,;@#\"']+", value.upper()) if isinstance(value, str) else value


def _check_ids(ids: tuple[str, ...]) -> tuple[str, ...]:
    if wrong := [i for i in ids if not re.fullmatch(r"[UWSCG](?=[A-Z]*\d)[A-Z0-9]+", i)]:
        raise ValueError(f"{wrong[0]} is not a Slack id, which looks like U012AB3CD")
    return ids


def _check_channel(channel: str) -> str:
    if channel and not re.fullmatch(r"[CG](?=[A-Z]*\d)[A-Z0-9]+", channel):
        raise ValueError(f"{channel} is not a channel's id, which looks like C012AB3CD")
    return channel


def _check_url(url: str) -> str:
    if not url:
        return url
    if not re.match(r"https?://\S+$", url, re.IGNORECASE):
        raise ValueError("it must start with http:// or https://")
    with suppress(ValueError):
        if (parts := urlsplit(url)).port != 0 and (parts.hostname or "").encode("idna"):
            return url
    raise ValueError("its host or port is malformed")


def _check_line(value: SecretStr) -> SecretStr:
    if not secret(value).isprintable():
        raise ValueError("it has a line break or an invisible character in it, so copy it again")
    return value


def _check_token(value: SecretStr) -> SecretStr:
    """It goes into a header, where the HTTP client would refuse it with no word of its name."""
    if not secret(_check_line(value)).isascii():
        raise ValueError("it has a character such as … or a curly quote in it, so copy it again")
    return value


def _read_moment(value: Any) -> Any:
    """Left to pydantic, any run of digits is seconds since 1970."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return value
    if re.fullmatch(r"1\d{9}(\d{3}|\.\d+)?", text := str(value).strip().upper()):
        return text
    with suppress(ValueError):
        if len(text) == 8 or not text.replace(".", "").isdigit():
            return datetime.fromisoformat(text.removesuffix("UTC").strip().replace("/", "-"))
    raise ValueError("write it as 2026-06-11 or 2026-06-11T08:00Z")


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Ids = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_ids), AfterValidator(_check_ids)]
Channel = Annotated[str, AfterValidator(lambda typed: _check_channel(typed.lstrip("#").upper()))]
Url = Annotated[str, AfterValidator(_check_url)]
Line = Annotated[SecretStr, AfterValidator(_check_line)]
Token = Annotated[SecretStr, AfterValidator(_check_token)]
Emoji = Annotated[str, AfterValidator(lambda name: name.strip(":").lower())]
Switch = Annotated[bool, BeforeValidator(_lower)]
Provider = Annotated[
    Literal["auto", "none", "anthropic", "openai", "deepseek"], BeforeValidator(_lower)
]


def _about(default: Any, description: str, **rules: Any) -> Any:
    return Field(default=default, description=description, **rules)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        str_strip_whitespace=True,
    )

    slack_bot_token: Token | None = _about(None, "The bot's token, `xoxb-...`.")
    slack_app_token: Token | None = _about(None, "For Socket Mode: the `xapp-...` token.")
    slack_signing_secret: Token | None = _about(None, "For HTTP events, instead.")
    slack_api_url: Url = _about(
        "https://slack.com/api/", "Another base URL for the Web API, ending in `/api/`."
    )
    host: str = _about("127.0.0.1", "Where `serve` listens. The Procfile sets `0.0.0.0`.")
    port: int = _about(3000, "The port for `serve` and `demo`.", ge=0, le=65535)

    datahub_gms_url: Url = _about("", "A live DataHub. Unset, `~/.datahubenv` is read.")
    datahub_gms_token: Token | None = _about(None, "Its access token.")
    datahub_frontend_url: Url = _about("", "DataHub's UI. Unset, answers have no links to it.")
    mycelium_catalog: str = _about(
        "",
        "Instead of a live DataHub: a dbt project or its `target` folder, a metadata file, a folder"
        " of them, a datapack's name or `sample`.",
    )
    mycelium_as_of: Annotated[datetime | None, BeforeValidator(_read_moment)] = _about(
        None, 'The "now" of those files, ISO 8601. Unset, their newest event.'
    )
    mycelium_sla_property: str = _about("", "The structured property that holds a freshness SLA.")
    mycelium_quality_property: str = _about("", "The one that holds a quality score.")
    mycelium_escalation_property: str = _about("", "The one that holds an escalation contact.")

    mycelium_data_dir: Path = Field(
        default_factory=lambda: user_data_path("mycelium"),
        description="Where SQLite files live. Unset, the user's data folder.",
    )
    database_url: Line | None = _about(None, "PostgreSQL for the bot's state instead.")
    mycelium_deployment: str = _about(
        "mycelium", "This deployment's name in the documents that it writes."
    )

    mycelium_writeback_enabled: Switch = _about(False, "`true` lets approved changes be written.")
    mycelium_approvers: Ids = _about(
        (), "Slack user or user-group ids, comma-separated, who may approve besides the owners."
    )
    mycelium_require_second_person: Switch = _about(
        False, "`true` stops people approving what they asked for."
    )
    mycelium_approve_emoji: Emoji = _about("white_check_mark", "The reaction that approves.")
    mycelium_reject_emoji: Emoji = _about("x", "The reaction that rejects.")
    mycelium_undo_emoji: Emoji = _about("leftwards_arrow_with_hook", "The reaction that undoes.")
    mycelium_proposal_channel: Channel = _about(
        "", "The id of the channel where agents' proposals wait for approval."
    )

    mycelium_channels: Ids = _about((), "Channel ids, comma-separated. Set, it works only there.")
    mycelium_allow_outsiders: Switch = _about(
        False, "`true` answers guests, and in externally shared channels."
    )
    mycelium_api_token: Line | None = _about(
        None, "Bearer token for `/api/*` and `/metrics`. Unset, those routes are off."
    )

    mycelium_llm: Provider = _about(
        "auto", "`none`, `anthropic`, `openai`, `deepseek`, or `auto`: the first with a key."
    )
    mycelium_llm_model: str = _about("", "The model's name. Unset, the provider's small one.")
    mycelium_llm_use: Annotated[Literal["full", "narrow"], BeforeValidator(_lower)] = _about(
        "full", "`narrow` lets the model only word what rules found: it fetches nothing."
    )
    mycelium_llm_seconds: float = _about(
        90, "How long the model may work on a question. One call has a third of it.", gt=0
    )
    mycelium_llm_daily_calls: int = _about(2000, "Model calls allowed in one UTC day.", ge=0)
    anthropic_api_key: Token | None = _about(None, "The key for Anthropic.")
    anthropic_base_url: Url = _about("", "Another server that speaks Anthropic's API.")
    openai_api_key: Token | None = _about(None, "The key for OpenAI.")
    openai_base_url: Url = _about("", "Another server that speaks OpenAI's API, with `/v1`.")
    deepseek_api_key: Token | None = _about(None, "The key for DeepSeek.")

    mycelium_log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(_lower)
    ] = _about("info", "`debug`, `info`, `warning` or `error`.")

    @property
    def give_up_seconds(self) -> float:
        """How long one answer may take."""
        return 600 + self.mycelium_llm_seconds

    @field_validator("mycelium_as_of")
    @classmethod
    def _utc_unless_stated(cls, moment: datetime | None) -> datetime | None:
        return moment.replace(tzinfo=UTC) if moment and not moment.tzinfo else moment

    @field_validator("mycelium_data_dir")
    @classmethod
    def _expand_home(cls, folder: Path) -> Path:
        return folder.expanduser()


def load_settings(**overrides: Any) -> Settings:
    """Keyword arguments win over the environment, which wins over `.env`."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except UnicodeError as error:
        raise SettingsError(".env is not UTF-8 text. Save it again as UTF-8.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        reason = fault["msg"].removeprefix("Value error, ")
        remedy = "Correct it in the environment or .env; see docs/configuration.md."
        raise SettingsError(f"{name.upper()} is not valid: {reason}. {remedy}") from None


def secret(value: SecretStr | None) -> str:
    return value.get_secret_value().strip() if value else ""
