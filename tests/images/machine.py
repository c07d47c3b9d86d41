"""One image in plain QEMU, with KubeVirt's machine type and devices, driven through its serial line."""

import contextlib
import re
import socket
import subprocess
import time

from gridwire.paths import stored_image


def overlay(url, path, size="1G"):
    base = stored_image(url).resolve()
    subprocess.run(["qemu-img", "create", "-qf", "qcow2", "-F", "qcow2", "-b", base, path, size], check=True)
    return path


class Machine:
    def __init__(self, disk, *arguments):
        self.serial, guest_serial = socket.socketpair()
        self.monitor, guest_monitor = socket.socketpair()
        self.serial.settimeout(120)
        self.unread = ""
        self.started = time.monotonic()
        options = f"""
            -machine q35 -accel tcg -cpu qemu64,+rdrand -m 256 -nodefaults -display none
            -chardev socket,id=serial,fd={guest_serial.fileno()} -serial chardev:serial
            -chardev socket,id=monitor,fd={guest_monitor.fileno()} -mon monitor
            -drive file={disk},if=none,id=boot -device pcie-root-port,id=slot1,chassis=1
            -device virtio-blk-pci-non-transitional,drive=boot,bus=slot1,bootindex=1
        """
        with guest_serial, guest_monitor:
            self.process = subprocess.Popen(
                ["qemu-system-x86_64", *options.split(), *arguments],
                pass_fds=[guest_serial.fileno(), guest_monitor.fileno()],
            )

    def expect(self, pattern):
        while not (match := re.search(pattern, self.unread, re.DOTALL)):
            received = b""
            with contextlib.suppress(TimeoutError):
                received = self.serial.recv(65536)
            assert received, f"no {pattern!r} on the console:\n{self.unread}"
            self.unread += received.decode(errors="replace").replace("\r", "")
        self.unread = self.unread[match.end() :]
        return match

    def open_shell(self, after=""):
        self.expect(rf"\A(?=.*Please press Enter)(?=.*{after})")
        self.serial.sendall(b"\n")
        self.expect("root@\\S+# ")

    def run(self, command):
        self.serial.sendall(f"echo 'BEGIN'OUT; {command}; echo \"END\"OUT $?\n".encode())
        output, status = self.expect(r"BEGINOUT\n(.*?)ENDOUT (\d+)\n").groups()
        assert status == "0", output
        return output.strip()

    def press_power_button(self):
        self.monitor.sendall(b"system_powerdown\n")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self.serial.close()
        self.monitor.close()
