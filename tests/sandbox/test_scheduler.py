"""The sandbox's choice of a node, in memory."""

import pytest

from gridwire.sandbox.agent.placement import PREFERRED, Placement, Placements
from gridwire.sandbox.agent.scheduler import Choice, Unschedulable

WEB = {"matchLabels": {"app": "web"}}


def nodes(*zones, cordoned=""):
    """Named a, b, c, and so on."""
    return [
        {
            "metadata": {"name": name, "labels": {"host": name} | ({"zone": zone} if zone else {})},
            "spec": {"unschedulable": name in cordoned},
        }
        for name, zone in zip("abcdef", zones, strict=False)
    ]


def spread(key, when="ScheduleAnyway", **more):
    return {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": when, "labelSelector": WEB, **more}


def place(count, cluster, **spec):
    """With no requests, nothing but the spec keeps them off the first node."""
    placed, chosen = Placements(), ""
    for _ in range(count):
        new = Placement({"metadata": {"namespace": "x", "labels": {"app": "web"}}, "spec": spec}, {}, {})
        new.node = Choice(new, cluster, placed).best()
        placed.add(new)
        chosen += new.node
    return chosen


def test_preferred_anti_affinity_spreads_and_then_doubles_up():
    term = {"weight": 1, "podAffinityTerm": {"labelSelector": WEB, "topologyKey": "host"}}
    assert place(4, nodes("", "", "")) == "aaaa"
    assert place(4, nodes("", "", ""), affinity={"podAntiAffinity": {PREFERRED: [term]}}) == "abca"


def test_soft_constraints_spread_only_over_nodes_that_have_all_their_labels():
    both = [spread("zone"), spread("host")]
    assert place(3, nodes("1", "1", "2"), topologySpreadConstraints=both) == "acb"
    assert place(3, nodes("", "", ""), topologySpreadConstraints=both) == "aaa"


def test_a_hard_constraint_counts_a_cordoned_node_unless_it_honours_taints():
    cluster = nodes("", "", cordoned="b")
    with pytest.raises(Unschedulable, match="didn't match pod topology spread constraints"):
        place(2, cluster, topologySpreadConstraints=[spread("host", "DoNotSchedule")])
    honouring = spread("host", "DoNotSchedule", nodeTaintsPolicy="Honor")
    assert place(2, cluster, topologySpreadConstraints=[honouring]) == "aa"
