"""What the verbs that talk to a cluster share. They import the rest as they run, which keeps help quick."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any

import click

from gridwire.cli import completing
from gridwire.cli.connecting import IMPERSONATION, connected

application_argument = click.argument("application", metavar="APP", shell_complete=completing.applications)
target_argument = click.argument("target", required=False, shell_complete=completing.targets)
all_namespaces_option = click.option("-A", "--all-namespaces", is_flag=True, help="Look in every namespace.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask for confirmation.")


def timeout_option(default: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def seconds(context: click.Context, parameter: click.Parameter, text: str) -> int:
        from gridwire.model import units

        try:
            return units.seconds(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    text = "How long to wait for the cluster."
    return click.option(
        "--timeout",
        "seconds",
        default=default,
        show_default=True,
        metavar="DURATION",
        callback=seconds,
        help=text,
    )


def _impersonation_option(flag: str, field: str, text: str, multiple: bool = False) -> Callable[..., Any]:
    """Its value goes to `connected`, past the command."""

    def keep(context: click.Context, parameter: click.Parameter, value: object) -> None:
        if value:
            context.meta.setdefault(IMPERSONATION, {})[field] = value

    return click.option(flag, multiple=multiple, expose_value=False, callback=keep, help=text)


def connection_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        _impersonation_option("--as-uid", "uid", "The UID to impersonate."),
        _impersonation_option("--as-group", "groups", "A group to impersonate. Repeatable.", multiple=True),
        _impersonation_option("--as", "user", "The user or service account to impersonate."),
        click.option("--kubeconfig", type=click.Path(), help="The default is $KUBECONFIG or ~/.kube/config."),
        click.option("--context", help="The kubeconfig's context to use."),
        click.option(
            "-n", "--namespace", shell_complete=completing.namespaces, help="The default is the context's."
        ),
    ):
        command = option(command)
    return command


def on_cluster(verb: Callable[..., Awaitable[int | None]]) -> Callable[..., None]:
    """Makes a command of `async def verb(kube, namespace, ...)`, which may return an exit code."""

    @connection_options
    @functools.wraps(verb)
    def command(kubeconfig: str | None, context: str | None, namespace: str | None, **options: Any) -> None:
        code = connected(kubeconfig, context, lambda kube: verb(kube, namespace or kube.namespace, **options))
        click.get_current_context().exit(code or 0)

    return command
