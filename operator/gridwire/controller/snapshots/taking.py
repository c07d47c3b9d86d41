"""Takes one ApplicationSnapshot from where its status says it is to Ready or Failed."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from typing import Any

from gridwire.controller.kits import Kits
from gridwire.controller.logs import log
from gridwire.controller.queue import Key
from gridwire.controller.snapshots.guests import Guests
from gridwire.controller.snapshots.volumes import Volumes
from gridwire.errors import GridwireError
from gridwire.kube.children import read_children
from gridwire.kube.client import Client
from gridwire.kube.errors import Unavailable, Unreachable
from gridwire.kube.snapshots import lost_part, read_classes
from gridwire.manifests import snapshots
from gridwire.model import kinds
from gridwire.model.faults import Place
from gridwire.model.kinds import Object
from gridwire.model.objects import epoch, timestamp
from gridwire.model.parsing import parse
from gridwire.model.settings import Settings
from gridwire.model.snapshot import ApplicationSnapshotSpec, ApplicationSnapshotStatus, status_of
from gridwire.planner.conditions import Verdict, some, status_with
from gridwire.planner.desired import read_records
from gridwire.planner.observe import observe, volume_of
from gridwire.planner.observed import Observed
from gridwire.planner.snapshots import consistency, drivers, taking
from gridwire.planner.snapshots.consistency import State
from gridwire.planner.snapshots.taking import NotYet, Subject

PENDING_SECONDS = 600
RECHECK_SECONDS = 600
"""No watch tells of a VolumeSnapshot that someone has deleted."""
_RESTORED_BY_VELERO = "velero.io/restore-name"


class Taker:
    def __init__(self, kube: Client, kits: Kits, settings: Settings, snapshot: Object) -> None:
        self._kube = kube
        self._kits = kits
        self._settings = settings
        self._snapshot = snapshot
        self._metadata = snapshot["metadata"]
        self._namespace = self._metadata["namespace"]
        self._volumes = Volumes(kube, snapshot)
        self._status = status_of(snapshot)

    async def advance(self, turn: contextlib.AbstractAsyncContextManager[object]) -> float | None:
        """Returns when to look again. Only one snapshot of an application has the `turn` at a time."""
        if self._status.phase == "Failed":
            return None
        if self._status.phase in ("Ready", "Damaged"):
            await self._check()
            return RECHECK_SECONDS
        waited = time.time() - epoch(self._metadata["creationTimestamp"])
        try:
            if self._status.phase == "Cutting":
                await self._release_guests()
                raise GridwireError("the operator was interrupted while it took the snapshot")
            if self._status.phase != "Finishing":
                async with turn:
                    await self._take(waited)
            if self._spec.method == "Snapshot":
                self._note(volumes=await self._volumes.until_usable(self._status.volumes))
            await self._check()
        except NotYet as error:
            if waited < PENDING_SECONDS:
                await self._tell("Pending", str(error))
                return min(0.5 + waited / 10, 10)
            await self._fail(f"it gave up after {PENDING_SECONDS // 60} minutes: it {error}")
        except GridwireError as error:
            if isinstance(error, Unavailable | Unreachable) and self._status.phase != "Cutting":
                raise
            await self._fail(str(error))
        return RECHECK_SECONDS

    @property
    def _spec(self) -> ApplicationSnapshotSpec:
        return parse(
            ApplicationSnapshotSpec,
            self._snapshot["spec"],
            Place(f"ApplicationSnapshot/{self._metadata['name']}", "spec"),
        )

    async def _take(self, waited: float) -> None:
        spec = self._spec
        if _RESTORED_BY_VELERO in self._metadata.get("labels", ()):
            raise GridwireError(
                "Velero has restored this object without its data; taking it now would give another day's"
            )
        taking.timeouts(spec)
        subject, writers = await self._observe(waited)
        if spec.method == "Copy":
            await self._copy(subject, writers)
        else:
            await self._cut(subject, writers)
        await self._tell("Finishing", "The volumes have been taken, and the storage is making them usable")

    async def _cut(self, subject: Subject, writers: taking.Writers) -> None:
        offer = drivers.Offer(*await read_classes(self._kube))
        choice = drivers.choose(self._spec.application, subject.claims, offer)
        guests = self._guests(subject)
        self._judge(subject.others | guests.states)
        async with self._recorded(subject), self._volumes.prepared(subject.volumes, choice) as wanted:
            try:
                async with guests.quiesced():
                    self._judge(subject.others | guests.states)
                    async with guests.frozen():
                        moment = timestamp(time.time())
                        await self._volumes.cut(wanted)
                    await self._check_writers(subject, writers)
            finally:
                self._note(notes=guests.notes)
        skew = taking.skew_note(subject, subject.others | guests.states, bool(choice.group_class))
        self._note(
            time=moment,
            volumes=subject.volumes,
            frozen_milliseconds=round(guests.frozen_seconds * 1000),
            notes=[*subject.notes, *skew, *guests.notes],
        )

    async def _copy(self, subject: Subject, writers: taking.Writers) -> None:
        states = subject.others | {
            each.instance: each.state for each in subject.participants if each.has_data
        }
        if running := [
            name for name, state in states.items() if state is not State.OFF and subject.written[name]
        ]:
            raise NotYet(f"waits for these to be stopped, as the method Copy needs: {some(running)}")
        self._judge({name: state for name, state in states.items() if state is State.OFF})
        moment = timestamp(time.time())
        async with self._recorded(subject):
            volumes = await self._volumes.copy(subject.volumes)
            await self._check_writers(subject, writers)
        self._note(time=moment, volumes=volumes, notes=list(subject.notes))

    @contextlib.asynccontextmanager
    async def _recorded(self, subject: Subject) -> AsyncIterator[None]:
        """The status goes first, so that a new leader knows that there may be something to undo."""
        self._note(revision=subject.revision)
        await self._tell("Cutting", "The volumes are being taken")
        await self._kube.create(
            kinds.SECRET, self._namespace, snapshots.record_object(self._snapshot, subject.record)
        )
        yield

    def _judge(self, states: dict[str, State]) -> None:
        level, cause, instances = consistency.judge(states)
        if consistency.is_worse(level, least := self._spec.minimum_consistency):
            raise GridwireError(
                f"its consistency would be {level}, and the minimumConsistency is {least}: {cause}"
            )
        self._note(consistency=level, consistency_cause=cause, instances=instances)

    async def _observe(self, waited: float) -> tuple[Subject, taking.Writers]:
        """All is read live: a snapshot must not be judged by what a cache remembers."""
        name = self._spec.application
        if not (application := await self._kube.find(kinds.APPLICATION, self._namespace, name)):
            raise NotYet(f'waits for the Application "{name}", which does not exist')
        observed = Observed(application, await read_children(self._kube, self._namespace, name))
        facts, past = observe(observed, time.time()), read_records(observed)
        topology = await asyncio.to_thread(taking.active_topology, observed, self._settings)
        borrowed = {
            claim.name: volume_of(found, None)
            for claim in topology.claims
            if claim.role == "existing"
            and (found := await self._kube.find(kinds.CLAIM, self._namespace, claim.name))
        }
        subject = taking.subject_of(application, facts, past, topology, borrowed, waited)
        machines = [each for kind in (kinds.VM, kinds.VMI) for each in observed.children[kind].values()]
        return subject, taking.writers(machines, subject)

    async def _check_writers(self, subject: Subject, before: taking.Writers) -> None:
        children = await read_children(
            self._kube, self._namespace, self._spec.application, (kinds.VM, kinds.VMI)
        )
        after = taking.writers([each for of_kind in children.values() for each in of_kind.values()], subject)
        if changed := sorted({name for name, _ in before ^ after}):
            raise GridwireError(f"these started or stopped while it was being taken: {some(changed)}")

    def _guests(self, subject: Subject) -> Guests:
        uid, timeouts = self._metadata["uid"], taking.timeouts(self._spec)
        return Guests(self._kube, self._kits, self._namespace, uid, subject.participants, timeouts)

    async def _release_guests(self) -> None:
        """Their timers would do it too, but later."""
        with contextlib.suppress(GridwireError):
            subject, _ = await self._observe(PENDING_SECONDS)
            await self._guests(subject).release()

    async def _check(self) -> None:
        held = self._snapshot | {"status": self._status.model_dump(exclude_none=True)}
        if not (lost := await lost_part(self._kube, held, snapshots.record_name(self._snapshot))):
            await self._tell(
                "Ready", f"Its consistency is {self._status.consistency}: {self._status.consistency_cause}"
            )
        elif self._status.phase == "Finishing":
            raise GridwireError(lost)
        else:
            await self._tell("Damaged", lost)

    async def _fail(self, cause: str) -> None:
        await self._volumes.discard()
        self._status = ApplicationSnapshotStatus(notes=self._status.notes)
        await self._tell("Failed", cause)
        key = Key(kinds.APPLICATION_SNAPSHOT, self._namespace, self._metadata["name"])
        log.warning("snapshot failed", extra=key.log_fields | {"error": cause})

    def _note(self, **fields: Any) -> None:
        self._status = self._status.model_copy(update=fields)

    async def _tell(self, phase: str, message: str) -> None:
        self._note(phase=phase)
        verdict = Verdict(
            "Ready" if phase == "Ready" else "Stalled" if phase in ("Failed", "Damaged") else "Reconciling",
            phase,
            message,
        )
        status = self._status.model_dump(exclude_defaults=True) | status_with(
            self._snapshot, verdict, time.time()
        )
        if status != self._snapshot.get("status"):
            # A label that someone adds meanwhile must not fail it, and another snapshot of this name must not get it.
            before = dict.fromkeys(self._snapshot.get("status", ()))
            changes = {"metadata": {"uid": self._metadata["uid"]}, "status": before | status}
            self._snapshot = await self._kube.patch(
                kinds.APPLICATION_SNAPSHOT,
                self._namespace,
                self._metadata["name"],
                changes,
                subresource="status",
            )
