{{- if .Values.installCRDs }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gridwire-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [gridwire.io]
  resources: [applications, applianceclasses, assemblies, applicationsnapshots]
  verbs: [get, list, watch]
# `gridwire restore` looks whether a snapshot is whole.
- apiGroups: [snapshot.storage.k8s.io]
  resources: [volumesnapshots]
  verbs: [get]
# `gridwire plan` reads an Application's wires, and Multus gives no role for them.
- apiGroups: [k8s.cni.cncf.io]
  resources: [network-attachment-definitions, multi-networkpolicies]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [httproutes]
  verbs: [get, list, watch]
---
# Kubernetes folds view into edit, and edit into admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gridwire-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [gridwire.io]
  resources: [applications, applianceclasses, assemblies, applicationsnapshots]
  verbs: [create, update, patch, delete, deletecollection]
{{- end }}
