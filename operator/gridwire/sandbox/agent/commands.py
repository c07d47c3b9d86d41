"""Runs the node's helper programs."""

import asyncio
import subprocess
from collections.abc import Mapping

from gridwire.errors import GridwireError


async def run(*command: object, stdin: str = "", environment: Mapping[str, str] | None = None) -> str:
    line = [str(word) for word in command]
    call = asyncio.ensure_future(
        asyncio.to_thread(subprocess.run, line, input=stdin, capture_output=True, text=True, env=environment)
    )
    try:
        result = await asyncio.shield(call)
    finally:
        # Even when cancelled: whoever cleans up next must find the command's work done.
        await asyncio.wait([call])
    if result.returncode:
        raise GridwireError(f"{' '.join(line[:4])} failed: {(result.stderr or result.stdout).strip()}")
    return str(result.stdout)
