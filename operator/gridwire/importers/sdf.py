"""System definition files: a system becomes an Application, a tier an Assembly, a server a class."""

import textwrap
import unicodedata

from gridwire.importers.drafts import Draft, Namer, compact, fit
from gridwire.importers.xml_tree import Node
from gridwire.model import kinds
from gridwire.model.kinds import Object

# Cores and memory as EC2 defines them. A private cloud may have redefined the names.
_INSTANCE_TYPES = {
    "t1.micro": (1, "613Mi"),
    "m1.small": (1, "1740Mi"),
    "m1.medium": (1, "3840Mi"),
    "m1.large": (2, "7680Mi"),
    "m1.xlarge": (4, "15Gi"),
    "c1.medium": (2, "1740Mi"),
    "c1.xlarge": (8, "7Gi"),
}
_BOOT_SIZE = "10Gi"


def import_sdf(system: Node, draft: Draft, name: str | None) -> None:
    title = _name(system)
    application = fit(name or title, "object")
    tiers = _by_name(system, "tiers", "tier")
    namer = Namer("member")
    members = {namer.take(key): _tier(tier, key, application, draft) for key, tier in tiers.items()}
    spec = {"description": draft.description(system.line, title), "members": members}
    draft.add(kinds.APPLICATION, application, spec)
    draft.notes.add(
        system.line,
        "an SDF names no connections: the servers reach nothing until you add terminals, or egress: true",
    )
    system.note_unread(draft.notes)


def _name(node: Node) -> str:
    if not (name := node.text("name")):
        raise node.line.fault(f"<{node.tag}> has no <name>")
    return unicodedata.normalize("NFC", name)


def _by_name(parent: Node, group: str, tag: str) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for node in parent.each(group, tag):
        if (holder := found.setdefault(name := _name(node), node)) is not node:
            here, there = (each.all("name")[0].line for each in (node, holder))
            raise here.fault(f'the {tag} name "{name}" is repeated: line {there.number} has it too')
    if not found:
        raise parent.line.fault(f"<{parent.tag}> has no <{tag}> inside <{group}>")
    return found


def _tier(tier: Node, title: str, application: str, draft: Draft) -> Object:
    namer = Namer("member")
    members = {
        namer.take(key): _server(server, key, f"{application}-{title}", draft)
        for key, server in _by_name(tier, "servers", "server").items()
    }
    name = draft.object_names.take(f"{application}-{title}")
    draft.add(kinds.ASSEMBLY, name, {"description": draft.description(tier.line, title), "members": members})
    return {"class": name}


def _server(server: Node, title: str, prefix: str, draft: Draft) -> Object:
    name = draft.object_names.take(f"{prefix}-{title}")
    image = server.text("imageIdentifier")
    if not image:
        raise server.line.fault(f'server "{title}" has no <imageIdentifier>')
    url = draft.image_url(fit(image, "object"))
    draft.notes.add(server.line, f"publish image {image} as {url}; its disk is taken to be {_BOOT_SIZE}")
    boot = {"boot": True, "size": _BOOT_SIZE, "source": {"registry": {"url": url}}}
    spec = {
        "description": draft.description(server.line, title),
        "guest": "cloud-init",
        "resources": _resources(server, draft),
        "volumes": {"boot": boot},
    }
    draft.add(kinds.APPLIANCE_CLASS, name, spec)
    count = server.first("noOfServer")
    member = {"class": name, "replicas": count.whole("noOfServer", count.text()) if count else None}
    workflow = server.first("workflow")
    return compact(member | (_workflow(workflow, draft) if workflow else {}))


def _resources(server: Node, draft: Draft) -> Object:
    kind = server.text("instanceType")
    if kind.lower() not in _INSTANCE_TYPES:
        draft.notes.add(
            server.line, f'the instance type "{kind}" is not known: set the resources of its class'
        )
        return {}
    cores, memory = _INSTANCE_TYPES[kind.lower()]
    return {"cpu": {"default": cores}, "memory": {"default": memory}}


def _workflow(workflow: Node, draft: Draft) -> Object:
    startup, shutdown = workflow.first("startup"), workflow.first("shutdown")
    commands = workflow.each("post-startup", "command")
    commands = [*(startup.each("post-startup", "command") if startup else ()), *commands]
    scripts = {}
    for number, command in enumerate(commands, 1):
        kind, name = command.get("type") or "script", command.get("name")
        if kind != "script" or not command.text():
            command.dismiss()
            draft.notes.add(command.line, f'not carried over: command "{name}", which holds no script')
            continue
        # Scripts run in name order.
        key = fit(f"step{number:02}-{name}", "member")
        run = textwrap.dedent(command.content).strip() + "\n"
        scripts[key] = {"run": run, "timeout": _timeout(startup) or "30m"}
    return {"startTimeout": _timeout(startup), "stopTimeout": _timeout(shutdown), "postStart": scripts}


def _timeout(event: Node | None) -> str | None:
    seconds = event.number("timeout") if event else None
    return None if seconds is None else f"{seconds}s"
