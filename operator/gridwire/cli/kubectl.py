"""The `kubectl_complete-gridwire` entry point."""

import sys

import click
from click.shell_completion import ShellComplete

from gridwire.cli.arguments import verb_first
from gridwire.cli.main import main

# Cobra's ShellCompDirectiveDefault and ShellCompDirectiveNoFileComp.
_FILES, _NO_FILES = 0, 4


def complete() -> None:
    """kubectl runs `kubectl_complete-gridwire` with the words so far, and reads candidates and a directive."""
    *words, typed = sys.argv[1:] or [""]
    items = ShellComplete(main, {}, "gridwire", "").get_completions(verb_first(words), typed)
    for item in (item for item in items if item.type == "plain"):
        click.echo(f"{item.value}\t{item.help}" if item.help else item.value)
    click.echo(f":{_FILES if any(item.type != 'plain' for item in items) else _NO_FILES}")
