"""A guest's serial line and ports, through KubeVirt's subresource API."""

import base64
import re
import secrets
import time

import websocket

from gridwire.sandbox.api import Access


def connect(cluster, namespace, vm, subresource):
    access = Access.read(cluster.kubeconfig)
    path = (
        f"/apis/subresources.kubevirt.io/v1/namespaces/{namespace}/virtualmachineinstances/{vm}/{subresource}"
    )
    return websocket.create_connection(
        access.server.replace("https", "wss") + path,
        header=access.headers,
        subprotocols=["plain.kubevirt.io"],
        sslopt={"context": access.tls},
        http_no_proxy=["127.0.0.1"],
        timeout=30,
    )


def _expect(line, pattern, timeout, nudge=b""):
    heard, deadline = b"", time.monotonic() + timeout
    line.settimeout(0.5)
    while not (match := re.search(pattern, heard.decode(errors="replace").replace("\r", ""), re.DOTALL)):
        assert line.connected and time.monotonic() < deadline, (
            f"no {pattern!r} on the console: {heard[-2000:]}"
        )
        try:
            heard += line.recv() or b""
        except websocket.WebSocketTimeoutException:
            line.send_binary(nudge)
    return match


def run(line, command, timeout):
    """Returns the command's exit status and output."""
    line.send_binary(b"\n")
    _expect(line, r"\S# ", timeout, nudge=b"\n")
    mark = secrets.token_hex(3)
    # The guest's own messages share the line, so the result is sent in one piece afterwards.
    capture = f"( {command} ) </dev/null >/dev/shm/{mark} 2>&1"
    line.send_binary(f'{capture}; echo "{mark}:$?:$(busybox base64 -w0 /dev/shm/{mark}):"\n'.encode())
    status, output = _expect(line, rf"{mark}:(\d+):([\w+/=]*):", timeout).groups()
    return int(status), base64.b64decode(output).decode(errors="replace").strip()
