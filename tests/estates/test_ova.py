import subprocess
from xml.etree import ElementTree

from gridwire.images.build import build_image
from gridwire.model.files import parse_manifests
from tests.estates.support import BOOT_TIMEOUT, ROUTER_URL, fetch, gridwire, sealed_recipe
from tests.importers.descriptors import envelope, nic, product, setting, system, write_ova

OVF = "{http://schemas.dmtf.org/ovf/environment/1}"


def test_an_ova_imports_boots_and_reads_its_property(guest_namespace, tmp_path):
    disk = tmp_path / "box.vmdk"
    subprocess.run(
        ["qemu-img", "convert", "-O", "vmdk", build_image(ROUTER_URL, sealed_recipe()), disk], check=True
    )
    properties = product(setting("greeting", "Grüß dich &amp; all"), attributes='ovf:class="com.example"')
    hardware = nic(9, ResourceSubType="virtio")
    descriptor = envelope(system("box", properties, hardware=hardware, controller="virtio"))
    ova = write_ova(tmp_path / "box.ova", {"box.ovf": descriptor, "box.vmdk": disk.read_bytes()})

    appliance, application = parse_manifests(
        gridwire("import", ova, "--upload", "--network", "LAN=pod"), "output", guest_namespace.name
    )
    # What docs/import.md says to add for a Service.
    appliance["spec"]["terminals"] = {"web": {"direction": "input", "protocol": "http"}}
    application["spec"]["expose"] = {"web": {"to": "vm.web"}}
    guest_namespace.apply(appliance, application)
    guest_namespace.wait_condition("gwapp", "box", timeout=BOOT_TIMEOUT)
    served = guest_namespace.wait(
        lambda: fetch(f"{guest_namespace.url('box-web')}/ovf-env.xml"), "the guest", BOOT_TIMEOUT
    )
    (found,) = ElementTree.fromstring(served).iter(f"{OVF}Property")
    assert found.attrib == {f"{OVF}key": "com.example.greeting", f"{OVF}value": "Grüß dich & all"}
