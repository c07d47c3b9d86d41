"""The `plan` file: the variables and lists that tell the kit what to do."""

from collections.abc import Iterable, Mapping
from shlex import join, quote

from gridwire.compiler.guest import Guest, GuestTerminal
from gridwire.manifests.guestconfig import environment, network
from gridwire.model import units
from gridwire.model.appliance import Script

Row = tuple[object, ...]


def plan(guest: Guest) -> str:
    wired = network.wired(guest)
    gateway = network.default_gateway(guest)
    remotes = [(t.name, t.remote.host, t.remote.port) for t in guest.terminals if t.remote]
    variables = {
        "kind": guest.kind,
        "hostname": guest.hostname,
        "management_mac": guest.management_mac.lower(),
        "name_server": gateway.router if gateway else "",
        "needs_dns": _flag(guest.egress or remotes),
        "forwarding": _flag(any(terminal.forwarding for terminal in wired)),
        "has_secrets": _flag(guest.has_secrets),
        "translates": _flag(guest.forwards or remotes),
        "has_forwards": _flag(guest.forwards),
        "roles": " ".join(guest.roles),
        "node_parts": " ".join(sorted(guest.node_parts)),
        "markup_properties": _markup_properties(guest),
        **_readiness(guest),
    }
    lists: dict[str, Iterable[Row]] = {
        "nic": ((network.device(t), t.mac.lower(), t.direction) for t in wired),
        "lease": (
            (network.device(t), t.name.replace("-", "_"), _flag(t.gateway), _leased_names(t))
            for t in wired
            if not t.address
        ),
        "remote": remotes,
        "wait": (_wait(t) for t in wired if t.wait),
        # A directory is mounted before those inside it.
        "mount": (
            (m.serial, m.path.rstrip("/"), m.filesystem, "ro" if m.read_only else "rw", m.format)
            for m in sorted(guest.mounts, key=lambda mount: mount.path)
        ),
        "file": (
            (_file_source(number, f.content, f.secret), f.path, f.mode or "", f.owner or "")
            for number, f in enumerate(guest.files)
        ),
        "post_start": _timed(guest.post_start),
        "operation": _timed(guest.operations),
        "watch": ((name, watch.type) for name, watch in guest.watches.items()),
    }
    lines = [f"{name}={quote(value)}" for name, value in variables.items()]
    lines += (_each(name, rows) for name, rows in lists.items())
    return "\n".join(lines) + "\n"


def _each(name: str, rows: Iterable[Row]) -> str:
    """`each_NAME FUNCTION` calls the function with each row until it fails."""
    calls = " &&\n".join(f'"$1" {join(map(str, row))}' for row in rows)
    return f"each_{name}() {{ {calls or ':'}; }}"


def _flag(condition: object) -> str:
    return "yes" if condition else ""


def _timed(scripts: Mapping[str, Script]) -> list[Row]:
    return [(name, units.seconds(script.timeout)) for name, script in sorted(scripts.items())]


def _file_source(number: int, content: str | None, secret: bool) -> str:
    if content is None:
        return "markup"
    return f"{'private/' if secret else ''}current/file.{number}"


def _leased_names(terminal: GuestTerminal) -> str:
    return "" if terminal.direction == "output" else network.host_names(terminal)


def _tcp_ports(terminal: GuestTerminal) -> list[str]:
    return [str(ports.first) for ports in terminal.ports if ports.protocol == "TCP"]


def _wait(terminal: GuestTerminal) -> Row:
    addresses = " ".join(peer.address for peer in terminal.peers)
    return terminal.name, network.device(terminal), addresses, " ".join(_tcp_ports(terminal))


def _readiness(guest: Guest) -> dict[str, str]:
    readiness = guest.readiness
    terminal = next((t for t in guest.terminals if readiness and t.name == readiness.terminal), None)
    ports = _tcp_ports(terminal) if terminal else []
    return {
        "ready_host": terminal.name if terminal else "",
        "ready_address": (network.own_address(terminal) or terminal.name) if terminal else "",
        "ready_port": ports[0] if ports else "",
        "ready_path": (readiness and readiness.path) or "",
    }


def _markup_properties(guest: Guest) -> str:
    """NAME:VARIABLE for each property, with :secret after those that are."""
    if all(file.content is not None for file in guest.files):
        return ""
    return " ".join(
        f"{p.name}:{environment.variable(p.name)}{':secret' if p.secret else ''}"
        for p in guest.properties
        if environment.fits_variable(p)
    )
