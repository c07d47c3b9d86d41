"""Puts each instance together from its terminals, disks, properties and files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from gridwire.compiler import names
from gridwire.compiler.checks import MAIN_ROLE
from gridwire.compiler.context import Context
from gridwire.compiler.guest import Forward, Guest, GuestProperty, Mount
from gridwire.compiler.guest_files import FileMaker
from gridwire.compiler.storage import Claims
from gridwire.compiler.terminals import TerminalPlan
from gridwire.compiler.topology import Disk, Endpoint, Group, Instance
from gridwire.compiler.values import as_text
from gridwire.model import limits
from gridwire.model.application import ApplicationSpec
from gridwire.model.faults import Invalid
from gridwire.model.structure import Identity

TOKEN_KEY = "_token"
_BYTES_PER_PEER = 200


def operation_token(seed: str, instance: str) -> str:
    """Each guest has its own, so that none can command another."""
    return names.digest(seed, instance, length=16) + names.digest(instance, seed, length=16)


class Assembler:
    def __init__(
        self,
        spec: ApplicationSpec,
        endpoints: Sequence[Endpoint],
        terminal_plan: TerminalPlan,
        claims: Claims,
        context: Context,
    ) -> None:
        self._spec = spec
        self._terminal_plan = terminal_plan
        self._claims = claims
        self._context = context
        self._config_bytes = 0
        self._forwards: dict[Group, dict[Forward, None]] = defaultdict(dict)
        for endpoint in endpoints:
            for end in endpoint.ends:
                for single, arrives_on in endpoint.ports.items():
                    self._forwards[end.group][
                        Forward(single.protocol, arrives_on, end.name, single.first)
                    ] = None

    def instances(self, group: Group) -> Iterator[Instance]:
        context, spec = self._context, group.spec
        identity = group.member.identity or Identity()
        file_maker = FileMaker(group, context)
        properties = tuple(
            GuestProperty(name, as_text(value.data) if value else "", bool(value and value.secret))
            for name in sorted(spec.properties)
            for value in [group.values.get(name)]
        )
        forwards = tuple(
            sorted(self._forwards[group], key=lambda each: (each.management_port, each.protocol))
        )
        keys = () if group.is_sealed else tuple(key.strip() for key in self._spec.ssh.authorized_keys)
        common_bytes = _common_bytes(group, properties, keys)
        for index, name in enumerate(group.instances):
            vm_name, first_name = context.names.of(name), group.first_known_as(name)
            terminals = self._terminal_plan.terminals(group, name)
            disks = self._claims.disks(group, index)
            token = str(context.binder.generated_value(TOKEN_KEY).data) if spec.operations else ""
            guest = Guest(
                kind=spec.guest,
                delivery=spec.delivery,
                application=context.names.application,
                instance=name,
                index=index,
                hostname=identity.hostname or vm_name,
                management_mac=(identity.management_mac or context.names.mac(first_name)).lower(),
                terminals=terminals,
                forwards=forwards,
                mounts=tuple(self._mounts(group, disks)),
                properties=properties,
                files=file_maker.files(index, identity.hostname or vm_name, terminals),
                node_parts=dict(sorted(spec.node_parts.items())),
                roles=dict(
                    sorted(({MAIN_ROLE: spec.hooks} | spec.roles if spec.hooks else spec.roles).items())
                ),
                post_start=dict(sorted(group.member.post_start.items())),
                operations=dict(sorted(spec.operations.items())),
                watches=dict(sorted(spec.watches.items())),
                readiness=spec.readiness,
                authorized_keys=keys,
                bandwidth=group.hardware.bandwidth,
                egress=group.has_egress,
                token=token and operation_token(token, name),
            )
            self._weigh(guest, common_bytes, group)
            uuid = (identity.uuid or context.names.uuid(first_name, "uuid")).lower()
            serial = identity.serial or context.names.uuid(first_name, "serial")
            yield Instance(
                name, vm_name, group, guest, self._terminal_plan.nics(group, name), disks, uuid, serial
            )

    def _mounts(self, group: Group, disks: Sequence[Disk]) -> Iterator[Mount]:
        mounted = ((disk, group.spec.volumes[disk.volume]) for disk in disks)
        for disk, volume in sorted(mounted, key=lambda pair: pair[1].mount or ""):
            if not volume.mount or volume.boot:
                continue
            filling = self._spec.volumes[group.slots[disk.volume]] if volume.type == "placeholder" else volume
            is_blank = filling.source is None or disk.claim.began_blank
            is_ours = disk.claim.role != "existing" and not disk.read_only and is_blank
            if not is_ours or filling.filesystem == "none":
                yield Mount(disk.name, volume.mount, filling.filesystem, disk.read_only, "never")
            elif filling.disposable:
                yield Mount(disk.name, volume.mount, filling.filesystem, False, "when-blank")
            else:
                yield Mount(disk.name, volume.mount, filling.filesystem, False, "when-permitted")

    def _weigh(self, guest: Guest, common_bytes: int, group: Group) -> None:
        size = common_bytes + sum(len((file.content or "").encode()) for file in guest.files)
        size += _BYTES_PER_PEER * sum(len(terminal.peers) for terminal in guest.terminals)
        self._config_bytes += size
        if size > limits.GUEST_CONFIG_BYTES:
            message = (
                f"its properties, files, scripts and peers take more than {limits.GUEST_CONFIG_BYTES:,} bytes"
            )
            raise Invalid.at(group.place, message)
        if self._config_bytes > limits.APPLICATION_CONFIG_BYTES:
            message = f"the application's guests take more than {limits.APPLICATION_CONFIG_BYTES:,} bytes of configuration"
            raise Invalid.at(group.place, message)


def _common_bytes(group: Group, properties: Sequence[GuestProperty], keys: Sequence[str]) -> int:
    scripts = group.spec.model_dump_json(
        include={"hooks", "roles", "node_parts", "operations", "watches", "readiness"}
    )
    texts = (
        scripts,
        *keys,
        *(each.text for each in properties),
        *(each.run for each in group.member.post_start.values()),
    )
    return sum(len(text.encode()) for text in texts)
