apiVersion: v1
kind: Service
metadata:
  name: gridwire-metrics
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "gridwire.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "gridwire.selector" . | nindent 4 }}
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
---
# The kubelet's probes come from the node, which no policy holds back.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gridwire
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "gridwire.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "gridwire.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  {{- with .Values.metrics.namespaces }}
  ingress:
  - ports: [{port: 8080, protocol: TCP}]
    from:
    - namespaceSelector:
        matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }} }
  {{- end }}
{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: gridwire
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ include "gridwire.labels" $ | fromYaml | merge (dict) (.labels | default dict) | toJson }}
spec:
  selector:
    matchLabels:
      {{- include "gridwire.selector" $ | nindent 6 }}
  endpoints:
  - port: metrics
    interval: {{ .interval | default "30s" }}
    # A series' namespace label is its application's, not the operator's.
    honorLabels: true
{{- end }}
{{- end }}
