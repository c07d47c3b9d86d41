"""A guest's serial line and ports, through KubeVirt's subresource API."""

import base64
import contextlib
import hashlib
import re
import secrets
import time

import websocket

from tests.support.access import authorization, client


def connect(cluster, namespace, vm, subresource):
    from kubernetes.stream.ws_client import create_websocket

    settings = client(cluster.kubeconfig).configuration
    path = (
        f"/apis/subresources.kubevirt.io/v1/namespaces/{namespace}/virtualmachineinstances/{vm}/{subresource}"
    )
    headers = authorization(cluster.kubeconfig) | {"sec-websocket-protocol": "plain.kubevirt.io"}
    line = create_websocket(settings, settings.host.replace("https", "wss", 1) + path, headers)
    line.settimeout(30)
    return line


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
    # The guest's own messages share the line, and it drops bytes when its reader lags, so the result has a checksum.
    kept = f"/dev/shm/{mark}"
    show = f'echo "{mark}:$(busybox md5sum <{kept}):$(busybox base64 -w0 {kept})"\n'
    typed = f"( {command} ) </dev/null >{kept} 2>&1; echo :$? >>{kept}; {show}"
    for _ in range(10):
        line.send_binary(typed.encode())
        checksum, _, encoded = _expect(line, rf"{mark}:([0-9a-f]{{8}}[^\n]*)\n", timeout, nudge=b"\n")[
            1
        ].partition("  -:")
        with contextlib.suppress(ValueError):
            if hashlib.md5(result := base64.b64decode(encoded)).hexdigest() == checksum:
                output, _, status = result.decode(errors="replace").rpartition(":")
                return int(status), output.strip()
        typed = show
    raise AssertionError("the console garbles every answer")
