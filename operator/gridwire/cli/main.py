"""The `gridwire` and `kubectl gridwire` entry point."""

import importlib
import keyword
from typing import Any

import click

from gridwire.cli import commands, startup
from gridwire.cli.arguments import verb_first
from gridwire.errors import GridwireError


class LazyVerbs(click.Group):
    """Imports only the verb that runs, which keeps `--help` and completion quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(commands.SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in commands.SUMMARIES:
            return None
        module = f"{cmd_name}_" if keyword.iskeyword(cmd_name) else cmd_name
        command: click.Command = importlib.import_module(f"{commands.__name__}.{module}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(sorted(commands.SUMMARIES.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        startup.trim()
        return super().parse_args(ctx, verb_first(args))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GridwireError as error:
            click.echo(str(error), err=True)
            ctx.exit(1)


@click.group(cls=LazyVerbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gridwire")
def main() -> None:
    """Run applications made of wired virtual appliances on KubeVirt."""
