"""Bad input gets every fault at once, each with its path."""

import pytest

from tests.core.samples import (
    HTTP_IN,
    HTTP_OUT,
    PASSWORD,
    Tiers,
    appliance,
    application,
    assembly,
    boot,
    compiled,
    faults,
    wire,
)


def test_every_fault_comes_at_once():
    tiers = Tiers()
    tiers.add(assembly("loop", members={"again": {"class": "loop"}}))
    tiers.members["typo"] = {"class": "wbe"}
    tiers.members["nest"] = {"class": "loop"}
    tiers.members["web"]["properties"] = {"titel": "x", "workers": "four"}
    tiers.members["db"]["volumes"] = {}
    tiers.spec["connections"] = [
        wire("lb.out", "db.in"),
        wire("lb.out", "web.inn"),
        wire("wep.db", "db.in"),
    ]
    at = "Application/app: spec."
    assert sorted(faults(tiers)) == sorted(
        [
            f'{at}members.typo.class: unknown class "wbe"; did you mean "web"?',
            "Assembly/loop: spec.members.again.class: recursive assembly: loop -> loop",
            f'{at}members.web.properties.titel: unknown property "titel" of class "web"; did you mean "title"?',
            f'{at}members.web.properties.workers: must be an integer, not "four"',
            f'{at}members.web.properties.password: mandatory property "password" of class "web" has no value',
            f'{at}members.db.volumes.data: mandatory volume "data" of class "db" is not filled',
            f'{at}connections[0]: protocol mismatch: "lb.out" speaks http and "db.in" speaks postgresql',
            f'{at}connections[1].to: unknown terminal "inn" of member "web"; did you mean "in"?',
            f'{at}connections[1].from: "lb.out" is wired twice: spec.connections[0] wires it too',
            f'{at}connections[2].from: unknown member "wep"; did you mean "web"?',
            f'{at}members.web: mandatory output "web.db" is not connected',
        ]
    )


@pytest.mark.parametrize(
    ("member", "edit", "expected"),
    [
        ("web", {"replica": 2}, 'web.replica: unknown field; did you mean "replicas"?'),
        ("web", {"resources": {"memory": "2Gi"}}, "resources.memory: must be at most 1Gi, not 2Gi"),
        ("web", {"resources": {"memory": "64Mi"}}, "resources.memory: must be at least 128Mi, not 64Mi"),
        ("web", {"resources": {"cpu": 0.5}}, "put quotes around a fraction"),
        ("web", {"resources": {"cpu": 500}}, "is the m of millicores missing?"),
        ("web", {"nodeSelector": {"a b": "c"}}, "the name must be a label"),
        ("web", {"identity": {"managementMac": "02:00:00:00:00:01"}}, "only a member with one instance"),
        ("web", {"formerName": "db"}, 'formerName: member "db" uses the volumes of that name'),
        ("web", {"requires": ["web"]}, "make it wait for itself"),
        ("web", {"uses": ["dbs"]}, 'uses: unknown member "dbs"; did you mean "db"?'),
        ("web", {"scaling": {"min": 3, "max": 2}}, "scaling.min: min is above max"),
        (
            "web",
            {"scaling": {"max": 3, "slas": [{"metric": "cpus", "high": 1}]}},
            'slas[0].metric: unknown metric "cpus"; did you mean "cpu"?',
        ),
        (
            "web",
            {"scaling": {"max": 3, "slas": [{"metric": "cpu", "low": 2, "high": 1}]}},
            "slas[0].low: low is above high",
        ),
        ("db", {"replicas": 2}, "a volume has one writer or only readers"),
        ("db", {"scaling": {"max": 2}}, "a volume has one writer or only readers"),
        ("db", {"volumes": {"data": "row"}}, 'unknown volume "row"; did you mean "rows"?'),
        ("db", {"class": "kube-system/db"}, 'unknown catalog "kube-system"'),
        ("db", {"class": "db@2.0.0"}, 'class "db" has no version 2.0.0'),
        (
            "db",
            {"properties": {"password": {"secretKeyRef": {"name": "db", "key": "pasword"}}}},
            'did you mean "password"?',
        ),
        (
            "db",
            {
                "properties": {
                    "password": {"secretKeyRef": {"name": "db", "key": "password", "namespace": "x"}}
                }
            },
            "namespace: unknown field",
        ),
        ("db", {"properties": {"password": {"from": "nothing"}}}, 'from: unknown property "nothing"'),
    ],
)
def test_a_faulty_member_is_named(member, edit, expected):
    tiers = Tiers()
    tiers.members[member] |= edit
    assert [fault for fault in faults(tiers) if expected in fault]


@pytest.mark.parametrize(
    "patch",
    [
        {"networks": []},
        {"volumes": [{"hostDisk": {"path": "/etc"}}]},
        {"domain": {"devices": {"interfaces": []}}},
        {"domain": {"devices": {"disks": []}}},
        {"domain": {"firmware": {"kernelBoot": {}}}},
        {"domain": None},
        {"domain.cpu.model": "x"},
        {"metadata": {"annotations": {}}},
    ],
)
def test_the_escape_hatch_reaches_only_listed_paths(patch):
    tiers = Tiers()
    tiers.members["db"]["virtualMachine"] = patch
    (fault,) = faults(tiers)
    assert "db.virtualMachine: unknown or forbidden path" in fault


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"terminals": {"db": HTTP_OUT, "DB": HTTP_OUT}}, "host names ignore case"),
        (
            {"terminals": {"in": {"direction": "input", "protocol": "htp"}}},
            'needs ports; did you mean "http"?',
        ),
        ({"terminals": {"in.x": HTTP_IN}}, "the name must be a letter followed by"),
        (
            {"properties": {"n": {"type": "integer", "default": 9, "max": 3}}},
            "n.default: must be at most 3, not 9",
        ),
        ({"properties": {"n": {"pattern": "(", "default": ""}}}, "n.pattern: is not an RE2 expression"),
        ({"properties": {"n": {"type": "ip", "default": "10.0.0"}}}, "must be an IP address"),
        ({"properties": {"n": {"values": ["a", "b"], "default": "c"}}}, "must be one of a, b"),
        ({"properties": {"n": {"pattern": "[a-z]+", "default": "a\n"}}}, "must match the pattern"),
        ({"volumes": {"other": boot()}}, "exactly one volume needs boot: true"),
        ({"volumes": {"boot": boot(size=10)}}, "is the unit missing?"),
        (
            {"volumes": {"boot": boot(source={"pvc": {"name": "theirs", "namespace": "x"}})}},
            "namespace: unknown field",
        ),
        ({"files": {"/etc/x": {"template": "{{ 1 +"}}}, "files[/etc/x].template: line 1"),
        ({"files": {"/etc/x": {"template": "{{ instance.nmae }}"}}}, 'did you mean "name"?'),
        ({"files": {"/etc/x": {"content": "", "mode": 384}}}, "mode: must be a string; put quotes around it"),
        ({"readiness": {"terminal": "in"}}, 'unknown input "in"'),
        ({"guest": "none", "hooks": {"start": "true"}}, "hooks: needs the kit"),
    ],
)
def test_a_faulty_class_is_named(spec, expected):
    found = faults([appliance("one", **spec), application({"a": {"class": "one"}})])
    assert [fault for fault in found if fault.startswith("ApplianceClass/one") and expected in fault], found


def test_what_an_assembly_leaves_optional_is_still_checked():
    inner = appliance(
        "inner",
        terminals={"out": HTTP_OUT | {"mandatory": True}},
        properties={"n": {"type": "integer", "max": 3}},
        volumes={"data": {"type": "placeholder", "mandatory": True}},
    )
    outer = assembly(
        "outer",
        terminals={"out": {"direction": "output"}},
        properties={"n": {"type": "integer"}},
        volumes={"data": {}},
        members={"x": {"class": "inner", "properties": {"n": {"from": "n"}}, "volumes": {"data": "data"}}},
        connections=[wire("x.out", "out")],
    )
    found = "\n".join(faults([inner, outer, application({"a": {"class": "outer", "properties": {"n": 4}}})]))
    assert 'mandatory output "a.x.out" is not connected' in found
    assert "must be at most 3, not 4" in found
    assert 'mandatory volume "data"' in found


def test_a_singleton_has_one_instance():
    classes = {"only": appliance("only")["spec"]}
    (fault,) = faults([application({"a": {"class": "only", "replicas": 2}}, classes=classes)])
    assert "is a singleton" in fault


@pytest.mark.parametrize(
    ("most", "edit", "expected"),
    [
        (1, {"replicas": 2}, 'replicas: must be at most 1, because class "db" cannot replicate'),
        (1, {"scaling": {"max": 2}}, 'scaling.max: must be at most 1, because class "db" cannot replicate'),
        (
            3,
            {"replicas": 4},
            'replicas: must be at most 3, because class "db" cannot replicate beyond 3 instances',
        ),
    ],
)
def test_a_class_limits_its_replicas(most, edit, expected):
    objects = [appliance("db", maxReplicas=most), application({"a": {"class": "db", **edit}})]
    assert faults(objects) == [f"Application/app: spec.members.a.{expected}"]


def test_copies_of_an_assembly_are_not_replicas():
    shard = assembly("shard", members={"db": {"class": "db", "replicas": 1}})
    top = application({"a": {"class": "shard", "replicas": 3}})
    assert len(compiled([appliance("db", maxReplicas=1), shard, top]).instances) == 3


def test_faults_never_show_a_secret():
    tiers = Tiers()
    tiers.db["properties"]["password"] |= {"pattern": "[0-9]+", "patternDescription": "digits"}
    assert faults(tiers) == ["Application/app: spec.members.db.properties.password: must be digits"]
    tiers = Tiers()
    tiers.web["files"]["/etc/db"]["template"] = "{{ instance[properties.password] }}"
    (fault,) = faults(tiers)
    assert PASSWORD not in fault


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"failoverGroup": "apart"}, 'failoverGroup: group "apart" needs two nodes'),
        ({"migratable": True}, "migratable: migration needs two nodes"),
    ],
)
def test_only_bridge_wires_refuse_what_needs_two_nodes(edit, expected):
    tiers = Tiers()
    tiers.members["web"] |= edit

    assert expected in str(faults(tiers, wires="bridge"))
    assert compiled(tiers).settings.wires == "vxlan"
