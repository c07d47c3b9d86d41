"""Gridwire, Helm, kubectl and raw requests make the same objects on one API server."""

import asyncio
import itertools
import json
import statistics

from benchmarks import harness
from benchmarks.harness import report, run
from gridwire.model import kinds

RUNS = 5
NUMBERS = itertools.count()


class Race:
    def __init__(self, cluster, kube, watcher):
        self.cluster, self.kube, self.watcher = cluster, kube, watcher
        self.kubectl = (
            cluster.bin / "kubectl",
            f"--kubeconfig={cluster.kubeconfig}",
            f"--cache-dir={cluster.run}/kubectl",
        )
        self.helm = (cluster.bin / "helm", f"--kubeconfig={cluster.kubeconfig}")

    def prepare(self, count):
        namespace = self.cluster.namespace()
        samples = [harness.tiers(10, f"app{index}", namespace.name) for index in range(count)]
        namespace.apply(*samples[0][:-1])
        return namespace.name, samples

    def file_of(self, objects):
        path = self.cluster.dir / f"{next(NUMBERS)}.json"
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        return path

    def chart_of(self, sample):
        return harness.write_chart(self.cluster.dir / f"chart{next(NUMBERS)}", harness.children(sample))

    def by_gridwire(self, namespace, samples):
        return run(
            *self.kubectl, "apply", "--server-side", "-f", self.file_of([each[-1] for each in samples])
        )

    def by_gridwire_api(self, namespace, samples):
        return harness.in_parallel(
            16, (self.kube.create(kinds.APPLICATION, namespace, each[-1]) for each in samples)
        )

    def by_helm(self, namespace, samples):
        self.charts = [self.chart_of(each) for each in samples]
        installs = (
            run(*self.helm, "install", f"app{index}", chart, "-n", namespace)
            for index, chart in enumerate(self.charts)
        )
        return harness.in_parallel(4, installs)

    def by_kubectl(self, namespace, samples):
        objects = [obj for each in samples for obj in harness.children(each)]
        return run(*self.kubectl, "apply", "--server-side", "-f", self.file_of(objects))

    def by_raw_requests(self, namespace, samples):
        objects = [obj for each in samples for obj in harness.children(each)]
        return harness.in_parallel(
            16, (self.kube.create(kinds.BY_NAME[obj["kind"]], namespace, obj) for obj in objects)
        )

    async def settle(self):
        await harness.until_quiet(self.cluster.apiserver.pid, self.cluster.operator.pid)

    async def create(self, way, count):
        self.namespace, samples = self.prepare(count)
        work = way(self.namespace, samples)
        await self.settle()
        return await self.watcher.time(work, "ADDED", count * len(harness.children(samples[0])))

    async def creations(self, count, runs):
        ways = {
            "Gridwire, by kubectl apply": self.by_gridwire,
            "Gridwire, by an API request": self.by_gridwire_api,
            "helm install" + (", 4 in parallel" if count > 1 else ""): self.by_helm,
            "kubectl apply of the children": self.by_kubectl,
            "raw requests, 16 in parallel": self.by_raw_requests,
        }
        times = {name: [] for name in ways}
        for _ in range(runs):
            for name, way in ways.items():
                times[name].append(await self.create(way, count))
        for name, samples in times.items():
            report(f"{count} of 10 VMs: {name}", harness.seconds(samples))

    async def edits(self):
        """Until the first replica's new ConfigMap and its VirtualMachine are written; for Helm, its first ConfigMap."""
        await self.create(self.by_helm, 1)
        upgrade = (*self.helm, "upgrade", "app0", self.charts[0], "-n", self.namespace, "--set")
        await self.create(self.by_gridwire_api, 1)
        patch = (*self.kubectl, "patch", "gwapp", "app0", "-n", self.namespace, "--type=merge", "-p")
        ways = {
            "Gridwire, by kubectl patch": (
                lambda title: run(*patch, json.dumps(harness.edit_of(title))),
                kinds.VM,
            ),
            "Gridwire, by an API request": (
                lambda title: self.kube.patch(
                    kinds.APPLICATION, self.namespace, "app0", harness.edit_of(title)
                ),
                kinds.VM,
            ),
            "helm upgrade": (lambda title: run(*upgrade, f"title={title}"), kinds.CONFIG_MAP),
        }
        for name, (way, kind) in ways.items():
            times, writes = [], []
            for _ in range(2 * RUNS):
                await self.settle()
                mark = self.cluster.audit_mark()
                times.append(await self.watcher.time(way(f"Title{next(NUMBERS)}"), ("MODIFIED", kind), 1))
                await self.settle()
                writes.append(len(self.cluster.writes(mark)))
            by_operator = f", {statistics.median(writes):.0f} writes" if kind is kinds.VM else ""
            report(f"One property edit: {name}", harness.seconds(times) + by_operator)


async def main():
    with harness.sandbox(agent=False) as cluster:
        async with harness.Watcher.over(cluster) as (kube, watcher):
            race = Race(cluster, kube, watcher)
            report("Objects in one application", len(harness.children(harness.tiers(10))))
            await race.create(race.by_gridwire, 1)
            await race.creations(1, RUNS)
            await race.edits()
            await race.creations(30, 3)


if __name__ == "__main__":
    asyncio.run(main())
