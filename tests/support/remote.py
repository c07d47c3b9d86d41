"""A server that is no part of the application under test: HTTP for a folder, and UDP that answers in capitals."""

import base64
import contextlib
import dataclasses
import subprocess
import sys

from gridwire.images.build import build_images
from gridwire.images.selection import recipes_for
from gridwire.sandbox.layout import OUTSIDE_ADDRESS, OUTSIDE_NAME
from tests.support.kubevirt import manifest

_GUEST_PORT = 8080
_GUEST_START = f"""
for file in /srv/encoded/*; do base64 -d "$file" >"/srv/${{file##*/}}"; done
perl -MIO::Socket::INET -e '$udp = IO::Socket::INET->new(LocalAddr => "in:{_GUEST_PORT}", Proto => "udp") or die;
    exit if fork; $udp->send(uc $data) while $udp->recv($data, 100)'
busybox httpd -p {_GUEST_PORT} -h /srv
"""
_OUTSIDE_ECHO = """
import socket, sys
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("", int(sys.argv[1])))
while True:
    data, sender = udp.recvfrom(100)
    udp.sendto(data.upper(), sender)
"""


@dataclasses.dataclass(frozen=True)
class Remote:
    name: str
    address: str
    port: int


def server(cluster, folder):
    return (_on_the_outside_host if cluster.is_sandbox else _in_a_guest)(cluster, folder)


@contextlib.contextmanager
def _on_the_outside_host(cluster, folder):
    with cluster.outside_server(folder) as url:
        port = url.rpartition(":")[2]
        with subprocess.Popen(cluster.outside(sys.executable, "-c", _OUTSIDE_ECHO, port)) as echo:
            try:
                yield Remote(OUTSIDE_NAME, OUTSIDE_ADDRESS, int(port))
            finally:
                echo.kill()


@contextlib.contextmanager
def _in_a_guest(cluster, folder):
    """Nothing is known to exist outside a cluster, so this is a Service in another namespace."""
    ports = [{"port": _GUEST_PORT, "protocol": protocol} for protocol in ("TCP", "UDP")]
    image = {"registry": {"url": "docker://registry.example/gridwire/linux:1.0.0"}}
    appliance = {
        "resources": {"cpu": {"default": "50m"}, "memory": {"default": "160Mi"}},
        "terminals": {"in": {"direction": "input", "protocol": "remote", "ports": ports}},
        "volumes": {"boot": {"boot": True, "disposable": True, "size": "1Gi", "source": image, "build": {}}},
        "files": {
            f"/srv/encoded/{file.name}": {"content": base64.b64encode(file.read_bytes()).decode()}
            for file in folder.iterdir()
        },
        "hooks": {"start": _GUEST_START},
        "readiness": {"terminal": "in"},
    }
    spec = {
        "classes": {"server": appliance},
        "members": {"server": {"class": "server"}},
        "expose": {"in": {"to": "server.in"}},
    }
    with contextlib.closing(cluster.namespace()) as namespace:
        where = {"namespace": namespace.name}
        application = manifest("gridwire.io/v1alpha1", "Application", "remote", where, spec=spec)
        build_images(recipes_for([application]))
        namespace.apply(application)
        namespace.wait_condition("gwapp", "remote", timeout=300)
        address = namespace.get("service", "remote-in")["spec"]["clusterIP"]
        yield Remote(f"remote-in.{namespace}.svc.cluster.local", address, _GUEST_PORT)
