"""Network namespaces."""

import contextlib
import ctypes
import os
import socket
from collections.abc import Iterator
from pathlib import Path

from gridwire.sandbox.agent import commands

_CLONE_NEWNET = 0x40000000
_CURRENT = "/proc/thread-self/ns/net"
_libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


@contextlib.contextmanager
def _returning() -> Iterator[None]:
    home = os.open(_CURRENT, os.O_RDONLY)
    try:
        yield
    finally:
        _check(_libc.setns(home, _CLONE_NEWNET))
        os.close(home)


class Netns:
    """The agent's own namespace, or a new one that lasts until it is closed."""

    def __init__(self, new: bool = True) -> None:
        with _returning():
            if new:
                _check(_libc.unshare(_CLONE_NEWNET))
            self._descriptor = os.open(_CURRENT, os.O_RDONLY)
        self.path = f"/proc/{os.getpid()}/fd/{self._descriptor}"
        self.enter = ["nsenter", f"--net={self.path}"]

    def close(self) -> None:
        os.close(self._descriptor)

    def tcp(self) -> socket.socket:
        with self._entered():
            return socket.socket()

    def udp(self) -> socket.socket:
        with self._entered():
            return socket.socket(type=socket.SOCK_DGRAM)

    def set(self, setting: str, value: int) -> None:
        """Writes under /proc/sys/net. A kernel without IPv6 or br_netfilter lacks some settings."""
        with self._entered(), contextlib.suppress(FileNotFoundError):
            Path("/proc/sys/net", setting).write_text(str(value))

    async def ip(self, *lines: str) -> None:
        await commands.run(*self.enter, "ip", "-batch", "-", stdin="\n".join(lines) + "\n")

    async def nft(self, ruleset: str) -> None:
        await commands.run(*self.enter, "nft", "-f", "-", stdin=ruleset)

    @contextlib.contextmanager
    def _entered(self) -> Iterator[None]:
        """Nothing inside may await: other tasks share the thread."""
        with _returning():
            _check(_libc.setns(self._descriptor, _CLONE_NEWNET))
            yield
