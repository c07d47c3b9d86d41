"""Thousands of small applications on one operator: memory, edits, idleness and a restart.

With --running the node agent runs them, so the operator also holds their instances and claims. Edits are then not timed.
"""

import argparse
import asyncio
import random
import time

from benchmarks import harness
from benchmarks.harness import report
from gridwire.model import kinds, labels

PER_NAMESPACE = 30


async def create(cluster, kube, watcher, count):
    namespaces = [cluster.namespace() for _ in range(-(-count // PER_NAMESPACE))]
    for namespace in namespaces:
        namespace.apply(*harness.tiers(3, namespace=namespace.name)[:-1])
    places = [(namespaces[index // PER_NAMESPACE].name, f"app{index}") for index in range(count)]
    creates = (
        kube.create(kinds.APPLICATION, space, harness.tiers(3, name, space)[-1]) for space, name in places
    )
    elapsed = await watcher.time(harness.in_parallel(4, creates), ("ADDED", kinds.VM), 3 * count)
    objects = count * len(harness.children(harness.tiers(3)))
    report(f"{count} applications of 3 VMs: {objects} children exist", f"{elapsed:.0f} s")
    return places


async def edit(kube, watcher, places):
    times = []
    for namespace, name in random.Random(1).sample(places, min(200, len(places))):
        patch = kube.patch(kinds.APPLICATION, namespace, name, harness.edit_of("Edited"))
        times.append(await watcher.time(patch, ("MODIFIED", kinds.VM), 1))
        await asyncio.sleep(0.05)
    median, worst = (1000 * harness.percentile(times, share) for share in (0.5, 0.99))
    report("An edit, until its VirtualMachine is written", f"p50 {median:.0f} ms, p99 {worst:.0f} ms")


async def idle(cluster, seconds):
    mark, before = cluster.audit_mark(), harness.cpu_seconds(cluster.operator.pid)
    await asyncio.sleep(seconds)
    share = (harness.cpu_seconds(cluster.operator.pid) - before) / seconds
    report(f"Idle for {seconds} s", f"{len(cluster.writes(mark))} writes, {share:.2%} of a core")


async def restart(cluster, kube):
    began = time.perf_counter()
    for kind in (kinds.APPLICATION, *harness.SERVED):
        async for _ in kube.pages(kind, labels="" if kind is kinds.APPLICATION else labels.APPLICATION):
            pass
    report("A bare list of the objects", f"{time.perf_counter() - began:.1f} s")
    cluster.operator.stop()
    mark, began = cluster.audit_mark(), time.perf_counter()
    await asyncio.to_thread(cluster.operator.start)
    report("Restart: ready", f"{time.perf_counter() - began:.1f} s")
    await harness.until_quiet(cluster.operator.pid)
    writes = [each for each in cluster.writes(mark) if "gridwire-system" not in each]
    report(
        "Restart: every application reconciled", f"{time.perf_counter() - began:.1f} s, {len(writes)} writes"
    )


async def until_running(kube):
    while any(  # noqa: ASYNC110
        each.get("status", {}).get("phase") != "Running" for each in await kube.list(kinds.APPLICATION)
    ):
        await asyncio.sleep(20)


async def main(count, idle_seconds, running):
    with harness.sandbox(agent=running, nodes=4) as cluster:
        async with harness.Watcher.over(cluster, [kinds.VM]) as (kube, watcher):
            places = await create(cluster, kube, watcher, count)
            await harness.until_quiet(cluster.operator.pid, cluster.apiserver.pid)
            await (until_running(kube) if running else edit(kube, watcher, places))
            await harness.until_quiet(cluster.operator.pid)
            await idle(cluster, idle_seconds)
            report("The operator's peak memory", f"{harness.peak_mebibytes(cluster.operator.pid)} MiB")
            await restart(cluster, kube)
            report("Its peak memory after the restart", f"{harness.peak_mebibytes(cluster.operator.pid)} MiB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--applications", type=int, default=3000)
    parser.add_argument("--idle", type=int, default=300, help="seconds")
    parser.add_argument("--running", action="store_true")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.applications, arguments.idle, arguments.running))
