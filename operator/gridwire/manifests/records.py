"""The objects in which an Application's past is kept: its ledger, its generated values and its revisions."""

import base64
import functools
import zlib
from collections.abc import Mapping

import orjson

from gridwire.compiler.names import Names
from gridwire.compiler.sources import secret_data
from gridwire.manifests.configs import data_body
from gridwire.manifests.metadata import child
from gridwire.model import kinds, labels, limits
from gridwire.model.faults import Invalid, Place
from gridwire.model.kinds import Object
from gridwire.model.ledger import Ledger, Rollout
from gridwire.model.parsing import M, parse
from gridwire.model.revision import Revision
from gridwire.model.snapshot import SnapshotRecord

LEDGER_KEY = "ledger.json"
_ROLLOUT_KEY = "rollout.json"
_REVISION_KEY = "revision.json.zz"
_REVISION_TYPE = "gridwire.io/revision"
_SNAPSHOT_KEY = "snapshot.json.zz"
_SNAPSHOT_TYPE = "gridwire.io/snapshot"
_VALUES_KEY = "values.json"


def ledger_object(ledger: Ledger, names: Names) -> Object:
    data = {LEDGER_KEY: _text(ledger)} | ({_ROLLOUT_KEY: _text(ledger.rollout)} if ledger.rollout else {})
    return child(kinds.CONFIG_MAP, names.ledger, names, {"data": data}, retain=True)


def read_ledger(obj: Object) -> Ledger:
    data = obj.get("data", {})
    return _ledger(f"ConfigMap/{obj['metadata']['name']}", data.get(LEDGER_KEY, ""), data.get(_ROLLOUT_KEY))


@functools.lru_cache(maxsize=16)
def _ledger(origin: str, text: str, rollout_text: str | None) -> Ledger:
    """Each pass reads it several times."""
    ledger = _read(Ledger, text, Place(origin, LEDGER_KEY))
    if rollout_text is None:
        return ledger
    return ledger.model_copy(update={"rollout": _read(Rollout, rollout_text, Place(origin, _ROLLOUT_KEY))})


def revision_object(revision: Revision, number: int, digest: str, names: Names) -> Object:
    body = {"type": _REVISION_TYPE, "immutable": True, "data": {_REVISION_KEY: _packed(revision)}}
    secret = child(kinds.SECRET, names.revision(number), names, body, annotations={labels.DIGEST: digest})
    secret["metadata"]["labels"][labels.REVISION] = str(number)
    return secret


def read_revision(obj: Object) -> Revision:
    return _unpacked(Revision, obj, _REVISION_KEY)


def snapshot_body(record: SnapshotRecord) -> Object:
    return {"type": _SNAPSHOT_TYPE, "data": {_SNAPSHOT_KEY: _packed(record)}}


def before_restore_object(record: SnapshotRecord, names: Names) -> Object:
    return child(kinds.SECRET, names.before_restore, names, snapshot_body(record), retain=True)


def read_snapshot(obj: Object) -> SnapshotRecord:
    return _unpacked(SnapshotRecord, obj, _SNAPSHOT_KEY)


def _packed(record: Revision | SnapshotRecord) -> str:
    return base64.b64encode(zlib.compress(_text(record).encode())).decode()


def _unpacked(model: type[M], obj: Object, key: str) -> M:
    try:
        text = zlib.decompressobj().decompress(secret_data(obj).get(key, b""), limits.REVISION_BYTES)
    except zlib.error:
        text = b""
    return _read(model, text, Place(f"Secret/{obj['metadata']['name']}", key))


def _text(record: Ledger | Rollout | Revision | SnapshotRecord) -> str:
    content = {"version": record.version} | record.model_dump(exclude_defaults=True)
    # The order of a spec's keys is the user's.
    return orjson.dumps(
        content, option=None if isinstance(record, Revision | SnapshotRecord) else orjson.OPT_SORT_KEYS
    ).decode()


def _read(model: type[M], text: str | bytes, place: Place) -> M:
    return parse(model, _json(text, place), place)


def generated_object(values: Mapping[str, str], names: Names) -> Object:
    # One key for all: a member's path may be longer than a Secret's key.
    text = orjson.dumps(values, option=orjson.OPT_SORT_KEYS).decode()
    return child(
        kinds.SECRET, names.generated, names, data_body(kinds.SECRET, {_VALUES_KEY: text}), retain=True
    )


def read_generated(obj: Object) -> dict[str, str]:
    place = Place(f"Secret/{obj['metadata']['name']}", _VALUES_KEY)
    return {key: str(value) for key, value in _json(secret_data(obj).get(_VALUES_KEY, b""), place).items()}


def _json(text: str | bytes, place: Place) -> Object:
    try:
        content = orjson.loads(text)
    except orjson.JSONDecodeError:
        content = None
    if not isinstance(content, dict):
        raise Invalid.at(place, "is damaged; restore it from a backup")
    return content
