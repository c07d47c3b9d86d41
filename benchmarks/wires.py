"""vxlan wires beside a hand-made VXLAN link, and the agent with many wires. Namespaces stand for nodes and guests."""

import concurrent.futures
import json
import os
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import cpu_seconds, peak_mebibytes, report, sandbox, seconds
from gridwire.compiler.names import Names
from gridwire.model import labels
from gridwire.model.wires import NICS
from tests.wires.shop import shop
from tests.wires.site import Guest, site, until

WIRES = int(sys.argv[1]) if sys.argv[1:] else 2000
NICS_PER_POD = 20
ROUNDS, ROUND_SECONDS, REST_SECONDS = 9, 2, 30


def hand_made(made):
    """What `ip` makes by default, between two nodes of their own that have no rules. Gives each end and its address."""
    ends = []
    for own, other in ((101, 102), (102, 101)):
        node, guest = made.new_namespace(), made.new_namespace()
        made.switch.ip(f"link add peer{own} master switch up type veth peer eth0 netns {node.path}")
        node.ip(
            "link set eth0 up",
            f"address add {made.network[own]}/24 dev eth0",
            "link add wire up type bridge",
            f"link add tunnel master wire mtu 1450 up type vxlan id 1 dstport 4789 remote {made.network[other]}",
            f"link add port master wire mtu 1450 up type veth peer nic mtu 1450 netns {guest.path}",
        )
        guest.ip(
            "link add eth up type bridge",
            "link set nic master eth up",
            f"address add 10.0.0.{own}/24 dev eth",
        )
        ends.append((guest, f"10.0.0.{own}"))
    return ends


def gigabits(sender, receiver, address):
    with receiver.socket(kind=socket.SOCK_STREAM) as listener, sender.socket(kind=socket.SOCK_STREAM) as near:
        listener.bind((address, 0))
        listener.listen()
        near.connect(listener.getsockname())
        chunk, total, began = bytearray(1 << 20), 0, time.perf_counter()

        def send():
            while time.perf_counter() - began < ROUND_SECONDS:
                near.sendall(bytes(1 << 20))
            near.shutdown(socket.SHUT_WR)

        with listener.accept()[0] as far, concurrent.futures.ThreadPoolExecutor() as pool:
            sending = pool.submit(send)
            while size := far.recv_into(chunk):
                total += size
            sending.result()
        return 8 * total / (time.perf_counter() - began) / 1e9


def throughput(made, when):
    app = shop(made.cluster.namespace())
    server, client = Guest(made.nodes[0], app, "server.0"), Guest(made.nodes[1], app, "client.0")
    client.joins(server)
    (sender, _), (receiver, address) = made.hand_made
    pairs = [
        (gigabits(client.net, server.net, server.address), gigabits(sender, receiver, address))
        for _ in range(ROUNDS)
    ]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    report(
        f"TCP over a wire, and over a hand-made link, {when}",
        f"{ours:.1f} and {theirs:.1f} Gbit/s ({ours / theirs:.0%})",
    )


def first_packet(made, when):
    """Both ends' pods come at once, and the wire has no identifier yet. The time runs from the last CNI ADD's end."""
    samples = []
    for _ in range(ROUNDS):
        app = shop(made.cluster.namespace())
        guests = [
            Guest(node, app, name, start=False)
            for node, name in zip(made.nodes, ("server.0", "client.0"), strict=True)
        ]
        for each in guests:
            each.announce()
        with concurrent.futures.ThreadPoolExecutor() as pool:
            list(pool.map(Guest.attach, guests))
        guests[0].joins(guests[1])
        samples.append(time.perf_counter() - max(each.attached_at for each in guests))
    report(f"A new wire carries traffic, {when}", f"{seconds(samples)}, at worst {max(samples):.3f} s")


def fill(made):
    """Every wire has a port on both nodes. The CNI plugin would take minutes to make as many."""
    namespace = made.cluster.namespace().name
    for side, node in enumerate(made.nodes):
        for first in range(0, WIRES, NICS_PER_POD):
            pod, numbers = made.new_namespace(), range(first, min(first + NICS_PER_POD, WIRES))
            nics = {
                number: {
                    "wire": f"w{number}",
                    "mac": f"02:00:00:0{side}:{number.to_bytes(2).hex(':')}",
                    "role": ("server", "client")[side],
                    "address": f"198.18.0.{side + 1}",
                }
                for number in numbers
            }
            metadata = {
                "name": f"pod-{side}-{first}",
                "labels": {labels.LAUNCHER: "many"},
                "annotations": {NICS: json.dumps({"tunnel": True, "nics": [*nics.values()]})},
            }
            spec = {"nodeName": node.name, "containers": [{"name": "compute", "image": "none"}]}
            made.api.request(
                "POST", f"/api/v1/namespaces/{namespace}/pods", {"metadata": metadata, "spec": spec}
            )
            for_ip = []
            for number, nic in nics.items():
                bridge = Names(namespace, "many").network(nic["wire"])
                for_ip.append(f"link add {bridge} up type bridge")
                for_ip.append(
                    f"link add v{number} master {bridge} up type veth peer pod{number} address {nic['mac']} netns {pod.path}"
                )
            node.net.ip(*for_ip)
    for node in made.nodes:
        while node.net.run("bridge", "fdb").count("00:00:00:00:00:00") < WIRES:
            node.said("ready")  # It fails if the agent has ended.
            time.sleep(5)


def spent(pid):
    """With the nft commands that it has run."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return cpu_seconds(pid) + (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def at_rest(made):
    node = made.nodes[0]
    until(lambda: node.findings()["heard"], "the probes")
    time.sleep(REST_SECONDS)
    before, mark = spent(node.process.pid), made.cluster.audit_mark()
    time.sleep(REST_SECONDS)
    share = (spent(node.process.pid) - before) / REST_SECONDS
    writes = [each for each in made.cluster.writes(mark, user=None) if "/wire" in each]
    report(f"The agent at rest with {WIRES:,} wires", f"{share:.1%} of a core, {len(writes)} writes")
    report("Its memory at the peak", f"{peak_mebibytes(node.process.pid)} MiB")
    node.kill()
    began = time.perf_counter()
    node.start()
    report(
        "A new agent takes over",
        f"{time.perf_counter() - began:.1f} s, {peak_mebibytes(node.process.pid)} MiB",
    )


def main():
    with (
        sandbox(operator=False, agent=False) as cluster,
        tempfile.TemporaryDirectory() as directory,
        site(cluster, Path(directory), 2, interval=10) as made,
    ):
        made.start()
        made.hand_made = hand_made(made)
        throughput(made, "alone")
        first_packet(made, "alone")
        fill(made)
        at_rest(made)
        throughput(made, f"among {WIRES:,}")
        first_packet(made, f"among {WIRES:,}")


if __name__ == "__main__":
    main()
