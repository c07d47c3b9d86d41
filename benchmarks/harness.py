"""What the benchmarks share: sandboxes, sample applications, peers and reporting."""

import asyncio
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from gridwire.kube.client import Client
from gridwire.manifests.render import render
from gridwire.model import kinds, labels
from gridwire.model.yaml_text import dump_documents
from tests.core.samples import Tiers, compiled
from tests.support import sandboxes

GRIDWIRE = Path(sys.executable).with_name("gridwire")
TITLE = "FirstTitle"

SERVED = [kind for kind in kinds.CHILDREN if kind is not kinds.HTTP_ROUTE]
"""The kinds of children that a sandbox has."""


def report(what, figure):
    print(f"{what:<72} {figure}", flush=True)


def seconds(samples):
    return f"{statistics.median(samples):.3f} s"


def percentile(samples, share):
    return sorted(samples)[min(int(len(samples) * share), len(samples) - 1)]


@contextlib.contextmanager
def sandbox(**options):
    with (
        tempfile.TemporaryDirectory() as directory,
        sandboxes.running(Path(directory, "box"), **options) as cluster,
    ):
        yield cluster


def timed(*command, check=True, **options):
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=check, capture_output=True, **options)
    return time.perf_counter() - began


async def run(*command):
    process = await asyncio.create_subprocess_exec(*map(str, command), stdout=subprocess.DEVNULL)
    assert await process.wait() == 0, command


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_mebibytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024


def tiers(instances, name="app", namespace="default"):
    """A balancer, web servers and a database. The last object is the Application."""
    sample = Tiers()
    sample.members["web"]["replicas"] = instances - 2
    sample.members["web"]["properties"]["title"] = TITLE
    sample.objects[-1]["metadata"]["name"] = name
    for obj in sample:
        obj["metadata"]["namespace"] = namespace
    return sample.objects


def edit_of(title):
    return {"spec": {"members": {"web": {"properties": {"title": title}}}}}


def children(objects):
    """The objects that Gridwire makes, as a peer would write them: with a label that the operator does not watch."""
    text = json.dumps(render(compiled(objects))).replace(labels.APPLICATION, "peer.example/application")
    return [obj | {"immutable": False} if obj.get("immutable") else obj for obj in json.loads(text)]


def write_chart(directory, objects):
    """As quick a chart as there can be: it only puts one value into ready-made text."""
    (directory / "templates").mkdir(parents=True)
    (directory / "Chart.yaml").write_text("apiVersion: v2\nname: peer\nversion: 1.0.0\n")
    (directory / "values.yaml").write_text(f"title: {TITLE}\n")
    (directory / "objects.yaml").write_text(dump_documents(objects))
    template = f'{{{{ .Files.Get "objects.yaml" | replace "{TITLE}" .Values.title }}}}'
    (directory / "templates" / "all.yaml").write_text(template)
    return directory


class Watcher:
    """Counts the children that it sees, by kind and event."""

    def __init__(self):
        self.seen = Counter()
        self._news = asyncio.Event()

    @classmethod
    @contextlib.asynccontextmanager
    async def over(cls, cluster, watched=SERVED):
        watcher = cls()
        async with Client.from_kubeconfig(cluster.kubeconfig) as kube:
            tasks = [asyncio.create_task(watcher._follow(kube, kind)) for kind in watched]
            await asyncio.sleep(0.5)
            try:
                yield kube, watcher
            finally:
                for task in tasks:
                    task.cancel()

    async def _follow(self, kube, kind):
        since = (await anext(kube.pages(kind, "no-such-namespace")))["metadata"]["resourceVersion"]
        async for event, obj in kube.watch(kind, since=since, metadata_only=True, seconds=3600):
            metadata = obj["metadata"]
            # The peers write no usage and no revision.
            is_extra = metadata.get("labels", {}).keys() & {labels.USAGE, labels.REVISION}
            if labels.MADE_AS in metadata.get("annotations", {}) and not is_extra:
                self.seen.update([event, (event, kind)])
                self._news.set()

    async def time(self, work, event, count):
        """From the start of the work until that many more such events have been seen."""
        goal, began = self.seen[event] + count, time.perf_counter()
        task = asyncio.ensure_future(work)
        async with asyncio.timeout(1800):
            while self.seen[event] < goal:
                self._news.clear()
                await self._news.wait()
        elapsed = time.perf_counter() - began
        await task
        return elapsed


async def in_parallel(width, jobs):
    waiting = iter(jobs)

    async def work():
        for job in waiting:
            await job

    await asyncio.gather(*(work() for _ in range(width)))


async def until_quiet(*pids):
    while True:
        before = sum(map(cpu_seconds, pids))
        await asyncio.sleep(0.5)
        if sum(map(cpu_seconds, pids)) - before < 0.08:
            return
