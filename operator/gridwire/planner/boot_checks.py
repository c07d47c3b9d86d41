"""What stands in the way of an instance's next boot."""

from collections.abc import Iterator, Mapping, Set

from gridwire.manifests.machines import Machine
from gridwire.planner import preflight, quotas, storage
from gridwire.planner.facts import Facts, Vmi
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.storage import Storage, Users
from gridwire.planner.surroundings import Surroundings, Unreadable


def claims_of(machine: Machine) -> dict[str, bool]:
    return {disk.claim.name: not disk.read_only for disk in machine.instance.disks}


def first(reasons: Iterator[Reason]) -> Reason | None:
    try:
        return next(reasons, None)
    except Unreadable as unreadable:
        return unreadable.reason


class BootChecks:
    def __init__(self, facts: Facts, bound: Storage, surroundings: Surroundings, backend: str = "") -> None:
        self._facts = facts
        self._storage = bound
        self._surroundings = surroundings
        self._backend = backend
        self.users = Users(facts, bound.claims, surroundings)

    def before_power_on(self, vm: str, claims: Mapping[str, bool], machine: Machine | None) -> Reason | None:
        """A boot that is let through counts as having its claims from then on."""
        reason = first(self._to_boot(vm, claims, machine)) or self.own_rival(vm, claims)
        if reason is None:
            self.users.add(vm, claims)
        return reason

    def before_stopping(
        self, machine: Machine, stopping: Vmi | None, is_serving: bool, is_foreseen: bool = False
    ) -> Reason | None:
        """`stopping` has to stop for the machine to boot. Rivals within the Application are the caller's to weigh.

        `is_foreseen` looks past the volumes that are yet to be made.
        """
        reason = first(self._to_boot(machine.instance.vm_name, claims_of(machine), machine))
        if reason or not (stopping and is_serving):
            return reason
        return first(each for each in self._to_stop(machine, stopping) if each.is_outside or not is_foreseen)

    def before_handover(self, machine: Machine, adopted: str) -> Reason | None:
        """The VirtualMachine that it adopts is no rival, since the handover ends that."""
        reasons = self._to_boot(machine.instance.vm_name, claims_of(machine), machine)
        others = (each for each in reasons if (each.cause, each.subject) != (Cause.CLAIM_IN_USE, adopted))
        return first(others) or self.admission(machine)

    def admission(self, machine: Machine) -> Reason | None:
        """For a stop that comes before its VirtualMachine is written. Otherwise the write itself is the check."""
        error = preflight.dry_run(machine, self._facts, self._surroundings).error
        return Reason(Cause.REFUSED, machine.instance.name, error) if error else None

    def own_rival(self, vm: str, claims: Mapping[str, bool]) -> Reason | None:
        return next(self._in_use(self.users.own_rivals(vm, claims)), None)

    def unusable(self, claims: Mapping[str, bool], vm: str = "") -> Reason | None:
        return next(filter(None, map(self._storage.unusable.get, (*claims, storage.state_of(vm)))), None)

    def _to_boot(self, vm: str, claims: Mapping[str, bool], machine: Machine | None) -> Iterator[Reason]:
        yield from filter(None, [self.unusable(claims)])
        # A TPM that is only on its way to this machine arrives once the guest that has it stops.
        if (state := self.unusable({}, vm)) and state.is_outside:
            yield state
        new: Set[str] = set()
        for name in claims.keys() - self._facts.volumes.keys():
            claim = self._storage.claims.get(name)
            if claim and claim.role != "existing":
                new |= {name}
            elif self._surroundings.lacks_claim(name):
                yield Reason(Cause.CLAIM_ABSENT, self._volume(name), name)
            elif volume := self._surroundings.volume(name):
                yield from filter(None, [storage.unavailability(self._volume(name), volume, self._facts)])
        yield from self._in_use(self.users.outside_rivals(vm, claims, new))
        if machine:
            yield from preflight.attachments(machine, self._surroundings)

    def _to_stop(self, machine: Machine, stopping: Vmi) -> Iterator[Reason]:
        for disk in machine.instance.disks:
            reason = storage.unreadiness(disk.claim, self._facts) if disk.claim.role != "existing" else None
            # CDI clones no claim that is mounted, so a clone of its own disk begins only once it has stopped.
            source = disk.claim.source.pvc if disk.claim.source else None
            waits_for_it = (
                source and source.name in stopping.booted.claims and disk.claim.name in self._facts.volumes
            )
            if reason and (reason.is_outside or not waits_for_it):
                yield reason
        yield from quotas.shortages(machine.vm, stopping.body, self._surroundings)
        yield from preflight.nodes(machine, stopping, self._backend, self._facts, self._surroundings)

    def _in_use(self, rivals: Iterator[tuple[str, str]]) -> Iterator[Reason]:
        return (Reason(Cause.CLAIM_IN_USE, rival, self._volume(claim)) for rival, claim in rivals)

    def _volume(self, claim: str) -> str:
        known = self._storage.claims.get(claim) or self._facts.volumes.get(claim)
        return known.volume if known else claim
