import asyncio

import click

from bot.settings import load_settings
from core.domain.phrases import counted

_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


@click.command("doctor")
@click.option("--deep", is_flag=True, help="Instead, run and time each kind of read on DataHub.")
def command(deep: bool) -> None:
    """Check Slack, DataHub, the model and the database. Exits with 1 if anything fails.

    It changes nothing. With a model key, it makes one small call. What --deep prints holds no
    secret and no name, so it can be pasted into a bug report.

    \b
    Examples:
      mycelium doctor
      mycelium doctor --deep
      MYCELIUM_WRITEBACK_ENABLED=true mycelium doctor
    """
    from bot.doctor.checks import Verdict
    from bot.doctor.examining import examine, examine_deeply

    areas = asyncio.run((examine_deeply if deep else examine)(load_settings()))
    for area, checks in areas.items():
        click.secho(area, bold=True)
        for check in checks:
            verdict = click.style(f"{check.verdict:<4}", fg=_COLOURS[check.verdict])
            click.echo(f"  {verdict}  {check.text}")
    failures = sum(check.verdict is Verdict.FAIL for checks in areas.values() for check in checks)
    click.echo(f"\n{counted(failures, 'problem')} to fix." if failures else "\nNothing to fix.")
    if failures:
        raise click.exceptions.Exit(1)
