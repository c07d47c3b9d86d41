"""The config disk of a guest that does not run the kit."""

import posixpath
import shlex
from xml.etree import ElementTree

from gridwire.compiler.topology import Instance

_OVF_ENVIRONMENT = "http://schemas.dmtf.org/ovf/environment/1"


def sealed_files(instance: Instance) -> dict[str, str]:
    """Holds only what the class asks for, so that a new peer does not restart a guest that cannot use it."""
    guest, machine = instance.guest, instance.group.spec.machine
    files = {posixpath.basename(file.path): file.content or "" for file in guest.files}
    if machine.config_disk == "ovf":
        values = {machine.ovf_keys.get(each.name, each.name): each.text for each in guest.properties}
        return {"ovf-env.xml": _ovf_environment(instance.vm_name, values)} | files
    return {
        "appliance.sh": "".join(f"{each.name}={shlex.quote(each.text)}\n" for each in guest.properties)
    } | files


def _ovf_environment(identifier: str, values: dict[str, str]) -> str:
    # The prefix is spelled out because many appliances read this file with sed.
    root = ElementTree.Element(
        "Environment", {"xmlns": _OVF_ENVIRONMENT, "xmlns:oe": _OVF_ENVIRONMENT, "oe:id": identifier}
    )
    ElementTree.SubElement(ElementTree.SubElement(root, "PlatformSection"), "Kind").text = "KubeVirt"
    section = ElementTree.SubElement(root, "PropertySection")
    for key, value in sorted(values.items()):
        ElementTree.SubElement(section, "Property", {"oe:key": key, "oe:value": value})
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
