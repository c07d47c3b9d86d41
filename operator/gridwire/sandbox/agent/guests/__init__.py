"""Real guests: QEMU and its networks, inside a private user and network namespace."""
