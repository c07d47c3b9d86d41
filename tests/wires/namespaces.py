"""Network namespaces inside one user namespace, with sockets that the test's own process can use."""

import contextlib
import json
import os
import socket
import subprocess
import sys

from gridwire.sandbox import programs

# It makes a namespace for each empty request. For any other it makes a socket in one, and hands that over.
_HOLDER = """
import ctypes, json, os, socket
libc, line, NET = ctypes.CDLL(None), socket.socket(fileno=0), 0x40000000
while request := line.recv(200):
    if wanted := json.loads(request):
        assert libc.setns(wanted[0], NET) == 0
        with socket.socket(*wanted[1:]) as made:
            socket.send_fds(line, [b"."], [made.fileno()])
    else:
        assert libc.unshare(NET) == 0
        line.send(b"%d" % os.open("/proc/self/ns/net", os.O_RDONLY))
"""


@contextlib.contextmanager
def namespaces():
    """Gives the function that makes one. All go when the block ends."""
    line, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
    command = ["unshare", "--user", "--map-root-user", "--net", sys.executable, "-S", "-c", _HOLDER]
    with subprocess.Popen(command, stdin=far) as holder, line, contextlib.ExitStack() as sockets:
        far.close()
        yield lambda: Namespace(holder.pid, line, sockets)


class Namespace:
    def __init__(self, holder, line, sockets):
        self._line, self._sockets = line, sockets
        line.send(b"[]")
        self._descriptor = int(line.recv(20))
        self.path = f"/proc/{holder}/fd/{self._descriptor}"
        self.enter = [
            "nsenter",
            f"--target={holder}",
            "--user",
            f"--net={self.path}",
            "--preserve-credentials",
        ]

    def socket(self, family=socket.AF_INET, kind=socket.SOCK_DGRAM, protocol=0):
        self._line.send(json.dumps([self._descriptor, family, kind, protocol]).encode())
        _, (descriptor,), _, _ = socket.recv_fds(self._line, 1, 1)
        return self._sockets.enter_context(socket.socket(family, kind, protocol, descriptor))

    def run(self, *command, stdin=None, **variables):
        environment = os.environ | {"PATH": programs.search_path(), **variables}
        ended = subprocess.run(
            [*self.enter, *command], input=stdin, text=True, env=environment, capture_output=True
        )
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    def ip(self, *lines):
        self.run("ip", "-batch", "-", stdin="".join(f"{line}\n" for line in lines))

    def nft(self, script):
        return self.run("nft", "--file", "-", stdin=script)

    def links(self, *selector):
        return {
            each["ifname"]: each
            for each in json.loads(self.run("ip", "-json", "link", "show", *selector))
            if each
        }
