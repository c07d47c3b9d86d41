kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
# CDI writes to block volumes without root.
containerdConfigPatches:
  - |
    [plugins."io.containerd.grpc.v1.cri"]
      device_ownership_from_security_context = true
