"""An Application's status, for people."""

from collections.abc import Sequence

import click

from gridwire.cli.output import Branch, age, columns, printable, tree
from gridwire.manage.applications.reading import is_observed
from gridwire.model.kinds import Object
from gridwire.model.objects import condition

_RECENT_TRANSITIONS = 5
_GOOD = ("Ready", "Running", "RUNNING")
_QUIET = ("Stopped", "Standby", "Suspended", "Retained")
_BAD = ("Failed", "FAILED", "Missing")


def _coloured(state: str, is_bad: bool = False) -> str:
    colour = "red" if is_bad or state in _BAD else "green" if state in _GOOD else "yellow"
    return state if state in _QUIET else click.style(printable(state), fg=colour)


def _phase(application: Object) -> str:
    status = application.get("status", {})
    is_stalled = bool(condition(application, "Stalled"))
    return _coloured(status.get("phase", "Unseen"), is_stalled)


def _line(text: str) -> str:
    return " ".join(printable(text).split())


def application_table(applications: Sequence[Object], with_namespace: bool) -> str:
    rows = [["NAMESPACE", "NAME", "PHASE", "READY", "AGE", "MESSAGE"]]
    for application in applications:
        metadata, ready = application["metadata"], application.get("status", {}).get("ready", "")
        message = _line(condition(application, "Ready").get("message", ""))
        message = message if len(message) <= 80 else f"{message[:77]}..."
        created = age(metadata["creationTimestamp"])
        rows.append([metadata["namespace"], metadata["name"], _phase(application), ready, created, message])
    return "\n".join(columns([row if with_namespace else row[1:] for row in rows]))


def application_tree(application: Object) -> str:
    status = application.get("status", {})
    head = [click.style(application["metadata"]["name"], bold=True), _phase(application)]
    if "ready" in status:
        head += [f"{status['ready']} ready", f"revision {status.get('revision', '')}"]
    if "activeRevision" in status:
        head.append(f"(number {status['activeRevision']} is active)")
    if status.get("awaitsApproval"):
        head.append(_coloured("awaits approval"))
    lines = ["  ".join(head), *printable(condition(application, "Ready").get("message", "")).splitlines()]
    if not is_observed(application):
        lines.append("The operator has not seen the latest edit yet; if that lasts, run `gridwire doctor`.")
    history = status.get("history", [])[-_RECENT_TRANSITIONS:]
    sections = {
        "instances": _instances(status.get("instances", [])),
        "wires": _rows(status.get("wires", []), "name", "subnet", "enforced"),
        "volumes": _volumes(application),
        "endpoints": _rows(status.get("endpoints", []), "name", "protocol", "address"),
        "notes": [Branch(_line(note)) for note in status.get("notes", ())],
        "history": _rows(history, "time", "reason", "message"),
    }
    return "\n".join([*lines, *tree([Branch(name, rows) for name, rows in sections.items() if rows])])


def _rows(entries: Sequence[Object], *fields: str) -> list[Branch]:
    return [
        Branch(line) for line in columns([[_line(each.get(key, "")) for key in fields] for each in entries])
    ]


def _instances(instances: Sequence[Object]) -> list[Branch]:
    def roles(instance: Object) -> str:
        return " ".join(
            f"{_line(name)}={_coloured(state)}" for name, state in instance.get("roles", {}).items()
        )

    def migration(instance: Object) -> str:
        if "migration" in instance:
            return f"migrating: {_line(instance['migration'])}"
        why = instance.get("notMigratable")
        return f"cannot migrate: {_line(why)}" if why else "can migrate" if instance.get("migratable") else ""

    lines = columns(
        [
            [
                _line(each["name"]),
                _coloured(each["state"]),
                _line(each.get("node", "")),
                roles(each),
                migration(each),
            ]
            for each in instances
        ]
    )
    branches = []
    for line, instance in zip(lines, instances, strict=True):
        details = [instance.get("message"), "pending" in instance and f"pending {instance['pending']}"]
        branches.append(Branch(line, [Branch(printable(each).strip()) for each in details if each]))
    return branches


def _volumes(application: Object) -> list[Branch]:
    flagged = application.get("status", {}).get("volumes", ())
    rows = [
        [
            _line(each["name"]),
            _coloured(each["state"]),
            f"claim {_line(each['claim'])}",
            _line(each.get("size", "")),
        ]
        for each in flagged
    ]
    names = {each["name"] for each in flagged}
    for name, volume in application["spec"].get("volumes", {}).items():
        if name not in names:
            what = (
                f"claim {volume['existingClaim']}"
                if "existingClaim" in volume
                else str(volume.get("size", ""))
            )
            traits = [trait for trait in ("perReplica", "disposable") if volume.get(trait)]
            rows.append([_line(name), what, ", ".join(traits)])
    return [Branch(line) for line in columns(rows)]
