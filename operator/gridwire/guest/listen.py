"""Hands each connection to serve.sh, in an image that has no busybox."""

import os
import signal
import socket
import struct

if __name__ == "__main__":
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.create_server(("", 9470))
    while True:
        connection, _ = listener.accept()
        with connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 10, 0))
            os.posix_spawn(
                "/bin/sh",
                ["sh", "/run/gridwire/current/serve.sh"],
                os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, connection.fileno(), stream) for stream in (0, 1)],
                setsigdef=[signal.SIGCHLD, signal.SIGPIPE],
            )
