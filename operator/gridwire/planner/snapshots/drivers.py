"""Whether the storage of some claims has snapshots, and which class takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gridwire.errors import GridwireError
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation

_PROVISIONER = "volume.kubernetes.io/storage-provisioner"
_IS_DEFAULT = "snapshot.storage.kubernetes.io/is-default-class"
_IS_DEFAULT_GROUP = "groupsnapshot.storage.kubernetes.io/is-default-class"


class NoSnapshots(GridwireError):
    """The storage cannot cut a volume."""


@dataclass(frozen=True, slots=True)
class Offer:
    """The cluster's classes. None where the caller may not read them, and the cluster's defaults must do."""

    storage_classes: Sequence[Object] | None
    snapshot_classes: Sequence[Object] | None
    group_classes: Sequence[Object] | None


@dataclass(frozen=True, slots=True)
class Choice:
    classes: Mapping[str, str | None]
    """The VolumeSnapshotClass for each claim."""
    group_class: str | None = None
    """Set if one group snapshot takes them all."""


def choose(application: str, claims: Mapping[str, Object], offer: Offer) -> Choice:
    """`claims` go by their volumes' names."""
    if offer.snapshot_classes is None or offer.storage_classes is None:
        return Choice({claim["metadata"]["name"]: None for claim in claims.values()})
    provisioners = {each["metadata"]["name"]: each["provisioner"] for each in offer.storage_classes}
    classes: dict[str, str | None] = {}
    drivers = set()
    for volume, claim in claims.items():
        storage_class = claim["spec"].get("storageClassName", "")
        driver = annotation(claim, _PROVISIONER) or provisioners.get(storage_class)
        drivers.add(driver)
        if not driver:
            # Made by hand, so only its PersistentVolume says what it is.
            classes[claim["metadata"]["name"]] = None
            if offer.snapshot_classes:
                continue
        names = _candidates(offer.snapshot_classes, driver, _IS_DEFAULT)
        if not names:
            raise NoSnapshots(
                f'volume "{volume}" is on the storage class {storage_class or "(none)"}, which has no snapshots: '
                "no VolumeSnapshotClass names its driver. "
                f"`gridwire snapshot create {application} NAME --copy` makes a copy while the application is stopped, "
                "and `gridwire volume move` takes a volume to other storage"
            )
        if len(names) > 1:
            raise GridwireError(
                f"the driver {driver} has the VolumeSnapshotClasses {', '.join(names)}; "
                f'give exactly one of them the annotation {_IS_DEFAULT}: "true"'
            )
        classes[claim["metadata"]["name"]] = names[0]
    is_group = len(drivers) == 1 and len(claims) > 1
    groups = _candidates(offer.group_classes or (), drivers.pop(), _IS_DEFAULT_GROUP) if is_group else []
    return Choice(classes, groups[0] if len(groups) == 1 else None)


def _candidates(classes: Sequence[Object], driver: str | None, is_default: str) -> list[str]:
    own = [each for each in classes if each["driver"] == driver]
    defaults = [each for each in own if annotation(each, is_default) == "true"]
    return sorted(each["metadata"]["name"] for each in defaults or own)
