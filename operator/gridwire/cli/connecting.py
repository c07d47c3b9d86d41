"""Runs a verb's work with a client. It imports the client only then, which keeps help quick."""

import contextlib
import signal
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from gridwire.kube.client import Client

T = TypeVar("T")
IMPERSONATION = "gridwire.impersonation"
"""Where click's context holds --as, --as-group and --as-uid."""


def connected(kubeconfig: str | None, context: str | None, work: Callable[["Client"], Awaitable[T]]) -> T:
    """A signal cancels the work, so that it cleans up after itself."""
    import asyncio

    from gridwire.kube.access import Impersonation
    from gridwire.kube.client import Client

    impersonation = Impersonation(**click.get_current_context().meta.get(IMPERSONATION, {}))
    received: list[int] = []

    async def run() -> T:
        def cancel(number: int, task: Any = asyncio.current_task()) -> None:  # noqa: B008 (this task)
            received.append(number)
            task.cancel()

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, cancel, number)
        async with Client.from_kubeconfig(kubeconfig, context, impersonation) as kube:
            return await work(kube)

    with contextlib.suppress(asyncio.CancelledError):
        return asyncio.run(run())
    raise click.exceptions.Exit(128 + max(received, default=signal.SIGINT))
