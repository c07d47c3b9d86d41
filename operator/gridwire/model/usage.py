"""What an Application has used. It is kept in a ConfigMap that outlives the Application."""

import base64
import zlib
from typing import Literal, NamedTuple

from pydantic import ValidationError

from gridwire.model.base import Model
from gridwire.model.faults import Invalid, Place
from gridwire.model.kinds import Object

USAGE_KEY = "usage.json.zlib.base64"
_MOST_BYTES = 16_000_000


class Amounts(NamedTuple):
    """Totals over a span of time."""

    running: float = 0
    """Seconds for which a guest ran."""
    cpu: float = 0
    """Core-seconds reserved."""
    memory: float = 0
    """Byte-seconds."""
    storage: float = 0
    """Byte-seconds."""
    network: float = 0
    """Bytes."""

    def scaled(self, factor: float) -> "Amounts":
        return Amounts(*(each * factor for each in self))

    def plus(self, other: "Amounts") -> "Amounts":
        return Amounts(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


class Record(NamedTuple):
    subject: str
    """An instance, or a volume that belongs to no one instance."""
    start: int
    end: int
    amounts: Amounts


class Meter(NamedTuple):
    """A guest or a claim that is still in use. It needs no write until it ends."""

    subject: str
    since: int
    rate: Amounts
    """For each second."""
    network_seen: int = 0
    """The guest's counter at `since`."""

    def until(self, end: int, network: int = 0) -> Record:
        end = max(end, self.since)
        return Record(
            self.subject, self.since, end, self.rate.scaled(end - self.since)._replace(network=network)
        )


class Usage(Model):
    version: Literal[1] = 1
    meters: dict[str, Meter] = {}
    records: list[Record] = []

    @classmethod
    def of(cls, config_map: Object) -> "Usage":
        try:
            packed = base64.b64decode(config_map.get("data", {}).get(USAGE_KEY, ""))
            return cls.model_validate_json(zlib.decompressobj().decompress(packed, _MOST_BYTES))
        except (ValidationError, ValueError, zlib.error):
            place = Place(f"ConfigMap/{config_map['metadata']['name']}", USAGE_KEY)
            raise Invalid.at(place, "is damaged or from a later release") from None

    def packed(self) -> dict[str, str]:
        return {USAGE_KEY: base64.b64encode(zlib.compress(self.model_dump_json().encode())).decode()}

    def between(self, start: float, end: float, now: float) -> dict[str, Amounts]:
        """By subject. A record that the period cuts counts in proportion."""
        totals: dict[str, Amounts] = {}
        for record in (*self.records, *(meter.until(int(now)) for meter in self.meters.values())):
            if record.end > record.start:
                share = (min(end, record.end) - max(start, record.start)) / (record.end - record.start)
            else:
                share = start <= record.start < end
            if share > 0:
                totals[record.subject] = totals.get(record.subject, Amounts()).plus(
                    record.amounts.scaled(share)
                )
        return totals
