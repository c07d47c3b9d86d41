"""Service levels: when to scale, restart, run an operation or only tell."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from gridwire.compiler.topology import Group
from gridwire.model import units
from gridwire.model.ledger import Ledger
from gridwire.model.scaling import Scaling, Sla
from gridwire.planner.actions import Event, Operation
from gridwire.planner.rollout import by_group
from gridwire.planner.views import View


@dataclass(slots=True)
class Decisions:
    breaches: dict[str, int] = field(default_factory=dict)
    handled: dict[str, int] = field(default_factory=dict)
    replicas: dict[str, int] = field(default_factory=dict)
    restarts: dict[str, str] = field(default_factory=dict)
    operations: list[Operation] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


def decide(views: Sequence[View], ledger: Ledger, now: float) -> Decisions:
    """Each new sample brings another call, so nothing here needs a timer."""
    judge = _Judge(ledger, int(now))
    for group, replicas in by_group(view for view in views if view.wanted).items():
        if scaling := group.member.scaling:
            judge.scale(group, scaling, replicas)
            for index, sla in enumerate(scaling.slas):
                for view in replicas if sla.handler != "scale" else ():
                    judge.handle(view, scaling, index, sla)
    return judge.decisions


def _sample(view: View, metric: str) -> float | None:
    return view.report.metrics.get(metric) if view.report and view.ready else None


def _passed(sla: Sla, value: float | None) -> str | None:
    if value is not None and sla.high is not None and value > sla.high:
        return f"{sla.metric} is {value:.4g}, above {sla.high:g}"
    if value is not None and sla.low is not None and value < sla.low:
        return f"{sla.metric} is {value:.4g}, below {sla.low:g}"
    return None


class _Judge:
    def __init__(self, ledger: Ledger, now: int) -> None:
        self._ledger = ledger
        self._now = now
        self.decisions = Decisions()

    def _has_lasted(self, key: str, sla: Sla) -> bool:
        """A breach that is not noted again in a pass is over."""
        since = self.decisions.breaches[key] = self._ledger.breaches.get(key, self._now)
        return self._now - since >= units.seconds(sla.duration)

    def _is_cooling(self, subject: str, scaling: Scaling) -> bool:
        last = self._ledger.handled.get(subject)
        if last is None or self._now - last >= units.seconds(scaling.cooldown):
            return False
        self.decisions.handled[subject] = last
        return True

    def scale(self, group: Group, scaling: Scaling, replicas: Sequence[View]) -> None:
        count = group.replicas
        fewer, more = max(count - scaling.step, scaling.min), min(count + scaling.step, scaling.max)
        ups, downs = [], []
        for index, sla in enumerate(scaling.slas):
            if sla.handler != "scale":
                continue
            samples = [value for view in replicas if (value := _sample(view, sla.metric)) is not None]
            mean = statistics.fmean(samples) if samples else 0
            is_high = bool(samples) and sla.high is not None and mean > sla.high and more > count
            if is_high and self._has_lasted(f"{group.path}/{index}/high", sla):
                ups.append(_passed(sla, mean))
            # Down only on every replica's word, and not if the rest would then pass the high mark.
            has_room = (
                len(samples) == count
                and fewer < count
                and (sla.high is None or mean * count / fewer <= sla.high)
            )
            if sla.low is not None:
                is_low = has_room and mean < sla.low and self._has_lasted(f"{group.path}/{index}/low", sla)
                downs.append(_passed(sla, mean) if is_low else None)
            elif not has_room:
                downs.append(None)
        if self._is_cooling(group.path, scaling):
            return
        # A replica that is still starting is capacity on its way.
        is_growing = not replicas[-1].ready and len(replicas) > scaling.min
        if ups and not is_growing:
            self._resize(group, more, "ScaledUp", ups[0])
        elif downs and all(downs):
            self._resize(group, fewer, "ScaledDown", downs[0])

    def _resize(self, group: Group, count: int, reason: str, cause: str | None) -> None:
        decisions = self.decisions
        decisions.replicas[group.path] = count
        decisions.handled[group.path] = self._now
        decisions.breaches = {
            key: since for key, since in decisions.breaches.items() if not key.startswith(f"{group.path}/")
        }
        decisions.events.append(
            Event(reason, f"{group.path} goes from {group.replicas} to {count} replicas: {cause}")
        )

    def handle(self, view: View, scaling: Scaling, index: int, sla: Sla) -> None:
        subject, decisions = f"{view.name}/{index}", self.decisions
        is_cooling = self._is_cooling(subject, scaling)
        cause = _passed(sla, _sample(view, sla.metric))
        if not cause or not self._has_lasted(f"{subject}/mark", sla) or is_cooling or not view.vmi:
            return
        decisions.handled[subject] = self._now
        decisions.events.append(Event("ServiceLevelBreached", f"{view.name}: {cause}", warning=True))
        if sla.handler == "restart":
            decisions.restarts[view.vmi.uid] = cause
        elif (
            view.vmi.address
            and sla.operation in (guest := (view.own or view.machine).instance.guest).operations
        ):
            assert sla.operation
            timeout = units.seconds(guest.operations[sla.operation].timeout)
            decisions.operations.append(
                Operation(view.name, view.vmi.address, sla.operation, guest.token, timeout)
            )
