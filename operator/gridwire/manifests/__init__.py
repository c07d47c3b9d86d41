"""Pure: from a Topology to Kubernetes objects, a file for each kind."""
