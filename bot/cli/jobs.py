"""`mycelium jobs`."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import click

from bot.settings import load_settings
from bot.wiring import open_database
from core.domain.clock import from_millis
from core.domain.errors import InputError
from core.domain.phrases import counted, timestamp
from core.store.jobs import Jobs

T = TypeVar("T")


@click.group("jobs")
def command() -> None:
    """List unfinished work, and retry what has failed.

    \b
    Examples:
      mycelium jobs list
      mycelium jobs retry 41 42
      mycelium jobs retry --all
    """


@command.command("list")
def list_jobs() -> None:
    """Show the jobs that are waiting, running or dead."""
    if not (jobs := _with_jobs(Jobs.unfinished)):
        click.echo("No job is waiting, running or dead.")
        return
    row = "{:>7}  {:<7}  {:<9}  {:>5}  {:<20}  {}".format
    click.echo(row("ID", "STATE", "KIND", "TRIES", "RECEIVED", "LAST ERROR"))
    for job in jobs:
        received = timestamp(from_millis(job.created_at))
        click.echo(row(job.id, job.state, job.kind, job.attempts, received, job.error).rstrip())


@command.command()
@click.argument("ids", nargs=-1, type=int)
@click.option("--all", "everything", is_flag=True, help="Retry every dead job.")
def retry(ids: tuple[int, ...], everything: bool) -> None:
    """Queue dead jobs again, for the running bot to take."""
    if bool(ids) == everything:
        raise InputError("Give the ids from `mycelium jobs list`, or else --all.")

    async def revive(jobs: Jobs) -> int:
        dead = {job.id for job in await jobs.unfinished() if job.state == "dead"}
        if others := set(ids) - dead:
            raise InputError(f"There is no dead job {min(others)}. See `mycelium jobs list`.")
        return sum([await jobs.revive(job_id) for job_id in ids or dead])

    click.echo(f"Queued {counted(_with_jobs(revive), 'job')} again.")


def _with_jobs(work: Callable[[Jobs], Awaitable[T]]) -> T:
    async def run() -> T:
        async with await open_database(load_settings()) as db:
            return await work(Jobs(db))

    return asyncio.run(run())
