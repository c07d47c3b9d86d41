"""The life of a wire on three nodes."""

import concurrent.futures
import contextlib
import socket
import subprocess
import time

import pytest

from gridwire.model.wires import VXLAN_PORT
from tests.wires.frames import BROADCAST, RARP, ethernet, heard, tap
from tests.wires.shop import shop
from tests.wires.site import Guest, site, until

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def nodes(cluster, tmp_path_factory):
    with site(cluster, tmp_path_factory.mktemp("site"), 3) as made:
        yield made.start()


def tunnel_of(guest):
    return next((each for each in guest.node.site.tunnels() if each["spec"]["bridge"] == guest.bridge), None)


def pair(nodes, app):
    server, client = Guest(nodes[0], app, "server.0"), Guest(nodes[1], app, "client.0")
    client.joins(server)
    return server, client


def test_a_wire_floods_only_to_its_members_and_goes_with_the_last(nodes, namespace):
    a, b, c = nodes
    server, client = pair(nodes, shop(namespace))
    assert (a.floods(server), b.floods(server)) == ({b.address}, {a.address})
    assert server.tunnel not in c.net.links()

    client.stop()
    until(lambda: not a.floods(server), "the flooding to end")
    server.stop()

    until(lambda: not tunnel_of(server), "the identifier to be free")
    for node in (a, b):
        node.said(f"removed the empty bridge {server.bridge}")
        assert server.tunnel not in node.net.links()


def test_a_migrations_target_joins_first_and_takes_over_at_its_announcement(nodes, namespace):
    _, b, c = nodes
    app = shop(namespace)
    source, client = pair(nodes, app)

    target = Guest(c, app, "server.0", start=False)
    target.announce()
    target.attach(is_running=False)
    until(lambda: c.address in b.floods(source) and b.address in c.floods(source), "the target to join")
    until(
        lambda: target.mac in b.net.run("nft", "list", "set", "bridge", "gridwire_wires", "servers"),
        "its MAC",
    )
    assert client.reaches(source)

    source.net.ip("link set 1-nic nomaster")
    target.run()
    with tap(target.net, "1-nic") as raw:
        raw.send(ethernet(BROADCAST, target.mac, RARP, bytes(46)))
    until(
        lambda: f"{target.mac} dst {c.address}" in b.net.run("bridge", "fdb", "show", "dev", client.tunnel),
        "b to learn",
    )
    client.joins(target)


def test_no_packet_is_lost_while_agents_are_killed_and_come_back(nodes, namespace):
    server, client = pair(nodes, shop(namespace))
    before = tunnel_of(server), [node.net.links() for node in nodes]

    def restart():
        for node in nodes[:2]:
            node.kill()
        for node in nodes[:2]:
            node.start()

    with (
        client.net.socket() as near,
        server.net.socket() as far,
        concurrent.futures.ThreadPoolExecutor() as pool,
    ):
        far.bind((server.address, 0))
        for each in (near, far):
            each.settimeout(10)
        restarting = pool.submit(restart)
        while not restarting.done():
            near.sendto(b"ping", far.getsockname())
            far.sendto(*far.recvfrom(4))
            assert near.recv(4) == b"ping"
            time.sleep(0.002)
        restarting.result()

    assert tunnel_of(server) == before[0]
    assert [node.net.links().get(server.tunnel) for node in nodes] == [
        each.get(server.tunnel) for each in before[1]
    ]


def test_a_new_agent_tells_whose_port_it_is_after_kubevirt_has_changed_the_pod(nodes, namespace):
    _, b, _ = nodes
    app = shop(namespace)
    server, client = pair(nodes, app)
    b.kill()

    late = Guest(b, app, "client.1")
    assert not late.reaches(server), "it has crossed the tunnel unchecked"
    assert client.reaches(server)
    b.start()

    late.joins(server)


def test_an_application_moves_from_bridge_to_vxlan_and_back_one_instance_at_a_time(nodes, namespace):
    a, b, _ = nodes
    old, new = shop(namespace, "bridge"), shop(namespace)
    # The first release wrote no annotation.
    server, client = Guest(a, old, "server.0", annotations=False), Guest(a, old, "client.0")
    client.joins(server)
    assert not tunnel_of(server)

    moved = Guest(b, new, "client.1")
    moved.joins(server)

    moved.stop()
    until(lambda: not tunnel_of(server) and server.tunnel not in a.net.links(), "the tunnel to go")
    assert client.reaches(server)
    server.stop()


def test_a_bandwidth_limit_holds_across_nodes(nodes, namespace):
    bits, burst = 10**6, 2**19
    server, client = pair(nodes, shop(namespace, bandwidth=str(bits)))

    for sender, receiver in ((client, server), (server, client)):
        with sender.net.socket() as near, receiver.net.socket() as far:
            far.bind((receiver.address, 0))
            began, received = time.monotonic(), 0
            for _ in range(5000):
                with contextlib.suppress(BlockingIOError):
                    near.sendto(bytes(1000), socket.MSG_DONTWAIT, far.getsockname())
                received += 8 * sum(map(len, heard(far)))
            assert 0 < received <= burst + bits * (time.monotonic() - began)


def test_the_rules_come_back_after_a_flush_and_those_of_the_first_release_go(nodes):
    node = nodes[2]
    tables = node.net.run("nft", "list", "tables").splitlines()

    node.net.nft("flush ruleset\ntable bridge gridwire")

    until(
        lambda: (
            node.net.run("nft", "list", "tables").splitlines()
            == [each for each in tables if "gridwire" in each]
        ),
        "the rules",
    )


def test_a_second_releases_agent_stands_by(nodes):
    node = nodes[2]
    with subprocess.Popen(node.command(), stderr=subprocess.PIPE, text=True) as second:
        try:
            assert second.stderr.readline() == "standing by, as another agent serves this node\n"
            node.kill()
            assert second.stderr.readline() == "ready\n"
        finally:
            second.terminate()
    assert second.returncode == 0
    node.start()


def test_probes_show_a_blocked_port_and_a_small_mtu(nodes):
    a, b, c = nodes
    until(lambda: a.findings()["heard"] == [b.name, c.name], "the probes")
    assert a.findings()["mtu"] == 1450

    rule = f"ip saddr {b.address} udp dport {VXLAN_PORT} drop"
    a.net.nft(f"table ip site {{ chain input {{ type filter hook input priority 0; {rule}; }}; }}")
    c.net.ip("link set eth0 mtu 1499")

    until(
        lambda: (a.findings()["unheard"], a.findings()["heardSmall"]) == ([b.name], [c.name]), "the verdicts"
    )
    until(lambda: c.findings()["mtu"] == 1449, "the link's MTU")
    a.net.nft("delete table ip site")
    c.net.ip("link set eth0 mtu 1500")


def test_a_node_that_is_deleted_is_heard_no_more(nodes, namespace):
    a, b, _ = nodes
    server, client = pair(nodes, shop(namespace))

    b.kill()
    a.site.remove(f"/api/v1/nodes/{b.name}")

    until(lambda: not a.floods(server), "a to forget b")
    assert not client.reaches(server)
