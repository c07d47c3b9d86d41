"""The operator's copy of the cluster.

resourceVersions of one kind are compared as numbers, as the API server's own watch cache does.
"""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from gridwire.controller.entries import Entry, Packer, version_of, version_only
from gridwire.model.kinds import Kind, Object


class Change(NamedTuple):
    kind: Kind
    namespace: str
    name: str
    before: Entry | None
    after: Entry | None

    @property
    def keeps_spec(self) -> bool:
        return bool(self.before and self.after and self.before.edition == self.after.edition)


class Store:
    """What one watch has seen: one kind, in one namespace or in all."""

    def __init__(
        self, kind: Kind, scope: str, on_change: Callable[[Change], None], *, names_only: bool = False
    ) -> None:
        self.kind = kind
        self.scope = scope
        self.names_only = names_only
        self.synced = asyncio.Event()
        self.is_refused = False
        """The operator may not read this namespace, so the store tells nothing of it."""
        self.last_heard = time.monotonic()
        self.position = 0
        """The resourceVersion that the watch has reached."""
        self._on_change = on_change
        self._pack = version_only if names_only else Packer(kind).pack
        self._entries: dict[tuple[str, str], Entry] = {}
        self._by_owner: dict[tuple[str, str], dict[str, Entry]] = {}
        self._per_namespace: Counter[str] = Counter()
        self._listed_at = 0
        self._before_list: dict[tuple[str, str], Entry] = {}
        self._in_list: set[tuple[str, str]] = set()

    @property
    def size(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(self._entries)

    def get(self, namespace: str, name: str) -> Entry | None:
        return self._entries.get((namespace, name))

    def owned_by(self, namespace: str, owner: str) -> dict[str, Entry]:
        return dict(self._by_owner.get((namespace, owner), ()))

    def not_owned_by(self, namespace: str, owner: str) -> list[Entry]:
        groups = (group for key, group in self._by_owner.items() if key[0] == namespace and key[1] != owner)
        return [entry for group in groups for entry in group.values()]

    def size_in(self, namespace: str) -> int:
        return self._per_namespace[namespace]

    def versions_in(self, namespace: str) -> dict[str, int]:
        return {key[1]: entry.version for key, entry in self._entries.items() if key[0] == namespace}

    def versions(self) -> dict[tuple[str, str], int]:
        return {key: entry.version for key, entry in self._entries.items()}

    def heard(self) -> None:
        self.last_heard = time.monotonic()

    def begin_list(self) -> None:
        self._before_list, self._in_list = dict(self._entries), set()

    def add_page(self, page: Object) -> None:
        """After the last page, whatever the list did not hold has been deleted unseen."""
        listed_at = version_of(page)
        for obj in page["items"]:
            key = _key_of(obj)
            self._in_list.add(key)
            known = self._entries.get(key)
            if known is None or (known.version != version_of(obj) and self._predates(key, listed_at)):
                self._set(key, self._pack(obj))
        if page["metadata"].get("continue"):
            return
        for key in self._entries.keys() - self._in_list:
            if self._predates(key, listed_at):
                self._set(key, None)
        self._before_list, self._in_list = {}, set()
        self.position = self._listed_at = listed_at
        self.is_refused = False
        self.synced.set()

    def add_event(self, change: str, obj: Object) -> None:
        self.heard()
        version = version_of(obj)
        if version <= self._listed_at:
            return
        self.position = max(self.position, version)
        if change == "DELETED":
            known = self._entries.get(_key_of(obj))
            if known and known.version <= version:
                self._set(_key_of(obj), None)
        elif change != "BOOKMARK":
            self._keep_if_newer(obj)

    def add_answer(self, obj: Object) -> None:
        """An object from a read or a write, which the next plan must see even if the watch lags."""
        # Once the watch has passed it, keeping it could bring a deleted object back.
        if version_of(obj) > self.position:
            self._keep_if_newer(obj)

    def forget(self, namespace: str, name: str, uid: str) -> None:
        known = self.get(namespace, name)
        if known and known.uid == uid:
            self._set((namespace, name), None)

    def _predates(self, key: tuple[str, str], listed_at: int) -> bool:
        # Versions alone would not do: they go back when etcd is restored.
        return self._entries[key] is self._before_list.get(key) or self._entries[key].version <= listed_at

    def _keep_if_newer(self, obj: Object) -> None:
        key = _key_of(obj)
        known = self._entries.get(key)
        if known is None or known.version < version_of(obj):
            self._set(key, self._pack(obj))

    def _set(self, key: tuple[str, str], after: Entry | None) -> None:
        namespace, name = key
        before = self._entries.pop(key, None)
        self._per_namespace[namespace] += bool(after) - bool(before)
        if not self._per_namespace[namespace]:
            del self._per_namespace[namespace]
        if before and before.owner:
            siblings = self._by_owner[namespace, before.owner]
            del siblings[name]
            if not siblings:
                del self._by_owner[namespace, before.owner]
        if after:
            self._entries[key] = after
            if after.owner:
                self._by_owner.setdefault((namespace, after.owner), {})[name] = after
        self._on_change(Change(self.kind, namespace, name, before, after))


class Cache:
    def __init__(self, stores: Iterable[Store]) -> None:
        self._stores = {(store.kind, store.scope): store for store in stores}
        self._by_scope: dict[str, list[Store]] = {}
        for store in self._stores.values():
            self._by_scope.setdefault(store.scope, []).append(store)

    def store(self, kind: Kind, namespace: str) -> Store:
        return self._stores[(kind, "") if (kind, "") in self._stores else (kind, namespace)]

    def get(self, kind: Kind, namespace: str, name: str) -> Entry | None:
        """None too in a namespace that is not watched."""
        store = self._stores.get((kind, "")) or self._stores.get((kind, namespace))
        return store.get(namespace, name) if store else None

    def can_see(self, namespace: str) -> bool:
        return not any(store.is_refused for store in self._by_scope.get(namespace, ()))

    def names(self, kind: Kind) -> list[tuple[str, str]]:
        return [key for store in self._stores.values() if store.kind is kind for key in store]


def _key_of(obj: Object) -> tuple[str, str]:
    return sys.intern(obj["metadata"]["namespace"]), obj["metadata"]["name"]
