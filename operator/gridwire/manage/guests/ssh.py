"""OpenSSH's client, carried to a guest by KubeVirt's portforward."""

import asyncio
import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.manage.guests import subresources
from gridwire.model.kinds import Object

T = TypeVar("T")

PORT = 22
_COMPLAINT_BYTES = 2000
_OPTIONS = (
    # The API server vouches for the guest, whose host key changes with every clone.
    "StrictHostKeyChecking=no",
    f"UserKnownHostsFile={os.devnull}",
    "ProxyCommand=none",
    "ControlPath=none",
    "LogLevel=ERROR",
)


def program() -> str:
    if path := shutil.which("ssh"):
        return path
    raise GridwireError("this needs OpenSSH's `ssh` on the PATH (Debian: openssh-client)")


@contextlib.asynccontextmanager
async def ssh_command(
    kube: Client, vmi: Object, *options: str, user: str = "root"
) -> AsyncIterator[list[str]]:
    """A command line that logs in, and can be run once."""
    ssh = program()
    connection: asyncio.Future[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = asyncio.Future()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if connection.done():
            writer.close()
        else:
            connection.set_result((reader, writer))

    async def carry(socket: subresources.Socket) -> None:
        reader, writer = await connection

        async def write(data: bytes) -> None:
            writer.write(data)
            await writer.drain()

        with contextlib.closing(writer):
            await subresources.relay(socket, lambda: reader.read(subresources.CHUNK_BYTES), write)

    async with subresources.tunnel(kube, vmi, PORT) as socket:
        with contextlib.closing(await asyncio.start_server(accept, "127.0.0.1")) as listener:
            carrying, port = asyncio.create_task(carry(socket)), listener.sockets[0].getsockname()[1]
            try:
                yield [
                    ssh,
                    *options,
                    *(f"-o{each}" for each in _OPTIONS),
                    f"-p{port}",
                    "--",
                    f"{user}@127.0.0.1",
                ]
            finally:
                carrying.cancel()
                await asyncio.wait([carrying])


@dataclass(frozen=True, slots=True)
class Key:
    file: Path
    public: str


@contextlib.contextmanager
def throwaway_key() -> Iterator[Key]:
    key, encoding = Ed25519PrivateKey.generate(), serialization.Encoding
    with tempfile.NamedTemporaryFile(prefix="gridwire-key-") as file:
        file.write(
            key.private_bytes(encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption())
        )
        file.flush()
        public = key.public_key().public_bytes(encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
        yield Key(Path(file.name), public.decode())


class ScriptFailed(GridwireError):
    """The message is the end of its standard error."""


@dataclass(frozen=True, slots=True)
class Shell:
    """Runs scripts in one guest."""

    kube: Client
    vmi: Object
    key: Key

    async def run(self, script: str) -> str:
        output = await self.converse(script, lambda _, stdout: stdout.read(subresources.CHUNK_BYTES))
        return output.decode(errors="replace").strip()

    async def converse(self, script: str, talk: Callable[[IO[bytes], IO[bytes]], T]) -> T:
        """`talk` gets the script's standard input and output, in a thread."""
        options = (
            "-F",
            os.devnull,
            "-i",
            str(self.key.file),
            "-oIdentitiesOnly=yes",
            "-oBatchMode=yes",
            "-T",
        )
        async with ssh_command(self.kube, self.vmi, *options, "-oServerAliveInterval=60") as command:
            return await asyncio.to_thread(
                _converse, [*command, f"set -e; PATH=$PATH:/usr/sbin\n{script}"], talk
            )


def _converse(command: list[str], talk: Callable[[IO[bytes], IO[bytes]], T]) -> T:
    outcome: list[T] = []
    with tempfile.TemporaryFile() as stderr:
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, start_new_session=True)
        # When the other end gives up, its own complaint says why.
        with contextlib.suppress(BrokenPipeError, EOFError), process:
            assert process.stdin and process.stdout
            outcome.append(talk(process.stdin, process.stdout))
        if process.returncode or not outcome:
            stderr.seek(max(0, stderr.tell() - _COMPLAINT_BYTES))
            complaint = stderr.read().decode(errors="replace").strip()
            raise ScriptFailed(complaint or "the connection to the guest was lost")
    return outcome[0]
