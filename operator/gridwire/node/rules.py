"""Keeps the nftables ruleset loaded, and its sets filled."""

import asyncio
import errno
import json
import os
import string
from collections.abc import Iterator, Mapping, Set
from importlib import resources
from pathlib import Path
from subprocess import DEVNULL, PIPE

from gridwire.errors import GridwireError
from gridwire.node.tunnels import SOURCE_PORTS, Endpoint

Elements = Mapping[str, Set[str]]
"""By the name of the set, in nft's syntax."""

_TABLE = "gridwire_wires"
_ELEMENTS_PER_COMMAND = 1000
_FAMILIES = ("inet", "arp", "bridge")
_HOLDERS = {"strangers": ("inet", "arp"), "ports": ("inet", "bridge"), "nodes": ("inet",)}
_RETIRE_FIRST_RELEASE = "".join(
    f"table {each} gridwire\ndelete table {each} gridwire\n" for each in _FAMILIES
)
_BRIDGED_TO_FIREWALL = Path("/proc/sys/net/bridge/bridge-nf-call-iptables")


class Refused(GridwireError):
    """By nft."""


class Rules:
    def __init__(self, endpoint: Endpoint, probe_seconds: float) -> None:
        version = endpoint.address.version
        self._text = string.Template(
            resources.files(__package__).joinpath("rules.nft").read_text()
        ).substitute(
            ip="ip" if version == 4 else "ip6",
            address_type=f"ipv{version}_addr",
            address=endpoint.address,
            port=endpoint.port,
            source_ports=f"{SOURCE_PORTS.start}-{SOURCE_PORTS[-1]}",
            probe_milliseconds=int(probe_seconds * 1000),
        )
        self._loaded: Elements | None = None

    async def check(self) -> bool:
        """Whether it is still loaded. A reload of the node's own firewall may flush every table."""
        tables = (await _nft("list", "tables")).splitlines()
        if any(f"table {family} {_TABLE}" not in tables for family in _FAMILIES):
            self._loaded = None
        return self._loaded is not None

    async def fill(self, wanted: Elements) -> None:
        """Each change is one transaction, so no frame meets half of it."""
        loaded, self._loaded = self._loaded, None
        if loaded is not None and (changes := list(_changes(loaded, wanted))):
            try:
                await _load(changes)
            except Refused:
                loaded = None  # Someone has flushed the tables.
        if loaded is None:
            await _load([_RETIRE_FIRST_RELEASE + self._text, *_changes({}, wanted)])
        self._loaded = wanted


async def _load(commands: list[str]) -> None:
    """In a user namespace nft cannot enlarge its buffer, so there thousands of elements take several transactions."""
    try:
        await _nft("--file", "-", script="".join(commands))
    except Refused as refusal:
        if len(commands) == 1 or os.strerror(errno.EMSGSIZE) not in str(refusal):
            raise
        await _load(commands[: len(commands) // 2])
        await _load(commands[len(commands) // 2 :])


def _changes(before: Elements, after: Elements) -> Iterator[str]:
    for verb, these, but in (("delete", before, after), ("add", after, before)):
        for name, elements in these.items():
            changed = list(elements - but.get(name, set()))
            for first in range(0, len(changed), _ELEMENTS_PER_COMMAND):
                some = ", ".join(changed[first : first + _ELEMENTS_PER_COMMAND])
                for family in _HOLDERS.get(name, ("bridge",)):
                    yield f"{verb} element {family} {_TABLE} {name} {{ {some} }}\n"


async def probes() -> list[tuple[str, int]]:
    """The sender and the length of each that has arrived lately."""
    try:
        listing = json.loads(await _nft("--json", "list", "set", "inet", _TABLE, "probes"))
    except Refused:
        return []
    return [tuple(each["elem"]["val"]["concat"]) for each in listing["nftables"][-1]["set"].get("elem", ())]


async def drops_bridged() -> bool:
    """Whether iptables' FORWARD chain sees wires and drops by default. No rule in another table can overrule it."""
    try:
        if not int(await asyncio.to_thread(_BRIDGED_TO_FIREWALL.read_text)):
            return False
        chain = await _nft("list", "chain", "ip", "filter", "FORWARD")
    except (FileNotFoundError, Refused):
        return False
    return "policy drop" in chain and '"gw*"' not in chain


async def _nft(*arguments: str, script: str = "") -> str:
    process = await asyncio.create_subprocess_exec(
        "nft", *arguments, stdin=PIPE if script else DEVNULL, stdout=PIPE, stderr=PIPE
    )
    output, complaint = await process.communicate(script.encode() or None)
    if process.returncode:
        raise Refused(f"nft: {complaint[:1000].decode(errors='replace').strip()}")
    return output.decode()
