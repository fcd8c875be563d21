"""The manual stays true to the code."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from bot.api import MyceliumError, connect
from bot.cli import main
from bot.settings import Settings
from scripts import configuration

ROOT = Path(__file__).parents[1]
each_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


def test_the_configuration_page_is_current():
    assert configuration.PAGE.read_text("utf-8") == configuration.page()


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)$", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


@each_page
def test_the_settings_commands_and_files_that_it_names_exist(page):
    text = page.read_text("utf-8")
    named = {
        name.lower() for name in re.findall(r"\bMYCELIUM_(?!TEST_|COMMAND)[A-Z_]+[A-Z]\b", text)
    }
    assert named <= Settings.model_fields.keys()
    assert {*re.findall(r"(?m)(?:^|`|bin/)mycelium ([a-z]+)", text)} <= {*main.list_commands(None)}
    for path in re.findall(r"`((?:bot|blocks|core|tests|bench|scripts)/[\w/.]*)`", text):
        assert (ROOT / path).exists(), path


def test_the_python_example_runs():
    (example,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"))
    assert subprocess.check_output([sys.executable, "-c", example]) == b"P1 load_payments\n"


async def test_the_python_api_refuses_a_setting_that_does_not_exist():
    with pytest.raises(MyceliumError, match="no setting catalog"):
        async with connect(catalog="sample"):
            pass
