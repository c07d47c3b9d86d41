"""Reaches an exposed Service from outside any cluster, through KubeVirt's portforward subresource."""

import contextlib
import random
import socket
import socketserver
import threading

import websocket

from tests.support import console
from tests.support.namespace import condition


class Forwarder(socketserver.ThreadingTCPServer):
    """Each connection goes to one of the guests that the Service selects, by the Service's own rules.

    It arrives from virt-api's pod, so the application's NetworkPolicies apply to it.
    """

    daemon_threads = True

    def __init__(self, namespace, service, port):
        super().__init__(("127.0.0.1", 0), None)
        self._namespace, self._service, self._port = namespace, service, port
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, _address):
        # A failure shows as a closed connection, as it would through the Service.
        with contextlib.suppress(OSError, websocket.WebSocketException):
            if tunnel := self._dial():
                with contextlib.closing(tunnel.sock):
                    tunnel.settimeout(None)
                    threading.Thread(target=_send, args=(client, tunnel), daemon=True).start()
                    while data := tunnel.recv():
                        client.sendall(data)

    def _dial(self):
        namespace = self._namespace
        spec = namespace.get("service", self._service)["spec"]
        (target,) = [
            each["targetPort"]
            for each in spec["ports"]
            if (each["protocol"], each["port"]) == ("TCP", self._port)
        ]
        guests = [
            vmi["metadata"]["name"]
            for vmi in namespace.list("vmi", ",".join(map("=".join, spec["selector"].items())))
            if spec.get("publishNotReadyAddresses") or condition(vmi, "Ready").get("status") == "True"
        ]
        return guests and console.connect(
            namespace.cluster, namespace.name, random.choice(guests), f"portforward/{target}/tcp"
        )


def _send(client, tunnel):
    """A websocket cannot be half closed, so the client's end is the end of both ways."""
    connection = tunnel.sock
    with contextlib.suppress(OSError, websocket.WebSocketException):
        try:
            while data := client.recv(65536):
                tunnel.send_binary(data)
        finally:
            connection.shutdown(socket.SHUT_RDWR)
