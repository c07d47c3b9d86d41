"""One JSON object a line, on standard error."""

import logging
import traceback
from typing import Any

from pythonjsonlogger.orjson import OrjsonFormatter

log = logging.getLogger("gridwire")


class _Formatter(OrjsonFormatter):
    def formatException(self, ei: Any) -> str:
        # An exception's own text may quote a secret value; its type and its frames cannot.
        return "".join(traceback.format_tb(ei[2])) + str(ei[0].__name__)


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    names = {"levelname": "level", "name": "logger", "exc_info": "traceback"}
    handler.setFormatter(
        _Formatter("%(levelname)s %(name)s %(message)s", rename_fields=names, timestamp="time")
    )
    # Below WARNING, kopf writes a line for every event.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    log.setLevel(level.upper())
