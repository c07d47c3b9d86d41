"""A small blocking client for setting a sandbox up and looking into it."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import urllib3
from kubernetes.client import ApiClient, ApiException, Configuration
from kubernetes.config import load_kube_config

from gridwire.errors import GridwireError

Json = dict[str, Any]

_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


class ApiError(GridwireError):
    def __init__(self, status: int, body: bytes) -> None:
        message = json.loads(body).get("message") if body.startswith(b"{") else body.decode()
        super().__init__(f"{status}: {message}")
        self.status = status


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
        # One retry covers a kept-alive connection to an API server that has since restarted.
        retries = urllib3.Retry(1, allowed_methods=None, respect_retry_after_header=False)
        configuration = Configuration(retries=retries, connection_pool_maxsize=16)
        load_kube_config(str(kubeconfig), client_configuration=configuration)
        configuration.no_proxy = f"127.0.0.1,{configuration.no_proxy or ''}"
        self._client = ApiClient(configuration)
        self._resources: dict[str, Resource] = {}

    def request(
        self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None
    ) -> Json:
        headers = {"Content-Type": "application/json", **(headers or {})}
        configuration = self._client.configuration
        if token := configuration.get_api_key_with_prefix("BearerToken"):
            headers.setdefault("Authorization", token)
        if "yaml" in headers["Content-Type"]:
            # The library's JSON escapes an emoji in a way that YAML refuses.
            body = json.dumps(body, ensure_ascii=False).encode()
        response = self._client.call_api(method, configuration.host + path, headers, body, None, 90)
        answer = response.read()
        if response.status >= 400:
            raise ApiError(response.status, answer)
        return json.loads(answer) if answer.startswith(b"{") else {}

    def answers(self, path: str) -> bool:
        try:
            self.request("GET", path)
        except (ApiError, ApiException, urllib3.exceptions.HTTPError):
            return False
        return True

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
