"""Kubernetes quantities and durations."""

import math
import re
from decimal import Decimal

QUANTITY_PATTERN = r"^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$"
DURATION_PATTERN = r"^(?:([0-9]{1,4})h)?(?:([0-9]{1,6})m)?(?:([0-9]{1,7})s?)?$"

_BINARY = {"Pi": 2**50, "Ti": 2**40, "Gi": 2**30, "Mi": 2**20, "Ki": 2**10}
_DECIMAL = {"P": 10**15, "T": 10**12, "G": 10**9, "M": 10**6, "k": 10**3}
_FACTORS: dict[str, int | Decimal] = {**_BINARY, **_DECIMAL, "m": Decimal("0.001"), "": 1}


def amount(quantity: int | str) -> Decimal:
    match = re.fullmatch(QUANTITY_PATTERN, str(quantity))
    if not match:
        raise ValueError(_quantity_problem(str(quantity)))
    return Decimal(match[1]) * _FACTORS[match[2] or ""]


def _quantity_problem(text: str) -> str:
    near = re.fullmatch(r"([0-9]{1,19}(?:\.[0-9]{1,9})?) ?([KkMmGgTtPp])([iI]?)([Bb]?|bps|bit)", text)
    if not near or (near[2] == "m" and not near[3] + near[4]):
        return f"must be a number, alone or followed by one of the units {', '.join(filter(None, _FACTORS))}"
    is_binary = near[3] or near[4] == "B"
    unit = f"{near[2].upper()}i" if is_binary else near[2].upper().replace("K", "k")
    return f'must be a quantity as Kubernetes writes it; did you mean "{near[1]}{unit}"?'


def whole(quantity: int | str) -> int:
    return math.ceil(amount(quantity))


def seconds(duration: int | str) -> int:
    match = re.fullmatch(DURATION_PATTERN, str(duration))
    if not match or not match[0]:
        raise ValueError("must be a duration such as 90s, 5m or 1h30m")
    hours, minutes, rest = (int(part or 0) for part in match.groups())
    return hours * 3600 + minutes * 60 + rest


def format_bytes(count: int) -> str:
    """The spelling that Kubernetes gives back, so that what is read equals what was written."""
    for suffix, factor in (*_BINARY.items(), *_DECIMAL.items()):
        if count % factor == 0:
            return f"{count // factor}{suffix}"
    return str(count)


def rounded_bytes(count: int) -> str:
    """For people: CDI pads claims and disks to odd numbers of bytes."""
    return f"{round(count / 2**30, 1):g}Gi" if count >= 2**30 else f"{count >> 20}Mi"


def format_millicores(count: int) -> str:
    return f"{count}m" if count % 1000 else str(count // 1000)
