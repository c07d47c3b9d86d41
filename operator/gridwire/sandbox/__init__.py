"""A cluster on one machine: a real control plane, and a node agent in place of KubeVirt and CDI."""
