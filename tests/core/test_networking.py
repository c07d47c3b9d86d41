"""What a real cluster's network makes of Services, policies and attachments."""

import json
from ipaddress import IPv4Address, IPv4Network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridwire.compiler.compile import compile_application
from gridwire.compiler.sources import BundledCatalog, FileSources
from gridwire.manifests.guestconfig import network
from gridwire.model.settings import Settings
from tests.core.samples import (
    HTTP_IN,
    HTTP_OUT,
    Tiers,
    appliance,
    application,
    changed_vms,
    compiled,
    faults,
    guests,
    of_kind,
    vms,
    wire,
)

CLUSTER = (IPv4Network("10.244.0.0/16"), IPv4Network("10.96.0.0/12"))


def exposed(**expose):
    tiers = Tiers()
    tiers.spec["expose"]["www"] |= expose
    return compiled(tiers)


@pytest.mark.parametrize(
    ("expose", "policy", "ranges"),
    [
        ({"type": "LoadBalancer", "sources": [{"cidr": "192.0.2.0/24"}]}, "Local", ["192.0.2.0/24"]),
        (
            {"type": "LoadBalancer", "sources": [{"namespace": "a"}, {"cidr": "192.0.2.7"}]},
            "Local",
            ["192.0.2.7/32"],
        ),
        ({"type": "LoadBalancer", "sources": [{"namespace": "a"}]}, "Local", None),
        ({"type": "NodePort", "sources": [{"cidr": "192.0.2.0/24"}]}, "Local", None),
        ({"type": "NodePort", "shareWith": [{"namespace": "a"}]}, "Local", None),
        ({"type": "ClusterIP", "sources": [{"cidr": "192.0.2.0/24"}]}, None, None),
        ({"type": "LoadBalancer"}, None, None),
    ],
)
def test_a_service_that_admits_only_some_keeps_their_addresses(expose, policy, ranges):
    spec = of_kind(exposed(**expose), "Service")["app-www"]["spec"]
    assert (spec.get("externalTrafficPolicy"), spec.get("loadBalancerSourceRanges")) == (policy, ranges)


def test_a_bare_address_is_a_source():
    policy = of_kind(exposed(sources=[{"cidr": "192.0.2.7"}]), "NetworkPolicy")["app-expose-www"]
    assert policy["spec"]["ingress"][0]["from"] == [{"ipBlock": {"cidr": "192.0.2.7/32"}}]


def client_of(host, terminal=HTTP_OUT, **external):
    connection = {"from": "a.out", "external": {"host": host, "port": 80, "protocol": "any", **external}}
    return [
        appliance("node", terminals={"out": terminal}),
        application({"a": {"class": "node"}}, connections=[connection]),
    ]


def reaches(topology, address, port, namespace=None, labels=None, protocol="TCP"):
    """Whether a policy lets a packet out, as it is after any Service's translation."""

    def is_peer(peer):
        if block := peer.get("ipBlock"):
            inside = [
                IPv4Address(address) in IPv4Network(each)
                for each in (block["cidr"], *block.get("except", ()))
            ]
            # Some network plugins never take a pod for part of an address block.
            return inside[0] and not any(inside[1:]) and not namespace
        wanted = peer.get("podSelector", {}).get("matchLabels", {})
        is_there = peer["namespaceSelector"]["matchLabels"] == {"kubernetes.io/metadata.name": namespace}
        return is_there and wanted.items() <= (labels or {}).items()

    def is_port(each):
        return each["protocol"] == protocol and each.get("port", port) == port

    return any(
        (not rule.get("to") or any(map(is_peer, rule["to"])))
        and (not rule.get("ports") or any(map(is_port, rule["ports"])))
        for policy in of_kind(topology, "NetworkPolicy").values()
        for rule in policy["spec"].get("egress", ())
    )


def shared_service_client():
    objects = client_of("")
    objects[-1]["spec"]["connections"] = [
        {"from": "a.out", "service": {"application": "other", "expose": "www"}}
    ]
    return objects


@pytest.mark.parametrize("protocol", ["UDP", "TCP"])
@pytest.mark.parametrize(
    "objects",
    [
        client_of("db.example.com"),
        client_of("db.data.svc"),
        client_of("db", addresses=["192.0.2.1"]),
        shared_service_client(),
    ],
)
def test_a_name_can_be_resolved_wherever_dns_listens(objects, protocol):
    topology = compiled(objects, cluster_ranges=CLUSTER)
    coredns = {"k8s-app": "kube-dns"}

    assert reaches(topology, "10.244.0.2", 53, "kube-system", coredns, protocol)
    assert reaches(topology, "10.244.0.2", 8053, "kube-system", coredns, protocol)
    assert reaches(topology, "10.244.0.2", 5353, "openshift-dns", {}, protocol)
    assert reaches(topology, "169.254.20.10", 53, protocol=protocol)
    assert not reaches(topology, "10.244.0.2", 5353, "kube-system", {}, protocol)
    assert not reaches(topology, "192.0.2.1", 5353, protocol=protocol)


def test_an_outside_name_opens_its_port_outside_the_cluster():
    topology = compiled(client_of("db.example.com"), cluster_ranges=CLUSTER)

    assert reaches(topology, "192.0.2.1", 80)
    assert reaches(topology, "10.1.2.3", 80)
    assert not reaches(topology, "192.0.2.1", 81)
    assert not reaches(topology, "192.0.2.1", 80, protocol="UDP")
    assert not reaches(topology, "10.244.0.9", 80)
    assert not reaches(topology, "10.244.0.9", 80, "default")
    assert not reaches(compiled(client_of("db.example.com")), "169.254.1.1", 80)


def test_the_terminal_decides_the_transport():
    terminal = HTTP_OUT | {"ports": [{"port": 514, "protocol": "UDP"}]}
    topology = compiled(client_of("192.0.2.1", terminal))
    assert [reaches(topology, "192.0.2.1", 80, protocol=each) for each in ("UDP", "TCP")] == [True, False]


@pytest.mark.parametrize(
    "host", ["db.data.svc", "DB.Data.svc.cluster.local", "db.data.svc.cluster.local.", "db-0.db.data.svc"]
)
def test_a_services_name_opens_its_namespace_at_any_target_port(host):
    topology = compiled(client_of(host))

    assert reaches(topology, "10.244.0.9", 8080, "data")
    assert not reaches(topology, "10.244.0.9", 80, "default")
    assert not reaches(topology, "192.0.2.1", 80)


@pytest.mark.parametrize(
    ("host", "namespace"), [("db", "default"), ("db.data", "data"), ("db.data.svc.corp.example", "data")]
)
def test_a_name_that_may_be_a_service_or_not_works_either_way(host, namespace):
    topology = compiled(client_of(host), cluster_ranges=CLUSTER)

    assert reaches(topology, "10.244.0.9", 80, namespace)
    assert reaches(topology, "192.0.2.1", 80)
    assert not reaches(topology, "10.244.0.9", 80, "other")


@pytest.mark.parametrize("host", ["db.example.com", "db.data.svc"])
def test_addresses_replace_the_default(host):
    topology = compiled(client_of(host, addresses=["192.0.2.0/28", "198.51.100.7"]))

    assert reaches(topology, "192.0.2.1", 80)
    assert reaches(topology, "198.51.100.7", 80)
    assert not reaches(topology, "192.0.2.16", 80)
    assert not reaches(topology, "10.244.0.9", 80, "data")


@pytest.mark.parametrize(
    ("host", "given", "namespace"),
    [("10.96.0.7", {"namespace": "data"}, "data"), ("10.96.0.7", {}, "default"), ("db.data.svc", {}, "data")],
)
def test_pods_say_what_a_service_translates_to(host, given, namespace):
    pods = {"labels": {"app": "db"}, "port": 8080, **given}
    topology = compiled(client_of(host, pods=pods), cluster_ranges=CLUSTER)

    assert reaches(topology, "10.244.0.9", 8080, namespace, {"app": "db"})
    assert not reaches(topology, "10.244.0.9", 8080, namespace, {"app": "other"})
    assert not reaches(topology, "10.244.0.9", 80, namespace, {"app": "db"})
    assert topology.notes == ()
    assert changed_vms(compiled(client_of(host)), topology) == []


def test_an_address_opens_only_itself():
    topology = compiled(client_of("192.0.2.1"), cluster_ranges=CLUSTER)

    assert reaches(topology, "192.0.2.1", 80)
    assert not reaches(topology, "192.0.2.2", 80)
    assert not reaches(topology, "192.0.2.1", 53, protocol="UDP")
    assert topology.notes == ()
    assert "external.pods" in compiled(client_of("10.96.0.7"), cluster_ranges=CLUSTER).notes[0]
    assert "external.host: is not an IPv4 address" in faults(client_of("192.0.2.256"))[0]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["db", "data", "svc", "cluster", "local", "a_b", "x-", "7", ""]), max_size=6))
def test_no_name_opens_a_link_local_address_or_gives_a_bad_namespace(parts):
    topology = compiled(client_of(".".join(["db", *parts])))
    rules = [rule for each in of_kind(topology, "NetworkPolicy").values() for rule in each["spec"]["egress"]]
    selectors = [
        peer["namespaceSelector"] for rule in rules for peer in rule.get("to", ()) if "ipBlock" not in peer
    ]

    assert not reaches(topology, "169.254.1.1", 80)
    assert {name for each in selectors for name in each["matchLabels"].values()}.isdisjoint({"a_b", "x-", ""})


def twice_on_one_wire(*connections, **spec):
    node = appliance("node", terminals={"in": HTTP_IN, "a": HTTP_OUT, "b": HTTP_OUT})
    members = {"client": {"class": "node"}, "server": {"class": "node"}}
    return [node, application(members, connections=list(connections), **spec)]


@pytest.mark.parametrize(
    "objects",
    [
        twice_on_one_wire(wire("client.a", "server.in"), wire("client.b", "server.in")),
        twice_on_one_wire(
            *({"from": f"client.{each}", "network": "lan"} for each in "ab"),
            networks={"lan": {"subnet": "192.0.2.0/24"}},
        ),
    ],
)
def test_ovn_never_gets_one_attachment_twice_in_a_pod(objects):
    topology = compiled(objects, wires="ovn")
    attachments = of_kind(topology, "NetworkAttachmentDefinition")
    _management, a, b, _input = vms(topology)["client.0"]["spec"]["template"]["spec"]["networks"]
    names = [each["multus"]["networkName"] for each in (a, b)]
    first, second = (json.loads(attachments[name]["spec"]["config"]) for name in names)

    assert names[0] != names[1]
    assert [each.pop("netAttachDefName") for each in (first, second)] == [f"default/{name}" for name in names]
    assert first == second


def test_a_second_output_keeps_the_first_attachment_and_falls_under_its_policy():
    first = wire("client.a", "server.in")
    one = compiled(twice_on_one_wire(first), wires="ovn")
    two = compiled(twice_on_one_wire(first, wire("client.b", "server.in")), after=one, wires="ovn")
    before, after = (of_kind(each, "NetworkAttachmentDefinition") for each in (one, two))
    (added,) = after.keys() - before.keys()
    notes = of_kind(two, "MultiNetworkPolicy")["app-server-in"]["metadata"]["annotations"]

    assert after == before | {added: after[added]}
    assert notes["k8s.v1.cni.cncf.io/policy-for"] == f"default/app-server-in,default/{added}"
    assert changed_vms(one, two) == ["client.0"]


def test_joining_a_sites_ovn_attachment_twice_is_noted():
    class Site(BundledCatalog):
        def attachment(self, namespace, name):
            return {"spec": {"config": '{"type": "ovn-k8s-cni-overlay", "topology": "localnet"}'}}

    def notes(terminals):
        connections = ({"from": f"client.{each}", "network": "lan"} for each in terminals)
        objects = twice_on_one_wire(*connections, networks={"lan": {"attachment": "site"}})
        return compile_application(objects[-1], FileSources(objects, Site()), Settings()).notes

    assert notes("a") == ()
    assert "OVN-Kubernetes 1.3" in notes("ab")[0]


def machine_with(model, **more):
    node = appliance("node", terminals={"in": HTTP_IN, "site": HTTP_OUT}, machine={"nicModel": model}, **more)
    connections = [{"from": "a.site", "network": "lan"}]
    return [
        node,
        application(
            {"a": {"class": "node"}}, connections=connections, networks={"lan": {"attachment": "site"}}
        ),
    ]


@pytest.mark.parametrize(
    ("model", "installation", "lines"),
    [
        ("e1000", {"wires": "ovn"}, ["link set t-in mtu 1400"]),
        ("rtl8139", {"wires": "ovn", "ovn_mtu": 1342}, ["link set t-in mtu 1342"]),
        ("virtio", {"wires": "ovn"}, []),
        ("e1000", {"wires": "vxlan", "vxlan_mtu": 8950}, ["link set t-in mtu 8950"]),
        ("virtio", {"wires": "vxlan"}, []),
        ("e1000", {"wires": "bridge"}, []),
    ],
)
def test_a_nic_that_cannot_learn_the_mtu_is_told(model, installation, lines):
    topology = compiled(machine_with(model), **installation)
    batch = network.addresses(guests(topology)["a.0"]).splitlines()

    assert [line for line in batch if "mtu" in line] == lines
    assert topology.notes == ()


def test_the_owner_of_a_sealed_guest_is_told_the_mtu():
    assert compiled(machine_with("e1000", guest="none"), wires="ovn").notes == (
        '"a" has e1000 NICs, which cannot learn the MTU of its wires; set 1400 in the guest',
    )
    assert compiled(machine_with("virtio", guest="none"), wires="ovn").notes == ()


def test_a_sealed_guests_files_can_set_the_mtu():
    files = {"/mtu": {"template": "{{ terminals.in.mtu | default(1500) }}"}}
    objects = machine_with("e1000", guest="none", files=files)

    told = [guests(compiled(objects, wires=wires))["a.0"].files[0].content for wires in ("ovn", "bridge")]

    assert told == ["1400", "1500"]
