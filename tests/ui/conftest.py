import pytest

from tests.ui import browsing


@pytest.fixture(scope="session")
def built_page():
    browsing.build_page()


@pytest.fixture(scope="package")
def page_code(built_page, tmp_path_factory):
    with browsing.page_code(tmp_path_factory.mktemp("edits")) as call:
        yield call


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("manifests")


@pytest.fixture(scope="package")
def offline(built_page, folder):
    """A server with no kubeconfig, which may edit app.yaml."""
    with browsing.server(folder / "app.yaml") as server:
        yield server


@pytest.fixture
def file(folder):
    path = folder / "app.yaml"
    yield path
    path.unlink(missing_ok=True)


@pytest.fixture(scope="package")
def online(built_page, cluster):
    with browsing.server("--kubeconfig", cluster.kubeconfig) as server:
        yield server


@pytest.fixture
def target(online, namespace):
    return {"context": online.call("session")["contexts"][0]["name"], "namespace": namespace.name}


# Playwright runs an event loop in this thread, which must be gone before the asynchronous tests.
@pytest.fixture(scope="module")
def browser():
    with browsing.chromium() as browser:
        yield browser


@pytest.fixture
def canvas(browser):
    canvas = browsing.Canvas(browser)
    yield canvas
    canvas.page.context.close()
    assert canvas.errors == []
    assert [url for url in canvas.requested if not url.startswith(("http://127.0.0.1:", "blob:"))] == []
