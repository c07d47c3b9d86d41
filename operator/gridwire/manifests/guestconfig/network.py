"""Device names, host names, and the batches for ip and tc."""

import functools
import hashlib
from collections import Counter
from ipaddress import IPv4Network

from gridwire.compiler.guest import UNCONNECTED_ADDRESS, Guest, GuestTerminal

MANAGEMENT_ADDRESS = "10.0.2.2"
MANAGEMENT_MARK = 0x9470
"""On packets of connections that came in by the management NIC, whose routes are in this table."""
_MANAGEMENT_TABLE = 9470
_MAX_DEVICE_NAME = 15


def device(terminal: GuestTerminal) -> str:
    if not terminal.mac:
        return ""
    name = f"t-{terminal.name}"
    if len(name) <= _MAX_DEVICE_NAME:
        return name
    return f"{name[:8]}.{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def wired(guest: Guest) -> list[GuestTerminal]:
    return [terminal for terminal in guest.terminals if terminal.mac]


def subnet(terminal: GuestTerminal) -> str:
    """Empty until a DHCP server has said."""
    return terminal.address and _subnet_of(terminal.address, terminal.prefix)


@functools.lru_cache(maxsize=64)
def _subnet_of(address: str, prefix: int) -> str:
    return str(IPv4Network((address, prefix), strict=False))


def own_address(terminal: GuestTerminal) -> str:
    return terminal.address or ("" if terminal.mac else "127.0.0.1")


def host_names(terminal: GuestTerminal) -> str:
    return " ".join((terminal.name, *terminal.aliases))


def hosts(guest: Guest) -> str:
    lines = ["127.0.0.1 localhost", "::1 ip6-localhost ip6-loopback"]
    for terminal in guest.terminals:
        lines += (f"{address} {host_names(terminal)}" for address in _resolves_to(terminal) if address)
        if terminal.direction == "peer":
            lines += (f"{peer.address} {terminal.name}-{peer.index}" for peer in terminal.peers)
    if all(terminal.name.lower() != guest.hostname for terminal in guest.terminals):
        lines.append(f"127.0.1.1 {guest.hostname}")
    return "\n".join(lines) + "\n"


def _resolves_to(terminal: GuestTerminal) -> list[str]:
    if terminal.direction != "output" or terminal.remote:
        return [own_address(terminal)]
    return [peer.address for peer in terminal.peers] or [terminal.router or UNCONNECTED_ADDRESS]


def addresses(guest: Guest) -> str:
    """For `ip -batch`, once the kit has named the NICs and filled the management table."""
    lines = [
        f"route replace unreachable {UNCONNECTED_ADDRESS}",
        f"rule add pref 100 fwmark {MANAGEMENT_MARK} table {_MANAGEMENT_TABLE} protocol static",
        f"rule add pref 101 from {MANAGEMENT_ADDRESS} table {_MANAGEMENT_TABLE} protocol static",
    ]
    sharers = Counter(subnet(terminal) for terminal in wired(guest))
    for number, terminal in enumerate(guest.terminals, start=1):
        address, name = terminal.address, device(terminal)
        if terminal.mtu:
            lines.append(f"link set {name} mtu {terminal.mtu}")
        if terminal.remote:
            lines.append(f"route replace {address} via 10.0.2.1 src {MANAGEMENT_ADDRESS}")
        elif not name:
            lines += [f"address replace {address}/32 dev lo"] if address else []
        elif not address:
            lines.append(f"link set {name} up")
        else:
            # Of two NICs on one wire, an output carries new connections.
            metric = number + (0 if terminal.direction == "output" else 100)
            lines.append(f"address replace {address}/{terminal.prefix} dev {name} metric {metric}")
            lines.append(f"link set {name} up")
            if sharers[subnet(terminal)] > 1:
                table = _MANAGEMENT_TABLE + number
                lines.append(f"route replace {subnet(terminal)} dev {name} table {table}")
                lines.append(f"rule add pref 102 from {address} table {table} protocol static")
    if gateway := default_gateway(guest):
        lines.append(f"route replace default via {gateway.router} dev {device(gateway)}")
    return "\n".join(lines) + "\n"


def default_gateway(guest: Guest) -> GuestTerminal | None:
    return next((terminal for terminal in wired(guest) if terminal.router), None)


def shaping(guest: Guest) -> str:
    """For `tc -batch`. What arrives is queued on an ifb device, since dropping it would starve TCP."""
    if not guest.bandwidth:
        return ""
    burst = max(guest.bandwidth // 8 // 50, 16_384)
    bucket = f"root tbf rate {guest.bandwidth}bit burst {burst} limit {burst * 5 + 131_072}"
    lines = []
    for name in map(device, wired(guest)):
        queue = f"q{name[1:]}"
        lines += [
            f"qdisc replace dev {name} {bucket}",
            f"qdisc replace dev {queue} {bucket}",
            f"qdisc add dev {name} ingress",
            f"filter add dev {name} ingress u32 match u32 0 0 action mirred egress redirect dev {queue}",
        ]
    return "".join(f"{line}\n" for line in lines)
