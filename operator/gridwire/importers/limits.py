"""Limits on what is imported. docs/import.md lists them."""

XML_BYTES = 16_000_000
XML_ELEMENTS = 250_000
ADL_BYTES = 1_000_000
DEFINITIONS = 500
"""Classes and assemblies in one result."""
PROPERTIES = 20_000
"""Of all the classes and assemblies together."""
DEPTH = 64
ARCHIVE_ENTRIES = 10_000
ARCHIVE_HEADER_BYTES = 65_536
DISK_BYTES = 64 * 2**40
DISK_PARENTS = 32
