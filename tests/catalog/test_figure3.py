"""Two copies of the shared file storage, in two namespaces, in real guests."""

import json
import subprocess

import pytest

from gridwire.sandbox.layout import NODE_ADDRESS
from tests.catalog.support import applied, example

MANIFESTS = example("figure3")


@pytest.fixture(scope="module")
def copies(guest_cluster):
    MANIFESTS[0]["spec"]["expose"]["files"] = {"to": "nas1.http"}
    with applied(guest_cluster, MANIFESTS) as one, applied(guest_cluster, MANIFESTS) as other:
        one.wait_ready()
        other.wait_ready()
        yield one, other


def address(copy, instance, terminal):
    return copy.shell(instance, f"ip -4 -brief address show t-{terminal}").split()[2]


def count_frames(copy, instance, terminal, match):
    """Counts before any firewall, whatever the frame's protocol. Returns a function that reads the count."""
    chain = f'chain c {{ type filter hook ingress device "t-{terminal}" priority -500; {match} counter; }}'
    copy.shell(instance, f"nft 'table netdev t; delete table netdev t; table netdev t {{ {chain}; }}'")
    return lambda: int(copy.shell(instance, "nft list table netdev t").split("packets ")[1].split()[0])


def test_both_clients_share_the_files_of_their_own_nas(copies):
    one, other = copies
    one.shell("app1.0", "echo from app1 >/srv/shared/page.txt")
    assert one.request("/page.txt", "app2").data == b"from app1\n"
    one.shell("app2.0", "echo from app2 >>/srv/shared/page.txt")
    one.namespace.wait(lambda: one.request("/page.txt", "app1").data == b"from app1\nfrom app2\n")
    assert one.request("/page.txt", "files").data == b"from app1\nfrom app2\n"
    assert other.request("/page.txt", "app2").status == 404


def test_two_copies_exchange_no_frame(copies):
    one, other = copies
    assert address(one, "app1.0", "fs") == address(other, "app1.0", "fs")
    # Broadcasts reach the whole wire, so they would show any leak. Nobody has this address.
    unused = "198.18.0.250"
    at_home, abroad = (count_frames(copy, "nas1.0", "cifs", f"arp daddr ip {unused}") for copy in copies)
    assert not one.succeeds("app1.0", f"arping -c 2 -w 3 -I t-fs {unused}")
    one.namespace.wait(at_home)
    assert abroad() == 0


def test_a_client_without_firewall_and_address_does_not_reach_the_other(copies):
    one, _ = copies
    neighbour = address(one, "app2.0", "fs").partition("/")[0]
    nas, prefix = address(one, "nas1.0", "cifs").split("/")
    borrowed = f"{nas.rpartition('.')[0]}.{int(nas.rpartition('.')[2]) + 9}"
    mac = one.shell("app1.0", "cat /sys/class/net/t-fs/address")
    frames_from_app1 = count_frames(one, "app2.0", "fs", f"ether saddr {mac}")
    one.shell("app2.0", "nft delete table ip gridwire")
    own = address(one, "app1.0", "fs")
    one.shell(
        "app1.0", f"nft flush ruleset; ip address flush t-fs; ip address add {borrowed}/{prefix} dev t-fs"
    )

    def answers(target):
        return one.succeeds("app1.0", f"arping -f -w 2 -I t-fs {target}")

    # Its node holds it to its own address.
    assert not answers(nas) and not answers(neighbour)
    one.shell("app1.0", f"ip address flush t-fs; ip address add {own} dev t-fs")
    assert answers(nas)
    assert not answers(neighbour)
    # Knowing the neighbour's MAC does not help.
    known = one.shell("app2.0", "cat /sys/class/net/t-fs/address")
    pin = f"ip neigh replace {neighbour} lladdr {known} dev t-fs"
    assert not one.succeeds("app1.0", f"{pin} && ping -c 1 -W 1 {neighbour}")
    assert frames_from_app1() == 0


@pytest.mark.sandbox
def test_that_client_does_not_reach_the_node_either(copies):
    one, _ = copies
    mac = one.shell("app1.0", "cat /sys/class/net/t-fs/address")
    assert not one.succeeds("app1.0", f"arping -f -w 2 -I t-fs {NODE_ADDRESS}")
    neighbours = subprocess.check_output(one.namespace.cluster.in_node("ip", "-json", "neigh"))
    assert mac not in [each.get("lladdr") for each in json.loads(neighbours)]
