"""Three hand-written VMs, booted once: a server, and two clients that share its wire."""

import contextlib
import json
import subprocess
import sys

import pytest
import urllib3

from gridwire.compiler.names import Names
from gridwire.images.build import build_image
from gridwire.model.labels import LAUNCHER
from gridwire.model.recipe import Recipe
from gridwire.model.wires import NICS
from gridwire.sandbox.layout import NODE_ADDRESS, OUTSIDE_ADDRESS
from tests.support import console
from tests.support.kubevirt import attachment, config_map, data_volume, machine, manifest, mount

IMAGE = "docker://registry.example/gridwire/linux:1.0.0"
UUID = "5d307ca9-b3ef-428c-8861-06e72d69f223"
HOSTS = {"server": 1, "left": 2, "right": 3}
GET = "busybox wget -qO-"


def bridge_of(namespace, wire):
    """The node agent takes only such a bridge for a wire."""
    return Names(namespace.name, "lab").network(wire)


def networks(namespace):
    bridge = {"type": "bridge", "bridge": bridge_of(namespace, "wire"), "macspoofchk": True}
    shaped = {"type": "bandwidth", "egressRate": 10**8, "egressBurst": 10**6}
    overlay = {
        "type": "ovn-k8s-cni-overlay",
        "topology": "layer2",
        "netAttachDefName": f"{namespace}/overlay",
    }
    lease = {"type": "static", "addresses": [{"address": "198.18.0.1/24"}]}
    return [
        attachment("servers", bridge | {"ipam": lease}),
        attachment("clients", {"plugins": [bridge | {"portIsolation": True}, shaped]}),
        attachment("unflagged", bridge | {"bridge": bridge_of(namespace, "old")}),
        attachment("overlay", overlay | {"name": namespace.name}),
    ]


def guest(name, *volumes, devices=None, **spec):
    wires = {"wire": "servers" if name == "server" else "clients", "overlay": "overlay", "old": "unflagged"}
    interfaces = [{"name": "pod", "masquerade": {}, "ports": [{"port": 80}]}]
    interfaces += [{"name": wire, "bridge": {}} for wire in wires]
    interfaces[1]["macAddress"] = f"02:00:00:00:01:0{HOSTS[name]}"
    interfaces[3]["macAddress"] = f"02:00:00:00:02:0{HOSTS[name]}"
    attached = [{"name": wire, "multus": {"networkName": network}} for wire, network in wires.items()]
    devices = {"interfaces": interfaces, **(devices or {})}
    vm = machine(
        name,
        mount(name),
        *volumes,
        labels={"host": name, LAUNCHER: "lab"},
        devices=devices,
        networks=[{"name": "pod", "pod": {}}, *attached],
        **spec,
    )
    # The node agent learns the clients of the second wire alone, so the first has only the plugin's isolation.
    roles = {1: "peer", 3: "server" if name == "server" else "client"}
    nics = [
        {"wire": interfaces[n]["name"], "mac": interfaces[n]["macAddress"], "role": roles[n]} for n in roles
    ]
    vm["spec"]["template"]["metadata"]["annotations"] = {NICS: json.dumps({"nics": nics})}
    return vm


@pytest.fixture(scope="module")
def lab(guest_cluster):
    build_image(IMAGE, Recipe())
    with contextlib.closing(guest_cluster.namespace()) as lab:
        lab.apply(*networks(lab), config_map("notes", note="first"))
        used = data_volume("used", {"blank": {}})
        used["spec"]["storage"]["storageClassName"] = "sandbox-block"
        lab.apply(used, *(data_volume(name, {"blank": {}}, immediate=True) for name in ("data", "grown")))
        lab.wait_condition("dv", "grown")
        lab.patch("pvc", "grown", {"spec": {"resources": {"requests": {"storage": "100Mi"}}}})
        lab.apply(data_volume("golden", {"registry": {"url": IMAGE}}, "1Gi", immediate=True))
        lab.apply(
            *(data_volume(name, {"pvc": {"namespace": lab.name, "name": "golden"}}, "1Gi") for name in HOSTS)
        )
        disks = [
            {"name": name, "serial": name, "disk": {"bus": "virtio"}} for name in ("frozen", "server", "data")
        ]
        disks[0]["disk"]["readonly"], disks[1]["bootOrder"] = True, 1
        server = guest(
            "server",
            mount("data"),
            *({"name": name, "configMap": {"name": "notes"}} for name in ("frozen", "live")),
            devices={"disks": disks, "filesystems": [{"name": "live", "virtiofs": {}}]},
            domain={"firmware": {"uuid": UUID}},
        )
        probe = {"httpGet": {"port": 80}, "periodSeconds": 1, "timeoutSeconds": 30}
        lab.apply(server, guest("left", mount("used"), mount("grown")), guest("right", readinessProbe=probe))
        for name, number in HOSTS.items():
            lab.shell(
                name,
                # The image's kit would go on looking for a configuration, which these VMs lack.
                "busybox killall bootstrap; for n in 0 1 2 3; do busybox ip link set eth$n up; done; "
                f"busybox ip address add 198.18.0.{number}/24 dev eth1; "
                f"busybox ip address add 198.18.1.{number}/24 dev eth2; "
                f"busybox ip address add 198.18.2.{number}/24 dev eth3; "
                "busybox ip address add 10.0.2.2/24 dev eth0; busybox ip route add default via 10.0.2.1; "
                f"mkdir /srv/w; echo {name} >/srv/w/index.html; busybox httpd -h /srv/w; busybox httpd -h /srv/w -p 81",
            )
        yield lab


def pod_ip(lab, name):
    return lab.get("vmi", name)["status"]["interfaces"][0]["ipAddress"]


def blocked(lab, name, url):
    return lab.shell(name, f"busybox timeout 1 {GET} {url}", check=False)[0] != 0


def answer(url):
    with contextlib.suppress(urllib3.exceptions.HTTPError):
        return urllib3.request("GET", url, retries=False, timeout=2).data.decode().strip()
    return None


def test_the_guest_sees_its_identity_and_disks_in_order(lab):
    listing = "cat /sys/class/dmi/id/product_uuid; for d in /sys/block/vd*; do echo $(cat $d/serial) $(cat $d/ro); done"
    assert lab.shell("server", listing).splitlines() == [UUID, "frozen 1", "server 0", "data 0"]
    assert lab.shell("server", "cat /sys/block/vd[bc]/size").split() == [str(2**21), str(2**17)]


def test_a_blank_block_volume_is_not_zeroed_and_a_grown_claim_keeps_its_overhead(lab):
    assert lab.shell("left", "cat /sys/block/vd[bc]/size").split() == [str(64 * 2048), str(94 * 2048)]
    firsts = "for d in b c; do busybox od -An -tx1 -N1 /dev/vd$d; done"
    assert lab.shell("left", firsts).split() == ["a5", "00"]


def test_dhcp_offers_the_masquerade_address_and_a_wires_static_one(lab):
    offers = lab.shell("server", "for n in 0 1; do busybox udhcpc -nq -t 30 -i eth$n -s /bin/true; done")
    assert "lease of 10.0.2.2 obtained" in offers
    assert "lease of 198.18.0.1 obtained" in offers


def test_a_config_disk_is_frozen_and_a_share_is_live(lab):
    lab.shell(
        "server", "mkdir /srv/a /srv/b; mount -rt iso9660 /dev/vda /srv/a && mount -t virtiofs live /srv/b"
    )
    assert lab.shell("server", "cat /srv/b/note") == "first"
    lab.apply(config_map("notes", note="second"))
    lab.wait(lambda: lab.shell("server", "cat /srv/a/note /srv/b/note") == "firstsecond")


def test_clients_of_a_wire_reach_its_server_and_neither_each_other_nor_the_node(lab):
    assert lab.shell("left", f"{GET} 198.18.0.1") == lab.shell("right", f"{GET} 198.18.0.1") == "server"
    assert lab.shell("server", f"{GET} 198.18.0.3") == "right"
    assert blocked(lab, "left", "198.18.0.3")
    # The node has a way back to this address, so only its ruleset keeps it from answering.
    route = ["ip", "route", "add", "198.18.0.2", "dev", bridge_of(lab, "wire")]
    subprocess.run(lab.cluster.in_node(*route), check=True)
    replies = lab.shell("left", f"busybox arping -c1 -w1 -I eth1 {NODE_ADDRESS}", check=False)[1]
    subprocess.run(lab.cluster.in_node("ip", "route", "del", "198.18.0.2"), check=True)
    assert "Received 0 response" in replies


def test_the_node_ruleset_keeps_clients_apart_without_port_isolation(lab):
    assert lab.shell("left", f"{GET} 198.18.2.1") == "server"
    assert lab.shell("server", f"{GET} 198.18.2.3") == "right"
    assert blocked(lab, "left", "198.18.2.3")


def test_a_multi_network_policy_limits_an_overlay(lab):
    assert lab.shell("left", f"{GET} 198.18.1.1:81") == "server"
    allowed = {"to": [{"ipBlock": {"cidr": "198.18.1.1/32"}}], "ports": [{"protocol": "TCP", "port": 80}]}
    spec = {
        "podSelector": {"matchLabels": {"host": "left"}},
        "policyTypes": ["Ingress", "Egress"],
        "egress": [allowed],
    }
    metadata = {"annotations": {"k8s.v1.cni.cncf.io/policy-for": "overlay"}}
    lab.apply(manifest("k8s.cni.cncf.io/v1beta1", "MultiNetworkPolicy", "left", metadata, spec=spec))
    lab.wait(lambda: blocked(lab, "left", "198.18.1.1:81"))
    assert lab.shell("left", f"{GET} 198.18.1.1") == "server"
    assert blocked(lab, "right", "198.18.1.2")


def test_a_service_is_published_resolved_and_subject_to_policy(lab):
    spec = {"selector": {"host": "right"}, "ports": [{"port": 8080, "targetPort": 80}]}
    address = lab.apply(manifest("v1", "Service", "web", spec=spec))["spec"]["clusterIP"]
    lab.wait(lambda: answer(lab.url("web")) == "right")
    assert address in lab.shell("left", f"busybox nslookup web.{lab}.svc.cluster.local 10.96.0.10")

    friends = [{"from": [{"podSelector": {"matchLabels": {"host": "left"}}}]}]
    spec = {"podSelector": {"matchLabels": {"host": "right"}}, "ingress": friends}
    lab.apply(manifest("networking.k8s.io/v1", "NetworkPolicy", "right", spec=spec))
    lab.wait(lambda: answer(lab.url("web")) is None)
    assert lab.shell("left", f"{GET} {address}:8080") == "right"


def test_an_outside_client_keeps_its_address_only_with_local_traffic(lab):
    def publish(name, **fields):
        spec = {"type": "LoadBalancer", "selector": {"host": "left"}, "ports": [{"port": 80}], **fields}
        lab.apply(manifest("v1", "Service", name, spec=spec))

    publish("hidden")
    publish("ranged", externalTrafficPolicy="Local", loadBalancerSourceRanges=["192.0.2.0/24"])
    publish("local", externalTrafficPolicy="Local")
    lab.wait(lambda: answer(lab.url("hidden")) == answer(lab.url("local")) == "left")
    assert answer(lab.url("ranged")) is None

    outsiders = [{"from": [{"ipBlock": {"cidr": f"{OUTSIDE_ADDRESS}/32"}}]}]
    spec = {"podSelector": {"matchLabels": {"host": "left"}}, "ingress": outsiders}
    lab.apply(manifest("networking.k8s.io/v1", "NetworkPolicy", "left", spec=spec))
    lab.wait(lambda: answer(lab.url("hidden")) is None)
    assert answer(lab.url("local")) == "left"


def test_the_first_probe_comes_ten_seconds_after_power_on(lab):
    lab.wait_condition("vm", "right")
    boot, ready = (
        record["time"] for record in lab.power_events("boot", "ready") if record["name"] == "right"
    )
    assert ready - boot > 9.9


def test_qemu_starts_a_sealed_machine_with_efi_and_other_buses(lab):
    volumes = [{"name": name, "emptyDisk": {"capacity": "1Mi"}} for name in ("sata", "scsi")]
    volumes += [{"name": "answers", "sysprep": {"configMap": {"name": "answers"}}}]
    volumes += [{"name": "seed", "cloudInitNoCloud": {"userData": "#cloud-config"}}]
    devices = {
        "disks": [
            *({"name": bus, "disk": {"bus": bus}} for bus in ("sata", "scsi")),
            {"name": "answers", "cdrom": {}},
        ],
        "interfaces": [{"name": "wire", "bridge": {}, "model": "e1000e"}],
    }
    spec = {
        "networks": [{"name": "wire", "multus": {"networkName": "clients"}}],
        "domain": {"firmware": {"bootloader": {"efi": {"secureBoot": False}}}},
        "terminationGracePeriodSeconds": 0,
    }
    lab.apply(
        config_map("answers", **{"unattend.xml": "<x/>"}),
        machine("sealed", *volumes, devices=devices, **spec),
    )
    lab.wait(lambda: "BdsDxe" in lab.console("sealed"), "the firmware to look for a boot disk")
    assert "ipAddress" not in lab.get("vmi", "sealed")["status"]["interfaces"][0]
    lab.delete("vm", "sealed")
    lab.wait_gone("vm", "sealed")


def test_only_declared_ports_lead_into_the_guest(lab):
    fetch = "import socket, sys; print(socket.socket().connect_ex((sys.argv[1], int(sys.argv[2]))))"
    lines = (
        lab.cluster.in_node(sys.executable, "-c", fetch, pod_ip(lab, "server"), port) for port in ("80", "81")
    )
    assert [subprocess.check_output(line) == b"0\n" for line in lines] == [True, False]


def test_a_guest_reaches_the_sandboxs_outside_world(lab, tmp_path):
    (tmp_path / "index.html").write_text("far away")
    with lab.cluster.outside_server(tmp_path) as url:
        assert lab.shell("left", f"{GET} {url}") == "far away"


def test_port_forward_and_the_console_log_come_through_the_api_server(lab):
    with contextlib.closing(console.connect(lab.cluster, lab.name, "server", "portforward/80/tcp")) as tunnel:
        tunnel.send_binary(b"GET / HTTP/1.0\r\n\r\n")
        assert b"200 OK" in tunnel.recv()
    assert "echo left" in lab.kubectl("logs", "-l", "host=left", "-c", "guest-console-log", "--tail=-1")


def test_a_restart_is_graceful_and_a_clone_outlives_its_source(lab):
    lab.delete("dv", "golden")
    lab.wait_gone("pvc", "golden")
    lab.shell("left", "echo kept >/srv/unsynced")
    lab.cluster.api.request(
        "PUT", f"/apis/subresources.kubevirt.io/v1/namespaces/{lab}/virtualmachines/left/restart"
    )
    lab.wait(lambda: [record["name"] for record in lab.power_events("boot")].count("left") == 2)
    assert [record["name"] for record in lab.power_events("off")] == ["left"]
    assert lab.shell("left", "cat /srv/unsynced") == "kept"


def test_a_share_ends_as_soon_as_shutdown_begins(lab):
    # Without its listener for the power button, the guest stays up for the grace period.
    lab.shell("server", "busybox killall -STOP acpid; mkdir -p /srv/c; mount -t virtiofs live /srv/c")
    assert lab.shell("server", "ls /srv/c") == "note"
    lab.delete("vm", "server")
    lab.wait(lambda: "server" in [record["name"] for record in lab.power_events("shutdown")])
    listing = "(ls /srv/c; touch /srv/listed) & sleep 2; test -e /srv/listed"
    assert lab.shell("server", listing, check=False)[0] == 1
