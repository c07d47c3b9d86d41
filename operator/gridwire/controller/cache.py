"""The operator's copy of the cluster, kept as JSON text: dictionaries would take six times the memory.

resourceVersions of one kind are compared as numbers, as the API server's own watch cache does.
"""

import asyncio
import sys
import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import orjson

from gridwire.model import labels
from gridwire.model.kinds import CONFIG_MAP, Kind, Object

SHARED_TEXT_CHARS = 512


class _Text:
    """A long ConfigMap value. Every instance carries the same kit, which is held once."""

    __slots__ = ("__weakref__", "value")

    def __init__(self, value: str) -> None:
        self.value = value


_texts: weakref.WeakValueDictionary[str, _Text] = weakref.WeakValueDictionary()


class Entry(NamedTuple):
    version: int
    uid: str
    generation: int
    owner: str
    """The value of the application label."""
    json: bytes
    texts: tuple[tuple[str, _Text], ...]

    @property
    def edition(self) -> tuple[str, int]:
        """Equal editions have equal specs."""
        return self.uid, self.generation

    def unpack(self) -> Object:
        obj: Object = orjson.loads(self.json)
        for key, text in self.texts:
            obj["data"][key] = text.value
        return obj


class Change(NamedTuple):
    kind: Kind
    namespace: str
    name: str
    before: Entry | None
    after: Entry | None

    @property
    def keeps_spec(self) -> bool:
        return bool(self.before and self.after and self.before.edition == self.after.edition)


def version_of(obj: Object) -> int:
    return int(obj["metadata"]["resourceVersion"])


def owner_of(obj: Object) -> str:
    return str((obj["metadata"].get("labels") or {}).get(labels.APPLICATION, ""))


class Shelf:
    """What one watch has seen: one kind, in one namespace or in all."""

    def __init__(
        self, kind: Kind, scope: str, on_change: Callable[[Change], None], *, names_only: bool = False
    ) -> None:
        self.kind = kind
        self.scope = scope
        self.names_only = names_only
        self.filled = asyncio.Event()
        self.is_refused = False
        """The operator may not read this namespace, so the shelf tells nothing of it."""
        self.last_heard = time.monotonic()
        self.position = 0
        """The resourceVersion that the watch has reached."""
        self._on_change = on_change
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

    def heard(self) -> None:
        self.last_heard = time.monotonic()

    def begin_list(self) -> None:
        self._before_list, self._in_list = dict(self._entries), set()

    def add_page(self, page: Object) -> None:
        """After the last page, whatever the list did not hold has been deleted unseen."""
        self.heard()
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
        self.filled.set()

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

    def _pack(self, obj: Object) -> Entry:
        if self.names_only:
            return Entry(version_of(obj), "", 0, "", b"", ())
        metadata = {key: value for key, value in obj["metadata"].items() if key != "managedFields"}
        kept = {**obj, "metadata": metadata}
        texts: tuple[tuple[str, _Text], ...] = ()
        if self.kind is CONFIG_MAP and "data" in obj:
            long = {key: value for key, value in obj["data"].items() if len(value) >= SHARED_TEXT_CHARS}
            texts = tuple(
                (sys.intern(key), _texts.setdefault(text, _Text(text))) for key, text in long.items()
            )
            kept["data"] = {**obj["data"], **dict.fromkeys(long, "")}
        # orjson's result holds on to its whole working buffer; a copy does not.
        json = bytes(memoryview(orjson.dumps(kept)))
        owner = sys.intern(owner_of(obj))
        return Entry(version_of(obj), metadata["uid"], metadata.get("generation", 0), owner, json, texts)


class Cache:
    def __init__(self, shelves: Iterable[Shelf]) -> None:
        self._shelves = {(shelf.kind, shelf.scope): shelf for shelf in shelves}
        self._by_scope: dict[str, list[Shelf]] = {}
        for shelf in self._shelves.values():
            self._by_scope.setdefault(shelf.scope, []).append(shelf)

    def shelf(self, kind: Kind, namespace: str) -> Shelf:
        return self._shelves[(kind, "") if (kind, "") in self._shelves else (kind, namespace)]

    def get(self, kind: Kind, namespace: str, name: str) -> Entry | None:
        """None too in a namespace that is not watched."""
        shelf = self._shelves.get((kind, "")) or self._shelves.get((kind, namespace))
        return shelf.get(namespace, name) if shelf else None

    def can_see(self, namespace: str) -> bool:
        return not any(shelf.is_refused for shelf in self._by_scope.get(namespace, ()))

    def names(self, kind: Kind) -> list[tuple[str, str]]:
        return [key for shelf in self._shelves.values() if shelf.kind is kind for key in shelf]


def _key_of(obj: Object) -> tuple[str, str]:
    return sys.intern(obj["metadata"]["namespace"]), obj["metadata"]["name"]
