"""The ConfigMaps and Secrets of an instance."""

import base64
from collections.abc import Mapping, Set
from dataclasses import dataclass

from gridwire.compiler.guest import Guest
from gridwire.compiler.instances import operation_token
from gridwire.compiler.names import Names, digest
from gridwire.compiler.topology import Instance
from gridwire.manifests import guestconfig
from gridwire.manifests.metadata import child
from gridwire.manifests.sealed import sealed_files
from gridwire.model import kinds, labels
from gridwire.model.kinds import Kind, Object

_ASPECTS = {
    "properties": ("properties",),
    "files": ("files",),
    "wires": ("terminals", "management_mac"),
    "volumes": ("mounts",),
    "scripts": ("node_parts", "roles", "post_start", "operations", "watches", "readiness", "token"),
    "access": ("forwards", "authorized_keys", "egress"),
    "resources": ("bandwidth",),
    "class": ("kind", "delivery", "application", "instance", "index", "hostname"),
}


def data_body(kind: Kind, files: Mapping[str, str]) -> Object:
    if kind is kinds.SECRET:
        return {
            "type": "Opaque",
            "data": {key: base64.b64encode(text.encode()).decode() for key, text in files.items()},
        }
    return {"data": dict(files)}


@dataclass(frozen=True, slots=True)
class Config:
    """The revision comes from what the guest is told and not from the kit's text, so a new kit restarts nothing."""

    instance: Instance
    names: Names
    name: str
    name_without_kit: str
    """The same under every kit. The name itself is not, since the content of a config disk never changes."""
    revision: str
    aspects: Mapping[str, str]
    kinds: tuple[Kind, ...]

    @classmethod
    def of(cls, instance: Instance, names: Names, salt: str) -> "Config":
        guest = instance.guest
        if instance.group.is_sealed:
            aspects = {"properties": digest(sealed_files(instance), salt if guest.has_secrets else "")}
            holders: tuple[Kind, ...] = (kinds.SECRET if guest.has_secrets else kinds.CONFIG_MAP,)
        else:
            aspects = {aspect: _aspect(guest, fields, salt) for aspect, fields in _ASPECTS.items()}
            holders = (kinds.CONFIG_MAP, kinds.SECRET) if guest.has_secrets else (kinds.CONFIG_MAP,)
        revision = digest(aspects)
        if guest.delivery == "live":
            name = without_kit = names.of(instance.name, "config")
        else:
            kit = "" if instance.group.is_sealed else guestconfig.kit_digest()
            name, without_kit = (names.of(instance.name, revision=revision + each) for each in (kit, ""))
        return cls(instance, names, name, without_kit, revision, aspects, holders)

    @property
    def is_live(self) -> bool:
        return self.instance.guest.delivery == "live"

    def objects(self, application_uid: str = "") -> dict[Kind, Object]:
        """Costly, so the planner asks only for what it must write. Like the kit, the UID is no part of the revision."""
        if self.instance.group.is_sealed:
            contents: tuple[Mapping[str, str], ...] = (sealed_files(self.instance),)
        else:
            guest, has_data = (
                self.instance.guest,
                any(each.claim.is_kept and not each.read_only for each in self.instance.disks),
            )
            takes_part = has_data or any(each.quiesce or each.resume for each in guest.roles.values())
            key = operation_token(application_uid, guest.instance) if application_uid and takes_part else ""
            contents = guestconfig.guest_files(guest, self.revision, key)
        return {kind: self._object(kind, files) for kind, files in zip(self.kinds, contents, strict=False)}

    def _object(self, kind: Kind, files: Mapping[str, str]) -> Object:
        body = data_body(kind, files)
        notes = {labels.CONFIG_REVISION: self.revision}
        if self.is_live:
            notes |= {
                labels.ASPECTS: format_aspects(self.aspects),
                labels.DIGEST: digest(body["data"]),
                labels.KIT: guestconfig.kit_digest(),
            }
        else:
            body["immutable"] = True
        return child(kind, self.name, self.names, body, instance=self.instance.name, annotations=notes)


def _aspect(guest: Guest, fields: tuple[str, ...], salt: str) -> str:
    told = {name: value for name in fields if (value := getattr(guest, name))}
    has_secret = any(each.secret for name in ("properties", "files") for each in told.get(name, ()))
    return digest(told, salt if has_secret else "")


def format_aspects(aspects: Mapping[str, str]) -> str:
    return ",".join(f"{aspect}={value[:5]}" for aspect, value in aspects.items())


def changed_aspects(before: str, after: str) -> list[str]:
    return [pair.partition("=")[0] for pair in after.split(",") if pair not in before.split(",")]


def permit_name(instance: Instance, names: Names) -> str | None:
    if instance.group.is_sealed or all(mount.format != "when-permitted" for mount in instance.guest.mounts):
        return None
    return names.of(instance.name, "format")


def format_permit(name: str, instance: Instance, names: Names, initialised: Set[str]) -> Object:
    """Apart from the configuration, so that withdrawing the permit restarts nothing."""
    may_ask = {mount.serial for mount in instance.guest.mounts if mount.format == "when-permitted"}
    serials = [
        disk.name
        for disk in instance.disks
        if disk.name in may_ask and disk.claim.name not in initialised and not disk.claim.source
    ]
    body = {"data": {"permit": "".join(f"{serial}\n" for serial in serials)}}
    return child(kinds.CONFIG_MAP, name, names, body, instance=instance.name)


def cloud_init_secret(names: Names) -> Object:
    return child(
        kinds.SECRET, names.cloud_init, names, data_body(kinds.SECRET, guestconfig.cloud_init_data())
    )
