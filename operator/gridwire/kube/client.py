"""The API's verbs, on plain dictionaries. An empty namespace means all of them, or a cluster-wide kind."""

import contextlib
import urllib.parse
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Literal, Self

import orjson

from gridwire.kube.access import NO_IMPERSONATION, Impersonation
from gridwire.kube.connection import JSON, Connection, Query
from gridwire.kube.credentials import Credentials
from gridwire.kube.errors import KubeError, NotFound, api_error
from gridwire.model.kinds import Kind, Object

LEASE = Kind("coordination.k8s.io/v1", "Lease", "leases")
NAMESPACE = Kind("v1", "Namespace", "namespaces")

PAGE_SIZE = 500
_METADATA = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata"
APPLY_PATCH = "application/apply-patch+yaml; charset=utf-8"
"""With a charset the library sends our bytes. Its own JSON escapes an emoji in a way that YAML refuses."""
_STRICT = {"fieldValidation": "Strict"}


def path_of(kind: Kind, namespace: str = "", name: str | None = None, subresource: str = "") -> str:
    root = "apis" if "/" in kind.api_version else "api"
    parts = ["namespaces", namespace, kind.plural] if namespace else [kind.plural]
    if name is not None:
        parts.append(name)
    if subresource:
        parts.append(subresource)
    for part in parts:
        if part in ("", ".", "..") or "/" in part:
            raise KubeError(f"{part!r} is not a valid name")
    return f"/{root}/{kind.api_version}/" + "/".join(urllib.parse.quote(part, safe="") for part in parts)


class Client(Connection):
    """Make it inside the event loop, and use it with `async with`."""

    @classmethod
    def from_kubeconfig(
        cls,
        path: Path | str | None = None,
        context: str | None = None,
        impersonation: Impersonation = NO_IMPERSONATION,
    ) -> Self:
        return cls(Credentials.from_kubeconfig(path, context, impersonation))

    @property
    def namespace(self) -> str:
        """That of the kubeconfig's context, or of the pod."""
        return self.credentials.access.namespace

    async def get(self, kind: Kind, namespace: str, name: str) -> Object:
        return _parse(await self.request("GET", path_of(kind, namespace, name)))

    async def find(self, kind: Kind, namespace: str, name: str) -> Object | None:
        try:
            return await self.get(kind, namespace, name)
        except NotFound:
            return None

    async def pages(
        self,
        kind: Kind,
        namespace: str = "",
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
    ) -> AsyncIterator[Object]:
        """The pages of one consistent list. Each has `items` and `metadata.resourceVersion`."""
        query = {**_selectors(labels, fields), "limit": str(PAGE_SIZE)}
        accept = f"{_METADATA}List" if metadata_only else JSON
        while True:
            page = _parse(await self.request("GET", path_of(kind, namespace), query, accept=accept))
            # The items of built-in kinds do not say what they are.
            page["items"] = [
                {**item, "apiVersion": kind.api_version, "kind": kind.name} for item in page["items"] or ()
            ]
            yield page
            if not page["metadata"].get("continue"):
                return
            query["continue"] = page["metadata"]["continue"]

    async def list(
        self, kind: Kind, namespace: str = "", *, labels: str = "", fields: str = ""
    ) -> list[Object]:
        pages = self.pages(kind, namespace, labels=labels, fields=fields)
        return [item async for page in pages for item in page["items"]]

    async def watch(
        self,
        kind: Kind,
        namespace: str = "",
        *,
        since: str = "",
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
        seconds: int = 300,
    ) -> AsyncIterator[tuple[str, Object]]:
        """Pairs of ADDED, MODIFIED, DELETED or BOOKMARK and an object, until the server ends the watch.

        Without `since` it begins with an ADDED for everything that exists.
        """
        query = {
            **_selectors(labels, fields),
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": since,
            "timeoutSeconds": str(seconds),
        }
        accept = _METADATA if metadata_only else JSON
        chunks = self.stream(path_of(kind, namespace), query, accept=accept, silent_seconds=seconds + 10)
        async with contextlib.aclosing(chunks):
            unfinished = b""
            async for chunk in chunks:
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                for line in lines:
                    event = _parse(line)
                    if event["type"] == "ERROR":
                        raise api_error(event["object"]["code"], orjson.dumps(event["object"]))
                    yield event["type"], event["object"]

    async def create(self, kind: Kind, namespace: str, body: Object, *, dry_run: bool = False) -> Object:
        return await self._write("POST", path_of(kind, namespace), body, _write_options(dry_run))

    async def replace(
        self, kind: Kind, namespace: str, body: Object, *, subresource: str = "", dry_run: bool = False
    ) -> Object:
        """Raises Conflict unless the body's resourceVersion is the current one."""
        path = path_of(kind, namespace, body["metadata"]["name"], subresource)
        return await self._write("PUT", path, body, _write_options(dry_run))

    async def patch(
        self, kind: Kind, namespace: str, name: str, changes: Object, *, subresource: str = ""
    ) -> Object:
        """A merge patch: None removes a key, and metadata.resourceVersion is a precondition."""
        path = path_of(kind, namespace, name, subresource)
        return await self._write("PATCH", path, changes, _STRICT, "application/merge-patch+json")

    async def apply(
        self,
        kind: Kind,
        namespace: str,
        body: Object,
        *,
        manager: str = "gridwire",
        force: bool = True,
        dry_run: bool = False,
    ) -> Object:
        query = {**_write_options(dry_run), "fieldManager": manager, "force": str(force).lower()}
        path = path_of(kind, namespace, body["metadata"]["name"])
        return await self._write("PATCH", path, orjson.dumps(body), query, APPLY_PATCH)

    async def delete(
        self,
        kind: Kind,
        namespace: str,
        name: str,
        *,
        uid: str = "",
        resource_version: str = "",
        propagation: Literal["Background", "Foreground", "Orphan"] = "Background",
    ) -> Object:
        """Returns the object if it lingers for a finalizer; otherwise the object or a Status."""
        preconditions = {"uid": uid or None, "resourceVersion": resource_version or None}
        options = {"propagationPolicy": propagation, "preconditions": preconditions}
        return await self._write("DELETE", path_of(kind, namespace, name), options, {})

    async def _write(
        self, method: str, path: str, body: Object | bytes, query: Query, content_type: str = JSON
    ) -> Object:
        return _parse(await self.request(method, path, query, body, content_type=content_type))


def _write_options(dry_run: bool) -> Query:
    return {**_STRICT, "dryRun": "All"} if dry_run else _STRICT


def _selectors(labels: str, fields: str) -> dict[str, str]:
    return {key: value for key, value in (("labelSelector", labels), ("fieldSelector", fields)) if value}


def _parse(answer: bytes) -> Object:
    try:
        parsed: Object = orjson.loads(answer)
    except ValueError:
        raise KubeError("the server's answer is not JSON: is it a Kubernetes API server?") from None
    return parsed
