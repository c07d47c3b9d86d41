"""What holds for any application."""

import copy
import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from gridwire.compiler.names import object_name
from gridwire.manifests.render import render
from gridwire.model import kinds
from gridwire.model.faults import Invalid
from gridwire.planner.inventory import references
from tests.core.samples import (
    HTTP_IN,
    HTTP_OUT,
    Tiers,
    appliance,
    application,
    assembly,
    changed_vms,
    compiled,
    guests,
    vms,
    wire,
)

NAMES = st.from_regex(r"[aA][abA_-]{0,3}", fullmatch=True)
BOUNDARY = {"in": HTTP_IN, "a": HTTP_OUT, "B_b": HTTP_OUT}
CLASSES = [
    appliance("node", terminals=BOUNDARY),
    assembly(
        "pair",
        terminals=BOUNDARY,
        members={"a": {"class": "node"}, "b": {"class": "node", "replicas": 2}},
        connections=[wire("in", "a.in"), wire("a.a", "b.in"), wire("b.a", "a"), wire("a.B_b", "B_b")],
    ),
]


@st.composite
def applications(draw):
    member = st.fixed_dictionaries(
        {"class": st.sampled_from(["node", "pair"]), "replicas": st.integers(0, 3)},
        optional={"startOrder": st.integers(1, 3)},
    )
    members = draw(st.dictionaries(NAMES, member, min_size=1, max_size=5))
    outputs = st.sampled_from([f"{name}.{terminal}" for name in members for terminal in ("a", "B_b")])
    wired = draw(st.dictionaries(outputs, st.sampled_from(sorted(members))))
    return application(
        members, connections=[wire(source, f"{target}.in") for source, target in wired.items()]
    )


@given(applications(), st.sampled_from(["bridge", "ovn"]))
def test_objects_are_well_named_unique_and_complete(app, wires):
    objects = render(compiled([*CLASSES, app], wires=wires))
    keys = [(kinds.BY_NAME[obj["kind"]], obj["metadata"]["name"]) for obj in objects]
    assert len(set(keys)) == len(keys)
    assert all(re.fullmatch(r"[a-z]([a-z0-9-]{0,61}[a-z0-9])?", name) for _, name in keys)
    for vm in (obj for obj in objects if obj["kind"] == "VirtualMachine"):
        assert {each for each in references(vm) if each[0] not in (kinds.CLAIM, kinds.WIRE_POLICY)} <= set(
            keys
        )


@given(applications())
def test_an_output_shares_a_wire_with_its_peers(app):
    topology = compiled([*CLASSES, app])
    nics = {nic.mac: nic for instance in topology.instances for nic in instance.nics}
    assert len(nics) == sum(len(instance.nics) for instance in topology.instances)
    terminals = [
        terminal for guest in guests(topology).values() for terminal in guest.terminals if terminal.mac
    ]
    wire_at = {terminal.address: nics[terminal.mac].wire for terminal in terminals}
    assert len(wire_at) == len(terminals)
    for terminal in terminals:
        assert nics[terminal.mac].isolated == (terminal.direction == "output")
        assert all(wire_at[peer.address] is nics[terminal.mac].wire for peer in terminal.peers)


@given(applications())
def test_neither_the_order_of_keys_nor_a_second_pass_changes_anything(app):
    first = compiled([*CLASSES, app])
    reordered = json.loads(json.dumps([*CLASSES, app], sort_keys=True))
    assert render(compiled(reordered)) == render(first) == render(compiled(reordered, after=first))
    assert compiled(reordered).revision == first.revision


@given(applications(), st.data())
def test_a_new_client_changes_no_machine(app, data):
    before = compiled([*CLASSES, app])
    members = app["spec"]["members"]
    server = data.draw(st.sampled_from(sorted(members)))
    members["AAAAA"] = {"class": "node", "replicas": 2}
    app["spec"]["connections"].insert(0, wire("AAAAA.a", f"{server}.in"))
    changed = changed_vms(before, compiled([*CLASSES, app], after=before))
    # The first client of a replicated assembly joins its copies' inputs into one wire.
    assert [name for name in changed if not re.fullmatch(rf"{server}\.\d\.a\.0", name)] == []


@given(applications(), applications())
def test_undoing_an_edit_gives_the_same_machines(app, other):
    before = compiled([*CLASSES, app])
    between = compiled([*CLASSES, other], after=before)
    assert vms(compiled([*CLASSES, app], after=between)) == vms(before)


@given(
    st.lists(
        st.lists(st.text("ab-_A0", min_size=1, max_size=3), min_size=1, max_size=3).map(tuple), unique=True
    )
)
def test_different_paths_never_share_a_name(paths):
    paths = {*paths, ("a-b", "c"), ("a", "b-c"), ("a", "b", "c"), ("a" * 70, "b"), ("a" * 70, "c")}
    assert len({object_name(*path) for path in paths}) == len(paths)


def _places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from _places(node[key])


@settings(max_examples=300)
@given(st.data())
def test_any_wrong_value_gives_a_fault_or_a_topology(data):
    objects = copy.deepcopy(list(Tiers()))
    parent, key = data.draw(st.sampled_from([each for obj in objects for each in _places(obj.get("spec"))]))
    wrong = [
        0,
        -1,
        2**70,
        1.5,
        True,
        "",
        "web",
        "in",
        "db.in",
        "input",
        "é\0",
        [],
        ["x"],
        {},
        {"from": "x"},
        {"x": {}},
    ]
    parent[key] = data.draw(st.sampled_from(wrong))
    try:
        assert render(compiled(objects))
    except Invalid as invalid:
        assert all(fault.path for fault in invalid.faults)
