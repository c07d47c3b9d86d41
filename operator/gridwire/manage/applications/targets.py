"""Which instances a name on the command line means."""

import re
from collections.abc import Collection, Sequence

from gridwire.errors import GridwireError
from gridwire.model.faults import suggestion

_STEP = r"([A-Za-z][\w-]*)(?:\.(\d{1,9}))?"

Target = str | Sequence[str] | None
"""One name, several, or None for every instance."""


def select(instances: Collection[str], target: Target) -> list[str]:
    """`web` is every replica or copy of the member, and `web.0` the first alone.

    The first copy of an assembly has no number in its instances' names, so `seat.0.desk` is `seat.desk`.
    """
    if target is None:
        return sorted(instances, key=order)
    if not isinstance(target, str):
        found = (
            name for each in target for name in ([each] if each in instances else select(instances, each))
        )
        return sorted(set(found), key=order)
    is_path = re.fullmatch(rf"{_STEP}(?:\.{_STEP})*", target)
    wanted = re.findall(_STEP, target)
    if is_path and (inside := [name for name in instances if _lies_in(name, wanted)]):
        return sorted(inside, key=order)
    paths = {".".join(name.split(".")[:end]) for name in instances for end in range(1, name.count(".") + 2)}
    raise GridwireError(f'no instance or member "{target}"{suggestion(target, sorted(paths))}')


def select_one(instances: Collection[str], target: str | None) -> str:
    found = select(instances, target)
    if len(found) == 1:
        return found[0]
    if not found:
        raise GridwireError("the Application has no instance yet")
    shown = ", ".join(found[:8]) + (", ..." if len(found) > 8 else "")
    raise GridwireError(f"name one of these {len(found)} instances: {shown}")


def of_member(instances: Collection[str], member: str) -> list[str]:
    """In every copy of the assemblies on its path, where `select` takes only the first. "" has them all."""
    wanted = [name for name, _ in order(member)]
    return [
        each for each in select(instances, None) if [name for name, _ in order(each)][: len(wanted)] == wanted
    ]


def order(instance: str) -> list[tuple[str, int]]:
    return [(name, int(number or 0)) for name, number in re.findall(_STEP, instance)]


def _lies_in(instance: str, wanted: list[tuple[str, str]]) -> bool:
    steps = order(instance)[: len(wanted)]
    if steps and not wanted[-1][1]:
        steps[-1] = (steps[-1][0], 0)
    return steps == [(name, int(number or 0)) for name, number in wanted]
