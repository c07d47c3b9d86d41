"""Applications as they change."""

import asyncio
from collections.abc import AsyncGenerator

from gridwire.kube.client import Client
from gridwire.kube.errors import Expired, Unavailable, Unreachable
from gridwire.manage.applications.reading import list_applications, read_application
from gridwire.model import kinds
from gridwire.model.kinds import Object

_RETRY_SECONDS = 1
_RETRIES = 30


async def application_states(kube: Client, namespace: str, name: str | None) -> AsyncGenerator[list[Object]]:
    """The one of that name or all of them: now, and after each change. It rides out a short outage."""
    first = (
        [await read_application(kube, namespace, name)] if name else await list_applications(kube, namespace)
    )
    yield [_without_managers(each) for each in first]
    fields, failures = f"metadata.name={name}" if name else "", 0
    while True:
        try:
            pages = [page async for page in kube.pages(kinds.APPLICATION, namespace, fields=fields)]
            known = {_key(each): _without_managers(each) for page in pages for each in page["items"]}
            failures, since = 0, pages[0]["metadata"]["resourceVersion"]
            if list(known.values()) != first:
                yield (first := list(known.values()))
            async for event, obj in kube.watch(kinds.APPLICATION, namespace, since=since, fields=fields):
                if event == "BOOKMARK":
                    continue
                known[_key(obj)] = _without_managers(obj)
                if event == "DELETED":
                    del known[_key(obj)]
                yield (first := [known[key] for key in sorted(known)])
        except (Expired, Unavailable, Unreachable):
            if (failures := failures + 1) > _RETRIES:
                raise
            await asyncio.sleep(_RETRY_SECONDS)


def _key(application: Object) -> tuple[str, str]:
    return application["metadata"]["namespace"], application["metadata"]["name"]


def _without_managers(application: Object) -> Object:
    application["metadata"].pop("managedFields", None)
    return application
