"""What the commands print. Answers go to stdout, and everything else to stderr."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
from rich.console import Console

from blocks.blockkit import to_message
from blocks.markdown import to_markdown
from blocks.payload import to_payload, whole_layout
from blocks.terminal import to_terminal
from bot.settings import Settings
from core.domain.conversation import Answer
from core.domain.layout import Layout

FORMATS = ("text", "json", "markdown", "slack")


def show(layout: Layout, settings: Settings, err: bool = False) -> None:
    text = to_terminal(layout, settings.datahub_frontend_url)
    Console(stderr=err).print(text, soft_wrap=True)


def show_answer(answer: Answer, settings: Settings, output: str) -> None:
    layout, frontend = whole_layout(answer), settings.datahub_frontend_url
    if output == "text":
        show(layout, settings)
    elif output == "markdown":
        click.echo(to_markdown(layout, frontend))
    else:
        data = to_payload(answer) if output == "json" else to_message(layout, frontend)
        click.echo(json.dumps(data, indent=2))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Appears on a terminal only, from the first progress until the work is done."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda done, total: None
        return
    from rich.progress import Progress

    bar = Progress(console=console, transient=True)
    task = bar.add_task(label)

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        (bar.start if done < total else bar.stop)()

    try:
        yield advance
    finally:
        bar.stop()
