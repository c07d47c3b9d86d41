"""Network identifiers, in memory."""

import dataclasses
import json
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from gridwire.compiler.names import Names
from gridwire.model import labels
from gridwire.model.wires import NICS, TunnelEnd
from gridwire.node import registry
from gridwire.node.wiring import Launcher

NODES, BRIDGES = "abc", "wxyz"
steps = st.tuples(st.sampled_from(NODES), st.sets(st.sampled_from(BRIDGES)), st.integers(0, 3))


@given(st.lists(steps, max_size=20))
def test_each_wire_ends_with_one_identifier_of_its_own_however_stale_the_agents_were(steps):
    stored, history, wanted = {}, [[]], {node: {} for node in NODES}

    def act(node, lag):
        seen = history[-min(lag + 1, len(history))]
        writes = list(registry.revisions(node, wanted[node], seen, set(NODES)))
        for each in writes:
            before = stored.get(each.identifier)
            if each.version == (before.version if before else ""):
                assert not before or before.bridge == each.bridge
                stored[each.identifier] = dataclasses.replace(each, version=str(len(history)))
                if not each.ends:
                    del stored[each.identifier]
                history.append(list(stored.values()))
        return writes

    # So few identifiers that the hashes collide.
    with mock.patch.object(registry, "_IDENTIFIERS", 13):
        for node, bridges, lag in steps:
            wanted[node] = dict.fromkeys(sorted(bridges), TunnelEnd())
            act(node, lag)
        for _ in range(3):
            writes = [each for node in NODES for each in act(node, 0)]

    assert not writes
    members = {bridge: {node for node in NODES if bridge in wanted[node]} for bridge in BRIDGES}
    assert sorted((each.bridge, set(each.ends)) for each in stored.values()) == [
        each for each in members.items() if each[1]
    ]


def test_one_node_deletes_the_tunnel_of_nodes_that_have_gone():
    tunnels = [registry.Tunnel(7, "w", {"gone": TunnelEnd()}, "1")]

    assert [each.ends for node in "ab" for each in registry.revisions(node, {}, tunnels, {"a", "b"})] == [{}]


def launcher(text):
    metadata = {"namespace": "mine", "labels": {labels.LAUNCHER: "app"}, "annotations": {NICS: text}}
    return Launcher.of({"metadata": metadata})


@given(st.text(st.characters(codec="utf-8")))
def test_a_pod_speaks_only_of_its_own_namespaces_wires(wire):
    mac = "02:00:00:00:00:01"
    told = launcher(json.dumps({"nics": [{"wire": wire, "mac": mac}]}))

    assert list(told.nics) == [(Names("mine", "app").network(wire), mac)]


@given(
    st.sampled_from(["mac", "address"]),
    st.sampled_from(["02:00:00:00:00:01", "10.0.0.1"]),
    st.text(min_size=1).filter(lambda text: not text.isdigit()),
)
def test_a_pods_text_never_reaches_the_ruleset(field, start, more):
    nic = {"wire": "w", "mac": "02:00:00:00:00:01", field: start + more}

    assert not launcher(json.dumps({"nics": [nic]})).nics
