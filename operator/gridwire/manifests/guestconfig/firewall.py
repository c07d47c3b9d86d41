"""The guest's nftables ruleset. The kit defines $management, since only it knows that NIC's name.

Each NIC has a chain for what may begin to come in and one for what may begin to go out. They return
what they allow, so a forwarded packet must satisfy both, and devices that a class makes are left alone.
"""

from collections.abc import Iterable

from gridwire.compiler.guest import Guest, GuestTerminal, Ports
from gridwire.manifests.guestconfig.network import (
    MANAGEMENT_ADDRESS,
    MANAGEMENT_MARK,
    device,
    own_address,
    subnet,
    wired,
)
from gridwire.model.labels import KIT_PORT

_DNS = (Ports("TCP", 53, 53), Ports("UDP", 53, 53))
_DHCP = "udp sport 67-68 udp dport 67-68 return"
_KNOWN = "ct state established,related accept"


def firewall(guest: Guest) -> str:
    chains = {
        "requests": ["counter"],
        "refuse": ["meta l4proto tcp reject with tcp reset", "reject"],
        "from_management": [*_from_management(guest), "goto refuse"],
        "to_management": [*_to_management(guest), "goto refuse"],
    }
    entering = ["iifname $management jump from_management"]
    leaving = ["oifname $management jump to_management"]
    for terminal in wired(guest):
        name = device(terminal)
        chains[f"from_{name}"] = [*_from_terminal(terminal), "goto refuse"]
        chains[f"to_{name}"] = [*_to_terminal(guest, terminal), "goto refuse"]
        entering.append(f'iifname "{name}" jump from_{name}')
        leaving.append(f'oifname "{name}" jump to_{name}')
    kit_port = f'iifname != $management iifname != "lo" tcp dport {KIT_PORT} goto refuse'
    chains["input"] = [_hook("filter", "input", 0), *_count_requests(guest), _KNOWN, kit_port, *entering]
    chains["output"] = [_hook("filter", "output", 0), _KNOWN, *leaving]
    chains["forward"] = [_hook("filter", "forward", 0), _KNOWN, *entering, *leaving]
    chains |= _forwards(guest) | _remotes(guest)
    body = "".join(f"chain {name} {{\n" + "\n".join([*rules, "}\n"]) for name, rules in chains.items())
    return f"table ip gridwire\ndelete table ip gridwire\ntable ip gridwire {{\n{body}}}\n"


def _hook(kind: str, hook: str, priority: int) -> str:
    return f"type {kind} hook {hook} priority {priority};"


def _allow(ports: Iterable[Ports], field: str, condition: str = "") -> list[str]:
    matches = [
        f"meta l4proto {p.protocol.lower()} {field} {p.first}" + (f"-{p.last}" if p.last > p.first else "")
        for p in ports
    ]
    return [f"{condition} {match} return".strip() for match in matches or [""]]


def _from_management(guest: Guest) -> list[str]:
    ports = [KIT_PORT, 22] if guest.authorized_keys else [KIT_PORT]
    return [_DHCP, "ct status dnat return", *(f"tcp dport {port} return" for port in ports)]


def _to_management(guest: Guest) -> list[str]:
    if guest.egress:
        return ["return"]
    if any(terminal.remote for terminal in guest.terminals):
        return [_DHCP, "ct status dnat return", *_allow(_DNS, "th dport")]
    return [_DHCP]


def _routes_a_lan(terminal: GuestTerminal) -> bool:
    return terminal.lan and terminal.forwarding


def _from_terminal(terminal: GuestTerminal) -> list[str]:
    rules = [] if terminal.address else [_DHCP]
    if terminal.direction == "output" and not _routes_a_lan(terminal):
        return rules
    # Linux would otherwise answer here for the addresses of its other NICs.
    own = f"ct original ip daddr {terminal.address}" if terminal.address else ""
    # The original port is the one that crossed the wire, whatever a class's NAT has made of it.
    return rules + _allow(terminal.ports, "ct original proto-dst", "" if terminal.forwarding else own)


def _to_terminal(guest: Guest, terminal: GuestTerminal) -> list[str]:
    rules = [] if terminal.address else [_DHCP]
    if terminal.direction == "input" and not _routes_a_lan(terminal):
        return rules
    # Two outputs to one input have one peer address, so either's traffic may leave by the first NIC.
    twins = [
        other
        for other in wired(guest)
        if other is terminal
        or (other.peers and other.peers == terminal.peers and subnet(other) == subnet(terminal))
    ]
    for twin in twins:
        rules += _allow(twin.ports, "th dport")
    if terminal.router:
        rules += _allow(_DNS, "th dport", f"ip daddr {terminal.router}")
    return rules


def _count_requests(guest: Guest) -> list[str]:
    """A client pushes the last segment of each request, also on a connection that it keeps open."""
    arrivals = [f'iifname "{device(t)}"' for t in wired(guest) if t.direction == "input"]
    arrivals += ["iifname $management ct status dnat"] if guest.forwards else []
    return [
        f"{arrival} ct direction original {request} jump requests"
        for arrival in arrivals
        for request in ("tcp flags & psh == psh", "meta l4proto udp")
    ]


def _forwards(guest: Guest) -> dict[str, list[str]]:
    if not guest.forwards:
        return {}
    address = {terminal.name: own_address(terminal) for terminal in guest.terminals}
    rules = [_hook("nat", "prerouting", -100)]
    for forward in guest.forwards:
        target = address[forward.terminal]
        if target in ("", "127.0.0.1"):
            target = MANAGEMENT_ADDRESS
        rules.append(
            f"iifname $management {forward.protocol.lower()} dport {forward.management_port} "
            f"ct mark set {MANAGEMENT_MARK} dnat to {target}:{forward.port}"
        )
    reply = f"ct direction reply ct mark {MANAGEMENT_MARK} meta mark set {MANAGEMENT_MARK}"
    return {"exposed": rules, "exposed_replies": [_hook("route", "output", -150), reply]}


def _remotes(guest: Guest) -> dict[str, list[str]]:
    """The kit fills each remote's chain once it has resolved the host."""
    chains: dict[str, list[str]] = {}
    rules = [_hook("nat", "output", -100)]
    refusals = [_hook("filter", "output", -1)]
    for terminal in guest.terminals:
        if terminal.remote:
            chains[f"remote_{terminal.name}"] = []
            ports = terminal.ports or (Ports("TCP", terminal.remote.port, terminal.remote.port),)
            # A remote is one port, which stands in for the terminal's first.
            rules += (
                f"ip daddr {terminal.address} {p.protocol.lower()} dport {{ {p.first}, {terminal.remote.port} }} "
                f"jump remote_{terminal.name}"
                for p in ports
                if p.first == ports[0].first
            )
            refusals.append(f"ip daddr {terminal.address} goto refuse")
    return chains and {**chains, "remotes": rules, "unresolved_remotes": refusals}
