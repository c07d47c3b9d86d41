"""The way out of the private namespace: sockets, made by a process that stayed outside."""

import os
import socket
import sys
from typing import NoReturn


def enter_namespace(arguments: list[str]) -> NoReturn:
    """Runs Python again in new namespaces, with one more argument: the descriptor for a Host."""
    inside, outside = socket.socketpair()
    if os.fork() == 0:
        inside.close()
        while outside.recv(1):
            with socket.socket() as fresh:
                socket.send_fds(outside, [b"."], [fresh.fileno()])
        os._exit(0)
    inside.set_inheritable(True)
    unshare = ["unshare", "--user", "--map-root-user", "--net"]
    os.execvp("unshare", [*unshare, sys.executable, *arguments, str(inside.fileno())])


class Host:
    def __init__(self, descriptor: int) -> None:
        self._channel = socket.socket(fileno=descriptor)
        self._channel.set_inheritable(False)

    def tcp(self) -> socket.socket:
        self._channel.send(b".")
        (descriptor,) = socket.recv_fds(self._channel, 1, 1)[1]
        os.set_inheritable(descriptor, False)
        return socket.socket(fileno=descriptor)
