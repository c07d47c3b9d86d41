"""What a new API server is given: CRDs, the catalogs and the operator's account."""

import concurrent.futures
import json
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path

import yaml

from gridwire import paths
from gridwire.errors import GridwireError
from gridwire.sandbox import crds, credentials
from gridwire.sandbox.api import Api, ApiError, Json
from gridwire.sandbox.layout import OPERATOR_NAMESPACE, Layout
from gridwire.sandbox.processes import START_SECONDS

_TOKEN_SECONDS = 10 * 365 * 86400


def parse(text: str) -> list[Json]:
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def _read(directory: Path) -> list[Json]:
    return [body for file in sorted(directory.glob("*.yaml")) for body in parse(file.read_text("utf-8"))]


def definitions(upstream: str | None) -> list[Json]:
    foreign = _read(Path(upstream)) if upstream else crds.MINIMAL
    missing = {crd["metadata"]["name"] for crd in crds.MINIMAL} - {crd["metadata"]["name"] for crd in foreign}
    if missing:
        raise GridwireError(f"--upstream-crds: {upstream} has no CRD for {', '.join(sorted(missing))}")
    given = {crd["metadata"]["name"] for crd in foreign}
    return (
        foreign + [crd for crd in crds.SNAPSHOTS if crd["metadata"]["name"] not in given] + _read(paths.CRDS)
    )


def apply_all(api: Api, bodies: Iterable[Json], namespace: str | None = None) -> None:
    def apply(body: Json) -> None:
        try:
            api.apply(body, namespace)
        except ApiError as error:
            raise GridwireError(f"{body['kind']} {body['metadata']['name']}: {error}") from error

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(apply, bodies))


def install_definitions(api: Api, bodies: list[Json]) -> None:
    apply_all(api, bodies)
    deadline = time.monotonic() + START_SECONDS
    for body in bodies:
        while not _discovered(api, body["metadata"]["name"]):
            if time.monotonic() > deadline:
                raise GridwireError(f"the API server does not serve {body['metadata']['name']}")
            time.sleep(0.05)


def _discovered(api: Api, name: str) -> bool:
    try:
        api.resource(name)
    except GridwireError:
        return False
    return True


def namespace(name: str) -> Json:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def catalogs() -> list[str]:
    return sorted(folder.name for folder in paths.CATALOGS.iterdir() if folder.is_dir())


def install_catalogs(api: Api) -> None:
    apply_all(api, map(namespace, [OPERATOR_NAMESPACE, *catalogs()]))
    for name in catalogs():
        apply_all(api, _read(paths.CATALOGS / name), name)


def render_chart(layout: Layout, template: str) -> list[Json]:
    command = [str(layout.bin / "helm"), "template", "gridwire", str((paths.CHARTS / "gridwire").resolve())]
    command += ["--namespace", OPERATOR_NAMESPACE, "--show-only", f"templates/{template}"]
    command += ["--kubeconfig", str(layout.kubeconfig), "--set-json", f"catalogs={json.dumps(catalogs())}"]
    rendered = subprocess.run(command, capture_output=True, text=True, check=False)
    if rendered.returncode:
        raise GridwireError(f"cannot render the chart's {template}: {rendered.stderr}")
    return parse(rendered.stdout)


def install_operator_account(api: Api, layout: Layout) -> None:
    """Gives the operator exactly the rights that the chart does."""
    for body in render_chart(layout, "rbac.yaml"):
        api.apply(body, OPERATOR_NAMESPACE)
    token = account_token(api, OPERATOR_NAMESPACE, "gridwire")
    credentials.write_kubeconfig(layout, layout.operator_kubeconfig, token)


def account_token(api: Api, namespace: str, name: str) -> str:
    path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token"
    return str(api.request("POST", path, {"spec": {"expirationSeconds": _TOKEN_SECONDS}})["status"]["token"])
