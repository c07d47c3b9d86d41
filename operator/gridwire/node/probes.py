"""Tells which nodes' packets arrive by the tunnels' own port, so that `gridwire doctor` can name what is blocked.

Each agent sends the others a small probe and one as large as a wire's largest frame. The ruleset notes arrivals.
"""

import contextlib
import socket
import time
from collections.abc import Iterable, Mapping

from gridwire.model.wires import WireNodeSpec
from gridwire.node.tunnels import Endpoint

MOST_PROBED = 16
_HEADER = b"\x08" + bytes(7)
"""VXLAN's, with the network identifier 0."""
_ETHERNET_HEADER, _UDP_HEADER = 14, 8
_NEVER_FRAGMENT = {socket.AF_INET: (socket.IPPROTO_IP, 10, 3), socket.AF_INET6: (socket.IPPROTO_IPV6, 23, 3)}
"""IP_MTU_DISCOVER and IPV6_MTU_DISCOVER, each with the value PMTUDISC_PROBE."""


class Prober:
    def __init__(self, node: str, endpoint: Endpoint, mtu: int, patience: float) -> None:
        self._node = node
        self._port = endpoint.port
        self._large = len(_HEADER) + _ETHERNET_HEADER + mtu
        self._patience = patience
        self._socket = socket.socket(endpoint.family, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._socket.setsockopt(*_NEVER_FRAGMENT[endpoint.family])
        self._socket.bind((str(endpoint.address), 0))
        self._expected_since: dict[str, float] = {}
        self._heard: dict[tuple[str, bool], float] = {}

    def _ring(self, others: Mapping[str, str]) -> list[str]:
        """In a large cluster a node probes only those that follow it by name."""
        return sorted(others, key=lambda name: (name < self._node, name))

    def send(self, others: Mapping[str, str]) -> None:
        for name in self._ring(others)[:MOST_PROBED]:
            for size in (0, self._large):
                # One that is too large for the link, or has no route, is missed like any other.
                with contextlib.suppress(OSError):
                    self._socket.sendto(_HEADER.ljust(size, b"\0"), (others[name], self._port))

    def judge(
        self, others: Mapping[str, str], arrivals: Iterable[tuple[str, int]], before: WireNodeSpec
    ) -> dict[str, list[str]]:
        """`arrivals` are addresses with UDP lengths. A node that has not had its time yet keeps its verdict."""
        now, expected = time.monotonic(), sorted(self._ring(others)[-MOST_PROBED:])
        self._expected_since = {name: self._expected_since.get(name, now) for name in expected}
        self._heard = {key: when for key, when in self._heard.items() if now - when < self._patience}
        self._heard |= {(address, length - _UDP_HEADER >= self._large): now for address, length in arrivals}
        verdicts: dict[str, list[str]] = {"heard": [], "heard_small": [], "unheard": []}
        for name, since in self._expected_since.items():
            if (others[name], True) in self._heard:
                verdicts["heard"].append(name)
            elif now - since > self._patience:
                verdicts["heard_small" if (others[name], False) in self._heard else "unheard"].append(name)
            elif verdict := next((each for each in verdicts if name in getattr(before, each)), None):
                verdicts[verdict].append(name)
        return verdicts
