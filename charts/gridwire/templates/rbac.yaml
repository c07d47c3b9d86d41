{{- define "gridwire.rbac.reading" }}
- apiGroups: [gridwire.io]
  resources: [applications, applianceclasses, assemblies]
  verbs: [get, list, watch]
- apiGroups: [gridwire.io]
  resources: [applianceclasses/status, assemblies/status]
  verbs: [update]
{{- end }}

{{- define "gridwire.rbac.running" }}
{{- include "gridwire.rbac.reading" . }}
# patch is for the finalizer, and for requests to stop an instance that has gone.
- apiGroups: [gridwire.io]
  resources: [applications]
  verbs: [patch]
# An owner reference that blocks deletion needs the right to the owner's finalizers.
- apiGroups: [gridwire.io]
  resources: [applications/status, applications/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [configmaps, secrets, services, persistentvolumeclaims]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create, list]
# To see who else has a claim, and whether a guest that is stopped could start again.
- apiGroups: [""]
  resources: [pods, resourcequotas]
  verbs: [list]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies, ingresses]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [gateway.networking.k8s.io]
  resources: [httproutes]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [cdi.kubevirt.io]
  resources: [datavolumes]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [k8s.cni.cncf.io]
  resources: [network-attachment-definitions, multi-networkpolicies]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [kubevirt.io]
  resources: [virtualmachines]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [gridwire.io]
  resources: [applicationsnapshots]
  verbs: [get, list, watch]
- apiGroups: [gridwire.io]
  resources: [applicationsnapshots/status]
  verbs: [patch]
- apiGroups: [snapshot.storage.k8s.io]
  resources: [volumesnapshots]
  verbs: [get, list, create, delete]
- apiGroups: [groupsnapshot.storage.k8s.io]
  resources: [volumegroupsnapshots]
  verbs: [list, create, delete]
# For a snapshot of a sealed guest.
- apiGroups: [subresources.kubevirt.io]
  resources: [virtualmachineinstances/freeze, virtualmachineinstances/unfreeze]
  verbs: [update]
# For a drain that is called off. The API server checks the first name, and KubeVirt the second.
- apiGroups: [subresources.kubevirt.io]
  resources: [virtualmachineinstances/evacuate, virtualmachineinstances/evacuate/cancel]
  verbs: [update]
# Deleting one is how an instance is restarted.
- apiGroups: [kubevirt.io]
  resources: [virtualmachineinstances]
  verbs: [get, list, watch, delete]
- apiGroups: [kubevirt.io]
  resources: [virtualmachineinstancemigrations]
  verbs: [get, list, watch, create, delete]
{{- end }}

{{- define "gridwire.rbac.binding" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ quote .name }} }
subjects:
- {kind: ServiceAccount, name: gridwire, namespace: {{ quote .root.Release.Namespace }} }
{{- end }}

{{- /* Several operators may split a cluster, so what lies outside the release's namespace is named after it. */}}
{{- $name := printf "gridwire:%s" .Release.Namespace -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gridwire
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gridwire
  namespace: {{ quote .Release.Namespace }}
rules:
# RBAC cannot limit create to a name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [gridwire]
  verbs: [get, update]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [gridwire-settings]
  verbs: [get, update]
---
{{- include "gridwire.rbac.binding" (dict "root" $ "kind" "Role" "name" "gridwire" "namespace" .Release.Namespace) }}
---
# `gridwire plan` compiles with the operator's settings.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gridwire-settings
  namespace: {{ quote .Release.Namespace }}
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [gridwire-settings]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gridwire-settings
  namespace: {{ quote .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gridwire-settings}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- range $namespace := .Values.namespaces | default (list "") | uniq }}
{{- $kind := $namespace | empty | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
rules:
{{- include "gridwire.rbac.running" $ }}
{{- if not $namespace }}
# A confined operator goes without these, and takes snapshots with the cluster's default classes.
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [list]
- apiGroups: [snapshot.storage.k8s.io]
  resources: [volumesnapshotclasses]
  verbs: [list]
- apiGroups: [groupsnapshot.storage.k8s.io]
  resources: [volumegroupsnapshotclasses]
  verbs: [list]
# A confined operator goes without these, and does not check for a node before a restart.
- apiGroups: [""]
  resources: [nodes, persistentvolumes]
  verbs: [get, list]
{{- end }}
---
{{- include "gridwire.rbac.binding" (dict "root" $ "kind" $kind "name" $name "namespace" $namespace) }}
{{- end }}
{{- range $namespace := .Values.catalogs | default list | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}:catalog
  namespace: {{ quote $namespace }}
rules:
{{- include "gridwire.rbac.reading" $ }}
# CDI asks this of whoever clones a disk out of another namespace.
- apiGroups: [cdi.kubevirt.io]
  resources: [datavolumes/source]
  verbs: [create]
---
{{- include "gridwire.rbac.binding" (dict "root" $ "kind" "Role" "name" (printf "%s:catalog" $name) "namespace" $namespace) }}
---
# Everyone may use a catalog's classes, so everyone may read them.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}:catalog-reader
  namespace: {{ quote $namespace }}
rules:
- apiGroups: [gridwire.io]
  resources: [applianceclasses, assemblies]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}:catalog-reader
  namespace: {{ quote $namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "{{ $name }}:catalog-reader"}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
