"""A member that is renamed, or moved into or out of an assembly, keeps what was named after it."""

import itertools
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridwire.compiler.addresses import entries_in_use
from gridwire.compiler.compile import compile_application
from gridwire.compiler.sources import FileSources
from gridwire.model.ledger import WireAddresses
from gridwire.model.settings import Settings
from tests.core.samples import HTTP_IN, HTTP_OUT, appliance, application, assembly, boot, faults, wire

PASSWORD = {"password": {"secret": True, "generate": True}}
NODE = appliance(
    "node",
    volumes={"boot": boot()},
    terminals={"in": HTTP_IN, "out": HTTP_OUT},
    properties={"who": {"default": "it"}, **PASSWORD},
)
BOX = assembly("box", members={"store": {"class": "node"}})
CRATE = assembly("crate", members={"box": {"class": "box"}})
_serial = itertools.count()


def compiled(objects, after=None):
    objects = [NODE, BOX, CRATE, *objects]
    past = (after.allocations, after.generated) if after else (None, None)
    return compile_application(
        objects[-1], FileSources(objects), Settings(), *past, lambda: f"p{next(_serial)}"
    )


def belongings(instance):
    return {
        "claims": [disk.claim.name for disk in instance.disks],
        "uuid": instance.uuid,
        "password": instance.group.values["password"].data,
        "nics": {each.name: (each.mac, each.address) for each in instance.guest.terminals},
    }


def by_name(topology):
    return {instance.name: belongings(instance) for instance in topology.instances}


def member(class_name, **more):
    return {"class": class_name, **more}


@pytest.mark.parametrize(
    ("before", "after", "moves"),
    [
        ({"db": member("node")}, {"new": member("node", formerName="db")}, {"db.0": "new.0"}),
        ({"db": member("node")}, {"b": member("box", formerNames={"store": "db"})}, {"db.0": "b.store.0"}),
        ({"db": member("node")}, {"db": member("box", formerNames={"store": "db"})}, {"db.0": "db.store.0"}),
        ({"b": member("box")}, {"db": member("node", formerName="b.store")}, {"b.store.0": "db.0"}),
        (
            {"db": member("node")},
            {"c": member("crate", formerNames={"box.store": "db"})},
            {"db.0": "c.box.store.0"},
        ),
        (
            {"b": member("box")},
            {"c": member("crate", formerNames={"box": "b"})},
            {"b.store.0": "c.box.store.0"},
        ),
        (
            {"x": member("node"), "y": member("node")},
            {"b": member("box", replicas=2, formerNames={"store": "y", "1.store": "x", "2.store": "z"})},
            {"y.0": "b.store.0", "x.0": "b.1.store.0"},
        ),
        (
            {"x": member("box"), "y": member("box")},
            {"x": member("box", replicas=2, formerNames={"1": "y"})},
            {"x.store.0": "x.store.0", "y.store.0": "x.1.store.0"},
        ),
        (
            {"b": member("box", replicas=2)},
            {"b": member("box"), "db": member("node", formerName="b.1.store")},
            {"b.store.0": "b.store.0", "b.1.store.0": "db.0"},
        ),
        (
            {"x": member("node"), "y": member("node", replicas=2)},
            {"x": member("node", replicas=2, formerName="y"), "y": member("node", formerName="x")},
            {"x.0": "y.0", "y.0": "x.0", "y.1": "x.1"},
        ),
    ],
)
def test_a_member_moves_with_its_belongings(before, after, moves):
    first = compiled([application(before)])
    moved = compiled([application(after)], after=first)
    assert by_name(moved) == {new: by_name(first)[old] for old, new in moves.items()}
    reverted = compiled([application(before)], after=moved)
    assert by_name(reverted) == by_name(first)
    assert reverted.allocations.wires == first.allocations.wires


def test_a_ledger_without_renames_is_as_the_first_release_reads_it():
    members = {"a": member("node"), "b": member("box")}
    wires = compiled([application(members, connections=[wire("a.out", "a.in")])]).allocations.wires
    assert {name: entry.hosts for name, entry in wires.items()} == {
        "a.in": {"a.0:in": 1, "a.0:out": 2},
        "b.store.in": {"b.store.0:in": 1},
    }


def test_an_assembly_that_takes_a_members_place_generates_its_password():
    inner = member("node", properties={"password": {"from": "password"}})
    wrapper = assembly("wrapper", properties=PASSWORD, members={"store": inner})
    first = compiled([application({"db": member("node")})])
    top = application({"back": member("wrapper", formerName="db", formerNames={"store": "db"})})
    assert by_name(compiled([wrapper, top], after=first))["back.store.0"] == by_name(first)["db.0"]


def test_a_path_in_an_assembly_is_read_from_that_assembly_in_each_copy():
    top = application({"a": member("part", replicas=2)})
    first = compiled([assembly("part", members={"box": member("box")}), top])
    flat = assembly("part", members={"db": member("node", formerName="box.store")})
    moved = by_name(compiled([flat, top], after=first))
    assert moved == {name.replace("box.store", "db"): kept for name, kept in by_name(first).items()}


def test_a_network_moves_with_its_addresses():
    def interior(names, **network):
        return {
            "members": {name: member("node") for name in names},
            "networks": {"lan": {"subnet": "10.0.0.0/24", **network}},
            "connections": [{"from": f"{name}.in", "network": "lan"} for name in names],
        }

    first = compiled([application(**interior("ab"))])
    site = assembly("site", **interior("b"))
    top = application({"s": member("site", formerNames={"b": "b", "lan": "lan"})})
    assert by_name(compiled([site, top], after=first))["s.b.0"] == by_name(first)["b.0"]

    first = compiled([assembly("site", **interior("ab")), application({"s": member("site")})])
    top = application(**interior("b", formerName="s.lan"))
    top["spec"]["members"]["b"]["formerName"] = "s.b"
    assert by_name(compiled([top], after=first))["b.0"] == by_name(first)["s.b.0"]


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        (
            {"a": member("node", formerName="b.store"), "b": member("box")},
            'a.formerName: member "b.store" uses the volumes of that name',
        ),
        (
            {"b": member("box", formerNames={"store": "db"}), "db": member("node")},
            'b.formerNames.store: member "db" uses the volumes of that name',
        ),
        (
            {"b": member("box", replicas=2), "db": member("node", formerName="b.1.store")},
            'db.formerName: member "b.1.store" uses the volumes of that name',
        ),
        (
            {"b": member("box", replicas=2, formerNames={"store": "x", "1.store": "x"})},
            'b.formerNames[1.store]: member "b.store" uses the volumes of that name',
        ),
        (
            {"b": member("box", formerNames={"stor": "db"})},
            'b.formerNames.stor: unknown member "stor" of "b"; did you mean "store"?',
        ),
        (
            {"b": member("box", formerNames={"store.1": "db"})},
            "b.formerNames[store.1]: 1 must follow the name of an assembly, as the number of a copy",
        ),
        (
            {"b": member("bx", formerNames={"store": "db"})},
            'b.class: unknown class "bx"; did you mean "box"?',
        ),
        (
            {"a": member("node", formerName="db.1")},
            "a.formerName: must name a member, not one of its replicas",
        ),
        (
            {"a": member("node", formerNames={"x": "y"})},
            'a.formerNames: applies to assemblies, and "node" is an appliance',
        ),
    ],
)
def test_a_former_name_that_cannot_hold_is_refused(members, expected):
    assert faults([NODE, BOX, application(members)]) == [f"Application/app: spec.members.{expected}"]


def test_a_ledger_that_goes_by_current_paths_keeps_the_addresses_in_use():
    members = {"x": member("node", formerName="y"), "y": member("node", formerName="z", replicas=2)}
    app = application(members, connections=[wire("y.out", "x.in")])
    stored = {
        "z.in": WireAddresses(subnet="198.18.0.0/22", hosts={"z.0:in": 1}),
        "y.in": WireAddresses(subnet="198.18.4.0/22", hosts={"y.1:in": 1, "y.0:in": 2}),
        "x.in": WireAddresses(
            subnet="198.18.8.0/22", hosts={"x.0:in": 1, "z.0:out": 2, "y.0:out": 3, "y.1:out": 4}
        ),
    }
    fresh = compiled([app])
    first = compiled(
        [app], replace(fresh, allocations=fresh.allocations.model_copy(update={"wires": stored}))
    )
    for topology in (first, compiled([app], after=first)):
        assert {nic: address for each in topology.wires for nic, address in each.addresses.items()} == {
            ("x.0", "in"): "198.18.8.1",
            ("y.0", "out"): "198.18.8.3",
            ("y.1", "out"): "198.18.8.4",
            ("y.0", "in"): "198.18.4.2",
            ("y.1", "in"): "198.18.4.1",
        }


NAMES = ["a", "b", "c", "d"]
FIRST_PATHS = ["a", "b", "c", "a.in", "b.1.in", "c.in.in"]


@st.composite
def layouts(draw):
    """Some of a few machines, known by their first paths, under any names and at any depth. All call the first."""
    machines = draw(st.lists(st.sampled_from(FIRST_PATHS), min_size=1, max_size=4, unique=True))
    names = draw(st.permutations(NAMES))
    objects, members = [], {}
    for name, machine in zip(names, machines, strict=False):
        current = member("node", replicas=draw(st.integers(0, 2)), properties={"who": machine})
        depth = draw(st.integers(0, 2))
        for level in range(depth):
            objects.append(
                assembly(
                    f"{name}{level}",
                    terminals={"in": HTTP_IN, "out": HTTP_OUT},
                    members={"m": current},
                    connections=[wire("in", "m.in"), wire("m.out", "out")],
                )
            )
            current = member(f"{name}{level}")
        if depth:
            current |= {"formerName": f"around-{name}", "formerNames": {".".join("m" * depth): machine}}
        elif name != machine:
            current["formerName"] = machine
        members[name] = current
    connections = [wire(f"{name}.out", f"{names[0]}.in") for name in members]
    # With one rename always in force, no ledger can be taken for one of the first release.
    members["new"] = member("node", formerName="old")
    connections.append(wire("new.out", f"{names[0]}.in"))
    return machines[0], [*objects, application(members, connections=connections)]


@given(st.lists(layouts(), min_size=2, max_size=5))
def test_belongings_follow_a_machine_through_any_history(history):
    topology, seen = None, {}
    for server, objects in history:
        topology = compiled(objects, after=topology)
        addresses = [address for each in topology.wires for address in each.addresses.values()]
        assert len(set(addresses)) == len(addresses)
        for instance in topology.instances:
            kept = belongings(instance)
            kept[f"client of {server}"] = kept["nics"].pop("out")
            first = seen.setdefault((instance.group.values["who"].data, instance.guest.index), {})
            assert {key: first.setdefault(key, value) for key, value in kept.items()} == kept
        in_use = entries_in_use(topology.wires)
        assert sum(map(len, in_use.values())) == len(addresses)
        assert all(hosts <= topology.allocations.wires[key].hosts.keys() for key, hosts in in_use.items())
    assert len({each["password"] for each in seen.values()}) == len({who for who, _ in seen})
    assert len({each["claims"][0] for each in seen.values()}) == len(seen)
