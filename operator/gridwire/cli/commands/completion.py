"""Print the shell's completion script."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command(help=__doc__, epilog="For example, in ~/.bashrc: source <(gridwire completion bash)")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    click.echo(_SHELLS[shell](context.find_root().command, {}, "gridwire", "_GRIDWIRE_COMPLETE").source())
