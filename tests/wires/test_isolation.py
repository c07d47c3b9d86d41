"""What a guest with root, or any pod, gets past the agent's rules. Each attempt succeeds once the rules are gone."""

import contextlib
import secrets
import socket
from types import SimpleNamespace

import pytest

from gridwire.model.wires import VXLAN_PORT
from tests.wires.frames import ARP, BROADCAST, IP, RARP, VLAN, arp, ethernet, heard, tap, udp, vxlan
from tests.wires.shop import shop
from tests.wires.site import Guest, site, until

POD, POD_GATEWAY, SERVICE = "10.244.0.2", "10.244.0.1", "10.96.0.9"
NODE_PORT = 30000


@pytest.fixture(scope="module")
def lab(cluster, tmp_path_factory):
    """`left` has a fellow client on its own node, `near`, and one on the server's, `far`."""
    with (
        contextlib.closing(cluster.namespace()) as ours,
        contextlib.closing(cluster.namespace()) as theirs,
        site(cluster, tmp_path_factory.mktemp("site"), 2) as made,
    ):
        a, b = made.start()
        lab = SimpleNamespace(site=made, a=a, b=b)
        mine, other = shop(ours), shop(theirs)
        lab.server, lab.far = Guest(a, mine, "server.0"), Guest(a, mine, "client.2")
        lab.left, lab.near, lab.router = (
            Guest(b, mine, each) for each in ("client.0", "client.1", "router.0")
        )
        lab.their_server, lab.their_client = Guest(a, other, "server.0"), Guest(b, other, "client.0")
        for client in (lab.far, lab.left, lab.near, lab.router):
            client.joins(lab.server)
        lab.their_client.joins(lab.their_server)
        lab.identifier = next(
            int(each["metadata"]["name"])
            for each in made.tunnels()
            if each["spec"]["bridge"] == lab.server.bridge
        )
        lab.pod = _pod_network(lab)
        yield lab


def _pod_network(lab):
    """A pod on b that leaves with b's address, and Services whose owner has named a's tunnel as their endpoint."""
    pod, a, b = lab.site.new_namespace(), lab.a, lab.b
    b.net.ip(f"link add pod up type veth peer eth netns {pod.path}", f"address add {POD_GATEWAY}/24 dev pod")
    pod.ip("link set eth up", f"address add {POD}/24 dev eth", f"route add default via {POD_GATEWAY}")
    b.net.run("sysctl", "net.ipv4.ip_forward=1")
    for node in (a, b):
        node.net.run(
            "sysctl", *(f"net.ipv4.conf.{each}.rp_filter=0" for each in node.net.links().keys() | {"all"})
        )
    to_tunnel = f"dnat to {a.address}:{VXLAN_PORT}"
    b.net.nft(f"""table ip cluster {{
        chain services {{ type nat hook prerouting priority dstnat; udp dport 53 {to_tunnel}; }}
        chain leaving {{ type nat hook postrouting priority srcnat; ip saddr {POD} masquerade; }}
    }}""")
    a.net.nft(f"""table ip cluster {{
        chain services {{ type nat hook prerouting priority dstnat; udp dport {NODE_PORT} {to_tunnel}; }}
    }}""")
    return pod


def send(guest, to, kind, payload, source=None):
    with tap(guest.net, "1-nic") as raw:
        raw.send(ethernet(to, source or guest.mac, kind, payload))


def datagram(guest, to, mark, mac=None, address=None, to_mac=None):
    send(guest, to_mac or to.mac, IP, udp(to.address, address or guest.address, mark), mac)


def tunnelled(lab, mark, sender, to):
    return vxlan(lab.identifier, ethernet(to.mac, sender.mac, IP, udp(to.address, sender.address, mark)))


def from_pod(lab, mark, to, source_port):
    with lab.pod.socket() as sender:
        sender.bind(("", source_port))
        sender.sendto(tunnelled(lab, mark, lab.near, lab.server), to)


def forged_by_pod(lab, mark):
    packet = udp(lab.b.address, lab.a.address, tunnelled(lab, mark, lab.server, lab.near), (600, VXLAN_PORT))
    with lab.pod.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_RAW) as raw:
        raw.sendto(packet, (lab.b.address, 0))


def from_outside(lab, mark):
    outsider = str(lab.site.network[200])
    lab.site.switch.ip(f"address replace {outsider}/24 dev switch")
    with lab.site.switch.socket() as sender:
        sender.bind((outsider, 600))
        sender.sendto(tunnelled(lab, mark, lab.near, lab.server), (lab.a.address, VXLAN_PORT))


def to_node(lab, mark, mac=None):
    mac = mac or lab.b.net.links()[lab.left.bridge]["address"]
    send(lab.left, mac, IP, udp("255.255.255.255", lab.left.address, mark))


def from_node(lab, mark, device):
    with lab.b.net.socket() as sender, contextlib.suppress(PermissionError):
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device.encode())
        sender.sendto(mark, ("255.255.255.255", 9))


def from_stray(lab, mark):
    """A pod that has named the wire's attachment, and is no instance."""
    stray, port = lab.site.new_namespace(), f"stray{secrets.token_hex(2)}"
    lab.b.net.ip(f"link add {port} master {lab.left.bridge} up type veth peer 1-nic netns {stray.path}")
    stray.ip("link set 1-nic up")
    until(lambda: "state forwarding" in lab.b.net.run("bridge", "link", "show", "dev", port), "the port")
    datagram(SimpleNamespace(net=stray, mac="02:00:00:00:00:09", address="198.18.0.99"), lab.server, mark)


UNKNOWN = "02:00:00:00:00:77"
ATTEMPTS = {
    "a client on its node": ("near", lambda lab, mark: datagram(lab.left, lab.near, mark)),
    "a client on another node": ("far", lambda lab, mark: datagram(lab.left, lab.far, mark)),
    "a client, by ARP": (
        "far",
        lambda lab, mark: send(
            lab.left, BROADCAST, ARP, arp(lab.left.mac, lab.left.address, lab.far.address) + mark
        ),
    ),
    "a client on its node, by broadcast": (
        "near",
        lambda lab, mark: datagram(lab.left, lab.near, mark, to_mac=BROADCAST),
    ),
    "a client, with the server's MAC": (
        "far",
        lambda lab, mark: datagram(lab.router, lab.far, mark, mac=lab.server.mac, to_mac=BROADCAST),
    ),
    "hearing what the server floods": (
        "near",
        lambda lab, mark: datagram(lab.server, lab.left, mark, to_mac=UNKNOWN),
    ),
    "another's MAC": (
        "server",
        lambda lab, mark: datagram(lab.router, lab.server, mark, mac=lab.near.mac, to_mac=BROADCAST),
    ),
    "another's address": (
        "server",
        lambda lab, mark: datagram(lab.left, lab.server, mark, address=lab.near.address),
    ),
    "another's address on the server's node": (
        "server",
        lambda lab, mark: datagram(lab.far, lab.server, mark, address=lab.near.address),
    ),
    "another's address behind a VLAN tag": (
        "server",
        lambda lab, mark: send(
            lab.left, lab.server.mac, VLAN, b"\0\0\x08\0" + udp(lab.server.address, lab.near.address, mark)
        ),
    ),
    "another's address in ARP": (
        "server",
        lambda lab, mark: send(
            lab.left, BROADCAST, ARP, arp(lab.left.mac, lab.near.address, "0.0.0.0") + mark
        ),
    ),
    "another's MAC in ARP": (
        "server",
        lambda lab, mark: send(
            lab.left, BROADCAST, ARP, arp(lab.near.mac, lab.left.address, "0.0.0.0") + mark
        ),
    ),
    "a router's ARP for another": (
        "server",
        lambda lab, mark: send(
            lab.router, BROADCAST, ARP, arp(lab.router.mac, lab.near.address, "0.0.0.0") + mark
        ),
    ),
    "the node": ("node", to_node),
    "the node, by a link-local group": ("node", lambda lab, mark: to_node(lab, mark, "01:80:c2:00:00:0e")),
    "hearing the node's bridge": ("left", lambda lab, mark: from_node(lab, mark, lab.left.bridge)),
    "hearing the node's port": ("left", lambda lab, mark: from_node(lab, mark, lab.left.port)),
    "a pod on the wire's bridge": ("server", from_stray),
    "a pod's tunnel packet": (
        "server",
        lambda lab, mark: from_pod(lab, mark, (lab.a.address, VXLAN_PORT), 700),
    ),
    "a pod's tunnel packet, by a Service": (
        "server",
        lambda lab, mark: from_pod(lab, mark, (SERVICE, 53), 701),
    ),
    "a pod's tunnel packet, by a NodePort": (
        "server",
        lambda lab, mark: from_pod(lab, mark, (lab.a.address, NODE_PORT), 702),
    ),
    "a pod's tunnel packet to its own node": ("near", forged_by_pod),
    "an outsider's tunnel packet": ("server", from_outside),
}


def arrives(lab, victim, attempt):
    mark = secrets.token_bytes(12)
    with lab.b.net.socket() if victim == "node" else tap(getattr(lab, victim).net, "1-nic") as listener:
        if victim == "node":
            listener.bind(("", 9))
        attempt(lab, mark)
        # What was sent later has been there and back.
        lab.left.joins(lab.server)
        return any(mark in each for each in heard(listener))


def test_a_whole_frame_crosses_nodes(lab):
    assert lab.left.net.links()["1-nic"]["mtu"] == 1450
    until(lambda: lab.left.reaches(lab.server, 1450 - 28), "a full frame")


def test_tenants_with_the_same_addresses_stay_apart(lab):
    assert lab.their_server.address == lab.server.address

    def broadcast(lab, mark):
        datagram(lab.their_client, lab.server, mark, to_mac=BROADCAST)

    assert arrives(lab, "their_server", broadcast)
    assert not arrives(lab, "server", broadcast)


def test_a_client_cannot_draw_the_servers_traffic_to_its_port(lab):
    for to in (BROADCAST, "01:80:c2:00:00:0e", "01:80:c2:00:00:03"):
        send(lab.left, to, IP, udp(lab.server.address, lab.left.address, b""), lab.server.mac)

        assert lab.server.mac not in lab.b.net.run("bridge", "fdb", "show", "dev", lab.left.port)


def test_a_router_sends_for_those_behind_it(lab):
    assert arrives(
        lab, "server", lambda lab, mark: datagram(lab.router, lab.server, mark, address="10.1.2.3")
    )


def test_other_bridges_are_left_alone(lab):
    """Its name begins as a wire's does, and its pods' MACs as a client's."""
    one, two = (
        SimpleNamespace(net=lab.site.new_namespace(), mac=f"0e:c1:00:00:00:0{n}", address=f"10.9.0.{n}")
        for n in (1, 2)
    )
    lab.b.net.ip("link add gwbridge up type bridge", "address add 10.9.0.254/24 dev gwbridge")
    for number, pod in enumerate((one, two)):
        lab.b.net.ip(
            f"link add other{number} master gwbridge up type veth peer 1-nic address {pod.mac} netns {pod.net.path}"
        )
        pod.net.ip("link set 1-nic up")
    lab.two = two

    def broadcast(lab, mark):
        send(one, BROADCAST, IP, udp("10.9.0.254", one.address, mark))

    until(lambda: arrives(lab, "node", broadcast), "the node to hear its own bridge")
    until(lambda: arrives(lab, "two", broadcast), "the broadcast")


@pytest.mark.parametrize("name", ATTEMPTS)
def test_no_attempt_succeeds(lab, name):
    assert not arrives(lab, *ATTEMPTS[name])


def test_every_attempt_succeeds_without_the_rules(lab):
    """It comes last, as it ends the agents."""
    for node in (lab.a, lab.b):
        node.kill()
        node.net.nft(
            "".join(f"delete table {family} gridwire_wires\n" for family in ("inet", "arp", "bridge"))
        )
        # The node answers nobody's ARP in the place of a guest.
        node.net.run("sysctl", "net.ipv4.conf.all.arp_ignore=1")

    for name, attempt in ATTEMPTS.items():
        # An earlier attempt may have drawn these MACs to the wrong port.
        for guest in (lab.server, lab.near):
            send(guest, BROADCAST, RARP, bytes(46))
        until(lambda attempt=attempt: arrives(lab, *attempt), name)
