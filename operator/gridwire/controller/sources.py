"""The compiler's view of the cache, which remembers who looked at what so that a change wakes just them."""

import asyncio
import threading
from collections.abc import Callable, Mapping, Sequence

from gridwire.compiler.library import Definition, Library, definition_name
from gridwire.compiler.sources import secret_data
from gridwire.controller.cache import Cache, Change
from gridwire.controller.entries import version_of
from gridwire.controller.queue import Key
from gridwire.kube.client import Client
from gridwire.kube.sources import DEFINING
from gridwire.model.kinds import APPLIANCE_CLASS, APPLICATION, ATTACHMENT, SECRET, Object

ATTACHMENT_SECONDS = 60
_EVERY_NAME = ""


def _class_subject(namespace: str, class_name: str) -> Key:
    """Classes and assemblies share their names."""
    return Key(APPLIANCE_CLASS, namespace, class_name)


class Dependencies:
    def __init__(self, kube: Client, cache: Cache, wake: Callable[[Key], None]) -> None:
        self.kube = kube
        self.cache = cache
        self.loop = asyncio.get_running_loop()
        self.library = Library()
        self.lock = threading.Lock()
        """Compiles run in threads."""
        self._wake = wake
        self._readers: dict[Key, set[Reading]] = {}
        self._readings: dict[Key, Reading] = {}

    def begin(self, user: Key) -> "Reading":
        self.forget(user)
        self._readings[user] = Reading(self, user)
        return self._readings[user]

    def forget(self, user: Key) -> None:
        if reading := self._readings.pop(user, None):
            with self.lock:
                reading.is_stale = True
                for subject in reading.subjects:
                    self._readers[subject].remove(reading)
                    if not self._readers[subject]:
                        del self._readers[subject]

    def forget_all(self) -> None:
        for user in list(self._readings):
            self.forget(user)

    def note(self, reading: "Reading", subject: Key) -> None:
        """Comes before the read, so that a change during the compile is not missed."""
        with self.lock:
            if not reading.is_stale:
                reading.subjects.add(subject)
                self._readers.setdefault(subject, set()).add(reading)

    def on_change(self, change: Change) -> None:
        if change.kind in DEFINING:
            self._on_definition(change)
        elif change.kind is SECRET:
            subject = Key(SECRET, change.namespace, change.name)
            for reading in self._readers_of(subject):
                # A Secret is read live, so the compile may have been ahead of the watch.
                if not change.after or reading.secret_versions.get(subject) != change.after.version:
                    self._outdate(reading)
        elif not change.keeps_spec:
            for reading in self._readers_of(Key(APPLICATION, change.namespace, change.name)):
                self._outdate(reading)

    def _on_definition(self, change: Change) -> None:
        if change.keeps_spec:
            return
        before, after = (entry.unpack() if entry else None for entry in (change.before, change.after))
        with self.lock:
            if after:
                self.library.put(after)
            else:
                self.library.discard(change.kind.name, change.namespace, change.name)
        names = {definition_name(obj) for obj in (before, after) if obj}
        if len(names) > 1 or not (before and after):
            names.add(_EVERY_NAME)
        for name in names:
            for reading in self._readers_of(_class_subject(change.namespace, name)):
                self._outdate(reading)

    def _readers_of(self, subject: Key) -> list["Reading"]:
        with self.lock:
            return list(self._readers.get(subject, ()))

    def expire(self, reading: "Reading") -> None:
        if self._readings.get(reading.user) is reading:
            self._outdate(reading)

    def _outdate(self, reading: "Reading") -> None:
        reading.is_stale = True
        self._wake(reading.user)


class Reading:
    """The Sources of one compile. It keeps no Secret's data."""

    __slots__ = ("_expires", "_shared", "is_stale", "secret_versions", "subjects", "user")

    def __init__(self, shared: Dependencies, user: Key) -> None:
        self._shared = shared
        self.user = user
        self.subjects: set[Key] = set()
        self.secret_versions: dict[Key, int | None] = {}
        self.is_stale = False
        self._expires = False

    def definitions(self, namespace: str, class_name: str) -> Sequence[Definition]:
        self._shared.note(self, _class_subject(namespace, class_name))
        with self._shared.lock:
            return self._shared.library.find(namespace, class_name)

    def class_names(self, namespace: str) -> Sequence[str]:
        self._shared.note(self, _class_subject(namespace, _EVERY_NAME))
        with self._shared.lock:
            return self._shared.library.names(namespace)

    def secret(self, namespace: str, name: str) -> Mapping[str, bytes] | None:
        subject = Key(SECRET, namespace, name)
        self._shared.note(self, subject)
        secret = asyncio.run_coroutine_threadsafe(
            self._shared.kube.find(*subject), self._shared.loop
        ).result()
        self.secret_versions.setdefault(subject, version_of(secret) if secret else None)
        return secret_data(secret) if secret else None

    def application(self, namespace: str, name: str) -> Object | None:
        self._shared.note(self, Key(APPLICATION, namespace, name))
        entry = self._shared.cache.get(APPLICATION, namespace, name)
        return entry.unpack() if entry else None

    def attachment(self, namespace: str, name: str) -> Object | None:
        """No watch covers users' own attachments, so the compile is repeated now and then."""
        shared = self._shared
        if not self._expires:
            self._expires = True
            shared.loop.call_soon_threadsafe(shared.loop.call_later, ATTACHMENT_SECONDS, shared.expire, self)
        return asyncio.run_coroutine_threadsafe(
            shared.kube.find(ATTACHMENT, namespace, name), shared.loop
        ).result()

    async def is_current(self) -> bool:
        """Asks the API server, since a lagging watch could roll instances back to an older class."""
        namespaces = {subject.namespace for subject in self.subjects if subject.kind is APPLIANCE_CLASS}
        checks = [self._definitions_are_current(namespace) for namespace in namespaces]
        checks += [self._secret_is_current(subject) for subject in self.secret_versions]
        return all(await asyncio.gather(*checks)) and not self.is_stale

    async def _secret_is_current(self, subject: Key) -> bool:
        secret = await self._shared.kube.find(*subject)
        return self.secret_versions[subject] == (version_of(secret) if secret else None)

    async def _definitions_are_current(self, namespace: str) -> bool:
        for kind in DEFINING:
            store = self._shared.cache.store(kind, namespace)
            live = {
                obj["metadata"]["name"]: version_of(obj)
                async for page in self._shared.kube.pages(kind, namespace, metadata_only=True)
                for obj in page["items"]
            }
            if live != store.versions_in(namespace):
                return False
        return True
