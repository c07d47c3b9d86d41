"""The node agent: what KubeVirt, CDI, the scheduler and the kubelet would do with the same objects."""
