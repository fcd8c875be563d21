"""`mycelium manifest`."""

import re
from pathlib import Path

import click
import yaml

from core.domain.errors import InputError

_EVENTS_PATH = "/slack/events"


@click.command("manifest")
@click.option("--url", metavar="URL", help="The bot's public https address, for HTTP events.")
@click.option(
    "--datahub",
    metavar="URL",
    envvar="DATAHUB_FRONTEND_URL",
    help="DataHub's UI, so that its links get previews.",
)
def command(url: str | None, datahub: str | None) -> None:
    """Print the Slack app's manifest, for Socket Mode unless a URL is given.

    \b
    Examples:
      mycelium manifest
      mycelium manifest --url https://mycelium.example.com
      mycelium manifest --datahub https://datahub.example.com
    """
    package = Path(__file__).parents[1]
    packaged = package / "manifest.yml"  # in a wheel; a clone has it at the top
    path = packaged if packaged.exists() else package.parent / "manifest.yml"
    manifest = yaml.safe_load(path.read_text("utf-8"))
    if url is not None:
        if not re.fullmatch(r"https://[^\s/?#]+[^\s?#]*", url := url.strip(), re.IGNORECASE):
            raise InputError("Slack needs an https address, such as https://mycelium.example.com")
        url = url.rstrip("/").removesuffix(_EVENTS_PATH) + _EVENTS_PATH
        settings = manifest["settings"]
        settings["socket_mode_enabled"] = False
        settings["event_subscriptions"]["request_url"] = url
        settings["interactivity"]["request_url"] = url
        manifest["features"]["slash_commands"][0]["url"] = url
    if datahub:
        host = re.match(
            r"(?:https?://)?([\w-]+(?:\.[\w-]+)*\.[a-z][\w-]+)(?:[:/]|$)", datahub.strip().lower()
        )
        if host:
            manifest["features"]["unfurl_domains"] = [host[1]]
        else:
            click.echo(
                "Links get no previews: Slack needs a domain, such as datahub.example.com.",
                err=True,
            )
    click.echo(yaml.safe_dump(manifest, sort_keys=False, width=200), nl=False)
