"""Tells Gridwire's own objects from others', and works out the one write that makes an object right."""

from collections.abc import Iterator, Mapping
from typing import Any

from gridwire.manifests.machines import HALTED
from gridwire.manifests.metadata import made_as
from gridwire.model import kinds, labels
from gridwire.model.kinds import Kind, Object
from gridwire.model.objects import annotation, epoch, is_terminating
from gridwire.planner.actions import Action, Effect
from gridwire.planner.observed import Observed

_DEFAULTED_BY_OTHERS = (kinds.VM, kinds.SERVICE)
_EXACT_FIELDS = ("selector", "matchLabels")


def running_since(vmi: Object) -> float:
    phases = vmi.get("status", {}).get("phaseTransitionTimestamps", ())
    since = next((each["phaseTransitionTimestamp"] for each in phases if each["phase"] == "Running"), None)
    return epoch(since or vmi["metadata"].get("creationTimestamp"))


def is_halted(vm: Object) -> bool:
    return bool(vm["spec"].get("runStrategy") == HALTED)


def is_owned(obj: Object) -> bool:
    return any(_is_application(owner) for owner in obj["metadata"].get("ownerReferences", ()))


def _is_application(owner: Object) -> bool:
    return bool(
        owner["kind"] == kinds.APPLICATION.name and owner["apiVersion"].startswith(f"{labels.GROUP}/")
    )


def covers(live: Any, wanted: Any) -> bool:
    """Whether the live value has all that is wanted. The API server leaves out what is empty."""
    if live == wanted:
        return True
    if isinstance(wanted, dict):
        live = live or {}
        return isinstance(live, dict) and all(
            live.get(key) == value if key in _EXACT_FIELDS else covers(live.get(key), value)
            for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        live = live or []
        return isinstance(live, list) and len(live) == len(wanted) and all(map(covers, live, wanted))
    return live is None and not wanted


class Inventory:
    def __init__(self, observed: Observed) -> None:
        self._observed = observed
        metadata = observed.application["metadata"]
        self._application: str = metadata["name"]
        self._owner = {
            "apiVersion": labels.API_VERSION,
            "kind": kinds.APPLICATION.name,
            "name": metadata["name"],
            "uid": metadata.get("uid", ""),
            "controller": True,
            "blockOwnerDeletion": True,
        }
        self.wanted: set[tuple[Kind, str]] = set()
        self.taken: list[tuple[Kind, str]] = []
        """Wanted names that something else has."""

    def get(self, kind: Kind, name: str) -> Object | None:
        obj = self._observed.children.get(kind, {}).get(name)
        return obj if annotation(obj, labels.MADE_AS) == made_as(self._application, name) else None

    def all(self, kind: Kind) -> Iterator[Object]:
        return filter(None, (self.get(kind, name) for name in sorted(self._observed.children.get(kind, ()))))

    def want(self, kind: Kind, name: str) -> Object | None:
        """Keeps the name from being pruned, and gives our object of that name."""
        self.wanted.add((kind, name))
        ours = self.get(kind, name)
        if not ours and (
            name in self._observed.children.get(kind, ()) or (kind, name) in self._observed.strangers
        ):
            self.taken.append((kind, name))
        return ours

    def ensure(self, wanted: Object, effect: Effect | None = None, reason: str = "") -> list[Action]:
        kind = kinds.BY_NAME[wanted["kind"]]
        live = self.want(kind, wanted["metadata"]["name"])
        if live is None:
            return [self.create(wanted, effect or "create", reason)]
        if self.matches(live, wanted):
            return self.mend(live, wanted["metadata"])
        content = {key: value for key, value in wanted.items() if key != "metadata"}
        return self.replace(live, content, wanted["metadata"], effect or "update", reason)

    def matches(self, live: Object, wanted: Object) -> bool:
        if "spec" not in wanted:
            return live.get("data", {}) == wanted["data"] and "binaryData" not in live
        return (
            annotation(live, labels.DIGEST) == annotation(wanted, labels.DIGEST)
            and covers(live["spec"], wanted["spec"])
            and (
                kinds.BY_NAME[wanted["kind"]] in _DEFAULTED_BY_OTHERS or covers(wanted["spec"], live["spec"])
            )
        )

    def create(self, wanted: Object, effect: Effect = "create", reason: str = "") -> Action:
        body = wanted | {"metadata": self._metadata({}, wanted["metadata"])}
        return Action("create", kinds.BY_NAME[wanted["kind"]], body["metadata"]["name"], effect, reason, body)

    def mend(self, live: Object, wanted_metadata: Object | None = None) -> list[Action]:
        """Puts right the label, annotations and owner of an object whose content stays as it is."""
        if self._metadata(live["metadata"], wanted_metadata or live["metadata"]) == live["metadata"]:
            return []
        return self.replace(live, {}, wanted_metadata, "update", "its metadata has changed")

    def replace(
        self,
        live: Object,
        content: Mapping[str, Any],
        wanted_metadata: Object | None,
        effect: Effect,
        reason: str,
    ) -> list[Action]:
        if is_terminating(live):
            return []
        metadata = self._metadata(live["metadata"], wanted_metadata or live["metadata"])
        kept = {key: value for key, value in live.items() if not ("data" in content and key == "binaryData")}
        body = {**kept, **content, "metadata": metadata}
        return [Action("replace", kinds.BY_NAME[live["kind"]], metadata["name"], effect, reason, body)]

    def _metadata(self, live: Object, wanted: Object) -> Object:
        """What others have added stays. Whatever may hold data has no owner, so nothing cascades to it."""
        notes = {key: value for key, value in live.get("annotations", {}).items() if key != labels.RETAIN}
        notes |= wanted["annotations"]
        metadata = {"name": wanted["name"], "namespace": wanted["namespace"], **live, "annotations": notes}
        metadata["labels"] = (
            live.get("labels", {}) | wanted.get("labels", {}) | {labels.APPLICATION: self._application}
        )
        owners = [
            each
            for each in metadata.pop("ownerReferences", ())
            if not _is_application(each) or each == self._owner
        ]
        if labels.RETAIN in notes:
            owners = [each for each in owners if each != self._owner]
        elif self._owner not in owners:
            owners.append(self._owner)
        return metadata | {"ownerReferences": owners} if owners else metadata


def removal(obj: Object, effect: Effect = "delete", reason: str = "") -> list[Action]:
    if is_terminating(obj):
        return []
    metadata = obj["metadata"]
    return [
        Action("delete", kinds.BY_NAME[obj["kind"]], metadata["name"], effect, reason, uid=metadata["uid"])
    ]


def references(obj: Object) -> Iterator[tuple[Kind, str]]:
    """What a VirtualMachine or its instance uses."""
    spec = obj["spec"].get("template", obj).get("spec", {})
    for network in spec.get("networks", ()):
        if name := network.get("multus", {}).get("networkName"):
            yield from ((kinds.ATTACHMENT, name), (kinds.WIRE_POLICY, name))
    for volume in spec.get("volumes", ()):
        if claim := claim_of(volume):
            yield from ((kinds.CLAIM, claim), (kinds.DATA_VOLUME, claim))
        backing = volume.get("sysprep", volume)
        if name := backing.get("configMap", {}).get("name"):
            yield kinds.CONFIG_MAP, name
        secret = backing.get("secret") or backing.get("cloudInitNoCloud", {}).get("secretRef") or {}
        if name := secret.get("secretName") or secret.get("name"):
            yield kinds.SECRET, name


def claims_used(machine: Object) -> Iterator[tuple[str, bool]]:
    """Each claim of a VirtualMachine, its instance or a pod, and whether it may write to it."""
    for volume in machine["spec"].get("template", machine).get("spec", {}).get("volumes", ()):
        if claim := claim_of(volume):
            yield claim, not volume.get("persistentVolumeClaim", {}).get("readOnly")


def claim_of(volume: Object) -> str | None:
    name: str | None = volume.get("dataVolume", {}).get("name") or volume.get(
        "persistentVolumeClaim", {}
    ).get("claimName")
    return name
