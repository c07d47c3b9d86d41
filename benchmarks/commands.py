"""The command line on small and large input, beside `helm template`, and how quickly bombs are refused."""

import time

from benchmarks import harness
from benchmarks.harness import GRIDWIRE, report, timed
from gridwire.model.yaml_text import dump_documents
from tests.core.samples import appliance, assembly
from tests.core.test_limits import BOMBS, expanding, with_template

RUNS = 5


def median_of(*command):
    return harness.seconds([timed(*command) for _ in range(RUNS)])


def sizes(cluster):
    for instances in (10, 100):
        namespace = cluster.namespace()
        objects = harness.tiers(instances, namespace=namespace.name)
        file = cluster.dir / f"{instances}.yaml"
        file.write_text(dump_documents(objects))
        namespace.apply(*objects)
        namespace.wait_condition("gwapp", "app", timeout=600)
        chart = harness.write_chart(cluster.dir / f"chart{instances}", harness.children(objects))
        live = ("-n", namespace.name, "--kubeconfig", cluster.kubeconfig)
        for name, command in {
            "helm template": (cluster.bin / "helm", "template", chart, "--kubeconfig", cluster.kubeconfig),
            "gridwire validate": (GRIDWIRE, "validate", "-f", file),
            "gridwire render": (GRIDWIRE, "render", "-f", file),
            "gridwire plan": (GRIDWIRE, "plan", "-f", file, *live),
            "gridwire status": (GRIDWIRE, "status", "app", *live),
        }.items():
            report(f"{instances} VMs: {name}", median_of(*command))


def bombs(file):
    inputs = {name: with_template(template) for name, template in BOMBS.items()}
    inputs["ten million instances"] = expanding(7, 10, appliance("leaf"))
    inputs["a billion empty assemblies"] = expanding(9, 10, assembly("leaf"))
    times = {}
    for name, objects in inputs.items():
        file.write_text(dump_documents(objects))
        times[name] = timed(GRIDWIRE, "validate", "-f", file, check=False)
    slowest = max(times, key=times.get)
    report(f"The slowest of {len(times)} bombs to be refused ({slowest})", f"{times[slowest]:.3f} s")


def main():
    report("gridwire --help", median_of(GRIDWIRE, "--help"))
    began = time.perf_counter()
    with harness.sandbox() as cluster:
        report("A sandbox without guests starts", f"{time.perf_counter() - began:.1f} s")
        sizes(cluster)
        bombs(cluster.dir / "bomb.yaml")


if __name__ == "__main__":
    main()
