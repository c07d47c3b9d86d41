"""What the kit formats. These run its sh on the host, with a file for the disk and with mount left out."""

import os
import random
import subprocess
from importlib import resources

import pytest

KIT = resources.files("gridwire.guest")
SIZE = 16 << 20
ENVIRONMENT = {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}


class Guest:
    def __init__(self, folder):
        self.folder, self.disk = folder, folder / "disk"
        self.disk.write_bytes(random.Random(1).randbytes(SIZE))
        (folder / "format").mkdir()
        self.power_on(permit="v-data")

    def power_on(self, permit):
        file = self.folder / "format/permit"
        before = file.stat().st_mtime if file.exists() else 0
        file.write_text(f"{permit}\n")
        os.utime(file, (before + 60, before + 60))

    def run(self, *command):
        subprocess.run([*command, self.disk], env=ENVIRONMENT, check=True, capture_output=True)

    def wipe_superblock(self):
        with self.disk.open("r+b") as disk:
            disk.write(bytes(4096))

    def boot(self, access="rw", format="when-permitted"):
        """Returns the fault or what was mounted, and whether the disk was formatted."""
        script = f"""
            . "{KIT}/state.sh"; . "{KIT}/disks.sh"
            run=$1 private=$1 kept=$1
            rm -rf "$run/done"; mkdir "$run/done"
            find_volume() {{ disk=..$run/disk device=/dev/$disk; }}
            mount_permits() {{ :; }}; cover_mount_point() {{ :; }}; grow_volume() {{ :; }}
            report() {{ :; }}; sync() {{ :; }}
            mount() {{ [ "$2" = ext4 ]; }}
            fail() {{ echo "$1"; return 1; }}
            mount_volume v-data "$run/point" ext4 {access} {format} && cat "$run"/done/mounted.* 2>/dev/null
        """
        before = self.uuid()
        command = ["dash", "-c", script, "sh", self.folder]
        said = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False).stdout
        return said.strip(), self.uuid() != before

    def uuid(self):
        command = ["blkid", "-p", "-o", "value", "-s", "UUID", self.disk]
        return subprocess.run(command, env=ENVIRONMENT, capture_output=True, check=False).stdout


@pytest.fixture
def guest(tmp_path):
    return Guest(tmp_path)


@pytest.mark.parametrize("format", ["when-permitted", "when-blank"])
def test_a_new_disk_is_formatted_once_although_it_holds_junk(guest, format):
    assert guest.boot(format=format) == ("ext4", True)
    guest.power_on(permit="v-data")
    assert guest.boot(format=format) == ("ext4", False)


def test_what_is_left_of_a_wiped_file_system_or_of_an_interrupted_format_is_formatted(guest):
    guest.run("mkfs.ext4", "-F")
    guest.wipe_superblock()
    assert guest.boot() == ("ext4", True)


@pytest.mark.parametrize(("permit", "format"), [("v-other", "when-permitted"), ("v-data", "never")])
def test_a_disk_that_has_been_in_use_is_never_formatted(guest, permit, format):
    guest.power_on(permit)
    said, is_formatted = guest.boot(format=format)
    assert "although it should hold data" in said and not is_formatted


def test_a_permit_does_not_outlast_a_reboot_from_inside(guest):
    guest.boot()
    guest.wipe_superblock()
    assert "although it should hold data" in guest.boot()[0]
    guest.power_on(permit="v-data")
    assert guest.boot() == ("ext4", True)


def test_a_file_system_is_mounted_even_under_a_permit(guest):
    guest.run("mkfs.ext4", "-F")
    assert guest.boot() == ("ext4", False)


def test_another_signature_is_named_and_left(guest):
    guest.run("mkswap")
    said, is_formatted = guest.boot()
    assert "holds swap" in said and "wipefs" in said and not is_formatted


def test_a_new_read_only_disk_shows_as_empty(guest):
    said, is_formatted = guest.boot("ro", "never")
    assert said.endswith("shows as empty") and not is_formatted
