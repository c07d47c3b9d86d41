"""python -m gridwire.sandbox.agent DIRECTORY"""

import asyncio
import logging
import sys

from gridwire.sandbox.agent.guests import host
from gridwire.sandbox.layout import Layout


def _main(directory: str, descriptor: str | None = None) -> None:
    layout = Layout(directory)
    if layout.options.guests and descriptor is None:
        host.enter_namespace(["-m", "gridwire.sandbox.agent", directory])
    # Only now, so that the slow imports are not done twice.
    from gridwire.sandbox.agent import main

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    asyncio.run(main.run(layout, host.Host(int(descriptor)) if descriptor else None))


if __name__ == "__main__":
    _main(*sys.argv[1:])
