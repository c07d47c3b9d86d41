"""The page on an API server that is slow, fails or hangs."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from playwright.sync_api import expect

from tests.chaos.proxy import Proxy
from tests.ui import browsing
from tests.ui.samples import SMALL

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def proxy(cluster):
    # It starts an event loop, and Playwright has one in this thread.
    with ThreadPoolExecutor() as pool:
        proxy = pool.submit(Proxy, cluster).result()
    yield proxy
    proxy.close()


@pytest.fixture(scope="module")
def server(built_page, cluster, proxy, tmp_path_factory):
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    config["clusters"][0]["cluster"] = {"server": f"http://127.0.0.1:{proxy.port}"}
    (kubeconfig := tmp_path_factory.mktemp("proxied") / "kubeconfig").write_text(yaml.safe_dump(config))
    with browsing.server("--kubeconfig", kubeconfig) as server:
        yield server


@pytest.fixture
def released(proxy):
    """What a hanging request waits for."""
    yield (released := threading.Event())
    proxy.behave()
    released.set()


@pytest.fixture
def small(canvas, server, namespace):
    namespace.apply(SMALL)
    namespace.wait_condition("gwapp", "small")
    context = server.call("session")["contexts"][0]["name"]
    canvas.visit(server, context=context, namespace=namespace.name, name="small")
    expect(canvas.box("web")).to_contain_text("Ready")


@pytest.mark.parametrize("trouble", ["hangs", "fails"])
def test_what_is_stale_says_so_until_the_server_is_back(canvas, proxy, small, released, trouble):
    stale = canvas.page.get_by_role("alert").filter(has_text="Stale")
    proxy.before = lambda method, path: 500 if trouble == "fails" else released.wait() and None
    expect(stale.first).to_contain_text("injected" if trouble == "fails" else "slow to answer")
    expect(canvas.state).to_contain_text("Last seen Running")
    proxy.behave()
    released.set()
    expect(stale).to_have_count(0)


def test_a_slow_deployment_ends_in_its_result_wherever_the_user_has_gone(
    canvas, proxy, small, released, namespace
):
    canvas.button("Canvas").click()
    canvas.pick("web")
    canvas.enter("title", "Mine")
    canvas.button("Deploy…").click()
    expect(canvas.button("Deploy", canvas.plan)).to_be_enabled()
    proxy.before = lambda method, path: method == "PUT" and released.wait() and 403
    canvas.button("Deploy", canvas.plan).click()
    expect(canvas.plan).to_contain_text("cannot be cancelled")
    expect(canvas.button("Cancel")).to_have_count(0)
    canvas.page.keyboard.press("Escape")
    canvas.button("Source").click()
    expect(canvas.activity).to_contain_text("Deploy")
    released.set()
    expect(canvas.activity).to_contain_text("Failed: Application/small")

    canvas.button("Deploy…").click()
    expect(canvas.plan.get_by_role("alert")).to_contain_text("injected")
    expect(canvas.button("Deploy", canvas.plan)).to_be_disabled()
    canvas.confirm("Cancel")
    proxy.behave()
    canvas.button("Deploy…").click()
    canvas.deploy()
    expect(canvas.activity).not_to_contain_text("Failed")
    assert namespace.get("gwapp", "small")["spec"]["members"]["web"]["properties"] == {"title": "Mine"}


def test_a_refused_request_says_so(canvas, proxy, small, released):
    proxy.before = lambda method, path: method == "PATCH" and 403
    canvas.power("Stop", "spare.0", "web.0")
    expect(canvas.activity).to_contain_text("Failed: injected")
