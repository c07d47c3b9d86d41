{{- /* Guests outlive an uninstall, so the agent that joins and confines them does too. */}}
{{- if or (ne .Values.wires "ovn") .Values.nodeRules.always }}
{{- $account := printf "%s-node" .Release.Namespace }}
{{- $role := printf "gridwire:%s:node" .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account }}
  namespace: {{ quote .Values.nodeRules.namespace }}
  annotations:
    {{- include "gridwire.keep" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  annotations:
    {{- include "gridwire.keep" . | nindent 4 }}
rules:
# For its own node's address.
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
# It asks only for the metadata of its own node's launcher pods, but RBAC cannot say so.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [gridwire.io]
  resources: [wiretunnels]
  verbs: [list, watch, create, update, delete]
- apiGroups: [gridwire.io]
  resources: [wirenodes]
  verbs: [list, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role }}
  annotations:
    {{- include "gridwire.keep" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $role }} }
subjects:
- {kind: ServiceAccount, name: {{ $account }}, namespace: {{ quote .Values.nodeRules.namespace }} }
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ printf "%s-node-rules" .Release.Namespace }}
  namespace: {{ quote .Values.nodeRules.namespace }}
  labels: &labels
    app.kubernetes.io/name: gridwire-node-rules
    gridwire.io/operator: {{ quote .Release.Namespace }}
  annotations:
    {{- include "gridwire.keep" . | nindent 4 }}
spec:
  selector:
    matchLabels: *labels
  updateStrategy:
    rollingUpdate: {maxUnavailable: 25%}
  template:
    metadata:
      labels: *labels
    spec:
      hostNetwork: true
      serviceAccountName: {{ $account }}
      enableServiceLinks: false
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      nodeSelector: {{ toJson (.Values.nodeRules.nodeSelector | default dict) }}
      {{- include "gridwire.pullSecrets" . | nindent 6 }}
      containers:
      - name: rules
        {{- include "gridwire.image" . | nindent 8 }}
        command: [python, -m, gridwire.node]
        args:
        - --port={{ .Values.vxlanPort | default 8479 }}
        - --mtu={{ .Values.vxlanMtu | default 1450 }}
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef: {fieldPath: spec.nodeName}
        resources:
          requests: {cpu: 10m, memory: 96Mi}
          limits: {memory: 256Mi}
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          runAsUser: 0
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL], add: [NET_ADMIN]}
          seccompProfile: {type: RuntimeDefault}
  # A pod whose rules do not load exits at once, and so never counts as available.
  minReadySeconds: 10
{{- end }}
