apiVersion: apps/v1
kind: Deployment
metadata:
  name: gridwire
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "gridwire.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "gridwire.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "gridwire.labels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: gridwire
      enableServiceLinks: false
      {{- include "gridwire.pullSecrets" . | nindent 6 }}
      {{- range $field, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      # The image names its user, which leaves OpenShift free to choose another.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            {{- include "gridwire.selector" . | nindent 12 }}
      containers:
      - name: operator
        {{- include "gridwire.image" . | nindent 8 }}
        args:
        - --identity=$(POD_NAME)
        - --listen=:8080
        - --operator-namespace={{ .Release.Namespace }}
        - --kubevirt-namespace={{ .Values.kubevirtNamespace }}
        - --wires={{ .Values.wires }}
        - --wire-range={{ .Values.wireRange }}
        {{- with .Values.vxlanMtu }}
        - --vxlan-mtu={{ . }}
        {{- end }}
        {{- with .Values.ovnMtu }}
        - --ovn-mtu={{ . }}
        {{- end }}
        {{- range .Values.clusterRanges }}
        - --cluster-range={{ . }}
        {{- end }}
        - --log-level={{ .Values.logLevel }}
        {{- range .Values.catalogs }}
        - --catalog={{ . }}
        {{- else }}
        - --no-catalogs
        {{- end }}
        {{- range .Values.namespaces }}
        - --namespace={{ . }}
        {{- end }}
        env:
        - name: POD_NAME
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
        ports:
        - {name: metrics, containerPort: 8080}
        startupProbe:
          httpGet: {path: /healthz, port: metrics}
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 60
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          periodSeconds: 20
          timeoutSeconds: 10
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          periodSeconds: 5
          timeoutSeconds: 5
        resources: {{ toJson (.Values.resources | default dict) }}
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gridwire
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "gridwire.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "gridwire.selector" . | nindent 6 }}
