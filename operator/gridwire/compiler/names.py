"""Every name, MAC and UUID that derives from what the user wrote. Changing one renames users' disks."""

import dataclasses
import hashlib
import itertools
import re
import uuid
from collections.abc import Mapping
from typing import Any

import orjson
from pydantic import BaseModel

_PLAIN = re.compile(r"[a-z][a-z0-9]*(?:/[a-z0-9]+)*")
_BASE32_PAIRS = list(map("".join, itertools.product("abcdefghijklmnopqrstuvwxyz234567", repeat=2)))
_UNFIT = re.compile(r"[^a-z0-9]+")


def _essence(value: Any) -> Any:
    """Leaves out what is at its default, so that a field added in a later release restarts nothing."""
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_defaults=True)
    if isinstance(value, Mapping):
        return dict(value)
    return {name: field for name in value.__slots__ if (field := getattr(value, name))}


def _hash(parts: object) -> bytes:
    options = orjson.OPT_SORT_KEYS | orjson.OPT_PASSTHROUGH_DATACLASS
    return hashlib.sha256(orjson.dumps(parts, default=_essence, option=options)).digest()


def digest(*parts: object, length: int = 10) -> str:
    """Lower-case base32, of up to 16 characters. The base64 module would take longer than the hash."""
    bits = int.from_bytes(_hash(parts)[:10])
    return "".join([_BASE32_PAIRS[bits >> shift & 1023] for shift in range(70, 70 - 5 * length, -10)])[
        :length
    ]


def object_name(*parts: str, revision: str = "", limit: int = 63) -> str:
    """A DNS label for a path of names. Different paths never share one.

    Parts that could be misread once joined get a digest after two hyphens, which no plain name has.
    """
    if not revision and _PLAIN.fullmatch("/".join(parts)) and len(plain := "-".join(parts)) <= limit:
        return plain
    stem = _UNFIT.sub("-", "-".join(parts).lower()).strip("-")
    stem = stem if stem[:1].isalpha() else f"gw-{stem}"
    return f"{stem[: limit - 12].rstrip('-')}--{digest(parts, revision)}"


@dataclasses.dataclass(frozen=True, slots=True)
class Names:
    """The names of one Application's things."""

    namespace: str
    application: str

    def of(self, path: str, *more: str, revision: str = "") -> str:
        """For a member, instance or wire, given by its dotted path."""
        return object_name(self.application, *path.split("."), *more, revision=revision)

    @property
    def ledger(self) -> str:
        return self.of("ledger")

    @property
    def generated(self) -> str:
        return self.of("generated")

    @property
    def cloud_init(self) -> str:
        return self.of("cloudinit")

    @property
    def usage(self) -> str:
        return self.of("usage")

    @property
    def before_restore(self) -> str:
        return self.of("before", "restore")

    def revision(self, number: int) -> str:
        return self.of("revision", str(number))

    def service(self, expose: str, replica: int | None = None) -> str:
        return self.of(expose) if replica is None else self.of(expose, str(replica))

    def network(self, wire: str) -> str:
        """Cluster-wide, and at most the 15 characters of a Linux interface."""
        return "gw" + digest(self.namespace, self.application, wire, length=13)

    def mac(self, instance: str, terminal: str = "", is_client: bool = False) -> str:
        """The node ruleset knows clients by their prefix, and keeps them apart where the CNI plugin does not."""
        unique = _hash((self.namespace, self.application, instance, terminal))
        return f"0e:c1:{unique[:4].hex(':')}" if is_client else f"02:{unique[:5].hex(':')}"

    def uuid(self, instance: str, purpose: str) -> str:
        return str(
            uuid.UUID(bytes=_hash((self.namespace, self.application, instance, purpose))[:16], version=4)
        )


def instance_name(member_path: str, replica: int) -> str:
    return f"{member_path}.{replica}"


def member_of(instance: str) -> str:
    return instance.rpartition(".")[0]


def copy_path(member_path: str, copy: int) -> str:
    """The first copy of an assembly has no number, so that a second one renames nothing."""
    return f"{member_path}.{copy}" if copy else member_path


def disk_name(volume: str) -> str:
    """Also the disk's serial, of which virtio carries 20 bytes."""
    return object_name("v", volume, limit=20)


def nic_name(terminal: str) -> str:
    return object_name("t", terminal)
