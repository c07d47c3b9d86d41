"""A kit image in plain QEMU, with a stand-in for the kit on its config disk."""

import subprocess

import pytest

from gridwire.images.build import build_image
from gridwire.model.recipe import Recipe
from tests.images.machine import Machine, overlay

pytestmark = pytest.mark.guests
URL = "docker://registry.example/gridwire/linux:1.0.0"


@pytest.fixture
def boot(tmp_path):
    build_image(URL, Recipe())
    disk = overlay(URL, tmp_path / "disk.qcow2", "3G")
    (tmp_path / "kit").write_text('echo "$1" >>/root/calls; echo "kit: $1"\n')
    subprocess.run(
        ["genisoimage", "-quiet", "-R", "-o", tmp_path / "config.iso", tmp_path / "kit"], check=True
    )
    config = ["-drive", f"file={tmp_path}/config.iso,format=raw,if=none,id=config"]
    config += ["-device", "virtio-blk-pci,drive=config,serial=gridwire-config"]
    return lambda: Machine(disk, *config)


def test_it_grows_stops_cleanly_and_survives_a_power_cut(boot):
    with boot() as machine:
        machine.open_shell("kit: start")
        assert int(machine.run("df --output=size -BM / | tail -n 1 | tr -d M")) > 2800
        assert machine.run("cut -d: -f2 /etc/shadow | tr -d '!*\\n'; cat /etc/machine-id") == ""
        assert machine.run("find /etc -name '*host_key*' -o -name 'ssh_host_*'") == ""
        machine.run("command -v dash ip tc nft e2fsck dropbear wget && nft list ruleset")
        machine.run("modprobe --dry-run --all cifs sch_tbf sch_ingress act_police nft_masq nft_chain_nat")
        machine.press_power_button()
        machine.expect("kit: stop")
        assert machine.process.wait(120) == 0

    with boot() as machine:
        machine.open_shell("kit: start")
        assert "recovery" not in machine.run("dmesg | grep EXT4")
        machine.run("echo saved >/root/file; sync; echo unsaved >/root/other")

    with boot() as machine:
        machine.open_shell("kit: start")
        assert "recovery complete" in machine.run("dmesg | grep EXT4")
        assert machine.run("cat /root/file /root/calls").split() == [
            "saved",
            "start",
            "stop",
            "start",
            "start",
        ]
