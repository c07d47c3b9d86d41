"""Works out the one write that makes an object right."""

from collections.abc import Mapping
from typing import Any

from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation, is_terminating
from gridwire.planner.actions import Action, Effect
from gridwire.planner.inventory import Inventory, applications_owning

_DEFAULTED_BY_OTHERS = (kinds.VM, kinds.SERVICE)
_EXACT_FIELDS = ("selector", "matchLabels")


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


def matches(live: Object, wanted: Object) -> bool:
    if "spec" not in wanted:
        return live.get("data", {}) == wanted["data"] and "binaryData" not in live
    return (
        annotation(live, labels.DIGEST) == annotation(wanted, labels.DIGEST)
        and covers(live["spec"], wanted["spec"])
        and (kinds.BY_NAME[wanted["kind"]] in _DEFAULTED_BY_OTHERS or covers(wanted["spec"], live["spec"]))
    )


def ensure(
    inventory: Inventory, wanted: Object, effect: Effect | None = None, reason: str = ""
) -> list[Action]:
    live = inventory.get(kinds.BY_NAME[wanted["kind"]], wanted["metadata"]["name"])
    if live is None:
        return [create(inventory, wanted, effect or "create", reason)]
    if matches(live, wanted):
        return mend(inventory, live, wanted["metadata"])
    content = {key: value for key, value in wanted.items() if key != "metadata"}
    return replace(inventory, live, content, wanted["metadata"], effect or "update", reason)


def create(inventory: Inventory, wanted: Object, effect: Effect = "create", reason: str = "") -> Action:
    body = wanted | {"metadata": _metadata(inventory, {}, wanted["metadata"])}
    kind, instance = kinds.BY_NAME[wanted["kind"]], annotation(body, labels.INSTANCE)
    return Action("create", kind, body["metadata"]["name"], effect, reason, body, instance=instance)


def mend(inventory: Inventory, live: Object, wanted_metadata: Object | None = None) -> list[Action]:
    """Puts right the label, annotations and owner of an object whose content stays as it is."""
    if _metadata(inventory, live["metadata"], wanted_metadata or {}) == live["metadata"]:
        return []
    return replace(inventory, live, {}, wanted_metadata, "record", "its metadata has changed")


def replace(
    inventory: Inventory,
    live: Object,
    content: Mapping[str, Any],
    wanted_metadata: Object | None,
    effect: Effect,
    reason: str,
) -> list[Action]:
    kept = {key: value for key, value in live.items() if not ("data" in content and key == "binaryData")}
    metadata = _metadata(inventory, live["metadata"], wanted_metadata or {})
    return _put({**kept, **content, "metadata": metadata}, effect, reason)


def keep(obj: Object) -> list[Action]:
    """Saves a claim or a DataVolume that any Application made as disposable from going with that Application."""
    if not annotation(obj, labels.MADE_AS) or annotation(obj, labels.RETAIN):
        return []
    metadata, applications = obj["metadata"], applications_owning(obj)
    changes = {
        "annotations": metadata["annotations"] | {labels.RETAIN: "true"},
        "ownerReferences": [each for each in metadata.get("ownerReferences", ()) if each not in applications],
    }
    return _put(obj | {"metadata": metadata | changes}, "update", "it is kept from now on")


def removal(obj: Object, effect: Effect = "delete", reason: str = "") -> list[Action]:
    if is_terminating(obj):
        return []
    kind, metadata, instance = kinds.BY_NAME[obj["kind"]], obj["metadata"], annotation(obj, labels.INSTANCE)
    return [Action("delete", kind, metadata["name"], effect, reason, uid=metadata["uid"], instance=instance)]


def _put(body: Object, effect: Effect, reason: str) -> list[Action]:
    if is_terminating(body):
        return []
    kind, instance = kinds.BY_NAME[body["kind"]], annotation(body, labels.INSTANCE)
    return [Action("replace", kind, body["metadata"]["name"], effect, reason, body, instance=instance)]


def _metadata(inventory: Inventory, live: Object, wanted: Object) -> Object:
    """What others have added stays, and what is kept stays kept: it has no owner, so nothing cascades to it."""
    notes = live.get("annotations", {}) | wanted.get("annotations", {})
    own_label = {labels.APPLICATION: inventory.names.application}
    metadata = {**wanted, **live, "annotations": notes}
    metadata["labels"] = live.get("labels", {}) | wanted.get("labels", {}) | own_label
    applications = applications_owning({"metadata": metadata})
    owners = [each for each in metadata.pop("ownerReferences", ()) if each not in applications]
    if labels.RETAIN not in notes and not any(each.get("controller") for each in owners):
        owners.append(inventory.owner)
    return metadata | {"ownerReferences": owners} if owners else metadata
