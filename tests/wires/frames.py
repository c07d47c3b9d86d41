"""Frames that no network stack would send."""

import contextlib
import socket
import struct

IP, ARP, RARP, VLAN = 0x800, 0x806, 0x8035, 0x8100
BROADCAST = "ff:ff:ff:ff:ff:ff"
_EVERY_PROTOCOL = 3


def _mac(text):
    return bytes.fromhex(text.replace(":", ""))


def ethernet(to, source, kind, payload):
    return _mac(to) + _mac(source) + struct.pack("!H", kind) + payload


def udp(to, source, payload, ports=(9, 9)):
    body = struct.pack("!4H", *ports, 8 + len(payload), 0) + payload
    header = (
        struct.pack("!BxH4xBB2x", 0x45, 20 + len(body), 64, 17)
        + socket.inet_aton(source)
        + socket.inet_aton(to)
    )
    checksum = 0xFFFF - sum(struct.unpack("!10H", header)) % 0xFFFF
    return header[:10] + struct.pack("!H", checksum) + header[12:] + body


def arp(sender_mac, sender, target):
    return (
        struct.pack("!HHBBH", 1, 0x800, 6, 4, 1)
        + _mac(sender_mac)
        + socket.inet_aton(sender)
        + bytes(6)
        + socket.inet_aton(target)
    )


def vxlan(identifier, frame):
    return struct.pack("!II", 0x08000000, identifier << 8) + frame


def tap(namespace, device):
    """Hears and sends whole frames."""
    raw = namespace.socket(socket.AF_PACKET, socket.SOCK_RAW)
    raw.bind((device, _EVERY_PROTOCOL))
    return raw


def heard(listener):
    frames = []
    with contextlib.suppress(BlockingIOError):
        while True:
            frames.append(listener.recv(2048, socket.MSG_DONTWAIT))
    return frames
