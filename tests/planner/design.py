"""A small application as its owner thinks of it, and the manifests that say so. Nothing here asks the planner."""

import copy
from dataclasses import dataclass, field

from tests.core.samples import HTTP_IN, HTTP_OUT, appliance, application, secret, wire

POISON = "poison"
"""A guest that is told this never becomes ready."""
NO_SUCH_IMAGE = "typo"
CLASSES = ("kept", "scratch", "live")
OUTSIDE_CLAIM = "theirs"


@dataclass
class Class:
    is_disposable: bool
    is_live: bool = False
    has_tpm: bool = False
    image: str = "one"
    size: int = 1


@dataclass
class Member:
    class_name: str
    replicas: int = 1
    mark: str = "first"
    memory: int = 128
    volume: str | None = None
    server: str | None = None
    is_renamed: bool = False
    label: str | None = None
    pod_label: str | None = None
    on_drain: str | None = None


@dataclass
class Volume:
    size: int = 1
    is_disposable: bool = False
    is_per_replica: bool = False
    source: str | None = None
    claim: str | None = None


@dataclass
class Design:
    classes: dict = field(
        default_factory=lambda: {
            "kept": Class(False, has_tpm=True),
            "scratch": Class(True),
            "live": Class(True, is_live=True),
        }
    )
    members: dict = field(
        default_factory=lambda: {
            "a": Member("kept", volume="v"),
            "b": Member("scratch", 2, server="a"),
            "c": Member("live", volume="w", server="b"),
        }
    )
    """By the name that each was first given."""
    volumes: dict = field(default_factory=lambda: {"v": Volume(), "w": Volume()})
    api_key: str | None = "key"
    wires: str | None = None
    """None is the backend that it began on."""

    def copy(self):
        return copy.deepcopy(self)

    def name(self, member):
        return f"{member}new" if self.members[member].is_renamed else member

    def instances(self):
        """Each with its member's first name and its replica."""
        return {
            f"{self.name(first)}.{index}": (first, index)
            for first, member in self.members.items()
            for index in range(member.replicas)
        }

    def marks(self):
        return {member.mark for member in self.members.values()}

    def reach(self, first):
        """All that may make a member's guests restart when it changes."""
        member = self.members[first]
        kind, volume = self.classes[member.class_name], self.volumes.get(member.volume)
        disk = volume and (volume.is_disposable, volume.is_per_replica, volume.source, volume.claim)
        server = self.members.get(member.server)
        peers = server and (server.replicas, server.is_renamed)
        told = () if kind.is_live else (member.mark, self.api_key, peers)
        wired = member.server if server else None, server and server.is_renamed, self.wires
        image = (kind.is_disposable, kind.is_disposable and kind.image, kind.has_tpm, member.pod_label)
        return member.class_name, member.memory, member.is_renamed, member.volume, disk, wired, image, told

    def definitions(self):
        keys = [secret("keys", api=self.api_key)] if self.api_key else []
        return [*(self._class(name, each) for name, each in self.classes.items()), *keys]

    def spec(self):
        wires = [
            wire(f"{self.name(first)}.out", f"{self.name(member.server)}.in")
            for first, member in self.members.items()
            if member.server in self.members
        ]
        members = {self.name(first): self._member(first, each) for first, each in self.members.items()}
        volumes = {name: self._volume(each) for name, each in self.volumes.items()}
        backend = {"wires": self.wires} if self.wires else {}
        return application(members, connections=wires, volumes=volumes, **backend)["spec"]

    def _class(self, name, kind):
        source = {"registry": {"url": f"docker://registry.example/base:{kind.image}"}}
        volumes = {
            "boot": {
                "boot": True,
                "size": f"{kind.size}Gi",
                "source": source,
                "disposable": kind.is_disposable,
            },
            "data": {"type": "placeholder", "mount": "/data"},
        }
        return appliance(
            name,
            volumes,
            machine={"tpm": kind.has_tpm},
            delivery="live" if kind.is_live else "disk",
            terminals={"in": HTTP_IN, "out": HTTP_OUT},
            properties={"mark": {}, "api": {"secret": True}, "password": {"secret": True, "generate": True}},
        )

    def _member(self, first, member):
        return {
            "class": member.class_name,
            "replicas": member.replicas,
            "resources": {"memory": f"{member.memory}Mi"},
            "properties": {"mark": member.mark, "api": {"secretKeyRef": {"name": "keys", "key": "api"}}},
            **({"volumes": {"data": member.volume}} if member.volume else {}),
            **({"onDrain": member.on_drain} if member.on_drain else {}),
            "labels": {"team": member.label} if member.label else {},
            "podLabels": {"team": member.pod_label} if member.pod_label else {},
            **({"formerName": first} if member.is_renamed else {}),
        }

    def _volume(self, volume):
        if volume.claim:
            return {"existingClaim": volume.claim}
        source = (
            {"source": {"http": {"url": f"https://images.example/{volume.source}"}}} if volume.source else {}
        )
        traits = {"disposable": volume.is_disposable, "perReplica": volume.is_per_replica}
        return {"size": f"{volume.size}Gi", **traits, **source}
