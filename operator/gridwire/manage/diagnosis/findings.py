"""What `doctor` and `conformance` report."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    result: Literal["ok", "warning", "unknown", "failed"]
    detail: str
    fix: str = ""
