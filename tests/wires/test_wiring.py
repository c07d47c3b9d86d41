"""What a node makes of its ports and pods, in memory."""

from gridwire.model.wires import NicNote
from gridwire.node.links import Link
from gridwire.node.wiring import Launcher, wire_up

BRIDGE, MAC = "gw" + "a" * 13, "02:00:00:00:00:01"


def sets(*launchers, mac=MAC, is_isolated=False):
    links = {1: Link(1, BRIDGE, "bridge"), 2: Link(2, "port", "veth", master=1, is_isolated=is_isolated)}
    elements = wire_up("node", links, {2: mac}, launchers, {}, {}).elements
    return {name: each for name, each in elements.items() if each and name != "ports"}


def launcher(created="", has_tunnels=False, **nic):
    return Launcher({(BRIDGE, MAC): NicNote(wire="w", mac=MAC, **nic)}, has_tunnels, created=created)


def test_the_newer_of_an_instances_pods_gives_its_address():
    old, new = launcher("2027-01-01", address="198.18.0.1"), launcher("2027-01-02", address="198.18.0.2")

    assert sets(new, old)["addresses"] == sets(old, new)["addresses"] == {'"port" . 198.18.0.2'}


def test_a_guest_of_the_first_release_stays_open_and_apart_from_other_clients():
    undescribed = Launcher({}, is_undescribed=True)

    assert sets() == {"closed": {'"port"'}}
    assert sets(undescribed) == {}
    assert sets(undescribed, is_isolated=True) == {"clients": {'"port"'}}
    assert sets(undescribed, mac="0e:c1:00:00:00:01") == {"clients": {'"port"'}}


def test_a_forwarding_nic_may_bridge_except_on_an_inputs_tunnel():
    assert sets(launcher(forwarding=True, has_tunnels=True)) == {}
    assert sets(launcher(forwarding=True, role="server")) == {}
    assert sets(launcher(forwarding=True, role="server", has_tunnels=True)).keys() == {"mac_bound", "macs"}
