"""python -m gridwire.sandbox.agent DIRECTORY"""

import asyncio
import logging
import socket
import sys

from gridwire.sandbox.agent import main
from gridwire.sandbox.layout import Layout

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
layout = Layout(sys.argv[1])
asyncio.run(main.run(layout, socket.create_server(("127.0.0.1", layout.ports.agent))))
