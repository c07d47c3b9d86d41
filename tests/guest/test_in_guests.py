"""The kit in real guests. One application serves every test, and the later ones change it."""

import contextlib
import json
import re
import urllib.parse
from pathlib import Path

import pytest

from gridwire.guest.protocol import TOKEN_KEY, OperationResult, operation_request
from gridwire.model import units
from gridwire.model.files import read_manifests
from gridwire.model.report import GuestReport
from tests.catalog.support import BOOT_TIMEOUT, running
from tests.guest.blocks import READ_NOTED_BLOCKS, note_blocks

FETCH = "busybox wget -qO-"
KIT = "http://127.0.0.1:9470"


@pytest.fixture(scope="module")
def lab(guest_cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    (folder / "index.html").write_text("outside")
    objects = read_manifests([Path(__file__).with_name("lab.yaml")])
    spec = objects[-1]["spec"]
    with contextlib.ExitStack() as stack:
        port = None
        if guest_cluster.is_sandbox:
            port = urllib.parse.urlsplit(stack.enter_context(guest_cluster.outside_server(folder))).port
            outside = {"host": "outside.test", "port": port, "protocol": "http"}
            spec["connections"].append({"from": "a.far", "external": outside})
        deployment = stack.enter_context(running(guest_cluster, objects))
        deployment.outside_port = port
        yield deployment


def report(lab, instance):
    return GuestReport.model_validate_json(lab.shell(instance, f"{FETCH} {KIT}/status"))


def wait(lab, check):
    return lab.namespace.wait(check, timeout=BOOT_TIMEOUT)


def status_of(lab, instance):
    instances = lab.namespace.get("gwapp", lab.name)["status"]["instances"]
    return next(entry for entry in instances if entry["name"] == instance)


def device_of(lab, path):
    return lab.shell("c.0", f"findmnt -t ext4 -no SOURCE {path}")


def set_on_c(lab, **properties):
    lab.change(members={"c": {"properties": properties}})


def ask_for_power(lab, states):
    lab.namespace.patch("gwapp", lab.name, {"metadata": {"annotations": {"gridwire.io/power": states}}})


def reboot(lab, instance):
    """A guest that hangs at power-off would be killed only after the lab's stopTimeout, and so fails the wait."""
    boots = lab.boots().count(instance)
    lab.namespace.delete("vmi", lab.vm(instance))
    wait(lab, lambda: lab.boots().count(instance) > boots)


def test_one_name_reaches_a_different_server_in_each_instance(lab):
    assert lab.shell("a.0", f"{FETCH} db; {FETCH} database.example; {FETCH} self.example") == "b.0b.0a.0"
    assert lab.shell("b.0", f"{FETCH} db") == "c.0"


def test_an_input_serves_several_clients_and_two_outputs_of_one(lab):
    assert lab.shell("a.0", f"{FETCH} twin") == "c.0"
    assert lab.shell("b.0", f"{FETCH} twin; {FETCH} db") == "c.0c.0"
    address, mac = lab.shell(
        "b.0", ". /etc/profile; echo $GRIDWIRE_ADDRESS_twin; cat /sys/class/net/t-twin/address"
    ).split()
    replies = lab.shell("c.0", f"busybox arping -b -c 2 -I t-in {address}")
    assert set(re.findall(r"\[(.+?)\]", replies)) == {mac}


def test_an_unconnected_output_fails_at_once(lab):
    assert "No route to host" in lab.shell("c.0", f"! {FETCH} db && ! {FETCH} a_long-terminal_name")


def test_both_ends_close_a_port_outside_the_protocol(lab):
    assert lab.shell("b.0", f"{FETCH} localhost:81") == "b.0"
    assert "refused" in lab.shell("a.0", f"! {FETCH} db:81")
    unguarded = "nft insert rule ip gridwire to_t-db tcp dport '{81, 9470}' return"
    assert lab.shell("a.0", f"{unguarded}; ! {FETCH} db:81; ! {FETCH} db:9470/status").count("refused") == 2


def test_a_guest_reaches_nothing_that_it_is_not_wired_to(lab):
    a, client_of_c = lab.shell(
        "a.0", ". /etc/profile; echo $GRIDWIRE_ADDRESS_in $GRIDWIRE_ADDRESS_twin"
    ).split()
    for target in (a, client_of_c):
        assert "refused" in lab.shell("c.0", f"! {FETCH} {target}")


@pytest.mark.sandbox
def test_a_guest_does_not_reach_the_outside_host_that_another_is_wired_to(lab):
    assert "refused" in lab.shell("c.0", f"! {FETCH} 203.0.113.10:{lab.outside_port}")


def test_udp_passes_on_its_port_alone(lab):
    def arrived():
        return int(lab.shell("b.0", "awk '/^Udp: [0-9]/ {print $3}' /proc/net/snmp"))

    before = arrived()
    lab.shell("a.0", "echo x >/dev/udp/db/5001; echo x >/dev/udp/db/5000")
    assert wait(lab, lambda: arrived() - before) == 1


@pytest.mark.sandbox
def test_a_remote_output_reaches_its_host_and_port_alone(lab):
    assert lab.shell("a.0", f"{FETCH} far") == "outside"
    assert "refused" in lab.shell("a.0", f"! {FETCH} far:81")


@pytest.mark.parametrize("exposed", ["a", "cloud"])
def test_a_hostile_property_arrives_byte_for_byte(lab, exposed):
    hostile = lab.application["spec"]["properties"]["hostile"]
    assert wait(lab, lambda: lab.request("/hostile", exposed)).data == hostile.encode()


def test_a_cloud_image_waits_for_its_peer_and_reaches_it(lab):
    assert wait(lab, lambda: lab.request("/db", "cloud")).data == b"c.0"


def test_login_shells_have_the_properties(lab):
    shown = lab.shell("c.0", "sh -lc 'echo $title $password $run $GRIDWIRE_PROPERTY_PATH'")
    assert shown == "Welcome open-sesame /nowhere /nowhere"


def test_steps_run_in_order(lab):
    assert lab.shell("a.0", "cat /run/order").split() == [
        "first",
        "second",
        "configure",
        "start",
        "post-start",
    ]


def test_a_secret_file_is_its_owners_alone(lab):
    assert (
        lab.shell("c.0", "stat -c '%U %a' /etc/lab/password; cat /etc/lab/password")
        == "nobody 600\nopen-sesame"
    )


def test_a_blank_read_only_volume_is_an_empty_folder_that_takes_no_file(lab):
    assert lab.shell("c.0", "ls -A /srv/empty") == ""
    assert "Read-only file system" in lab.shell("c.0", "! touch /srv/empty/file")


def test_the_report_has_the_size_of_each_disk(lab):
    disks = wait(lab, lambda: report(lab, "c.0").disks)
    assert set(disks) == {"v-boot", "v-data", "v-empty", "v-spare"}
    assert disks["v-data"] == int(lab.shell("c.0", f"blockdev --getsize64 {device_of(lab, '/srv/data')}"))


def test_bandwidth_is_limited_each_way(lab):
    size, limit = 2 * 2**20, 4_000_000

    def speed(client):
        timed = f"read a _ </proc/uptime; {FETCH} db/big >/dev/null; read b _ </proc/uptime; echo $a $b"
        began, ended = map(float, lab.shell(client, timed).split())
        return size * 8 / (ended - began)

    # Load can only slow a transfer, so the best of a few shows the limit.
    for client in ("a.0", "b.0"):
        best = 0
        for _ in range(5):
            if (best := max(best, speed(client))) > 0.8 * limit:
                break
        assert best == pytest.approx(limit, rel=0.2)


def test_watches_are_reported(lab):
    lab.shell("a.0", f"(for i in $(seq 40); do {FETCH} db; sleep 0.2; done >/dev/null &)")
    metrics = wait(lab, lambda: (found := report(lab, "b.0").metrics)["request_rate"] > 0 and found)
    assert set(metrics) == {"cpu", "memory", "disk", "request_rate", "response_time", "answer"}
    assert metrics["answer"] == 42.5
    assert 0 < metrics["memory"] < 100 and 0 < metrics["disk"] < 100 and 0 <= metrics["cpu"] <= 100


def test_an_operation_needs_a_fresh_proof(lab):
    token = lab.shell("c.0", f"cat /run/gridwire/private/current/{TOKEN_KEY}")

    def sender(name, key=token):
        path, headers = operation_request(key, name, lab.shell("c.0", f"{FETCH} {KIT}/challenge"))
        command = (
            f"{FETCH} --post-data= --header 'Authorization: {headers['Authorization']}' {KIT}{path} || :"
        )
        return lambda: lab.shell("c.0", command)

    greet = sender("greet")
    assert json.loads(greet()) == {"exit_code": 4, "timed_out": False, "output": "hello Welcome, ***"}
    assert "403" in greet()
    assert "403" in sender("greet", "another token")()
    assert "404" in sender("missing")()
    assert OperationResult.model_validate_json(sender("dawdle")()).timed_out


def test_a_killed_service_heals(lab):
    lab.shell("a.0", "kill -9 $(cat /run/www.pid)")
    wait(lab, lambda: lab.shell("a.0", "grep -c '^start' /run/order") == "2")
    healed = wait(lab, lambda: (found := report(lab, "a.0")).ready and found)
    assert (healed.failed, healed.roles) == (False, {"main": "RUNNING"})
    assert lab.shell("a.0", f"{FETCH} in") == "a.0"
    assert lab.boots().count("a.0") == 1


def test_live_changes_patch_markup_and_run_the_hook_with_no_restart(lab):
    titles = ["t", 'a "b", c:d', "title"]
    for title in titles:
        set_on_c(lab, title=title)
        lab.wait_ready()
        assert lab.shell("c.0", "cat /etc/lab/marked.conf").startswith(f"title={title} # ")
    assert lab.shell("c.0", "cat /run/changes").splitlines() == titles
    assert lab.boots().count("c.0") == 1


def test_a_failing_hook_names_itself_and_the_next_change_corrects_it(lab):
    set_on_c(lab, refuse=True, password="second-secret")
    message = wait(lab, lambda: "exit status" in (found := status_of(lab, "c.0")["message"]) and found)
    assert 'the changed hook of role main failed with exit status 3: no "way" ? with ***' in message
    assert lab.shell("b.0", f"{FETCH} db") == "c.0"
    set_on_c(lab, refuse=False)
    lab.wait_ready()
    assert lab.shell("c.0", "cat /etc/lab/password") == "second-secret"


def test_a_secret_file_that_the_class_drops_is_removed(lab):
    def give(file):
        lab.namespace.patch("applianceclass", "node", {"spec": {"files": {"/etc/lab/a key": file}}})

    give({"template": "{{ properties.password }}"})
    wait(lab, lambda: lab.succeeds("c.0", "grep -q second-secret '/etc/lab/a key'"))
    give(None)
    wait(lab, lambda: lab.succeeds("c.0", "[ ! -e '/etc/lab/a key' ]"))
    lab.wait_ready()
    assert lab.shell("c.0", "cat /etc/lab/password") == "second-secret"


def test_a_cloud_image_powers_off_after_its_services_have_saved(lab):
    reboot(lab, "cloud.0")
    lab.wait_ready()
    assert wait(lab, lambda: lab.request("/saves", "cloud")).data == b"saved\n"


def has_grown(claim):
    """A driver may finish the job only when the claim is next mounted."""
    status = claim["status"]
    is_pending = any(each["type"] == "FileSystemResizePending" for each in status.get("conditions", []))
    is_large = units.whole(status["capacity"]["storage"]) >= 256 << 20
    return claim["metadata"]["name"] == "lab-data" and (is_large or is_pending)


def test_a_restart_stops_cleanly_installs_nothing_and_grows_the_volume(lab):
    size = "df -m --output=size /srv/data | tail -n 1"
    before = int(lab.shell("c.0", f"echo kept >/srv/data/row; {size}"))
    lab.change(volumes={"data": {"size": "256Mi"}})
    # Some storage grows a claim only while no pod mounts it.
    boots = lab.boots().count("c.0")
    ask_for_power(lab, json.dumps({"c.0": "Stopped"}))
    lab.namespace.wait_gone("vmi", lab.vm("c.0"), BOOT_TIMEOUT)
    wait(lab, lambda: any(has_grown(claim) for claim in lab.namespace.list("pvc")))
    ask_for_power(lab, None)
    wait(lab, lambda: lab.boots().count("c.0") > boots)
    wait(lab, lambda: report(lab, "c.0").ready)
    assert int(lab.shell("c.0", size)) > 3 * before
    assert lab.shell("c.0", "cat /srv/data/row /srv/data/saves /var/lib/installs /var/lib/stops").split() == [
        "kept",
        "saved",
        "installed",
        "stopped",
    ]
    assert "recovery" not in lab.shell("c.0", "dmesg | grep EXT4")
    assert lab.shell("c.0", "cat /etc/lab/login.conf").startswith("password=second-secret # ")


def test_a_damaged_volume_is_named_and_never_formatted(lab):
    lab.shell("c.0", note_blocks("/etc/lab/password", "/etc/lab/login.conf"))
    assert lab.shell("c.0", READ_NOTED_BLOCKS).count("second-secret") == 3
    device = device_of(lab, "/srv/data")
    lab.shell("c.0", f"umount /srv/data && dd if=/dev/zero of={device} bs=4k count=1 conv=fsync")
    reboot(lab, "c.0")
    refusal = "the volume for /srv/data has no known file system although it should hold data"
    wait(lab, lambda: refusal in status_of(lab, "c.0")["message"])
    assert lab.succeeds("c.0", f"grep -qa kept {device}")


def test_nothing_can_be_written_in_place_of_an_absent_volume(lab):
    for path in ("/srv/data", "/srv/spare"):
        assert "Read-only file system" in lab.shell("c.0", f"! touch {path}/file")


def test_a_boot_volume_at_rest_holds_no_secret_file(lab):
    """c.0 has stopped short of writing its files."""
    assert lab.shell("c.0", "ls /etc/lab; cut -d' ' -f1 /etc/lab/login.conf").split() == [
        "login.conf",
        "marked.conf",
        "password=",
    ]
    assert "second-secret" not in lab.shell("c.0", READ_NOTED_BLOCKS)
