{{- /* Guests outlive an uninstall, so the rules that confine them do too. */}}
{{- if eq .Values.wires "bridge" }}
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
      automountServiceAccountToken: false
      enableServiceLinks: false
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      nodeSelector: {{ toJson (.Values.nodeRules.nodeSelector | default dict) }}
      {{- include "gridwire.pullSecrets" . | nindent 6 }}
      containers:
      - name: rules
        {{- include "gridwire.image" . | nindent 8 }}
        # It loads the rules, and removes the bridges of wires that have no ports.
        command: [python, -m, gridwire.node]
        env:
        - name: RULES
          value: {{ .Files.Get "files/node.nft" | toJson }}
        resources:
          requests: {cpu: 10m, memory: 48Mi}
          limits: {memory: 128Mi}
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
