"""The order and the delays of a collection's start and stop."""

from collections.abc import Mapping

from gridwire.importers.drafts import Notes
from gridwire.importers.xml_tree import Node
from gridwire.model import units
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.kinds import Object

_USUAL_TIMEOUT = units.seconds(ApplianceClassSpec.model_fields["start_timeout"].default)


def apply_startup(
    collection: Node, entities: Mapping[str, tuple[Object, list[Object]]], notes: Notes
) -> None:
    """Each entity is given as its member, and the specs of the classes in it that start last."""
    for item in collection.each("StartupSection", "Item"):
        if item.get("id") not in entities:
            item.dismiss()
            notes.add(
                item.line,
                f'not carried over: the start of "{item.get("id")}", which is not in the collection',
            )
            continue
        member, last_classes = entities[item.get("id")]
        if (order := item.number("order")) is not None:
            member["startOrder"] = order
        if item.get("startAction") == "none":
            member["standby"] = True
        if delay := item.number("startDelay"):
            for spec in last_classes:
                _hold(spec, delay)
        if item.flag("waitingForGuest"):
            notes.add(
                item.line,
                "the next guests wait out the whole startDelay; readiness.guestAgent ends it sooner",
            )
        # With no delay, the usual time to shut down applies: cutting the power at once could cost data.
        if delay := item.number("stopDelay"):
            member["stopTimeout"] = f"{delay}s"
        if (action := item.get("stopAction")) not in ("", "guestShutdown"):
            notes.add(
                item.line, f"stopAction {action} becomes a shutdown, with the power cut after stopTimeout"
            )


def _hold(spec: Object, delay: int) -> None:
    """Whatever starts next waits until this class is ready."""
    delay = max(delay, int(spec.get("readiness", {}).get("delay", "0").removesuffix("s")))
    spec["readiness"] = {"delay": f"{delay}s"}
    if 2 * delay > _USUAL_TIMEOUT:
        spec["startTimeout"] = f"{delay + _USUAL_TIMEOUT}s"
