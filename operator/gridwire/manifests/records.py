"""The two objects in which an Application's past is kept: its ledger and its generated values."""

from collections.abc import Mapping

import orjson

from gridwire.compiler.names import Names
from gridwire.compiler.sources import secret_data
from gridwire.manifests.configs import data_body
from gridwire.manifests.metadata import child
from gridwire.model import kinds
from gridwire.model.faults import Invalid, Place
from gridwire.model.kinds import Object
from gridwire.model.ledger import Ledger
from gridwire.model.parsing import parse

LEDGER_KEY = "ledger.json"
_VALUES_KEY = "values.json"


def ledger_object(ledger: Ledger, names: Names) -> Object:
    content = {"version": ledger.version} | ledger.model_dump(exclude_defaults=True)
    text = orjson.dumps(content, option=orjson.OPT_SORT_KEYS).decode()
    return child(kinds.CONFIG_MAP, names.ledger, names, {"data": {LEDGER_KEY: text}}, retain=True)


def read_ledger(obj: Object) -> Ledger:
    place = Place(f"ConfigMap/{obj['metadata']['name']}", LEDGER_KEY)
    return parse(Ledger, _json(obj.get("data", {}).get(LEDGER_KEY, ""), place), place)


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
