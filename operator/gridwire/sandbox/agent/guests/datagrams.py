"""The two UDP services that guests need: DHCP for one NIC, and the cluster's DNS."""

import asyncio
import contextlib
import dataclasses
import ipaddress
import socket
import struct
from collections.abc import Callable, Iterator

DNS_ADDRESS = "10.96.0.10"
DOMAIN = "cluster.local"

_COOKIE = bytes([99, 130, 83, 99])
_OPTIONS_AT = 240
_MESSAGE_TYPE = 53
_OFFER_OR_ACK = {b"\x01": b"\x02", b"\x03": b"\x05"}
_SO_NO_CHECK = 11


@contextlib.contextmanager
def serving(
    server: socket.socket, answer: Callable[[bytes], bytes | None], to: tuple[str, int] | None = None
) -> Iterator[None]:
    def receive() -> None:
        # A guest may send anything.
        with contextlib.suppress(OSError, LookupError, ValueError, struct.error):
            request, sender = server.recvfrom(2048)
            if reply := answer(request):
                server.sendto(reply, to or sender)

    server.setblocking(False)
    asyncio.get_running_loop().add_reader(server, receive)
    with server:
        try:
            yield
        finally:
            asyncio.get_running_loop().remove_reader(server)


def _encode_name(name: str) -> bytes:
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


@dataclasses.dataclass(frozen=True)
class Lease:
    mac: str
    address: ipaddress.IPv4Interface
    server: str
    router: str | None
    mtu: int
    hostname: str
    namespace: str

    def served(self, server: socket.socket, device: str) -> contextlib.AbstractContextManager[None]:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device.encode())
        server.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        # An offloaded checksum would reach the guest unfinished, which some clients take for damage.
        server.setsockopt(socket.SOL_SOCKET, _SO_NO_CHECK, 1)
        server.bind(("", 67))
        return serving(server, self.answer, ("255.255.255.255", 68))

    def answer(self, request: bytes) -> bytes | None:
        if request[:1] != b"\x01" or request[28:34].hex(":") != self.mac:
            return None
        at = _OPTIONS_AT
        while request[at] != _MESSAGE_TYPE:
            at += 2 + request[at + 1] if request[at] else 1
        search = (f"{self.namespace}.svc.{DOMAIN}", f"svc.{DOMAIN}", DOMAIN)
        options = {
            _MESSAGE_TYPE: _OFFER_OR_ACK[request[at + 2 : at + 3]],
            54: socket.inet_aton(self.server),
            51: struct.pack("!I", 999 * 86400),
            1: self.address.netmask.packed,
            3: socket.inet_aton(self.router) if self.router else b"",
            6: socket.inet_aton(DNS_ADDRESS),
            12: self.hostname.encode(),
            15: search[0].encode(),
            26: struct.pack("!H", self.mtu),
            119: b"".join(map(_encode_name, search)),
        }
        header = b"\x02" + request[1:16] + self.address.packed + bytes(4) + request[24:44] + bytes(192)
        body = b"".join(bytes([code, len(value)]) + value for code, value in options.items() if value)
        return (header + _COOKIE + body + b"\xff").ljust(300, b"\0")


def dns_answer(resolve: Callable[[str], list[str]], query: bytes) -> bytes:
    labels, at = [], 12
    while query[at]:
        labels.append(query[at + 1 : at + 1 + query[at]].decode("ascii").lower())
        at += 1 + query[at]
    addresses = resolve(".".join(labels))
    records = addresses if query[at + 1 : at + 3] == b"\0\1" else []
    header = query[:2] + struct.pack("!5H", 0x8580 if addresses else 0x8583, 1, len(records), 0, 0)
    answers = (struct.pack("!3HIH", 0xC00C, 1, 1, 5, 4) + socket.inet_aton(each) for each in records)
    return header + query[12 : at + 5] + b"".join(answers)
