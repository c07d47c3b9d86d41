image:
  # Where you pushed the image of the Dockerfile.
  repository: registry.example/gridwire/operator
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets, in the release's namespace and in nodeRules.namespace.
  pullSecrets: []

# The wire backend of new Applications; the others stay on theirs. vxlan and bridge work on any Multus cluster,
# but bridge keeps an application on one node. ovn needs OVN-Kubernetes.
wires: vxlan
# Where the addresses on wires come from. They are never routed.
wireRange: 198.18.0.0/15
# The MTU of vxlan wires: that of the nodes' network less 50, or less 70 over IPv6. `gridwire doctor` checks it.
vxlanMtu: 1450
# The UDP port that must be open between the nodes.
vxlanPort: 8479
# With ovn wires, the MTU that OVN-Kubernetes is set to. Guests whose NICs are not virtio cannot learn it.
ovnMtu: 1400
# Lets an upgrade change wireRange, vxlanMtu or ovnMtu while Applications exist, which may restart their instances.
allowRestarts: false

# The IPv4 ranges of the cluster's pods, Services and nodes. An external host's name opens no address in them.
clusterRanges: []

# Namespaces whose classes and disks every application may use. Missing ones are created.
catalogs: [system]
# Namespaces in which applications run. Empty means all; a list gives the operator Roles and no ClusterRole.
namespaces: []
# Where KubeVirt's virt-api runs. It carries `gridwire ssh` and `gridwire run` to the guests.
kubevirtNamespace: kubevirt
# The CRDs and the view and edit roles. Of several releases in one cluster, only one can own them.
installCRDs: true

# One acts; the others keep their caches full and wait for the Lease.
replicas: 2
logLevel: info
resources:
  requests: {cpu: 100m, memory: 192Mi}
  limits: {memory: 1Gi}
priorityClassName: ""
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
podAnnotations: {}

# The node agent, a DaemonSet. It joins wires across nodes, and keeps guests out of their node and apart.
nodeRules:
  # It runs unless wires is ovn. Set this to run it there too, for Applications on the other backends.
  always: false
  # It needs the node's network and NET_ADMIN, so it cannot share a restricted namespace with the operator.
  namespace: kube-system
  # It must cover every node that runs virtual machines.
  nodeSelector: {kubernetes.io/os: linux}

metrics:
  # Namespaces whose pods may read /metrics, which names every application.
  namespaces: [monitoring]
  serviceMonitor:
    enabled: false
    interval: 30s
    # Those by which your Prometheus selects ServiceMonitors.
    labels: {}
