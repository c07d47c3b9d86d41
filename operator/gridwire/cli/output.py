"""Tables, trees and machine-readable output. Results go to standard output, and progress to standard error."""

import re
import signal
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import click

from gridwire.errors import GridwireError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

format_option = click.option(
    "-o", "--output", type=click.Choice(["json", "yaml"]), help="Print for a program to read."
)


def printable(text: str) -> str:
    """A guest's words must not steer the terminal."""
    return _CONTROL.sub("", text)


def echo_data(data: object, output: str) -> None:
    import orjson

    text = orjson.dumps(data, option=orjson.OPT_INDENT_2)
    if output == "json":
        click.echo(text)
    else:
        from gridwire.model.yaml_text import dump_documents

        click.echo(dump_documents([orjson.loads(text)]), nl=False)


def progress(message: str) -> None:
    click.echo(click.style(printable(message), dim=True), err=True)


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise GridwireError(f"{question}\nNothing was changed: there is no terminal to ask on. Pass --yes.")
    # The event loop's handlers cannot run while the prompt blocks it.
    handlers = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGINT, signal.SIGTERM)}
    click.confirm(question, abort=True, err=True)
    for number, handler in handlers.items():
        signal.signal(number, handler)


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(len(click.unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return [
        "".join(
            cell + " " * (width + 3 - len(click.unstyle(cell)))
            for cell, width in zip(row, widths, strict=True)
            if width
        ).rstrip()
        for row in rows
    ]


def age(timestamp: str) -> str:
    seconds = max(0, int((datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds()))
    units = ((86400, "d"), (3600, "h"), (60, "m"))
    return next((f"{seconds // size}{unit}" for size, unit in units if seconds >= 2 * size), f"{seconds}s")


@dataclass(slots=True)
class Branch:
    text: str
    children: list["Branch"] = field(default_factory=list)


def tree(branches: Sequence[Branch]) -> Iterator[str]:
    for branch in branches:
        corner, indent = ("└─ ", "   ") if branch is branches[-1] else ("├─ ", "│  ")
        first, *more = branch.text.split("\n")
        yield corner + first
        yield from (indent + line for line in (*more, *tree(branch.children)))
