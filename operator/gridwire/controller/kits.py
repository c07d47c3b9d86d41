"""Requests to the kit in a guest. A guest runs a tenant's code, so nothing it does may cost much."""

import ipaddress
from collections.abc import Mapping
from http.client import responses
from typing import TypeVar

import aiohttp
from pydantic import BaseModel
from yarl import URL

from gridwire.errors import GridwireError
from gridwire.guest import protocol
from gridwire.model.labels import KIT_PORT
from gridwire.model.report import MAX_REPORT_BYTES, GuestReport
from gridwire.planner.actions import Event, Operation

ANSWER_SECONDS = 3.0

Answer = TypeVar("Answer", bound=BaseModel)


class NoAnswer(GridwireError):
    """Its message never quotes the guest."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Kits:
    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, force_close=True),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=["Accept-Encoding"],
        )

    async def close(self) -> None:
        await self._session.close()

    async def report(self, address: str, seconds: float | None = None) -> GuestReport:
        return _parse(GuestReport, await self._ask("GET", address, "/status", MAX_REPORT_BYTES, seconds))

    async def run(self, operation: Operation) -> Event:
        """Says how it went, without the output, which is the tenant's to read in the guest."""
        subject = f"operation {operation.name} on {operation.instance}"
        try:
            seconds = operation.timeout + 5 * ANSWER_SECONDS
            result = await self.operate(operation.address, operation.name, operation.token, seconds)
        except GridwireError as error:
            return Event("OperationFailed", f"{subject} gave no result: {error}", warning=True)
        if result.timed_out:
            return Event("OperationFailed", f"{subject} timed out after {operation.timeout} s", warning=True)
        if result.exit_code:
            return Event("OperationFailed", f"{subject} exited with {result.exit_code}", warning=True)
        return Event("OperationSucceeded", f"{subject} exited with 0")

    async def operate(
        self, address: str, name: str, token: str | None, seconds: float
    ) -> protocol.OperationResult:
        """Without a token it sends no proof."""
        path, headers = protocol.operation_path(name), None
        if token is not None:
            challenge = await self._ask("GET", address, protocol.CHALLENGE_PATH, 1024, 5 * ANSWER_SECONDS)
            path, headers = protocol.operation_request(token, name, challenge)
        answer = await self._ask("POST", address, path, protocol.MAX_RESULT_BYTES, seconds, headers)
        return _parse(protocol.OperationResult, answer)

    async def _ask(
        self,
        method: str,
        address: str,
        path: str,
        max_bytes: int,
        seconds: float | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> str:
        if not is_pod_address(address):
            raise NoAnswer("the instance's address is not one that a pod can have")
        url = URL.build(scheme="http", host=address, port=KIT_PORT, path=path)
        timeout = aiohttp.ClientTimeout(total=seconds or ANSWER_SECONDS)
        body = bytearray()
        try:
            async with self._session.request(
                method, url, headers=headers, timeout=timeout, allow_redirects=False
            ) as response:
                while len(body) <= max_bytes and (chunk := await response.content.readany()):
                    body += chunk
        except (aiohttp.ClientError, OSError, ValueError):
            raise NoAnswer("the guest did not answer") from None
        if response.status != 200:
            raise NoAnswer(
                f"the guest answered {response.status} ({responses.get(response.status, 'Unknown')})",
                response.status,
            )
        if len(body) > max_bytes:
            raise NoAnswer(f"the guest's answer is over {max_bytes} bytes")
        # A hook's last output may have been cut in the middle of a character.
        return body.decode(errors="replace")


def is_pod_address(address: str) -> bool:
    """A tenant may be able to write a VirtualMachineInstance's status."""
    try:
        host = ipaddress.ip_address(address)
    except ValueError:
        return False
    is_mapped = isinstance(host, ipaddress.IPv6Address) and host.ipv4_mapped
    return not (host.is_link_local or host.is_multicast or host.is_unspecified or is_mapped)


def _parse(model: type[Answer], text: str) -> Answer:
    try:
        return model.model_validate_json(text)
    except ValueError:
        raise NoAnswer("the guest's answer is malformed") from None
