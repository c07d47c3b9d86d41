"""What `doctor` makes of the agents' findings."""

from unittest import mock

import pytest

from gridwire.manage.diagnosis import wires
from gridwire.model.wires import WireNodeSpec


def said(a, b=None, nodes="ab"):
    found = {
        "a": WireNodeSpec(address="192.0.2.1", port=8479, **{"mtu": 1450} | a),
        "b": WireNodeSpec(address="192.0.2.2", port=8479, **{"mtu": 1450} | (b or {"heard": ["a"]})),
    }
    outcomes = (*wires.on_each_node(set(nodes), found), *wires.between_nodes(set(nodes), found, 1450))
    return [": ".join(each) for each in outcomes]


@pytest.mark.parametrize(
    ("findings", "start", "fix"),
    [
        (
            {"heard": ["b"], "unheard": ["control"]},
            "ok: 2 nodes exchange frames on UDP port 8479, at an MTU of 1450",
            "",
        ),
        ({"unheard": ["b"]}, "failed: nothing arrives on UDP port 8479 from b to a", "Open UDP port 8479"),
        (
            {"heard_small": ["b"]},
            "failed: frames that fill the wires' MTU of 1450 are lost from b to a",
            "vxlanMtu",
        ),
        (
            {"heard_small": ["b"], "mtu": 1410},
            "failed: wires have an MTU of 1450, which the link of a",
            "vxlanMtu to 1410",
        ),
        ({}, "unknown: the agents have not probed", "Try again"),
    ],
)
def test_each_fault_between_nodes_is_named_once(findings, start, fix):
    (line,) = said(findings)
    assert line.startswith(start) and fix in line


def test_a_node_without_an_agent_and_a_dropping_firewall_are_named():
    absent, dropping, _ = said({"heard": ["b"], "drops_bridged": True}, nodes="abc")
    assert absent.startswith("failed: no agent has registered on c")
    assert "wires on a" in dropping and "iptables -I FORWARD" in dropping


@pytest.mark.parametrize(
    ("argument", "config", "result"),
    [
        ("--namespace-isolation=true", "", "ok"),
        ("--namespace-isolation", "", "ok"),
        ("--namespace-isolation=false", "", "warning"),
        ("", '{"namespaceIsolation": true}', "ok"),
        ("", '{"namespaceIsolation": false}', "warning"),
    ],
)
async def test_namespace_isolation_is_seen_in_a_flag_or_a_file(argument, config, result):
    pod = {
        "containers": [{"args": [argument]}],
        "volumes": [{"configMap": {"name": "multus"}}, {"hostPath": {}}],
    }
    multus = {"metadata": {"namespace": "kube-system"}, "spec": {"template": {"spec": pod}}}
    kube = mock.Mock(find=mock.AsyncMock(return_value={"data": {"daemon-config.json": config}}))

    assert (await wires.namespace_isolation(kube, multus))[0] == result
