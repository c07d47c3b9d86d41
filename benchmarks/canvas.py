"""How long the page takes to draw an application of 200 instances, from a browser with nothing cached."""

import time
import urllib.parse

from benchmarks import harness
from tests.ui import browsing

RUNS = 5
INSTANCES = 200
# True once every box and wire is in the page; the frame that shows them follows.
DRAWN = """([boxes, wires]) => document.querySelectorAll(".box").length === boxes
    && document.querySelectorAll(".wire").length === wires"""
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def application(name, sites, replicas):
    """Each site is a gateway, a balancer and two web members."""
    members, connections = {}, []
    for site in range(sites):
        gateway, balancer = f"gateway{site}", f"balancer{site}"
        members |= {gateway: {"class": "system/gateway"}, balancer: {"class": "system/balancer"}}
        connections.append({"from": f"{gateway}.out", "to": f"{balancer}.in"})
        for web, output in ((f"web{site}a", "out"), (f"web{site}b", "out2")):
            members[web] = {"class": "system/web", "replicas": replicas}
            connections.append({"from": f"{balancer}.{output}", "to": f"{web}.in"})
    assert sum(member.get("replicas", 1) for member in members.values()) == INSTANCES
    spec = {"members": members, "connections": connections}
    return {
        "apiVersion": "gridwire.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name},
        "spec": spec,
    }


def opening(browser, url, spec):
    page = browsing.Canvas(browser).page
    # Chromium is still building the new window, which a user's browser has done long before.
    page.wait_for_timeout(2000)
    began = time.perf_counter()
    page.goto(url, wait_until="commit")
    page.wait_for_function(DRAWN, arg=[len(spec["members"]), len(spec["connections"])], polling=20)
    page.evaluate(PAINTED)
    elapsed = time.perf_counter() - began
    page.context.close()
    return elapsed


def main():
    browsing.build_page()
    with (
        harness.sandbox() as cluster,
        browsing.server("--kubeconfig", cluster.kubeconfig) as server,
        browsing.chromium() as browser,
    ):
        namespace, context = cluster.namespace(), server.call("session")["contexts"][0]["name"]
        for name, sites, replicas in (("replicated", 5, 19), ("flat", 50, 1)):
            spec = namespace.apply(application(name, sites, replicas))["spec"]
            namespace.wait_condition("gwapp", name, timeout=900)
            for view in ("canvas", "running"):
                link = {"context": context, "namespace": namespace.name, "name": name, "view": view}
                url = f"{server.url}#{urllib.parse.urlencode(link)}"
                samples = [opening(browser, url, spec) for _ in range(RUNS)]
                harness.report(
                    f"{INSTANCES} instances in {len(spec['members'])} boxes: the {view} view is drawn",
                    f"{harness.seconds(samples)}, at worst {max(samples):.3f} s",
                )


if __name__ == "__main__":
    main()
