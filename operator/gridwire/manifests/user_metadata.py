"""Puts the user's labels and annotations on an Application's objects, and takes them off again."""

from collections.abc import Mapping

from gridwire.compiler.names import member_of
from gridwire.compiler.topology import Topology
from gridwire.model import kinds, labels
from gridwire.model.application import ApplicationSpec
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation
from gridwire.model.structure import Member

_ANNOTATED = (kinds.VM.name, kinds.DATA_VOLUME.name, kinds.CLAIM.name)
"""On the other kinds, annotations steer controllers that could copy a Secret or attach a device."""
_LISTS = {"labels": labels.OWN_LABELS, "annotations": labels.OWN_ANNOTATIONS}


class UserMetadata:
    def __init__(self, topology: Topology) -> None:
        self._spec = topology.spec
        self._members = {group.path: group.member for group in topology.groups}
        self._exposed = {each.service: each.expose for each in topology.endpoints}

    def __bool__(self) -> bool:
        holders: list[ApplicationSpec | Member] = [self._spec, *self._members.values()]
        return any(each.labels or each.annotations for each in holders) or any(
            each.annotations or (each.ingress and each.ingress.annotations) for each in self._exposed.values()
        )

    def on(self, obj: Object) -> Object:
        """The same object if it has all that it should, and nothing that it once had."""
        metadata = obj["metadata"]
        for field, wanted in self._wanted(obj).items():
            had = annotation(obj, _LISTS[field]).split()
            if not (wanted or had):
                continue
            kept = {key: value for key, value in metadata.get(field, {}).items() if key not in had}
            metadata = metadata | {field: kept | wanted}
            notes = {key: value for key, value in metadata["annotations"].items() if key != _LISTS[field]}
            metadata["annotations"] = notes | ({_LISTS[field]: " ".join(sorted(wanted))} if wanted else {})
        return obj if metadata == obj["metadata"] else obj | {"metadata": metadata}

    def _wanted(self, obj: Object) -> Mapping[str, dict[str, str]]:
        member = self._members.get(member_of(annotation(obj, labels.INSTANCE)))
        holders: list[ApplicationSpec | Member] = [self._spec, member] if member else [self._spec]
        notes: Mapping[str, str] = {}
        if obj["kind"] in _ANNOTATED:
            notes = {key: value for each in holders for key, value in each.annotations.items()}
        elif (expose := self._exposed.get(obj["metadata"]["name"])) and obj["kind"] == kinds.SERVICE.name:
            notes = expose.annotations
        elif expose and expose.ingress and obj["kind"] == kinds.INGRESS.name:
            notes = expose.ingress.annotations
        return {
            "labels": {key: value for each in holders for key, value in each.labels.items()},
            "annotations": dict(notes),
        }


def has_any(obj: Object) -> bool:
    return any(annotation(obj, each) for each in _LISTS.values())
