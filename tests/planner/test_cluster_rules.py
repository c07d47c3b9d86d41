"""Labels, quotas, affinity and the way in, as a cluster's rules call for them."""

import pytest

from gridwire.model import kinds
from gridwire.model.faults import Invalid
from gridwire.model.objects import REQUIRED
from tests.core.samples import application, compiled
from tests.planner.support import Edits, V, box, member


def labelled(app, key):
    return {
        (kind.name, name): obj["metadata"].get("labels", {}).get(key)
        for kind in kinds.CHILDREN
        for name, obj in app.children[kind].items()
        if kind is not kinds.VMI
    }


def test_labels_come_change_and_go_with_no_restart_and_leave_those_of_others():
    app = Edits({"a": member(data="v"), "b": member()}, volumes=V)
    vm = app.children[kinds.VM]["app-a-0"]
    vm["metadata"]["labels"]["theirs"] = "x"
    app.write(labels={"cost": "1"}, annotations={"backup": "nightly"})
    assert "update app-a-0: its labels or annotations change" in app.foreseen()
    assert (app.edit(), set(labelled(app, "cost").values())) == ([], {"1"})
    annotated = {
        kind
        for kind in kinds.CHILDREN
        for each in app.children[kind].values()
        if "backup" in each["metadata"]["annotations"]
    }
    assert annotated == {kinds.VM, kinds.CLAIM, kinds.DATA_VOLUME}

    assert app.edit(members={"a": member(data="v"), "b": member(labels={"cost": "2"})}) == []
    assert [labelled(app, "cost")["VirtualMachine", each] for each in ("app-a-0", "app-b-0")] == ["1", "2"]

    assert app.edit(labels={}, annotations={}, members={"a": member(data="v"), "b": member()}) == []
    assert set(labelled(app, "cost").values()) == {None}
    assert labelled(app, "theirs")["VirtualMachine", "app-a-0"] == "x"


def test_labels_wait_for_approval_and_a_refused_one_does_not_hold_up_a_stop():
    app = Edits({"a": member()}, updatePolicy="Manual")
    app.edit(labels={"cost": "1"})
    assert set(labelled(app, "cost").values()) == {None}
    app.cluster.refuses = lambda verb, kind, obj: "cost" in obj["metadata"].get("labels", ())
    app.edit(updatePolicy="Rolling", state="Stopped")
    assert app.running == {}


def test_pod_labels_restart_and_say_so():
    app = Edits({"a": member(), "b": member()})
    app.write(members={"a": member(podLabels={"team": "x"}), "b": member()})
    assert [each for each in app.foreseen() if "podLabels" in each and each.startswith("restart a.0")]
    assert (app.edit(), app.running["a.0"]["metadata"]["labels"]["team"]) == (["a.0"], "x")


@pytest.mark.parametrize(
    ("spec", "fault"),
    [
        (
            {"labels": {"gridwire.io/application": "x"}},
            "labels[gridwire.io/application]: cannot be set: Gridwire",
        ),
        ({"labels": {"app.kubernetes.io/instance": "x"}}, "a deployment tool"),
        ({"podLabels": {"app.kubernetes.io/name": "gridwire"}}, "know the operator by it"),
        ({"annotations": {"k8s.v1.cni.cncf.io/networks": "x/y"}}, "any network"),
        ({"annotations": {"hooks.kubevirt.io/hookSidecars": "[]"}}, "KubeVirt and CDI use it"),
        ({"expose": {"w": {"to": "a.in", "ingress": {}}}}, "host: is required"),
        (
            {
                "expose": {
                    "w": {
                        "to": "a.in",
                        "host": "a.example",
                        "ingress": {"annotations": {"x/server-snippet": ""}},
                    }
                }
            },
            "all tenants",
        ),
        (
            {"expose": {"w": {"to": "a.in", "ports": [{"port": 80, "nodePort": 30080}]}}},
            "nodePort needs type",
        ),
    ],
)
def test_what_would_reach_too_far_is_refused(spec, fault):
    with pytest.raises(Invalid) as invalid:
        compiled([box(), application({"a": member()}, **spec)])
    assert fault in str(invalid.value)


def test_an_affinity_cannot_look_into_another_namespace():
    term = {"labelSelector": {}, "topologyKey": "zone", "namespaces": ["theirs"]}
    patch = {"affinity": {"podAntiAffinity": {REQUIRED: [term]}}}
    with pytest.raises(Invalid, match="namespaces: unknown field"):
        compiled([box(), application({"a": member(virtualMachine=patch)})])


def test_a_host_name_moves_from_an_ingress_to_a_gateway_with_no_restart():
    way_in = {"to": "a.in", "ports": [{"port": 80, "servicePort": 8080}], "host": "a.example"}
    app = Edits({"a": member()}, expose={"w": {"to": "a.in"}})
    assert (
        app.edit(expose={"w": way_in | {"ingress": {"tlsSecret": "tls"}, "annotations": {"pool": "p"}}}) == []
    )
    ingress, service = (app.children[kind]["app-w"] for kind in (kinds.INGRESS, kinds.SERVICE))
    assert ingress["spec"]["tls"] == [{"hosts": ["a.example"], "secretName": "tls"}]
    backend = ingress["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]
    assert backend == {"name": "app-w", "port": {"number": 8080}}
    assert [(each["port"], each["targetPort"]) for each in service["spec"]["ports"]] == [(8080, 80)]
    assert service["metadata"]["annotations"]["pool"] == "p"
    assert app.status["endpoints"][0]["address"].endswith(":8080")

    assert app.edit(expose={"w": way_in | {"gateway": {"name": "public", "sectionName": "https"}}}) == []
    route = app.children[kinds.HTTP_ROUTE]["app-w"]["spec"]
    assert (route["parentRefs"], route["hostnames"]) == (
        [{"name": "public", "sectionName": "https"}],
        ["a.example"],
    )
    assert app.children[kinds.INGRESS] == {}
    assert "pool" not in app.children[kinds.SERVICE]["app-w"]["metadata"]["annotations"]


HIGH = {
    "scopeSelector": {
        "matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": ["high"]}]
    }
}
ON_SSD = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "disk", "operator": "In", "values": ["ssd"]}]}]}


@pytest.mark.parametrize(
    ("change", "quota", "reason"),
    [
        ({"resources": {"memory": "1Gi"}}, ({}, "limits.memory", "512Mi"), "limits.memory is 512Mi short"),
        (
            {"resources": {"cpu": "1100m"}},
            ({"scopes": ["NotTerminating"]}, "limits.cpu", "500m"),
            "limits.cpu is 500m short",
        ),
        ({"virtualMachine": {"priorityClassName": "high"}}, (HIGH, "pods", "0"), "pods is 1 short"),
        ({"resources": {"memory": "1Gi"}}, (HIGH, "memory", "0"), None),
        (
            {"virtualMachine": {"affinity": {"nodeAffinity": {REQUIRED: ON_SSD}}}},
            None,
            "does not meet its node affinity",
        ),
        (
            {
                "virtualMachine": {
                    "domain": {"devices": {"hostDevices": [{"name": "k", "deviceName": "x.example/key"}]}}
                }
            },
            None,
            "has no device x.example/key",
        ),
    ],
)
def test_a_guest_is_not_stopped_for_a_boot_that_the_cluster_would_refuse(change, quota, reason):
    app = Edits({"a": member()})
    if quota:
        spec, resource, left = quota
        app.cluster.add(
            kinds.QUOTA, {"metadata": {"name": "q"}, "spec": spec, "status": {"hard": {resource: left}}}
        )
    assert app.edit(members={"a": member(**change)}) == ([] if reason else ["a.0"])
    assert (reason or "are ready") in app.message
    assert list(app.running) == ["a.0"]


def test_the_members_own_affinity_reaches_its_machine_beside_gridwires():
    term = {"labelSelector": {"matchLabels": {"tier": "cache"}}, "topologyKey": "zone"}
    asked = {"nodeAffinity": {REQUIRED: ON_SSD}, "podAffinity": {REQUIRED: [term]}}
    app = Edits({"a": member(virtualMachine={"affinity": asked})}, wires="bridge")
    affinity = app.children[kinds.VM]["app-a-0"]["spec"]["template"]["spec"]["affinity"]
    assert affinity["nodeAffinity"] == asked["nodeAffinity"]
    assert [each["topologyKey"] for each in affinity["podAffinity"][REQUIRED]] == [
        "kubernetes.io/hostname",
        "zone",
    ]


def test_a_stop_from_outside_is_explained_and_one_of_gridwires_is_not():
    def started():
        return [each["message"] for each in app.status["history"] if each["reason"] == "PoweredOn"][-1]

    app = Edits({"a": member()})
    vm = app.children[kinds.VM]["app-a-0"]
    app.cluster.replace(kinds.VM, vm | {"spec": vm["spec"] | {"runStrategy": "Halted"}})
    app.settle()
    assert (
        started() == "a.0 (it was stopped from outside Gridwire; to keep it off, run `gridwire stop app a.0`)"
    )
    app.edit(state="Stopped")
    app.edit(state="Running")
    assert started() == "a.0"
