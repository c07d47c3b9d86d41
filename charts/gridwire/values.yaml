# Namespaces whose classes and disks every application may use. Each must exist.
catalogs: [system]
# Namespaces in which applications run. Empty means all; a list gives the operator Roles and no ClusterRole.
namespaces: []
