"""Pure: resolves classes, flattens assemblies, checks and addresses them, and yields a Topology."""
