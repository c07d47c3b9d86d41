"""The page on a cluster of two nodes."""

import pytest
from playwright.sync_api import expect

from tests.cli.running import deploy, uids
from tests.core.samples import appliance, application, boot
from tests.support import sandboxes
from tests.ui import browsing

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with sandboxes.shared("GRIDWIRE_TEST_NODES_CLUSTER", tmp_path_factory, nodes=2) as cluster:
        yield cluster


def test_a_drain_is_foreseen_and_an_instance_migrates(canvas, built_page, cluster, namespace):
    classes = [appliance("local"), appliance("shared", {"boot": boot(storageClass="sandbox-block")})]
    app = application({name: {"class": name} for name in ("local", "shared")})
    for each in (*classes, app):
        each["metadata"].pop("namespace", None)
    deploy(namespace, *classes, app)
    before, source = uids(namespace, "vmi"), namespace.get("vmi", "app-shared-0")["status"]["nodeName"]
    with browsing.server("--kubeconfig", cluster.kubeconfig) as server:
        context = server.call("session")["contexts"][0]["name"]
        canvas.visit(server, context=context, namespace=namespace.name, name="app")
        nodes = canvas.panel("Nodes")
        expect(nodes.get_by_role("row", name="local.0")).to_contain_text("It cannot migrate")
        canvas.button("Preview a drain…", nodes.get_by_label(source)).click()
        expect(canvas.dialog).to_contain_text("app/shared.0 migrates")
        canvas.confirm("Close")

        canvas.button("Migrate…").click()
        expect(canvas.dialog).to_contain_text(f"moves shared.0 off {source}")
        canvas.confirm("Migrate")
        expect(canvas.activity).to_contain_text("It runs on")
        target = namespace.get("vmi", "app-shared-0")["status"]["nodeName"]
        expect(nodes.get_by_label(target)).to_contain_text("shared.0")
    assert (target != source, uids(namespace, "vmi")) == (True, before)
