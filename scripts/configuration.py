"""Writes docs/configuration.md from the settings: python -m scripts.configuration"""

from pathlib import Path

from bot.settings import Settings

PAGE = Path(__file__).parents[1] / "docs" / "configuration.md"
INTRODUCTION = """\
# Configuration

<!-- Made from bot/settings.py by `python -m scripts.configuration`. -->

Settings come from the environment, or from a UTF-8 `.env` file in the working folder. The
environment wins over the file, and `--catalog`, `--llm` and `--port` win over both. An empty value
counts as unset. `mycelium doctor` checks them against the real services.

| Name | Default | Meaning |
|---|---|---|
"""


def page():
    rows = []
    for name, field in Settings.model_fields.items():
        default = None if field.default_factory else field.default
        shown = "" if default in (None, "", ()) else f"`{str(default).lower()}`"
        rows.append(f"| `{name.upper()}` | {shown} | {field.description} |\n")
    return INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
