"""What the systems of a descriptor share: the chosen deployment option, files, disks and networks."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from gridwire.importers.drafts import Draft
from gridwire.importers.xml_tree import Node

_NAMESPACES = (
    "http://schemas.dmtf.org/ovf/envelope/1",
    "http://schemas.dmtf.org/ovf/envelope/2",
    "http://www.vmware.com/schema/ovf/1/envelope",
    "",
)
_UNIT_WORDS = {"": 0, "kilo": 10, "mega": 20, "giga": 30, "tera": 40, "k": 10, "m": 20, "g": 30, "t": 40}


@dataclass(frozen=True, slots=True)
class Choices:
    """What the user decides."""

    name: str | None = None
    configuration: str | None = None
    networks: Mapping[str, str] = field(default_factory=dict)
    """For a network of the descriptor: `pod`, a subnet, or an attachment."""


def by_id(nodes: Iterable[Node], attribute: str) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for node in nodes:
        if (holder := found.setdefault(key := node.need(attribute), node)) is not node:
            raise node.line.fault(
                f'the {attribute} "{key}" is repeated: line {holder.line.number} has it too'
            )
    return found


def in_bytes(count: int, unit: str, node: Node) -> int:
    """Units are `byte * 2^20` in the standard, and words such as MegaBytes in many tools."""
    match = re.fullmatch(
        r"(kilo|mega|giga|tera|[kmgt]?)i?b(?:ytes?)?((?:\*[0-9]{1,13}(?:\^[0-9]{1,2})?){0,4})",
        "".join(unit.lower().split()),
    )
    if not match:
        raise node.line.fault(f'"{unit[:60]}" is not a unit of bytes, such as byte * 2^20')
    powers = (factor.partition("^") for factor in match[2].split("*")[1:])
    factor: int = math.prod(int(base) ** int(exponent or 1) for base, _, exponent in powers)
    return count * factor << _UNIT_WORDS[match[1]]


class Envelope:
    def __init__(self, root: Node, choices: Choices, draft: Draft) -> None:
        if root.tag != "Envelope":
            raise root.line.fault(f"<{root.tag}> is neither an OVF <Envelope> nor an SDF <system>")
        if root.namespace not in _NAMESPACES:
            raise root.line.fault(f'"{root.namespace}" is not the namespace of OVF 1 or 2')
        for node in root.walk():
            # Before 1.0, and in some tools since, the type names the element.
            if node.tag in ("Section", "Content") and node.schema_type:
                node.tag = node.schema_type.rpartition(":")[2].removesuffix("_Type")
        self.root = root
        self.choices = choices
        self.draft = draft
        self.files = by_id(root.each("References", "File"), "id")
        self.disks = by_id(root.each("DiskSection", "Disk"), "diskId")
        self.networks = {each.get("name"): each for each in root.each("NetworkSection", "Network")}
        self.configuration = self._choose(by_id(root.each("DeploymentOptionSection", "Configuration"), "id"))
        for name in sorted(choices.networks.keys() - self.networks.keys()):
            raise root.line.fault(f'has no network "{name}"; it has: {", ".join(self.networks) or "none"}')

    def _choose(self, options: Mapping[str, Node]) -> str:
        usual = next((key for key, each in options.items() if each.flag("default")), next(iter(options), ""))
        chosen = self.choices.configuration or usual
        if chosen and chosen not in options:
            raise self.root.line.fault(
                f'has no configuration "{chosen}"; it has: {", ".join(options) or "none"}'
            )
        for each in options.values():
            each.dismiss()
        if others := [key for key in options if key != chosen]:
            message = f'imported configuration "{chosen}"; --configuration chooses {", ".join(others)}'
            self.draft.notes.add(options[chosen].line, message)
        return chosen

    def applicable(self, nodes: Iterable[Node]) -> list[Node]:
        """Those that belong to the chosen deployment option."""
        kept = []
        for node in nodes:
            listed = node.get("configuration").strip()
            if not listed or self.configuration in (listed, *listed.split()):
                kept.append(node)
            else:
                node.dismiss()
        return kept
