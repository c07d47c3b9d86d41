"""In real guests: linux, gateway, port-switch, output-gateway, network-gateway, redis and the tutorial's class."""

import re
import socket
from pathlib import Path

import pytest

from tests.catalog.support import AWKWARD, manifests, running
from tests.support import remote

TUTORIAL = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text()
CLASS, WIRING = re.findall(r"```yaml\n(.*?)```", TUTORIAL, re.DOTALL)
GATEWAYS = """
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: gateways}
spec:
  volumes:
    keys: {size: 64Mi}
  members:
    front: {class: system/gateway, properties: {tcp_ports: 80 7000, udp_ports: "53"}}
    ports: {class: system/port-switch, properties: {out1_ports: "7000:6379", out2_ports: 80 81 53/udp}}
    redis: {class: system/redis, volumes: {data: keys}}
    exit: {class: system/output-gateway, properties: {tcp_ports: 80 81, udp_ports: "53"}}
    router: {class: system/network-gateway, properties: {denied_networks: 192.0.2.0/24}}
  connections:
    - {from: front.out, to: ports.in}
    - {from: ports.out1, to: redis.in}
    - {from: ports.out2, to: exit.in}
    - {from: client.net, to: router.in}
  expose:
    www: {to: front.in, ports: [{port: 80}, {port: 7000}]}
"""
MANIFESTS = [*manifests(GATEWAYS), *manifests(WIRING)]


@pytest.fixture(scope="module")
def world(guest_cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    (folder / "index.html").write_text("outside")
    with remote.server(guest_cluster, folder) as server:
        yield server


@pytest.fixture(scope="module")
def lab(guest_cluster, world):
    application, tutorial = MANIFESTS
    spec = application["spec"]
    spec["members"] |= tutorial["spec"]["members"]
    spec["connections"] += tutorial["spec"]["connections"]
    spec["members"]["redis"]["properties"] = {"password": AWKWARD}
    spec["members"]["exit"]["properties"] |= {"remote_host": world.name, "remote_port": world.port}
    with running(guest_cluster, [*manifests(CLASS), application]) as lab:
        yield lab


def fetch(lab, instance, url):
    """The page, or why there is none."""
    return lab.shell(instance, f"timeout 60 wget -q -O- {url}; true")


def connect(lab, port):
    return socket.create_connection(("127.0.0.1", int(lab.url(port=port).rpartition(":")[2])), timeout=60)


def redis(lab, *commands):
    with connect(lab, 7000) as connection:
        for command in (*commands, ["QUIT"]):
            words = [word.encode() for word in command]
            connection.sendall(
                b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in words)
            )
        return connection.makefile().read().splitlines()[:-1]


def test_the_tutorials_class_is_short_and_answers_as_the_page_says(lab):
    assert len(CLASS.splitlines()) < 30
    command, output = re.search(r"```console\n# (.*)\n(.*)\n", TUTORIAL).groups()
    assert lab.shell("client.0", command) == output


def test_tcp_passes_the_gateway_the_port_switch_and_the_output_gateway(lab):
    assert lab.request().data == b"outside"


def test_udp_passes_them_too(lab):
    assert (
        lab.shell("front.0", "exec 3<>/dev/udp/in/53; printf hello >&3; timeout 20 head -c 5 <&3") == "HELLO"
    )


def test_the_gateway_passes_only_its_ports(lab):
    assert fetch(lab, "front.0", "http://out:81/") == "outside"
    assert "Connection refused" in fetch(lab, "front.0", "http://in:81/")


def test_redis_wants_its_password_and_keeps_keys_when_it_is_killed(lab):
    login = ["AUTH", AWKWARD]
    assert redis(lab, ["GET", "key"])[0].startswith("-NOAUTH")
    assert redis(lab, login, ["SET", "key", "kept"]) == ["+OK", "+OK"]
    lab.shell("redis.0", "killall -9 redis-server")
    lab.namespace.wait(lambda: redis(lab, login, ["GET", "key"]) == ["+OK", "$4", "kept"])


def test_the_network_gateway_resolves_and_routes_for_its_client(lab, world):
    assert fetch(lab, "client.0", f"http://{world.name}:{world.port}/") == "outside"
    assert "can't connect" in fetch(lab, "cache.0", f"http://{world.address}:{world.port}/")


def test_gateways_refuse_what_they_are_told_to(lab, world):
    front, router = {"allowed_sources": "192.0.2.1"}, {"denied_networks": world.address}
    lab.change(members={"front": {"properties": front}, "router": {"properties": router}})
    lab.wait_ready()
    assert "Connection refused" in fetch(lab, "client.0", f"http://{world.name}:{world.port}/")
    lab.namespace.wait(lambda: fetch(lab, "front.0", "http://in/").startswith("wget: "))
