"""A small blocking client for setting a sandbox up and looking into it."""

import base64
import dataclasses
import json
import ssl
from pathlib import Path
from typing import Any, Self

import urllib3

from gridwire.errors import GridwireError

Json = dict[str, Any]

_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


class ApiError(GridwireError):
    def __init__(self, status: int, body: bytes) -> None:
        message = json.loads(body).get("message") if body.startswith(b"{") else body.decode()
        super().__init__(f"{status}: {message}")
        self.status = status


@dataclasses.dataclass(frozen=True)
class Access:
    server: str
    tls: ssl.SSLContext
    headers: dict[str, str]

    @classmethod
    def read(cls, kubeconfig: Path) -> Self:
        config = json.loads(kubeconfig.read_text())
        cluster = config["clusters"][0]["cluster"]
        authority = base64.b64decode(cluster["certificate-authority-data"]).decode()
        headers = {"Authorization": f"Bearer {config['users'][0]['user']['token']}"}
        return cls(cluster["server"], ssl.create_default_context(cadata=authority), headers)


@dataclasses.dataclass(frozen=True)
class Resource:
    api_version: str
    plural: str
    namespaced: bool = True

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        root = "apis" if "/" in self.api_version else "api"
        scope = f"/namespaces/{namespace}" if namespace and self.namespaced else ""
        return f"/{root}/{self.api_version}{scope}/{self.plural}" + (f"/{name}" if name else "")


class Api:
    def __init__(self, kubeconfig: Path) -> None:
        self._access = Access.read(kubeconfig)
        # One retry covers a kept-alive connection to an API server that has since restarted.
        retries = urllib3.Retry(1, allowed_methods=None, respect_retry_after_header=False)
        self._pool = urllib3.PoolManager(
            ssl_context=self._access.tls, maxsize=16, retries=retries, timeout=90
        )
        self._resources: dict[str, Resource] = {}

    def request(
        self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None
    ) -> Json:
        response = self._pool.request(
            method,
            self._access.server + path,
            body=None if body is None else json.dumps(body, ensure_ascii=False).encode(),
            headers={"Content-Type": "application/json", **self._access.headers, **(headers or {})},
        )
        if response.status >= 400:
            raise ApiError(response.status, response.data)
        return json.loads(response.data) if response.data.startswith(b"{") else {}

    def answers(self, path: str) -> bool:
        try:
            response = self._pool.request(
                "GET", self._access.server + path, headers=self._access.headers, retries=False
            )
        except urllib3.exceptions.HTTPError:
            return False
        return response.status == 200

    def resource(self, name: str) -> Resource:
        """Takes a kind, plural or short name, with or without `.group`."""
        if name.lower() not in self._resources:
            self._discover()
        if name.lower() not in self._resources:
            raise GridwireError(f"the API server has no resource {name}")
        return self._resources[name.lower()]

    def apply(self, body: Json, namespace: str | None = None, manager: str = "sandbox") -> Json:
        group = body["apiVersion"].rpartition("/")[0]
        resource = self.resource(f"{body['kind']}.{group}".rstrip("."))
        path = resource.path(body["metadata"].get("namespace", namespace), body["metadata"]["name"])
        query = f"?fieldManager={manager}&force=true&fieldValidation=Strict"
        return self.request("PATCH", path + query, body, {"Content-Type": "application/apply-patch+yaml"})

    def _discover(self) -> None:
        for root in ("/api", "/apis"):
            for group in self.request("GET", root, headers={"Accept": _DISCOVERY})["items"]:
                for version in group["versions"]:
                    for entry in version.get("resources", []):
                        self._remember(group["metadata"].get("name", ""), version["version"], entry)

    def _remember(self, group: str, version: str, entry: Json) -> None:
        if not entry.get("verbs"):
            return
        resource = Resource(f"{group}/{version}".lstrip("/"), entry["resource"], entry["scope"] != "Cluster")
        for name in (entry["resource"], entry["responseKind"]["kind"].lower(), *entry.get("shortNames", [])):
            self._resources.setdefault(name, resource)
            self._resources.setdefault(f"{name}.{group}", resource)
