"""How the node agent removes bridges, a step at a time. tests/wires has the whole agent."""

import json
import subprocess
import sys

import pytest

from gridwire.compiler.names import Names

WIRE, OTHER_WIRE = (Names("team", "app").network(wire) for wire in ("web.in", "db.in"))

# Looks at the node for each line "look", and acts on what it saw for each line "act".
STEPPER = """
import asyncio, sys
from pyroute2 import AsyncIPRoute
from gridwire.node import bridges
from gridwire.node.links import Links

async def main():
    now = set()
    async with AsyncIPRoute(groups=0) as netlink:
        links = Links(netlink, lambda: None)
        for line in sys.stdin:
            if line == "look\\n":
                await links.refresh()
                before, now = now, await bridges.wire_bridges(netlink, links.by_index)
            else:
                await bridges.sweep(netlink, now, before)
            print("done", flush=True)

asyncio.run(main())
"""
INTERRUPTED = """
import asyncio
from unittest.mock import Mock, patch
from pyroute2 import NetlinkDumpInterrupted
from gridwire.node import links

async def main():
    seen = links.Links(None, lambda: None)
    with patch.object(links, "_link", Mock(side_effect=[NetlinkDumpInterrupted(), links.Link(1, "lo", "")])):
        print(await seen.refresh())

asyncio.run(main())
"""


class Node:
    def __init__(self, stepper):
        self._stepper = stepper
        self.enter = ["nsenter", f"--target={stepper.pid}", "--user", "--net", "--preserve-credentials"]
        # Its first answer shows that it has left the machine's own namespace.
        self.step("look")

    def step(self, *steps):
        for each in steps:
            print(each, file=self._stepper.stdin, flush=True)
            assert self._stepper.stdout.readline() == "done\n"

    def sweep(self, times=1):
        self.step(*["look", "act"] * times)

    def run(self, *command, stdin=None):
        return subprocess.check_output([*self.enter, *command], input=stdin, text=True)

    def ip(self, *lines):
        self.run("ip", "-batch", "-", stdin="".join(f"{line}\n" for line in lines))

    def links(self):
        """Whether each is up, and its bridge."""
        links = json.loads(self.run("ip", "-json", "link"))
        return {each["ifname"]: ("UP" in each["flags"], each.get("master")) for each in links}


@pytest.fixture
def node():
    command = ["unshare", "--user", "--map-root-user", "--net", sys.executable, "-c", STEPPER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as stepper:
        yield Node(stepper)


def bridge(name):
    return f"link add {name} up type bridge"


def port(name, of):
    return f"link add {name} master {of} type veth peer {name}-pod"


def test_a_bridge_goes_after_its_last_port(node):
    node.ip(bridge(WIRE), port("veth", WIRE))
    node.sweep(3)
    assert node.links()[WIRE] == (True, None)

    node.ip("link delete veth")
    node.sweep(3)
    assert node.links()[WIRE] == (False, None)
    node.sweep()
    assert WIRE not in node.links()


def test_nothing_else_is_touched(node):
    node.ip(
        *map(bridge, ("cni0", "gw0", "gwbridge", "gwUPPERCASEBRID", WIRE)),
        f"address add 192.0.2.1/24 dev {WIRE}",
        f"link add {OTHER_WIRE} type veth peer other",
        "link add gw1 type bridge",
        port("veth", "gw1"),
    )
    before = node.links()

    node.sweep(5)

    assert node.links() == before


def test_a_cni_add_keeps_its_bridge_wherever_it_falls(node):
    """The plugin sets the bridge up, and later adds its port. Here it may stall for over a sweep in between."""
    names = Names("team", "app")
    adds = {
        names.network(f"{begins}+{stall}"): (begins, begins + stall)
        for begins in range(8)
        for stall in range(5)
    }
    node.ip(*map(bridge, adds))

    for number, step in enumerate(["look", "act"] * 8):
        node.ip(
            *(f"link set {name} up" for name, (begins, _) in adds.items() if begins == number),
            *(port(f"p{name[5:]}", name) for name, (_, ends) in adds.items() if ends == number),
        )
        node.step(step)

    links = node.links()
    assert {master for _, master in links.values() if master} == adds.keys()
    assert all(links[name] == (True, None) for name in adds)


@pytest.mark.parametrize("sweeps", [1, 3])
def test_another_releases_program_may_be_first(node, sweeps):
    node.ip(bridge(WIRE))
    node.sweep(sweeps)
    node.step("look")

    node.ip(f"link delete {WIRE}")

    node.step("act")
    assert WIRE not in node.links()


def test_more_changes_than_the_kernel_can_tell_of_are_all_seen(node):
    names = [Names("team", "app").network(str(number)) for number in range(60)]
    node.ip(
        *map(bridge, names), *(f"link set {name} mtu {mtu}" for mtu in range(1400, 1410) for name in names)
    )
    node.ip(bridge(WIRE))

    node.sweep(2)

    assert node.links()[WIRE] == (False, None)


def test_a_listing_that_the_kernel_interrupts_is_made_again():
    command = ["unshare", "--user", "--map-root-user", "--net", sys.executable, "-c", INTERRUPTED]
    assert subprocess.check_output(command, text=True) == "{1}\n"


def test_the_rules_take_the_ports_of_thousands_of_wires(node):
    script = """
import asyncio, ipaddress
from gridwire.node import rules, tunnels
loaded = rules.Rules(tunnels.Endpoint(ipaddress.ip_address("192.0.2.1"), 8479), 20)
asyncio.run(loaded.fill({"ports": {f'"veth{number}"' for number in range(10_000)}}))
"""
    node.run(sys.executable, "-c", script)

    assert node.run("nft", "list", "set", "bridge", "gridwire_wires", "ports").count("veth") == 10_000
