"""Renders a class's files for an instance, and finds out which of them touch a secret."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gridwire.compiler.context import Context
from gridwire.compiler.guest import UNCONNECTED_ADDRESS, GuestFile, GuestTerminal
from gridwire.compiler.names import instance_name
from gridwire.compiler.topology import Group
from gridwire.model.appliance import File

_PER_INSTANCE = {"instance", "terminals"}


class _Properties(Mapping[str, Any]):
    """Notes whether a template has read a secret."""

    def __init__(self, group: Group) -> None:
        self._group = group
        self.saw_secret = False

    def __getitem__(self, name: str) -> Any:
        if name not in self._group.spec.properties:
            raise KeyError(name)
        value = self._group.values.get(name)
        self.saw_secret |= value is not None and value.secret
        return value.data if value else None

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._group.spec.properties))

    def __len__(self) -> int:
        return len(self._group.spec.properties)

    def __repr__(self) -> str:
        return repr(dict(self))


def _terminal_view(terminal: GuestTerminal) -> dict[str, Any]:
    port = terminal.ports[0].first if terminal.ports else terminal.remote.port if terminal.remote else None
    peers = [{"name": peer.name, "address": peer.address, "index": peer.index} for peer in terminal.peers]
    if terminal.remote:
        peers = [{"name": terminal.remote.host, "address": terminal.address, "index": 0}]
    return {
        "name": terminal.name,
        "protocol": terminal.protocol,
        "connected": terminal.direction != "output" or terminal.lan or bool(peers),
        "address": terminal.address or UNCONNECTED_ADDRESS,
        "prefix": terminal.prefix,
        "mac": terminal.mac,
        "port": port,
        "peers": peers,
        **({"mtu": terminal.mtu} if terminal.mtu else {}),
    }


class FileMaker:
    """For one group. A file that is the same for every replica is rendered once."""

    def __init__(self, group: Group, context: Context) -> None:
        self._group = group
        self._context = context
        self._common: dict[str, GuestFile] = {}

    def files(self, index: int, hostname: str, terminals: Sequence[GuestTerminal]) -> tuple[GuestFile, ...]:
        group, names = self._group, self._context.names
        if len(self._common) == len(group.spec.files):
            return tuple(self._common.values())
        variables = {
            "application": {"name": names.application, "namespace": names.namespace},
            "instance": {"name": instance_name(group.path, index), "index": index, "hostname": hostname},
            "terminals": {terminal.name: _terminal_view(terminal) for terminal in terminals},
            "volumes": {
                name: {"mount": each.mount, "filled": each.type != "placeholder" or name in group.slots}
                for name, each in sorted(group.spec.volumes.items())
            },
        }
        files = sorted(group.spec.files.items())
        return tuple(self._common.get(path) or self._file(path, file, variables) for path, file in files)

    def _file(self, path: str, file: File, variables: Mapping[str, object]) -> GuestFile:
        content, secret, varies = file.content, False, False
        if file.template is not None:
            place = self._group.definition.place / "files" / path / "template"
            properties = _Properties(self._group)
            seen = {**variables, "properties": properties}
            content = self._context.render(file.template, seen, place, lambda: properties.saw_secret)
            secret = properties.saw_secret
            varies = content is not None and bool(
                _PER_INSTANCE & (self._context.variables_of(file.template, place) or set())
            )
        made = GuestFile(path, content, file.mode or ("0600" if secret else None), file.owner, secret)
        if not varies:
            self._common[path] = made
        return made
