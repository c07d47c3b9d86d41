"""Finds scripts that cannot run. The operator does not look, since it must not stop a class that works."""

import functools
import re
import subprocess
from collections.abc import Iterable, Iterator, Set

from gridwire.model import kinds
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.application import ApplicationSpec
from gridwire.model.assembly import AssemblySpec
from gridwire.model.faults import Fault, Invalid, Place
from gridwire.model.kinds import Object
from gridwire.model.parsing import parse
from gridwire.model.structure import Interior

_SPECS: dict[str, type[ApplianceClassSpec | Interior]] = {
    kinds.APPLIANCE_CLASS.name: ApplianceClassSpec,
    kinds.ASSEMBLY.name: AssemblySpec,
    kinds.APPLICATION.name: ApplicationSpec,
}
_PLACEHOLDER = re.compile(r"\{\{-?\s*([A-Za-z_]\w*)[^{}\n]{0,200}\}\}")
_TEMPLATE_VARIABLES = {"properties", "terminals", "instance", "application", "volumes"}
_SH_LINE = re.compile(r"#! *\S*/(?:env +)?sh\s")
_COMPLAINT = re.compile(r"(?:line )?([0-9]+): (?:syntax error:? ?)?(.*)", re.IGNORECASE)


def check_scripts(objects: Iterable[Object]) -> tuple[list[Fault], list[Fault]]:
    """Faults, and warnings about what may be meant for another program."""
    faults: list[Fault] = []
    warnings: list[Fault] = []
    for obj in (obj for obj in objects if obj["kind"] in _SPECS):
        origin = Place(f"{obj['kind']}/{obj['metadata']['name']}", "spec")
        try:
            spec = parse(_SPECS[obj["kind"]], obj["spec"], origin)
        except Invalid as invalid:
            faults += invalid.faults
            continue
        for place, script, properties in _scripts(spec, origin):
            if problem := _syntax_error(script):
                faults.append(Fault(*place, problem))
            for match in _PLACEHOLDER.finditer(script):
                message = f"{match[0]} stays as it is, because a script is not a template"
                if match[1] in _TEMPLATE_VARIABLES or match[1] in properties:
                    faults.append(Fault(*place, f'{message}; read a property as "$NAME", or use files'))
                else:
                    warnings.append(Fault(*place, f"warning: {message}"))
    return faults, list(dict.fromkeys(warnings))


def _scripts(spec: ApplianceClassSpec | Interior, place: Place) -> Iterator[tuple[Place, str, Set[str]]]:
    """Each with its place and the names of the properties that it sees."""
    if isinstance(spec, ApplianceClassSpec):
        for where, script in _class_scripts(spec, place):
            if script:
                yield where, script, spec.properties.keys()
        return
    for name, member in spec.members.items():
        for key, each in member.post_start.items():
            yield place / "members" / name / "postStart" / key / "run", each.run, member.properties.keys()
    for name, singleton in spec.classes.items() if isinstance(spec, ApplicationSpec) else ():
        yield from _scripts(singleton, place / "classes" / name)


def _class_scripts(spec: ApplianceClassSpec, place: Place) -> Iterator[tuple[Place, str | None]]:
    yield from ((place / "hooks" / hook, script) for hook, script in spec.hooks or ())
    for field, parts in (("roles", spec.roles), ("nodeParts", spec.node_parts)):
        for name, hooks in parts.items():
            yield from ((place / field / name / hook, script) for hook, script in hooks)
    yield from ((place / "operations" / name / "run", each.run) for name, each in spec.operations.items())
    yield from ((place / "watches" / name / "exec", each.exec) for name, each in spec.watches.items())
    yield place / "readiness" / "exec", spec.readiness.exec if spec.readiness else None


@functools.lru_cache(maxsize=1024)
def _syntax_error(script: str) -> str:
    """With -n the shell reads the script and runs none of it. A script for another interpreter is left alone."""
    if script.startswith("#!") and not _SH_LINE.match(script):
        return ""
    result = subprocess.run(
        ["/bin/sh", "-n"], input=script.encode(), capture_output=True, env={}, check=False
    )
    if not result.returncode:
        return ""
    said = _COMPLAINT.search(result.stderr.decode(errors="replace"))
    return f"line {said[1]} is not valid shell: {said[2]}" if said else "is not valid shell"
