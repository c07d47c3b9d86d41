apiVersion: v2
name: peer
description: The demo as a plain Helm chart of KubeVirt virtual machines, for comparison
version: 0.1.0
