"""A copy of some objects of one kind, reduced to what the agent needs of each."""

import asyncio
import logging
from collections.abc import Callable
from typing import Generic, NoReturn, TypeVar

from gridwire.kube.client import Client
from gridwire.kube.errors import Expired, KubeError
from gridwire.model.kinds import Kind, Object

RETRY_SECONDS = 1
T = TypeVar("T")

log = logging.getLogger(__name__)


class Mirror(Generic[T]):
    """While the API server is away it keeps what it last heard."""

    def __init__(self, kind: Kind, read: Callable[[Object], T], on_change: Callable[[], None]) -> None:
        self._kind = kind
        self._read = read
        self._on_change = on_change
        self.items: dict[str, T] = {}
        """By UID."""
        self.listed = asyncio.Event()

    async def follow(
        self, kube: Client, labels: str = "", fields: str = "", metadata_only: bool = False
    ) -> NoReturn:
        complaint = ""
        while True:
            try:
                items: dict[str, T] = {}
                async for page in kube.pages(
                    self._kind, labels=labels, fields=fields, metadata_only=metadata_only
                ):
                    items |= {each["metadata"]["uid"]: self._read(each) for each in page["items"]}
                    position = page["metadata"]["resourceVersion"]
                self.items, complaint = items, ""
                self.listed.set()
                self._on_change()
                while True:
                    events = kube.watch(
                        self._kind,
                        since=position,
                        labels=labels,
                        fields=fields,
                        metadata_only=metadata_only,
                        seconds=60,
                    )
                    async for change, obj in events:
                        position = obj["metadata"]["resourceVersion"]
                        self._take(change, obj)
            except KubeError as error:
                if not isinstance(error, Expired) and complaint != (complaint := str(error)):
                    log.warning("cannot watch %s: %s", self._kind.plural, error)
                await asyncio.sleep(RETRY_SECONDS)

    def _take(self, change: str, obj: Object) -> None:
        if change == "DELETED":
            self.items.pop(obj["metadata"]["uid"], None)
        elif change == "BOOKMARK" or self.items.get(obj["metadata"]["uid"]) == (item := self._read(obj)):
            return
        else:
            self.items[obj["metadata"]["uid"]] = item
        self._on_change()
