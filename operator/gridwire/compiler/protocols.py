"""Protocol names, their ports, and which of them fit together."""

from collections.abc import Iterable

from gridwire.compiler.guest import Ports
from gridwire.model.boundary import PortRange, Terminal

ANY = "any"
_SYNONYMS = {"postgres": "postgresql", "mariadb": "mysql", "smb": "cifs"}
_TCP = {
    "amqp": 5672,
    "cifs": 445,
    "dns": 53,
    "etcd": 2379,
    "http": 80,
    "https": 443,
    "imap": 143,
    "kafka": 9092,
    "ldap": 389,
    "ldaps": 636,
    "memcached": 11211,
    "mongodb": 27017,
    "mqtt": 1883,
    "mssql": 1433,
    "mysql": 3306,
    "nfs": 2049,
    "oracle": 1521,
    "postgresql": 5432,
    "rdp": 3389,
    "redis": 6379,
    "smtp": 25,
    "ssh": 22,
    "syslog": 514,
}
_UDP = {"dns": 53, "ntp": 123, "snmp": 161, "syslog": 514}
WELL_KNOWN: dict[str, tuple[Ports, ...]] = {
    ANY: (),
    "tcp": (Ports("TCP", 1, 65535),),
    "udp": (Ports("UDP", 1, 65535),),
    **{name: (Ports("TCP", port, port),) for name, port in _TCP.items()},
}
for _name, _port in _UDP.items():
    WELL_KNOWN[_name] = (*WELL_KNOWN.get(_name, ()), Ports("UDP", _port, _port))


def canonical(protocol: str) -> str:
    return _SYNONYMS.get(protocol.lower(), protocol.lower())


def compatible(one: str, other: str) -> bool:
    pair = {canonical(one), canonical(other)}
    return ANY in pair or len(pair) == 1


def as_ports(ranges: Iterable[PortRange]) -> tuple[Ports, ...]:
    return tuple(Ports(each.protocol, each.port, each.end_port or each.port) for each in ranges)


def ports_of(terminal: Terminal) -> tuple[Ports, ...]:
    """Empty when everything may pass."""
    return as_ports(terminal.ports) or WELL_KNOWN.get(canonical(terminal.protocol), ())


def client_ports(output: Terminal, server: Terminal) -> tuple[Ports, ...]:
    """An output that lists no ports of its own follows its server to the ones that it listens on."""
    if output.ports or output.gateway or not (server.ports or not ports_of(output)):
        return ports_of(output)
    return ports_of(server)


def overlap(one: tuple[Ports, ...], other: tuple[Ports, ...]) -> bool:
    if not one or not other:
        return True
    return any(
        a.protocol == b.protocol and a.first <= b.last and b.first <= a.last for a in one for b in other
    )
