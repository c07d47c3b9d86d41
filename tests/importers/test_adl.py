from pathlib import Path

import pytest

STORE = Path(__file__).with_name("store.adl").read_text(encoding="utf-8")


def test_a_component_becomes_a_class(run_import):
    spec = run_import(STORE).spec("ApplianceClass", "till")
    assert spec["terminals"]["db"] == {
        "direction": "output",
        "protocol": "mysql",
        "mandatory": True,
        "aliases": ["dbhost"],
    }
    assert spec["properties"] == {
        "workers": {"type": "integer", "default": 4, "min": 1, "max": 64},
        "title": {"type": "string", "default": "Café, #1"},
        "mode": {"type": "string", "default": "safe", "values": ["fast", "safe"]},
        "code": {"type": "string", "default": "a1", "pattern": r"[a-z]+\d"},
        "dns": {"type": "ip", "mandatory": False},
    }
    assert spec["resources"] == {
        "cpu": {"min": "50m", "max": "2"},
        "memory": {"min": "64Mi", "default": "256Mi", "max": "1Gi"},
        "bandwidth": {"max": "100M"},
    }
    assert (spec["machine"]["diskOrder"], spec["volumes"]["root"]["boot"]) == (["root", "usr"], True)
    assert spec["files"] == {"/etc/till.conf": {"markup": True}}


def test_an_assembly_runs_wired_and_in_order(run_import):
    instances = run_import(STORE).instances
    assert list(instances) == ["main.DB_main.0", "main.front.0"]
    front = instances["main.front.0"].guest
    assert {each.name: each.text for each in front.properties if each.name in ("workers", "title")} == {
        "workers": "2",
        "title": "Corner",
    }
    assert [peer.name for each in front.terminals for peer in each.peers] == ["main.DB_main.0"]
    assert instances["main.DB_main.0"].group.member.start_order == 0


def test_what_is_left_behind_is_listed(run_import):
    notes = run_import(STORE).stderr
    for word in (
        'protocol "cce"',
        "quoting",
        "visual",
        "colour",
        ".failover",
        'class "MYSQL" is not in these files',
    ):
        assert word in notes


def test_classes_may_come_from_other_files(run_import, tmp_path):
    (tmp_path / "mysql.adl").write_text(
        "component MYSQL {\n input in: protocol=mysql\n property cache: type=integer\n}"
    )
    result = run_import(STORE, tmp_path / "mysql.adl")
    assert "stands in" not in result.stderr
    assert result.spec("Assembly")["members"]["DB_main"]["properties"] == {"cache": 64}


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_other_line_ends_and_a_byte_order_mark_change_nothing(run_import, line_end):
    assert run_import("\ufeff" + STORE.replace("\n", line_end)) == run_import(STORE)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("min=1,", "min=one,", 'line 9: min must be an integer, not "one"'),
        ("title = Corner", "title = Corner shop", "line 32: malformed ADL"),
        ("title = Corner", "workers = 3", 'line 32: "workers" is set twice'),
        ("output mon", "output db", 'line 8: the name "db" is repeated'),
        ("front.db =>", "frnt.db =>", 'line 45: "frnt.db" must be'),
        ("$.staff", "$.stuff", "no property of the assembly"),
        ("  ]\n}\n", "  ]\n", "is a } or ] missing?"),
        (
            "# A web shop and its database.",
            "assembly a { subordinate b { .class = a } }",
            "recursive assembly",
        ),
        ("visual { color = blue }", "a {" * 70 + "}" * 70, "nests deeper than 64"),
    ],
)
def test_a_fault_is_refused_with_its_cause(run_import, old, new, cause):
    assert cause in run_import(STORE.replace(old, new)).refusal
