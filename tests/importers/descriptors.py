"""Writes OVF descriptors and archives."""

import io
import tarfile

_CIM = "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2"
VMDK = "http://www.vmware.com/interfaces/specifications/vmdk.html#streamOptimized"


def item(identifier, kind, attributes="", tag="Item", **fields):
    fields = {"InstanceID": identifier, "ResourceType": kind, **fields}
    return f"<{tag} {attributes}>{''.join(f'<rasd:{k}>{v}</rasd:{k}>' for k, v in fields.items())}</{tag}>\n"


def nic(identifier, network="LAN", **fields):
    return item(identifier, 10, Connection=network, **{"ResourceSubType": "E1000", **fields})


def product(*properties, attributes=""):
    return f"<ProductSection {attributes}>{''.join(properties)}</ProductSection>\n"


def setting(key, value="", kind="string", attributes="", inner=""):
    return (
        f'<Property ovf:key="{key}" ovf:type="{kind}" ovf:value="{value}" ovf:userConfigurable="true" '
        f"{attributes}>{inner}</Property>\n"
    )


def system(name="box", *sections, hardware="", controller="lsilogic", disk="d1"):
    return f"""<VirtualSystem ovf:id="{name}"><Info>A machine</Info>
{"".join(sections)}<VirtualHardwareSection ovf:transport="iso">
{item(1, 3, VirtualQuantity=1)}{item(2, 4, AllocationUnits="byte * 2^20", VirtualQuantity=128)}\
{item(3, 6, ResourceSubType=controller)}{item(4, 17, HostResource=f"ovf:/disk/{disk}", Parent=3, AddressOnParent=1)}\
{hardware}</VirtualHardwareSection></VirtualSystem>
"""


def collection(name, *parts):
    return f'<VirtualSystemCollection ovf:id="{name}">\n{"".join(parts)}</VirtualSystemCollection>\n'


def envelope(*parts, files="", disks="", href="box.vmdk", file_attributes="", capacity="2^30", version=1):
    namespace = f"http://schemas.dmtf.org/ovf/envelope/{version}"
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<Envelope xmlns="{namespace}" xmlns:ovf="{namespace}" xmlns:rasd="{_CIM}/CIM_ResourceAllocationSettingData"
  xmlns:vmw="http://www.vmware.com/schema/ovf" xmlns:vbox="http://www.virtualbox.org/ovf/machine">
<References><File ovf:id="f1" ovf:href="{href}" {file_attributes}/>{files}</References>
<DiskSection><Disk ovf:diskId="d1" ovf:fileRef="f1" ovf:capacity="1" ovf:capacityAllocationUnits="byte * {capacity}"
  ovf:format="{VMDK}"/>{disks}</DiskSection>
<NetworkSection><Network ovf:name="LAN"/><Network ovf:name="Site net"/></NetworkSection>
{"".join(parts)}</Envelope>
"""


def write_ova(path, entries, mode="w"):
    """`entries` maps names to text, bytes, or a TarInfo with no content."""
    with tarfile.open(path, mode) as archive:
        for name, content in entries.items():
            if isinstance(content, tarfile.TarInfo):
                archive.addfile(content)
                continue
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return path
