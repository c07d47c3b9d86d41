{{- range $wire, $_ := .Values.wires }}
{{- $bridge := list $.Release.Namespace $.Release.Name $wire | toJson | sha256sum | trunc 11 | print "peer" }}
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata: {name: {{ $.Release.Name }}-{{ $wire }} }
spec:
  config: '{"cniVersion": "0.3.1", "name": "{{ $bridge }}", "type": "bridge", "bridge": "{{ $bridge }}", "macspoofchk": true}'
---
{{- end }}
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}-www}
spec:
  selector: {release: {{ quote .Release.Name }}, role: gateway}
  publishNotReadyAddresses: true
  ports: [{port: 80}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: {{ .Release.Name }}-closed}
spec:
  podSelector: {matchLabels: {release: {{ quote .Release.Name }} }}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: {{ .Release.Name }}-www}
spec:
  podSelector: {matchLabels: {release: {{ quote .Release.Name }}, role: gateway}}
  ingress: [{ports: [{port: 80}]}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: {{ .Release.Name }}-web}
spec:
  minAvailable: {{ sub .Values.roles.web.replicas 1 }}
  selector: {matchLabels: {release: {{ quote .Release.Name }}, role: web}}
