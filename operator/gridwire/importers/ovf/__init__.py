"""OVF descriptors and their packages."""
