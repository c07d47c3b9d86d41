"""One cached object, kept as compressed JSON: dictionaries would take twenty times the memory."""

import sys
import weakref
import zlib
from typing import NamedTuple

import orjson

from gridwire.model import labels
from gridwire.model.kinds import CONFIG_MAP, VM, VMI, Kind, Object
from gridwire.planner.inventory import claims_used

SHARED_TEXT_CHARS = 512
_WINDOW_BITS = 13
"""Setting up a larger window would take longer than compressing an object."""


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
    packed: bytes
    model: bytes
    """What it was compressed against."""
    texts: tuple[tuple[str, _Text], ...]
    claims: tuple[str, ...] = ()
    """Of a machine, so that looking for a claim's users unpacks no others."""

    @property
    def edition(self) -> tuple[str, int]:
        """Equal editions have equal specs."""
        return self.uid, self.generation

    def unpack(self) -> Object:
        obj: Object = orjson.loads(zlib.decompressobj(-_WINDOW_BITS, self.model).decompress(self.packed))
        for key, text in self.texts:
            obj["data"][key] = text.value
        return obj


def version_of(obj: Object) -> int:
    return int(obj["metadata"]["resourceVersion"])


def owner_of(obj: Object) -> str:
    return str((obj["metadata"].get("labels") or {}).get(labels.APPLICATION, ""))


class Packer:
    """Objects of one kind are much alike, so each is compressed against the first."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._model = b""

    def pack(self, obj: Object) -> Entry:
        metadata = {key: value for key, value in obj["metadata"].items() if key != "managedFields"}
        kept = {**obj, "metadata": metadata}
        texts: tuple[tuple[str, _Text], ...] = ()
        if self._kind is CONFIG_MAP and "data" in obj:
            long = {key: value for key, value in obj["data"].items() if len(value) >= SHARED_TEXT_CHARS}
            texts = tuple(
                (sys.intern(key), _texts.setdefault(text, _Text(text))) for key, text in long.items()
            )
            kept["data"] = {**obj["data"], **dict.fromkeys(long, "")}
        json = orjson.dumps(kept)
        self._model = self._model or json[: 1 << _WINDOW_BITS]
        deflate = zlib.compressobj(1, wbits=-_WINDOW_BITS, memLevel=4, zdict=self._model)
        packed = deflate.compress(json) + deflate.flush()
        owner, generation = sys.intern(owner_of(obj)), metadata.get("generation", 0)
        claims = tuple(sys.intern(name) for name, _ in claims_used(obj)) if self._kind in (VM, VMI) else ()
        return Entry(version_of(obj), metadata["uid"], generation, owner, packed, self._model, texts, claims)


def version_only(obj: Object) -> Entry:
    return Entry(version_of(obj), "", 0, "", b"", b"", ())
