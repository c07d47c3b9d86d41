"""One large application converges, while a small one beside it is edited."""

import asyncio
import json
import time

from benchmarks import harness
from benchmarks.harness import report
from gridwire.kube.client import Client
from gridwire.model import kinds
from gridwire.model.yaml_text import dump_documents


async def acted_on(kube, namespace, edit):
    generation = (await kube.patch(kinds.APPLICATION, namespace, "app", edit))["metadata"]["generation"]
    while (await kube.get(kinds.APPLICATION, namespace, "app"))["status"]["observedGeneration"] < generation:  # noqa: ASYNC110
        await asyncio.sleep(0.02)


async def converge(cluster, kube, neighbour, instances):
    namespace = cluster.namespace()
    objects = harness.tiers(instances, namespace=namespace.name)
    cpu, began, delays = harness.cpu_seconds(cluster.operator.pid), time.perf_counter(), []
    namespace.apply(*objects)
    while (status := (await kube.get(kinds.APPLICATION, namespace.name, "app"))["status"]).get(
        "phase"
    ) != "Running":
        asked = time.perf_counter()
        await acted_on(kube, neighbour, {"spec": {"description": str(asked)}})
        delays.append(time.perf_counter() - asked)
        await asyncio.sleep(1)
    elapsed, cpu = time.perf_counter() - began, harness.cpu_seconds(cluster.operator.pid) - cpu
    report(
        f"{instances} instances: Ready",
        f"{elapsed:.1f} s; status {len(json.dumps(status, separators=',:')) // 1000} kB",
    )
    report(f"{instances} instances: the operator's CPU for each", f"{1000 * cpu / instances:.1f} ms")
    report(
        f"{instances} instances: an edit next door",
        f"{harness.seconds(delays)}, at worst {max(delays):.3f} s",
    )
    file = cluster.dir / "large.yaml"
    file.write_text(dump_documents(objects))
    live = ("-n", namespace.name, "--kubeconfig", cluster.kubeconfig)
    for verb in (("statement",), ("status", "app"), ("plan", "-f", file)):
        times = [harness.timed(harness.GRIDWIRE, *verb, *live) for _ in range(3)]
        report(f"{instances} instances: gridwire {verb[0]}", harness.seconds(times))


async def main():
    with harness.sandbox(nodes=2) as cluster:
        neighbour = cluster.namespace()
        neighbour.apply(*harness.tiers(3, namespace=neighbour.name))
        neighbour.wait_condition("gwapp", "app")
        async with Client.from_kubeconfig(cluster.kubeconfig) as kube:
            for instances in (100, 1000):
                await converge(cluster, kube, neighbour.name, instances)


if __name__ == "__main__":
    asyncio.run(main())
