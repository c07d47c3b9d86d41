"""One pass over a valid Application, from top to bottom."""

from collections.abc import Sequence

from gridwire.compiler.topology import Topology
from gridwire.manifests import records
from gridwire.manifests.render import Manifests, stop_levels
from gridwire.manifests.services import follows_probe
from gridwire.model import kinds
from gridwire.model.ledger import Ledger
from gridwire.model.status import InstanceStatus
from gridwire.planner import metering, power, schedule, slas
from gridwire.planner.actions import Action, Poll
from gridwire.planner.desired import with_reset
from gridwire.planner.disks import Disks
from gridwire.planner.healing import Healer
from gridwire.planner.instance_status import instance_status, secret_texts
from gridwire.planner.inventory import Inventory, removal
from gridwire.planner.observed import Observed
from gridwire.planner.pruning import Pruning
from gridwire.planner.requests import Requests
from gridwire.planner.views import View, view_of


class Reconciliation:
    def __init__(
        self,
        observed: Observed,
        topology: Topology,
        manifests: Manifests,
        ledger: Ledger,
        now: float,
        at_once: bool = False,
    ) -> None:
        """`at_once` waits for nothing, which shows all that an edit will come to."""
        self._topology = topology
        self._now = now
        inventory = self.inventory = Inventory(observed)
        requests = Requests.of(observed.application)
        is_running = topology.spec.state == "Running"
        views = self.views = [
            view_of(machine, is_running, inventory, observed, requests, ledger.restarts, now)
            for machine in manifests.machines
        ]
        self.disks = Disks(topology, inventory, ledger.initialised, views)
        self.needs_approval = topology.spec.update_policy == "Manual" and topology.revision not in (
            requests.approved,
            ledger.approved,
        )

        if not at_once:
            self._hold_for_disks(schedule.disk_conflicts(views, inventory, observed.neighbours))
            schedule.hold_starts(views, topology)
            schedule.hold_stops(views)
        rollout = schedule.Rollout(views, ledger.rolling, self.needs_approval)
        self.decisions = slas.decide(views, ledger, now)
        self.healer = Healer(views, topology, ledger.healing, observed.silences, now)

        supports = [
            *self.disks.actions,
            *(action for obj in manifests.shared for action in inventory.ensure(obj)),
        ]
        machines: list[Action] = []
        for view in views:
            is_idle = not view.is_on and not view.current_vmi and not self.needs_approval and not view.held_by
            may_change = (
                at_once or is_idle or view in rollout.turns or (bool(view.request) and not view.is_on)
            )
            supports += power.config_actions(view, may_change, inventory, self.disks.initialised)
            machines += power.machine_actions(view, may_change, inventory, now)
            if may_change and view.wanted and view.needs_boot:
                machines += power.restart_actions(view, inventory)
            elif view.revival and view.vmi:
                machines += removal(view.vmi, "restart", view.revival)

        inventory.wanted |= {
            (kinds.CONFIG_MAP, topology.names.ledger),
            (kinds.SECRET, topology.names.generated),
        }
        waits = schedule.APPROVAL if self.needs_approval else schedule.undrained(views, topology)
        self.pruning = Pruning(inventory, waits, requests.reclone, at_once)

        # The values come before the ledger that lists them, and the ledger before anything that it accounts for.
        secret = records.generated_object(topology.generated, topology.names)
        self.stages = [
            inventory.ensure(secret, "record") if topology.generated else [],
            inventory.ensure(
                records.ledger_object(self._next_ledger(ledger, rollout), topology.names), "record"
            ),
            supports,
            machines,
            self.pruning.actions,
        ]

    def _hold_for_disks(self, conflicts: dict[View, str]) -> None:
        for view in self.views:
            unusable = (self.disks.unusable.get(disk.claim.name) for disk in view.machine.instance.disks)
            if view.wanted and (trouble := next(filter(None, unusable), None) or conflicts.get(view)):
                if view.is_on:
                    view.held_by = trouble.removeprefix("waits for ") if view.needs_boot else ""
                else:
                    view.blocker = trouble

    def _next_ledger(self, ledger: Ledger, rollout: schedule.Rollout) -> Ledger:
        topology, decisions, healer = self._topology, self.decisions, self.healer
        allocations = topology.allocations
        if decisions.replicas:
            allocations = allocations.model_copy(
                update={"replicas": allocations.replicas | decisions.replicas}
            )
        for disk in (disk for view in healer.discarded for disk in view.machine.instance.disks):
            is_scratch = disk.claim.role == "class" and disk.claim.instance and not disk.claim.retain
            if is_scratch and (volume := self.inventory.get(kinds.DATA_VOLUME, disk.claim.name)):
                allocations = with_reset(allocations, volume)
        is_staging = self.needs_approval and (
            self.pruning.leaving or any(view.is_stale for view in self.views)
        )
        approved = ledger.approved if is_staging else topology.revision
        running = {vmi["metadata"]["uid"] for view in self.views if (vmi := view.current_vmi)}
        restarts = healer.restarts | decisions.restarts | ledger.restarts
        return Ledger(
            allocations=allocations,
            initialised=sorted(self.disks.initialised),
            rolling=rollout.rolling,
            stop_levels=stop_levels(topology),
            approved=approved if topology.spec.update_policy == "Manual" else "",
            breaches=decisions.breaches,
            handled=decisions.handled,
            healing=healer.history,
            restarts={uid: cause for uid, cause in restarts.items() if uid in running},
        )

    def instance_statuses(self) -> list[InstanceStatus]:
        behind_probe = {
            name for each in self._topology.endpoints if follows_probe(each) for name in each.instances
        }
        secrets = secret_texts(self.views)
        return [
            instance_status(view, self.inventory, behind_probe, secrets, self._now) for view in self.views
        ]

    def polls(self) -> list[Poll]:
        return [
            Poll(
                view.vmi["metadata"]["uid"],
                view.name,
                view.address,
                urgent=view.wanted and not view.is_settled and not (view.ready and view.is_stale),
                watched=bool(view.group.member.scaling and view.group.member.scaling.slas),
                passes_probe=view.passes_probe,
            )
            for view in self.views
            if view.vmi and view.address and not view.group.is_sealed
        ]

    def wake_in(self) -> float | None:
        times: Sequence[float | None] = [
            *self.healer.deadlines,
            *(moment for view in self.views for moment in (view.start_deadline, view.ready_at)),
        ]
        if any(view.report for view in self.views):
            times = [*times, self._now + metering.CHECKPOINT_SECONDS]
        return min((moment - self._now for moment in times if moment and moment > self._now), default=None)
