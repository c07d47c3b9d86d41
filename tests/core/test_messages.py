"""A message says in words what is wanted, and suggests only what is close and would be accepted."""

import time

import pytest

from tests.core.samples import Tiers, appliance, application, boot, compiled, faults, guests, vms, wire

DEDICATED = {"dedicatedCpuPlacement": True}


def edited(path, value):
    tiers = Tiers()
    *outer, last = path.split(".")
    node = tiers.spec
    for key in outer:
        node = node.setdefault(key, {})
    node[last] = value
    return tiers


@pytest.mark.parametrize(
    ("path", "value", "ending"),
    [
        ("members.db.instancetype", "u1.small", "instancetype: unknown field"),
        ("members.db.colours", {}, "colours: unknown field"),
        ("expose.www.ports", [{"port": 80, "targetPort": 1}], "targetPort: unknown field"),
        ("volumes.rows.source.pvc", {"name": "a", "namespace": "b"}, "namespace: unknown field"),
        ("members.db.virtualMachine.domain.devices.tpm", {}, "use the class's machine.tpm"),
        ("members.db.virtualMachine.domain.devices.gpu", [], 'did you mean "domain.devices.gpus"?'),
        ("members.db.requires", ["dbs"], 'unknown member "dbs"'),
        ("volumes.rows.size", "20GB", 'did you mean "20Gi"?'),
        ("volumes.rows.size", "20 g", 'did you mean "20G"?'),
        ("volumes.rows.size", "big", "one of the units Pi, Ti, Gi, Mi, Ki, P, T, G, M, k, m"),
        ("volumes.rows.source.registry.url", "quay.example/a:1", "such as docker://registry.example/web:1"),
        ("volumes.rows.source.http.url", "ftp://a", "begins with http:// or https://"),
        ("volumes.rows.accessModes", ["ReadWriteOncePod", "ReadWriteOnce"], "beside ReadWriteOncePod"),
        ("networks.lan.subnet", "2001:db8:1234:5678::/64", "10.0.0.0/24; IPv6 is not supported"),
        ("networks.lan.subnet", "10.0.0.1/24", 'did you mean "10.0.0.0/24"?'),
        ("networks.lan.router", "10.0.0", "must be an IPv4 address such as 10.0.0.5"),
        ("members.db.replicas", "1", "must be a whole number, without quotes"),
        ("members.db.replicas", -1, "must be at least 0"),
        ("members.db.uses", ["web"] * 33, "must have at most 32 entries, not 33"),
        ("members.db.description", {}, "description: must be a string"),
        ("state", "running", "state: must be Running or Stopped"),
    ],
)
def test_a_message_is_in_the_users_words(path, value, ending):
    (fault,) = faults(edited(path, value))
    assert fault.endswith(ending)


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({"tolerations": [{"kee": "gpu"}]}, 'tolerations[0].kee: unknown field; did you mean "key"?'),
        ({"tolerations": {"key": "gpu"}}, "tolerations: must be a list"),
        ({"tolerations": [{"value": "gpu"}]}, "tolerations[0]: needs a key"),
        (
            {"tolerations": [{"key": "k", "effect": "Noschedule"}]},
            "tolerations[0].effect: must be NoSchedule,",
        ),
        (
            {"topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "z"}]},
            "whenUnsatisfiable: is required",
        ),
        (
            {"domain": {"cpu": {"dedicatedCpuPlacement": "yes"}}},
            "dedicatedCpuPlacement: must be true or false",
        ),
        ({"domain": {"cpu": {"isolateEmulatorThread": True}}}, "needs dedicatedCpuPlacement: true"),
        ({"domain": {"features": {"hyperv": {"relaxd": {}}}}}, 'did you mean "relaxed"?'),
        (
            {"domain": {"memory": {"hugepages": {"pageSize": "1Gi"}}}},
            "512Mi, is not a whole number of such pages",
        ),
    ],
)
def test_a_fault_inside_the_escape_hatch_is_named(patch, expected):
    (fault,) = faults(edited("members.db.virtualMachine", patch))
    assert fault.startswith("Application/app: spec.members.db.virtualMachine.")
    assert expected in fault


def test_a_valid_patch_reaches_the_machine_as_written():
    domain = {
        "clock": {"utc": {}, "timer": {"hpet": {"present": False}, "pit": {"tickPolicy": "delay"}}},
        "features": {"hyperv": {"spinlocks": {"spinlocks": 8191}, "synictimer": {"direct": {}}}},
        "cpu": DEDICATED | {"numa": {"guestMappingPassthrough": {}}},
        "memory": {"hugepages": {"pageSize": "2Mi"}},
        "devices": {
            "watchdog": {"name": "dog", "i6300esb": {"action": "reset"}},
            "gpus": [{"name": "g", "deviceName": "a/b", "virtualGPUOptions": {"display": {"ramFB": {}}}}],
        },
    }
    vm = vms(compiled(edited("members.db.virtualMachine.domain", domain)))["db.0"]
    for section, fields in domain.items():
        assert {key: vm["spec"]["template"]["spec"]["domain"][section][key] for key in fields} == fields


def test_read_write_once_pod_stands_alone_in_a_class_too():
    def using(*modes):
        return [
            appliance("one", volumes={"boot": boot(accessModes=list(modes))}),
            application({"a": {"class": "one"}}),
        ]

    assert compiled(using("ReadWriteOncePod")).claims
    assert "beside ReadWriteOncePod" in faults(using("ReadWriteMany", "ReadWriteOncePod"))[0]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("lb", "web.in", 'from: must be MEMBER.TERMINAL: "lb" is a member; did you mean "lb.out"?'),
        ("web", "db.in", 'from: must be MEMBER.TERMINAL: "web" is a member'),
        ("db", "web.in", 'from: must be MEMBER.TERMINAL: "db" is a member, and it has no output'),
        ("web.log", "lb", 'to: must be MEMBER.TERMINAL: "lb" is a member; did you mean "lb.in"?'),
        ("web.inn", "db.in", 'from: unknown terminal "inn" of member "web"'),
    ],
)
def test_only_a_terminal_that_faces_the_right_way_is_suggested(source, target, expected):
    tiers = Tiers()
    tiers.spec["connections"].append(wire(source, target))
    assert faults(tiers) == [f"Application/app: spec.connections[2].{expected}"]


def test_a_mac_may_have_hyphens():
    tiers = edited("members.db.identity.managementMac", "00-50-56-AB-CD-EF")
    assert guests(compiled(tiers))["db.0"].management_mac == "00:50:56:ab:cd:ef"


def test_typos_among_many_long_names_are_answered_quickly():
    names = [f"{'member-with-a-long-name-' * 2}{index * 7919:012}" for index in range(2000)]
    members = {name: {"class": "one", "replicas": 0} for name in names}
    members[names[0]]["uses"] = [name.replace("member", "membre", 1) for name in names[1:17]]
    started = time.process_time()
    found = faults([appliance("one"), application(members)])
    assert time.process_time() - started < 2
    assert [fault.rpartition("did you mean ")[2] for fault in found] == [f'"{name}"?' for name in names[1:17]]
