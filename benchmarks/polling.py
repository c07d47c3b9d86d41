"""What it costs the operator to poll thousands of guests. One server on loopback answers for them all."""

import asyncio
import json
import multiprocessing
import time

from benchmarks.harness import report
from gridwire.controller.guests import URGENT_POLLS_PER_SECOND, Guests
from gridwire.controller.kits import Kits
from gridwire.controller.queue import Key
from gridwire.model import kinds, labels
from gridwire.model.scaling import BUILT_IN_WATCHES
from gridwire.planner.actions import Poll

SECONDS = 20


async def answer(reader, writer):
    await reader.readuntil(b"\r\n\r\n")
    body = {
        "revision": "r",
        "ready": True,
        "metrics": dict.fromkeys(BUILT_IN_WATCHES, 1.5),
        "uptime": time.monotonic(),
    }
    writer.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(body).encode())
    writer.close()


async def serve():
    await (await asyncio.start_server(answer, "127.0.0.1", labels.KIT_PORT)).serve_forever()


async def poll(count):
    kits = Kits()
    guests, key = Guests(kits, lambda key: None), Key(kinds.APPLICATION, "default", "app")
    guests.follow(
        key, [Poll(str(index), f"web.{index}", "127.0.0.1", urgent=False) for index in range(count)]
    )
    await asyncio.sleep(count / URGENT_POLLS_PER_SECOND + SECONDS)
    before = time.process_time()
    await asyncio.sleep(SECONDS)
    share = (time.process_time() - before) / SECONDS
    report(f"Polling {len(guests.reports(key))} guests", f"{share:.1%} of a core")
    guests.close()
    await kits.close()


if __name__ == "__main__":
    server = multiprocessing.Process(target=lambda: asyncio.run(serve()), daemon=True)
    server.start()
    for count in (1000, 9000):
        asyncio.run(poll(count))
