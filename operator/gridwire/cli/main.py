"""The `gridwire` and `kubectl gridwire` entry point."""

import importlib
import pkgutil
from pathlib import Path
from typing import Any

import click

from gridwire.cli import commands, startup
from gridwire.cli.arguments import verb_first
from gridwire.errors import GridwireError


class LazyVerbs(click.Group):
    """Imports only the verb that runs, which keeps `--help` and completion quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(
            f"{commands.__name__}.{_source(cmd_name).stem}"
        ).command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(verb, _summary(verb)) for verb in self.list_commands(ctx)])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        startup.trim()
        return super().parse_args(ctx, verb_first(args))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GridwireError as error:
            click.echo(str(error), err=True)
            ctx.exit(1)


def _source(verb: str) -> Path:
    # `import` is a keyword, so its module ends in an underscore.
    return Path(commands.__path__[0], "import_.py" if verb == "import" else f"{verb}.py")


def _summary(verb: str) -> str:
    return _source(verb).read_text(encoding="utf-8").partition("\n")[0].strip('"')


@click.group(cls=LazyVerbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gridwire")
def main() -> None:
    """Run applications made of wired virtual appliances on KubeVirt."""
