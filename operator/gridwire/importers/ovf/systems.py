"""A virtual system becomes a sealed class, a collection an Assembly, and the outermost an Application."""

from collections import Counter
from dataclasses import dataclass, field

from gridwire.compiler.values import as_text
from gridwire.importers.drafts import Draft, Namer, compact, fit
from gridwire.importers.ovf.envelope import Choices, Envelope, by_id
from gridwire.importers.ovf.hardware import Hardware, Nic
from gridwire.importers.ovf.properties import Setting, Settings, or_empty, read_settings
from gridwire.importers.ovf.startup import apply_startup
from gridwire.importers.ovf.volumes import Image, Volumes
from gridwire.importers.xml_tree import Node
from gridwire.model import kinds
from gridwire.model.kinds import Object

POD_NETWORK = "pod"
_ENTITIES = ("VirtualSystem", "VirtualSystemCollection")
# These describe the descriptor, and not the appliance.
_MEANINGLESS = frozenset({"Info", "required", "lang", "version", "buildId", "msgid", "populatedSize"})


@dataclass(slots=True)
class _Part:
    """An entity as its collection sees it."""

    member: Object
    plugs: dict[str, str] = field(default_factory=dict)
    """The network of each terminal."""
    last_classes: list[Object] = field(default_factory=list)
    """The specs of the classes in it that start last."""


def import_ovf(root: Node, draft: Draft, choices: Choices) -> list[Image]:
    envelope = Envelope(root, choices, draft)
    entities = root.all(*_ENTITIES)
    if not entities or all(node.tag != "VirtualSystem" for node in root.walk()):
        raise root.line.fault("describes no VirtualSystem")
    top = entities[0] if len(entities) == 1 and entities[0].tag == "VirtualSystemCollection" else root
    converter = _Converter(
        envelope, fit(choices.name or entities[0].get("id") or entities[0].text("Name"), "object")
    )
    converter.application(top)
    converter.volumes.finish()
    root.note_unread(draft.notes, _MEANINGLESS)
    return list(converter.volumes.images.values())


class _Converter:
    def __init__(self, envelope: Envelope, name: str) -> None:
        self._envelope = envelope
        self._draft = envelope.draft
        self._notes = envelope.draft.notes
        self._name = name
        self._namer = Namer("member")
        self._networks: dict[str, str] = {}
        self._identities: set[str] = set()
        self._passwords: dict[str, str] = {}
        self._password_keys = Namer("member")
        self.volumes = Volumes(envelope, name)

    def application(self, top: Node) -> None:
        given = read_settings(top, {}, self._envelope) if top.tag != "Envelope" else {}
        settings = {key: or_empty(each, self._envelope) for key, each in given.items()}
        parts = self._parts(top, settings, self._namer, is_single=True)
        spec = {
            "description": self._description(top),
            "properties": {each.name: self._value(each) for each in settings.values()},
            "networks": {name: self._network(title) for title, name in self._networks.items()},
            "members": {name: part.member for name, part in parts.items()},
            "connections": self._connections(parts, "network"),
        }
        self._draft.add(kinds.APPLICATION, self._name, spec)
        if self._passwords:
            secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": f"{self._name}-passwords"}}
            self._draft.objects.append(secret | {"stringData": self._passwords})
        for title, node in self._envelope.networks.items():
            if title not in self._networks:
                node.dismiss()
                if self._envelope.choices.networks.get(title) != POD_NETWORK:
                    self._notes.add(node.line, f'not carried over: network "{title}", which no NIC joins')

    def _parts(self, collection: Node, settings: Settings, namer: Namer, is_single: bool) -> dict[str, _Part]:
        """`is_single`: there is one copy of the collection."""
        entities = by_id(collection.all(*_ENTITIES), "id")
        is_alone = collection.tag == "Envelope" and len(entities) == 1
        names = {key: namer.take("vm" if is_alone else key) for key in entities}
        counts = {each.get("id"): each.first("InstanceCount") for each in collection.all("ScaleOutSection")}
        parts = {}
        for key, entity in entities.items():
            replicas = count.number("default") if (count := counts.get(key)) else None
            name = self._draft.object_names.take(self._name if is_alone else f"{self._name}-{key}")
            convert = self._system if entity.tag == "VirtualSystem" else self._assembly
            part = parts[key] = convert(entity, name, settings, is_single and replicas in (None, 1))
            part.member = compact({"class": name, "replicas": replicas} | part.member)
        apply_startup(
            collection, {key: (part.member, part.last_classes) for key, part in parts.items()}, self._notes
        )
        return {names[key]: part for key, part in parts.items()}

    def _connections(self, parts: dict[str, _Part], target: str) -> list[Object]:
        return [
            {"from": f"{name}.{terminal}", target: network}
            for name, part in parts.items()
            for terminal, network in part.plugs.items()
        ]

    def _assembly(self, collection: Node, name: str, outer: Settings, is_single: bool) -> _Part:
        settings = read_settings(collection, outer, self._envelope)
        parts = self._parts(collection, settings, Namer("member"), is_single)
        plugs = {network: network for part in parts.values() for network in part.plugs.values()}
        declared, given = self._properties(settings, {})
        spec = {
            "description": self._description(collection),
            "terminals": {network: {"direction": "output"} for network in plugs},
            "properties": declared,
            "members": {key: part.member for key, part in parts.items()},
            "connections": self._connections(parts, "to"),
        }
        self._draft.add(kinds.ASSEMBLY, name, spec)
        orders = {key: part.member.get("startOrder", float("inf")) for key, part in parts.items()}
        latest = max(orders.values(), default=0)
        last = [each for key, part in parts.items() if orders[key] == latest for each in part.last_classes]
        return _Part({"properties": given}, plugs, last)

    def _system(self, system: Node, name: str, outer: Settings, is_single: bool) -> _Part:
        own = read_settings(system, outer, self._envelope)
        # A guest sees the properties of its collection too.
        inherited = {key: each for key, each in outer.items() if key not in own}
        declared, given = self._properties(own, inherited)
        hardware = Hardware(system, self._envelope)
        hardware.check_transport()
        if outer:
            self._notes.add(
                system.line, "a guest's OVF environment lacks the Entity sections of its siblings"
            )
        volumes = self.volumes.of_system(system, name, hardware.drives(), {**outer, **own})
        buses = Counter(volume.get("bus", "sata") for volume in volumes.values() if "cdrom" not in volume)
        bus = max(buses, key=buses.__getitem__, default="sata")
        for volume in volumes.values():
            if volume.get("bus") == bus:
                del volume["bus"]
        nics, model = hardware.nics()
        management = nics.pop(0) if nics and self._target(nics[0].network) == POD_NETWORK else None
        terminals = {f"nic{number}": nic for number, nic in enumerate(nics, 2 if management else 1)}
        machine = hardware.firmware() | {
            "sockets": hardware.sockets(),
            "diskBus": bus,
            "diskOrder": list(volumes) if len(volumes) > 1 else None,
            "nicModel": model,
            "nicOrder": list(terminals) if len(terminals) > 1 else None,
            "managementNic": management is not None,
            "configDisk": "ovf",
            "ovfKeys": {each.name: key for key, each in (inherited | own).items() if key != each.name},
        }
        spec = {
            "description": self._description(system),
            "guest": "none",
            "resources": hardware.resources(),
            "machine": compact(machine),
            "terminals": {terminal: {"direction": "output"} for terminal in terminals},
            "volumes": volumes,
            "properties": declared,
        }
        identity = {
            "uuid": self._keep(hardware.uuid(), system, is_single),
            "managementMac": management and self._keep(management.mac, system, is_single),
            "macs": compact({key: self._keep(nic.mac, system, is_single) for key, nic in terminals.items()}),
        }
        hardware.finish()
        plugs = compact({terminal: self._plug(nic) for terminal, nic in terminals.items()})
        member = {"properties": given, "identity": compact(identity)}
        return _Part(member, plugs, [self._draft.add(kinds.APPLIANCE_CLASS, name, spec)])

    def _keep(self, identifier: str, system: Node, is_single: bool) -> str:
        if identifier and (not is_single or identifier.lower() in self._identities):
            self._notes.add(system.line, f"not carried over: {identifier}, which several machines would have")
            return ""
        self._identities.add(identifier.lower())
        return identifier

    def _properties(self, own: Settings, inherited: Settings) -> tuple[Object, Object]:
        """What the class declares, and what its member gives."""
        declared = {each.name: each.declared | {"mandatory": False} for each in inherited.values()}
        given: Object = {each.name: {"from": each.name} for each in inherited.values()}
        for each in own.values():
            has_default = each.value is not None and not each.declared.get("secret")
            declared[each.name] = each.declared | (
                {"default": each.value} if has_default else {"mandatory": False}
            )
            if each.source:
                given[each.name] = {"from": each.source}
            elif each.value is not None and not has_default:
                given[each.name] = self._value(each)
        return declared, given

    def _value(self, setting: Setting) -> object:
        if not setting.declared.get("secret") or setting.value == "":
            return setting.value
        key = self._password_keys.take(setting.name)
        self._passwords[key] = as_text(setting.value)
        self._notes.add(
            setting.node.line, f'the password "{setting.name}" is the descriptor\'s: change it in the Secret'
        )
        return {"secretKeyRef": {"name": f"{self._name}-passwords", "key": key}}

    def _target(self, title: str) -> str:
        return self._envelope.choices.networks.get(title, "")

    def _plug(self, nic: Nic) -> str | None:
        """The name of the network that the NIC joins."""
        title, target = nic.network, self._target(nic.network)
        if target == POD_NETWORK:
            raise nic.node.line.fault(
                f'only a system\'s first NIC can be on the pod network, as "{title}" would be'
            )
        if not title or (title == "none" and not nic.is_plugged):
            return None
        if not nic.is_plugged:
            # Plugged into a site's network, it could take an address that is in use there.
            is_site = bool(target) and "/" not in target
            state = "stays unconnected" if is_site else "is connected now"
            self._notes.add(nic.node.line, f'this NIC was unplugged from "{title}" at power-on, and {state}')
            if is_site:
                return None
        if title not in self._networks:
            self._networks[title] = self._namer.take(title)
        return self._networks[title]

    def _network(self, title: str) -> Object:
        node, target = self._envelope.networks.get(title), self._target(title)
        line = (node or self._envelope.root).line
        about = {
            "description": self._draft.description(line, title, node.text("Description") if node else "")
        }
        if not target:
            self._notes.add(
                line, f'"{title}" is a private LAN with no DHCP and no way out; --network changes that'
            )
            return about
        return about | ({"subnet": target, "dhcp": True} if "/" in target else {"attachment": target})

    def _description(self, entity: Node) -> str:
        parts = [entity.text("Name")]
        for section in entity.all("ProductSection"):
            version = section.text("FullVersion") or section.text("Version")
            section.text("Version")
            parts += [f"{section.text('Product')} {version}", section.text("Vendor")]
        parts += [each.text("Description") for each in entity.all("OperatingSystemSection")]
        parts += [each.text("Annotation") for each in entity.all("AnnotationSection")]
        for licence in entity.all("EulaSection"):
            licence.dismiss()
            self._notes.add(
                licence.line, "not carried over: the licence agreement (EulaSection); read it there"
            )
        return self._draft.description(entity.line, *parts)
