"""Why something waits. Every step gives a Reason, and only this module turns one into words."""

from dataclasses import dataclass
from enum import Enum

OUT_OF_SERVICE = "node.kubernetes.io/out-of-service"


class Cause(Enum):
    APPROVAL = "waits for `gridwire approve`"
    TURN = "waits for {subject}"
    UNPROVEN = (
        "waits for {subject}, which was stopped before it was ready with this change; "
        "start it, or correct the edit"
    )
    START_ORDER = "waits for {subject} to be ready"
    STOP_ORDER = "waits for {subject} to stop"
    PREDECESSOR = "waits for {subject}, which it replaces, to go"
    CLAIM_IN_USE = 'waits for {subject} to let go of volume "{detail}"'
    CLAIM_ABSENT = 'volume "{subject}" names the claim {detail}, which does not exist'
    ATTACHMENT_ABSENT = 'network "{subject}" names the attachment {detail}, which does not exist'
    VOLUME_MISSING = (
        'volume "{subject}" held data and its claim {detail} is gone; '
        "restore it, or accept the loss with `gridwire volume purge`"
    )
    VOLUME_LOCKED = (
        'volume "{subject}" is locked by {detail}; if that was cut short, run `gridwire volume release`'
    )
    VOLUME_DELETING = 'volume "{subject}" is being deleted'
    VOLUME_UNMADE = 'waits for volume "{subject}" to be made'
    VOLUME_FAILING = "DataVolume {subject}: {detail}"
    QUOTA = "the quota {subject} has no room for its next boot: {detail}"
    NO_NODE = "no node could take it once it stopped: {detail}"
    UNCHECKED = "cannot read {subject} to check its next boot: {detail}"
    REFUSED = "{detail}"
    NAME_TAKEN = "Gridwire did not create, and will not touch: {subject}"
    HANDOVER = "waits for `gridwire handover {detail}` to end the VirtualMachine {subject}"
    NO_REVISION = "waits for a revision to be made from"
    NODE_LOST = (
        "its node {subject} is not ready, and its guest may still run there; waits for the node to return, "
        "or, once it is powered off, for `kubectl taint node {subject} "
        + OUT_OF_SERVICE
        + "=nodeshutdown:NoExecute`"
    )
    NODE_FENCED = "its node {subject} is out of service; waits for Kubernetes to remove its pod"
    DRAIN_BLOCKED = (
        "holds up the drain of {subject}: {detail} cannot migrate and has onDrain: Block; restart or stop it"
    )
    DRAIN_UNSAFE = "holds up the drain of {subject}: {detail}"
    DRAIN_TURN = "leaves {subject} once {detail} serves"
    BALANCER = "leaves {subject} once {detail} has stopped sending to it"
    MIGRATION_FAILED = "a migration from {subject} failed, and is tried again: {detail}"
    MOVING_TOGETHER = "leaves {subject} with the instances that must share its node, which stop in order"


@dataclass(frozen=True, slots=True)
class Reason:
    cause: Cause
    subject: str = ""
    detail: str = ""

    def __str__(self) -> str:
        return self.cause.value.format(subject=self.subject, detail=self.detail)

    @property
    def is_outside(self) -> bool:
        """It passes when someone else acts, and not as the application gets on."""
        return self.cause not in _INSIDE


_INSIDE = (
    Cause.TURN,
    Cause.START_ORDER,
    Cause.STOP_ORDER,
    Cause.PREDECESSOR,
    Cause.VOLUME_UNMADE,
    Cause.MOVING_TOGETHER,
)
