"""Replaces guests that have hung, and replicas that miss their start timeout. The kit heals dead services."""

from collections.abc import Mapping, Sequence

from gridwire.compiler.topology import Topology, ToServers
from gridwire.model.ledger import Healing
from gridwire.model.objects import condition, epoch
from gridwire.planner.actions import Event
from gridwire.planner.views import View

SILENCE = 120
_FIRST_BACK_OFF = 60
_LONGEST_BACK_OFF = 3600


class Healer:
    def __init__(
        self,
        views: Sequence[View],
        topology: Topology,
        history: Mapping[str, Healing],
        silences: Mapping[str, float],
        now: float,
    ) -> None:
        self.history: dict[str, Healing] = {}
        self.restarts: dict[str, str] = {}
        self.discarded: list[View] = []
        self.events: list[Event] = []
        self.deadlines: list[float] = []
        serving = {view.group for view in views if view.ready}
        starved = {
            end.group
            for end, link in topology.links.items()
            if isinstance(link, ToServers)
            and end.terminal.mandatory
            and not any(each.group in serving for each in link.ends)
        }
        for view in views:
            past = history.get(view.name)
            if past and now - past.last < 2 * _LONGEST_BACK_OFF:
                self.history[view.name] = past
            if view.wanted and view.is_running and not view.ready and not (view.request or view.revival):
                self._examine(view, silences, view.group in starved, now)

    def _examine(self, view: View, silences: Mapping[str, float], is_starved: bool, now: float) -> None:
        assert view.vmi
        uid, probe = view.vmi["metadata"]["uid"], condition(view.vmi, "Ready")
        if condition(view.vmi, "Paused").get("status") == "True":
            return
        is_replica = view.group.replicas > 1 or view.group.member.scaling is not None
        is_hung = uid in silences and probe.get("status") == "False" and view.report is None
        if is_hung:
            # The kubelet must agree, or a network fault on the operator's side would reboot healthy guests.
            due = max(silences[uid], epoch(probe.get("lastTransitionTime"))) + SILENCE
            cause = "the guest has stopped answering"
        elif is_replica and not is_starved and view.start_deadline is not None:
            due, cause = view.start_deadline, f"it missed its start timeout of {view.start_timeout} s"
        else:
            return
        past = self.history.get(view.name)
        if past:
            due = max(due, past.last + min(_FIRST_BACK_OFF << min(past.attempts - 1, 16), _LONGEST_BACK_OFF))
        if now < due:
            self.deadlines.append(due)
            return
        self.history[view.name] = Healing(attempts=past.attempts + 1 if past else 1, last=int(now))
        self.restarts[uid] = cause
        self.discarded += [] if is_hung else [view]
        self.events.append(Event("Replacing", f"{view.name}: {cause}", warning=True))
