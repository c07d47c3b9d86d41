"""A VirtualMachine that owns its disk is adopted, renamed and given back, and its guest finds all as it was."""

import pytest

from gridwire.images.build import build_images
from gridwire.images.selection import catalog_recipes
from tests.cli.running import Gridwire, manifest
from tests.support.kubevirt import data_volume, machine

IDENTITY = "cat /root/mark /sys/class/dmi/id/product_uuid /sys/class/net/eth0/address"
SECRET = b"sealed".hex()
PASSWORD_SESSION = "00000009 40000009 0000 00 0000"
# TPM2_CreatePrimary of a sealed data object, TPM2_EvictControl to keep it, and TPM2_Unseal.
SEAL = f"00000131 40000001 {PASSWORD_SESSION} 000a 0000 0006 {SECRET} 000e 0008 000b 00000452 0000 0010 0000 0000 00000000"
KEEP = f"00000120 40000001 80000000 {PASSWORD_SESSION} 81000001"
UNSEAL = f"0000015e 81000001 {PASSWORD_SESSION}"


def tpm(namespace, vm, command):
    """The response, as hexadecimal digits."""
    body = bytes.fromhex(command)
    request = (b"\x80\x02" + (len(body) + 6).to_bytes(4) + body).hex()
    send = f"echo {request} | busybox xxd -r -p >/tmp/request; exec 3<>/dev/tpm0; cat /tmp/request >&3"
    response = namespace.shell(vm, f"{send}; dd bs=4096 count=1 status=none <&3 | busybox xxd -p -c 256")
    assert response[12:20] == "00000000", response
    return response


def legacy(namespace, **devices):
    """Its image finds no configuration, and has a shell on its console all the same."""
    build_images(catalog_recipes("linux"))
    image = {"registry": {"url": "docker://registry.example/gridwire/linux:1.0.0"}}
    nic = {"interfaces": [{"name": "default", "masquerade": {}, "macAddress": "00:50:56:00:00:07"}]}
    vm = machine(
        "old",
        {"name": "root", "dataVolume": {"name": "old-root"}},
        devices={"autoattachPodInterface": True, **nic, **devices},
        memory="160Mi",
        networks=[{"name": "default", "pod": {}}],
    )
    vm["spec"]["dataVolumeTemplates"] = [data_volume("old-root", image, "1Gi")]
    namespace.apply(vm)
    namespace.wait(lambda: namespace.get("vmi", "old")["status"]["phase"] == "Running", "the old VM", 300)


def hand_over(namespace):
    gridwire = Gridwire(namespace)
    namespace.apply(gridwire("adopt", "old", "--name", "app").stdout)
    namespace.wait(lambda: namespace.get("gwapp", "app")["status"]["instances"][0]["awaitsHandover"])
    assert [each["metadata"]["name"] for each in namespace.list("vm")] == ["old"]
    gridwire("handover", "app", "--yes", "--wait")
    assert [each["metadata"]["name"] for each in namespace.list("vmi")] == ["app-old-0"]
    return gridwire


def test_it_keeps_its_disk_and_identity_there_and_back(guest_namespace):
    namespace = guest_namespace
    legacy(namespace)
    before = namespace.shell("old", f"echo one >/root/mark; {IDENTITY}")
    gridwire = hand_over(namespace)
    assert namespace.shell("app-old-0", f"{IDENTITY}; echo two >/root/mark") == before
    gridwire("handover", "app", "--undo", "--yes")
    assert namespace.shell("old", IDENTITY) == before.replace("one", "two")
    assert namespace.list("gwapp") == []


@pytest.mark.sandbox
def test_a_sealed_value_survives_the_handover_a_rename_and_a_deletion(guest_namespace):
    namespace = guest_namespace
    legacy(namespace, tpm={"persistent": True})
    tpm(namespace, "old", SEAL)
    tpm(namespace, "old", KEEP)
    hand_over(namespace)
    spec = namespace.get("gwapp", "app")["spec"]
    namespace.delete("gwapp", "app")
    namespace.wait(lambda: not namespace.list("gwapp") and not namespace.list("vm"), "the application to go")
    spec["members"] = {"new": spec["members"]["old"] | {"formerName": "old"}}
    namespace.apply(manifest("Application", "app", **spec))
    assert SECRET in tpm(namespace, "app-new-0", UNSEAL)
