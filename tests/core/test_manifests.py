"""What the model's features become."""

import base64
import json

import pytest

from gridwire import paths
from gridwire.compiler.compile import compile_application
from gridwire.compiler.properties import random_secret
from gridwire.compiler.sources import FileSources
from gridwire.manifests.render import render
from gridwire.model import crds, labels, reference
from gridwire.model.settings import Settings
from tests.core.samples import (
    HTTP_IN,
    HTTP_OUT,
    PASSWORD,
    Tiers,
    appliance,
    application,
    assembly,
    boot,
    changed_vms,
    compiled,
    faults,
    guests,
    of_kind,
    vms,
    wire,
)


def vmi_spec(topology, instance):
    return vms(topology)[instance]["spec"]["template"]["spec"]


def claims(topology, instance):
    return {
        disk.volume: disk.claim for each in topology.instances if each.name == instance for disk in each.disks
    }


def in_namespace(namespace, obj):
    return obj | {"metadata": obj["metadata"] | {"namespace": namespace}}


def test_generated_files_are_current():
    assert {file.name: file.read_text() for file in paths.CRDS.iterdir()} == crds.crd_files(), (
        "run `make generate`"
    )
    for path, text in reference.pages().items():
        assert path.read_text() == text, "run `make generate`"


def test_this_release_restarts_and_renames_nothing():
    """Users' machines reboot when one of these revisions changes, and lose sight of a disk when a name does."""
    topology = compiled(Tiers(), wires="bridge")
    revisions = {
        name: vm["spec"]["template"]["metadata"]["annotations"][labels.BOOT_REVISION]
        for name, vm in vms(topology).items()
    }
    assert revisions == {
        "db.0": "skhujeceng",
        "lb.0": "mvdz37qhyj",
        "web.0": "fost3oqeyx",
        "web.1": "cgqsznglfu",
    }
    assert [claim.name for claim in topology.claims if claim.retain] == ["app-db-0-boot", "app-rows"]


def test_secrets_reach_only_secrets():
    objects = render(compiled(Tiers()))
    public = json.dumps([obj for obj in objects if obj["kind"] != "Secret"])
    assert PASSWORD not in public
    assert base64.b64encode(PASSWORD.encode()).decode()[:20] not in public
    assert {file.path: file.secret for file in guests(compiled(Tiers()))["web.0"].files} == {
        "/etc/db": True,
        "/etc/title": False,
    }


@pytest.mark.parametrize(
    "template",
    [
        "{{ properties }}",
        "{{ properties | tojson }}",
        "{{ properties.values() | join }}",
        "{% if properties.get('password') %}x{% endif %}",
    ],
)
def test_any_use_of_a_secret_makes_a_file_secret(template):
    tiers = Tiers()
    tiers.web["files"] = {"/f": {"template": template}}
    assert guests(compiled(tiers))["web.0"].files[0].secret


def test_a_value_from_a_secret_stays_secret_in_a_plain_property():
    tiers = Tiers()
    tiers.secret["count"] = "7\n"
    tiers.members["web"]["properties"]["workers"] = {"secretKeyRef": {"name": "db", "key": "count"}}
    workers = next(each for each in guests(compiled(tiers))["web.0"].properties if each.name == "workers")
    assert (workers.text, workers.secret) == ("7", True)


def test_a_generated_value_is_shared_and_kept():
    tiers = Tiers()
    tiers.spec["properties"] = {"pw": {"generate": True}}
    for name in ("web", "db"):
        tiers.members[name]["properties"]["password"] = {"from": "pw"}
    first = compile_application(tiers.objects[-1], FileSources(tiers), Settings(), generate=random_secret)
    (password,) = {each.text for guest in guests(first).values() for each in guest.properties if each.secret}
    assert len(password) == 24
    assert render(compiled(tiers, after=first)) == render(first)
    lost = compile_application(tiers.objects[-1], FileSources(tiers), Settings(), first.allocations, {})
    assert "has lost" in lost.waiting[0]


@pytest.mark.parametrize(
    ("edit", "restarted"),
    [
        (lambda t: t.members["web"].update(replicas=3), []),
        (lambda t: t.members["web"].update(replicas=1), []),
        (lambda t: t.members["web"].update(startTimeout="1m", description="x", maxUnavailable=2), []),
        (lambda t: t.web.update(version="2.0.0", description="x"), []),
        (lambda t: t.spec["volumes"]["rows"].update(size="2Gi"), []),
        (lambda t: t.db["volumes"].update(boot=boot("db:2")), []),
        (lambda t: t.web["volumes"]["boot"].update(disposable=False), []),
        (lambda t: t.web["volumes"].update(boot=boot("base:2", disposable=True)), ["web.0", "web.1"]),
        (lambda t: t.members["web"]["properties"].update(title="New"), ["web.0", "web.1"]),
        (lambda t: t.members["db"].update(resources={"cpu": 2}), ["db.0"]),
        (lambda t: t.secret.update(password="other"), ["db.0", "web.0", "web.1"]),
        (lambda t: t.secret.update(unused="other"), []),
    ],
)
def test_an_edit_changes_only_the_machines_it_reaches(edit, restarted):
    tiers = Tiers()
    before = compiled(tiers)
    edit(tiers)
    assert changed_vms(before, compiled(tiers, after=before)) == restarted


def test_a_second_copy_of_an_assembly_renames_nothing():
    classes = [
        appliance("node", terminals={"in": HTTP_IN}),
        assembly("seat", members={"pc": {"class": "node"}}),
    ]
    one = compiled([*classes, application({"s": {"class": "seat"}})])
    two = compiled([*classes, application({"s": {"class": "seat", "replicas": 2}})], after=one)
    assert list(vms(two)) == ["s.pc.0", "s.1.pc.0"]
    assert changed_vms(one, two) == []


def test_two_namespaces_share_no_network():
    def networks(namespace, wires):
        attachments = of_kind(
            compiled([in_namespace(namespace, obj) for obj in Tiers()], wires=wires),
            "NetworkAttachmentDefinition",
        )
        return {json.loads(each["spec"]["config"])["name"] for each in attachments.values()}

    for wires in ("bridge", "ovn"):
        assert len(networks("one", wires) | networks("two", wires)) == 6
        assert all(len(name) == 15 for name in networks("one", wires))


def test_more_wires_than_subnets_still_keep_each_guest_unambiguous():
    members = {f"m{index}": {"class": "node"} for index in range(300)}
    chain = [wire(f"m{index}.out", f"m{index + 1}.in") for index in range(299)]
    topology = compiled(
        [
            appliance("node", terminals={"in": HTTP_IN, "out": HTTP_OUT}),
            application(members, connections=chain),
        ]
    )
    assert all(len({nic.wire.subnet for nic in each.nics}) == len(each.nics) for each in topology.instances)


def test_ovn_confines_clients_to_their_servers_ports():
    topology = compiled(Tiers(), wires="ovn")
    policy = of_kind(topology, "MultiNetworkPolicy")["app-db-in"]
    address = guests(topology)["db.0"].terminals[0].address
    assert policy["metadata"]["annotations"]["k8s.v1.cni.cncf.io/policy-for"] == "default/app-db-in"
    assert policy["spec"]["ingress"] == []
    assert policy["spec"]["egress"] == [
        {"to": [{"ipBlock": {"cidr": f"{address}/32"}}], "ports": [{"protocol": "TCP", "port": 5432}]}
    ]


def test_attributes_reach_the_machine():
    tiers = Tiers()
    tiers.web |= {"capabilities": {"gpu": "yes"}, "resources": {"cpu": {"default": "1200m", "max": "1500m"}}}
    tiers.members["web"] |= {
        "failoverGroup": "apart",
        "nodeSelector": {"zone": "a"},
        "virtualMachine": {"domain": {"cpu": {"model": "host-passthrough"}}, "tolerations": [{"key": "k"}]},
    }
    tiers.members["db"]["migratable"] = False
    topology = compiled(tiers, wires="ovn")
    web = vmi_spec(topology, "web.0")
    assert web["nodeSelector"] == {"gpu": "yes", "zone": "a"}
    assert web["domain"]["cpu"] == {"cores": 2, "model": "host-passthrough"}
    assert web["domain"]["resources"] == {"requests": {"cpu": "1200m"}, "limits": {"cpu": "1500m"}}
    assert (list(web["affinity"]), web["tolerations"]) == (["podAntiAffinity"], [{"key": "k"}])
    assert web["evictionStrategy"] == vmi_spec(topology, "db.0")["evictionStrategy"] == "External"
    assert of_kind(topology, "PodDisruptionBudget")["app-web"]["spec"]["minAvailable"] == 1
    assert list(vmi_spec(compiled(Tiers(), wires="bridge"), "web.0")["affinity"]) == ["podAffinity"]


def test_each_kind_of_volume():
    image = {"size": "1Gi", "source": {"http": {"url": "https://images.example/a"}}}
    slots = {
        name: {"type": "placeholder", "mount": f"/{name}", "readOnly": name != "own"}
        for name in ("own", "old", "seeded")
    }
    node = appliance(
        "node", volumes={"usr": {"type": "common", **image}, "tmp": {"type": "blank", "size": "1Gi"}, **slots}
    )
    volumes = {
        "own": {"size": "1Gi", "perReplica": True, "storageClass": "fast"},
        "old": {"existingClaim": "mine"},
        "seeded": image,
    }
    member = {"class": "node", "replicas": 2, "volumes": {name: name for name in slots}}
    topology = compiled([node, application({"a": member}, volumes=volumes)], wires="ovn")
    first, second = claims(topology, "a.0"), claims(topology, "a.1")
    assert {name for name in first if first[name].name == second[name].name} == {"usr", "old", "seeded"}
    assert {name for name in first if first[name].retain} == {"tmp", "own", "seeded"}
    assert first["seeded"].access_modes == first["usr"].access_modes == ("ReadWriteMany",)
    data_volumes = of_kind(topology, "DataVolume")
    # With no modes, CDI takes them from the storage class's profile.
    storage = {"resources": {"requests": {"storage": "1Gi"}}, "storageClassName": "fast"}
    assert data_volumes[first["own"].name]["spec"] == {"source": {"blank": {}}, "storage": storage}
    golden = data_volumes[data_volumes[first["boot"].name]["spec"]["source"]["pvc"]["name"]]
    assert golden["spec"]["source"] == {"registry": {"url": "docker://registry.example/base:1"}}
    formats = {mount.path: mount.format for mount in guests(topology)["a.0"].mounts}
    assert formats == {"/own": "when-permitted", "/old": "never", "/seeded": "never"}


def test_the_management_nic_is_closed_but_for_what_is_asked():
    policies = of_kind(compiled(Tiers()), "NetworkPolicy")
    closed = policies["app-management"]["spec"]
    assert (closed["policyTypes"], closed["egress"]) == (["Ingress", "Egress"], [])
    assert [port["port"] for rule in closed["ingress"] for port in rule["ports"]] == [labels.KIT_PORT]
    assert list(policies) == ["app-management", "app-expose-www"]
    selected = closed["podSelector"]["matchLabels"].keys()
    assert not any(
        selected & each["metadata"]["labels"].keys()
        for each in of_kind(compiled(Tiers()), "DataVolume").values()
    )


def test_two_exposed_inputs_on_one_port_arrive_apart():
    node = appliance("node", terminals={"a": HTTP_IN, "b": HTTP_IN})
    topology = compiled(
        [node, application({"x": {"class": "node"}}, expose={"a": {"to": "x.a"}, "b": {"to": "x.b"}})]
    )
    ports = [service["spec"]["ports"][0] for service in of_kind(topology, "Service").values()]
    assert [each["port"] for each in ports] == [80, 80]
    assert [each["targetPort"] for each in ports] == [
        each.management_port for each in guests(topology)["x.0"].forwards
    ]
    assert ports[0]["targetPort"] != ports[1]["targetPort"]


def test_the_kit_never_waits_in_a_cycle_or_against_start_order():
    node = appliance("node", terminals={"in": HTTP_IN, "out": HTTP_OUT | {"mandatory": True}})
    members = {name: {"class": "node"} for name in "abcd"}
    connections = [wire("a.out", "b.in"), wire("b.out", "a.in"), wire("c.out", "a.in"), wire("d.out", "a.in")]
    members["d"]["startOrder"] = 1
    told = guests(compiled([node, application(members, connections=connections)]))
    assert [name for name, guest in told.items() if guest.terminals[1].wait] == ["c.0"]


def test_an_application_stays_on_its_catalog_version():
    def version(number):
        return in_namespace(
            "shared",
            appliance(f"node-{number}")
            | {"spec": appliance("x")["spec"] | {"name": "node", "version": number}},
        )

    def resolve(ref, versions, after=None):
        return compiled(
            [*map(version, versions), application({"a": {"class": ref}})], after, catalogs=("shared",)
        )

    first = resolve("shared/node", ["1.2.0", "1.9.0"])
    upgraded = resolve("shared/node", ["1.9.0", "1.10.0"], first)
    moved = resolve("shared/node@1.10.0", ["1.9.0", "1.10.0"], upgraded)
    unpinned = resolve("shared/node", ["1.9.0", "1.10.0"], moved)
    assert [each.groups[0].definition.version for each in (first, upgraded, moved, unpinned)] == [
        "1.9.0",
        "1.9.0",
        "1.10.0",
        "1.10.0",
    ]
    assert "shared/node@1.10.0" in upgraded.notes[0]
    assert moved.notes == ()


def test_a_shared_service_needs_consent_and_the_same_protocol():
    tiers = Tiers()
    provider = Tiers()
    provider.spec["expose"] = {
        "sql": {"to": "db.in"},
        "www": {"to": "lb.in", "shareWith": [{"namespace": "default"}]},
    }
    tiers.add(*(in_namespace("data", obj) for obj in provider))
    service = {"namespace": "data", "application": "app", "expose": "sql"}
    tiers.spec["connections"][1] = {"from": "web.db", "service": service}
    assert compiled(tiers).waiting == ('Application "data/app" does not share "sql" with this one',)

    provider.spec["expose"]["sql"]["shareWith"] = [{"namespace": "default", "application": "app"}]
    topology = compiled(tiers)
    remote = guests(topology)["web.0"].terminals[0].remote
    assert (topology.waiting, remote.host, remote.port) == ((), "app-sql.data.svc", 5432)

    service["expose"] = "www"
    assert "protocol mismatch" in faults(tiers)[0]
    tiers.spec["connections"][1] = {
        "from": "web.db",
        "external": {"host": "db.example", "port": 3306, "protocol": "mysql"},
    }
    assert "protocol mismatch" in faults(tiers)[0]


def test_two_limited_nics_on_one_wire_get_their_own_shapers():
    node = appliance("node", terminals={"in": HTTP_IN, "a": HTTP_OUT, "b": HTTP_OUT})
    members = {"client": {"class": "node", "resources": {"bandwidth": "4M"}}, "server": {"class": "node"}}
    connections = [wire("client.a", "server.in"), wire("client.b", "server.in")]
    topology = compiled([node, application(members, connections=connections)])
    attachments = of_kind(topology, "NetworkAttachmentDefinition")
    _management, *networks = vmi_spec(topology, "client.0")["networks"]
    a, b, _ = (json.loads(attachments[each["multus"]["networkName"]]["spec"]["config"]) for each in networks)
    assert (a["plugins"], a["plugins"][1]["egressRate"]) == (b["plugins"], 4_000_000)
    assert a["name"] != b["name"]
