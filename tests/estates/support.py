import subprocess
import sys
from pathlib import Path

import urllib3

from gridwire import paths
from gridwire.images.selection import recipes_for
from gridwire.model.files import read_manifests
from gridwire.model.recipe import RecipeFile

ESTATES = paths.EXAMPLES / "estates"
ROUTER_URL = "docker://registry.example/estates/router:1"
BOOT_TIMEOUT = 240

_SHOW_ENVIRONMENT = """#!/bin/sh
modprobe sr_mod
until mount -t iso9660 -o ro /dev/sr0 /mnt 2>/dev/null; do sleep 1; done
busybox httpd -h /mnt
"""


def recipes(example):
    return recipes_for(read_manifests([ESTATES / example]))


def sealed_recipe():
    """The example's router. Booted from SCSI, it serves its CD-ROM by HTTP: one image does for two tests."""
    router = recipes("classroom.yaml")[ROUTER_URL]
    show = RecipeFile(path="/etc/show-environment", content=_SHOW_ENVIRONMENT, mode="0755")
    script = (
        "echo 'INCLUDE_MODULES=$INCLUDE_MODULES,virtio_scsi,sd_mod' >>/etc/tiny-initramfs/tiny-initramfs.conf\n"
        "update-tirfs\n"
        "echo '::once:/bin/sh -c \"[ -e /dev/vda ] || /etc/show-environment\"' >>/etc/inittab\n"
    )
    return router.model_copy(update={"files": [*router.files, show], "script": script})


def gridwire(*arguments):
    command = [Path(sys.executable).with_name("gridwire"), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def fetch(url):
    return urllib3.request("GET", url, timeout=20, retries=False).data.decode().strip()


def machines(namespace):
    """The VirtualMachines, by instance."""
    return {vm["metadata"]["annotations"]["gridwire.io/instance"]: vm for vm in namespace.list("vm")}
