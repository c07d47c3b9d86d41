"""Sealed guests and networks on the API server, with no guests."""

import base64
import contextlib
import json
from pathlib import Path

import pytest

from tests.estates.support import machines


@pytest.fixture(scope="module")
def office(cluster):
    with contextlib.closing(cluster.namespace()) as namespace:
        namespace.apply(Path(__file__).with_name("office.yaml"))
        namespace.wait_condition("gwapp", "office")
        yield namespace


@pytest.fixture(scope="module")
def pc(office):
    return machines(office)["pc.0"]["spec"]["template"]["spec"]


def test_nics_and_disks_come_in_the_chosen_order_and_kind(pc):
    devices = pc["domain"]["devices"]
    nics = [(each["name"], each["model"]) for each in devices["interfaces"]]
    assert nics == [("t-site", "e1000e"), ("t-db", "e1000e"), ("t-backup", "e1000e")]
    assert devices["autoattachPodInterface"] is False
    disks = [
        (d["name"], kind, d[kind]["bus"]) for d in devices["disks"] for kind in ("disk", "cdrom") if kind in d
    ]
    assert disks == [
        ("v-tools", "cdrom", "sata"),
        ("v-system", "disk", "sata"),
        ("v-data", "disk", "scsi"),
        ("gridwire-config", "cdrom", "sata"),
    ]
    assert [each["name"] for each in devices["disks"] if "bootOrder" in each] == ["v-system"]


def test_firmware_macs_and_addresses_are_kept(office, pc):
    assert pc["domain"]["firmware"] == {
        "uuid": "42000000-0000-4000-8000-00000000000a",
        "serial": "VMware-42 00",
        "bootloader": {"efi": {"secureBoot": True}},
    }
    firewall = machines(office)["firewall.0"]["spec"]["template"]["spec"]
    macs = [each["domain"]["devices"]["interfaces"][0]["macAddress"] for each in (pc, firewall)]
    assert macs == ["00:50:56:00:00:01", "00:50:56:00:00:02"]
    backup = office.get("network-attachment-definitions", pc["networks"][2]["multus"]["networkName"])
    assert json.loads(backup["spec"]["config"])["ipam"]["addresses"] == [{"address": "172.20.0.77/24"}]


def test_an_answer_file_with_a_password_is_a_secret(office, pc):
    (sysprep,) = [each["sysprep"] for each in pc["volumes"] if "sysprep" in each]
    answers = base64.b64decode(office.get("secret", sysprep["secret"]["name"])["data"]["autounattend.xml"])
    password = answers.decode().removeprefix("<unattend>").removesuffix("</unattend>")
    assert password.isalnum()
    assert password not in json.dumps([office.list("configmap"), office.list("gwapp"), office.list("vm")])


def test_readiness_by_guest_agent_and_by_delay(office, pc):
    assert pc["readinessProbe"]["guestAgentPing"] == {}
    booted = {each["instance"]: each["time"] for each in office.power_events("boot")}
    # Kubernetes keeps times to the second.
    assert min(time for name, time in booted.items() if name != "firewall.0") - booted["firewall.0"] >= 1


def test_an_existing_attachment_is_joined_and_left_alone(office, pc):
    assert pc["networks"][0]["multus"] == {"networkName": "vlan20"}
    metadata = office.get("network-attachment-definitions", "vlan20")["metadata"]
    assert [each["manager"] for each in metadata["managedFields"]] == ["test"]


def test_a_connection_can_choose_one_replica(office):
    volumes = machines(office)["reporter.0"]["spec"]["template"]["spec"]["volumes"]
    (name,) = [each["configMap"]["name"] for each in volumes if "configMap" in each]
    assert "servers=db.1;end" in office.get("configmap", name)["data"].values()


def test_status_says_what_each_wire_enforces(office):
    wires = office.get("gwapp", "office")["status"]["wires"]
    assert {each["name"]: each["enforced"] for each in wires} == {
        "db.in": "vxlan: membership, client isolation, MACs, addresses; guests with the kit: ports",
        "db.mesh": "vxlan: membership, MACs, addresses; guests: ports",
        "lan": "vxlan: membership",
        "site": "up to vlan20",
    }
