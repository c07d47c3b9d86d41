"""Limits of size and nesting. docs/limits.md lists them."""

NESTING_DEPTH = 16
INSTANCES = 4000
EXPANDED_PARTS = 200_000
"""Members, connections, terminals, properties and files of an application, with every copy counted."""
REPLICAS = 1000
MEMBERS = 2000
CONNECTIONS = 8000
TERMINALS = 32
PROPERTIES = 256
VOLUMES = 24
FILES = 64
TEXT_CHARS = 131_072
"""One property value, file, template or script."""
GUEST_CONFIG_BYTES = 700_000
"""Leaves room for the kit in the megabyte that a ConfigMap holds."""
APPLICATION_CONFIG_BYTES = 64_000_000
WIRE_ENDS = 1020
"""A Linux bridge has 1,023 ports."""
LEDGER_BYTES = 1_000_000
REVISIONS = 10
"""Kept of each Application, beside older ones that an instance is still on."""
REVISION_BYTES = 64_000_000
"""Unpacked. Packed, it must fit in the megabyte of a Secret."""
TEMPLATE_TOKENS = 20_000
TEMPLATE_STEPS = 1_000_000
MANIFEST_BYTES = 16_000_000
MANIFEST_NODES = 1_000_000
MANIFEST_DEPTH = 64
