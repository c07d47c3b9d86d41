"""Real guests: one appliance, the demo beside a Helm chart of the same VMs, and a volume copy.

The chart takes long to boot under emulation; --no-chart leaves it out.
"""

import contextlib
import copy
import os
import runpy
import sys
import tempfile
import time
from pathlib import Path

import urllib3

from benchmarks import harness
from benchmarks.harness import report
from gridwire import paths
from gridwire.images.build import build_image, build_images
from gridwire.images.selection import catalog_recipes, recipes_for
from gridwire.model.files import read_manifests
from gridwire.model.yaml_text import dump_documents
from tests.core.samples import HTTP_IN, application, boot

PEER_CHART = Path(__file__).with_name("peer-chart")
PEER = runpy.run_path(str(PEER_CHART / "build_image.py"))
DEMO = paths.EXAMPLES / "demo.yaml"
TIERS = (["database-0"], ["web-0", "web-1"], ["balancer-0"], ["gateway-0"])
RUNS = 3
PATIENCE_SECONDS = 900


def first_reply(ns, service):
    """The time of the first good reply."""
    url = ns.wait(lambda: ns.get("service", service) and ns.url(service))
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(urllib3.exceptions.HTTPError):
            if urllib3.request("GET", url, retries=False, timeout=urllib3.Timeout(read=5)).status == 200:
                return time.time()
        time.sleep(0.1)
    raise TimeoutError(f"{service} gave no good reply in {PATIENCE_SECONDS} s")


@contextlib.contextmanager
def fresh(cluster):
    with contextlib.closing(cluster.namespace()) as ns:
        yield ns
    ns.wait(lambda: not ns.list("vmi"), timeout=300)


def one_appliance(cluster):
    nginx = {
        "terminals": {"in": HTTP_IN},
        "volumes": {"boot": boot("gridwire/nginx:1.0.0")},
        "resources": {"memory": {"default": "192Mi"}},
        "hooks": {"start": "nginx"},
    }
    one = application({"a": {"class": "nginx"}}, classes={"nginx": nginx}, expose={"www": {"to": "a.in"}})
    with fresh(cluster) as ns:
        ns.apply(one | {"metadata": {"name": "one"}})
        return first_reply(ns, "one-www") - ns.power_events("boot")[0]["time"]


def by_gridwire(cluster, file):
    with fresh(cluster) as ns:
        began = time.time()
        ns.kubectl("apply", "-f", file)
        return first_reply(ns, "demo-www") - began


def on_the_peers_image(cluster):
    """The demo with its classes on the chart's systemd and cloud-init image."""
    classes = copy.deepcopy(
        read_manifests([paths.CATALOGS / "system" / f"{name}.yaml" for name in PEER["CLASSES"]])
    )
    for each in classes:
        del each["metadata"]["namespace"]
        each["spec"]["guest"] = "cloud-init"
        each["spec"]["volumes"]["boot"] = boot("gridwire/peer:1.0.0", disposable=True)
        each["spec"]["resources"]["memory"]["default"] = (
            "512Mi" if each["spec"]["name"] == "postgresql" else "256Mi"
        )
    file = cluster.dir / "same-image.yaml"
    file.write_text(f"{dump_documents(classes)}---\n{DEMO.read_text().replace('system/', '')}")
    return file


def by_helm(cluster, in_turn):
    with fresh(cluster) as ns:
        began = time.time()
        install = (
            cluster.bin / "helm",
            "--kubeconfig",
            cluster.kubeconfig,
            "install",
            "demo",
            PEER_CHART,
            "-n",
            ns.name,
        )
        harness.timed(*install, "--set", f"runStrategy={'Halted' if in_turn else 'Always'}")
        for tier in TIERS if in_turn else ():
            for name in tier:
                ns.patch("vm", f"demo-{name}", {"spec": {"runStrategy": "Always"}})
            for name in tier:
                ns.wait_condition("vmi", f"demo-{name}", timeout=PATIENCE_SECONDS)
        return first_reply(ns, "demo-www") - began


def volume_copy(cluster, mebibytes=64):
    file = cluster.dir / "payload"
    file.write_bytes(os.urandom(mebibytes * 2**20))
    with fresh(cluster) as ns:
        spec = {"state": "Stopped", "volumes": {"files": {"size": "1Gi"}}}
        ns.apply(application({"a": {"class": "system/linux"}}, **spec) | {"metadata": {"name": "app"}})
        ns.wait(lambda: ns.get("pvc", "app-files"))
        live = ("-n", ns.name, "--kubeconfig", cluster.kubeconfig)
        elapsed = harness.timed(harness.GRIDWIRE, "volume", "cp", file, "app/files:/", *live)
    report(f"gridwire volume cp of {mebibytes} MiB", f"{elapsed:.1f} s")


def image_builds():
    build = (harness.GRIDWIRE, "image", "build", "-f", DEMO)
    with tempfile.TemporaryDirectory() as cache:
        for state in ("nothing", "everything"):
            elapsed = harness.timed(*build, env=os.environ | {"GRIDWIRE_CACHE": cache})
            report(f"gridwire image build of the demo, with {state} cached", f"{elapsed:.1f} s")


def main():
    build_images(recipes_for(read_manifests([DEMO])) | catalog_recipes("linux"))
    image_builds()
    began = time.perf_counter()
    with harness.sandbox(guests=True) as cluster:
        report("A sandbox with guests starts", f"{time.perf_counter() - began:.1f} s")
        report(
            "One appliance: power-on to first reply",
            harness.seconds([one_appliance(cluster) for _ in range(RUNS)]),
        )
        report(
            "The demo: apply to first good reply",
            harness.seconds([by_gridwire(cluster, DEMO) for _ in range(RUNS)]),
        )
        volume_copy(cluster)
        if "--no-chart" in sys.argv:
            return
        build_image(PEER["URL"], PEER["recipe"]())
        report("The chart, tiers in turn", f"{by_helm(cluster, in_turn=True):.1f} s")
        report("The demo on the chart's image", f"{by_gridwire(cluster, on_the_peers_image(cluster)):.1f} s")
        report("The chart, all at once", f"{by_helm(cluster, in_turn=False):.1f} s")


if __name__ == "__main__":
    main()
