from pathlib import Path

import pytest

LIBRARY = Path(__file__).with_name("library.sdf.xml").read_text(encoding="utf-8")


def test_tiers_servers_and_workflows(run_import):
    result = run_import(LIBRARY)
    instances = result.instances
    assert sorted(each.vm_name for each in instances.values()) == [
        "bucherei-back-desk-0",
        "bucherei-front-desk-0",
        "bucherei-front-desk-1",
    ]
    desk = instances["front.desk.1"]
    assert (desk.group.member.start_timeout, desk.group.member.stop_timeout) == ("700s", "90s")
    assert (desk.group.hardware.millicores, desk.group.hardware.memory) == (2000, 7680 * 2**20)
    assert [each.run for each in desk.guest.post_start.values()] == [
        '#!/bin/sh\ntest 1 -lt 2 && echo "<ready>" >/tmp/first\n',
        "cat /tmp/first\n",
    ]
    for word in ("keypair", "availabilityZone", "z9.odd", "emi-0000AAAA"):
        assert word in result.stderr


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("UTF-16", "図書館"),
        ("ISO-8859-1", "Bücherei"),
        ("windows-1251", "Библиотека"),
        ("Shift_JIS", "図書館"),
    ],
)
def test_the_declared_encoding_and_other_line_ends_change_nothing(run_import, encoding, name):
    text = LIBRARY.replace("Bücherei", name)
    result = run_import(text.replace("UTF-8", encoding).replace("\n", "\r\n").encode(encoding))
    assert result == run_import(text)
    assert result.spec("Application")["description"] == name


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("<name>back<", "<name>front<", 'line 32: the tier name "front" is repeated: line 6'),
        ('timeout="700"', "timeout=700", "line 15: malformed XML"),
        ("AAAA</", "AAAA&lt/", "line 11: malformed XML"),
        (">2<", ">two<", 'line 10: noOfServer must be a whole number, not "two"'),
        ("UTF-8", "Klingon", "line 1: cannot be read in the encoding"),
        ("<system>", '<!DOCTYPE system [<!ENTITY a "b">]><system>', "line 2: a DOCTYPE is not allowed"),
        ("<tiers>", "<a>" * 70, "nests deeper than 64"),
    ],
)
def test_a_fault_is_refused_with_its_line(run_import, old, new, cause):
    assert cause in run_import(LIBRARY.replace(old, new)).refusal
