{{- /* Guests' NetworkPolicies admit the pods of the release's namespace that have this label. */}}
{{- define "gridwire.selector" -}}
app.kubernetes.io/name: gridwire
{{- end }}

{{- define "gridwire.labels" -}}
{{ include "gridwire.selector" . }}
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
{{- end }}

{{- define "gridwire.image" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy | default "IfNotPresent" }}
{{- end }}

{{- define "gridwire.pullSecrets" -}}
imagePullSecrets: [{{ range .Values.image.pullSecrets }}{name: {{ quote . }}}, {{ end }}]
{{- end }}

{{- /* Argo CD honours Helm's annotation when an application is deleted, but not when it prunes. */}}
{{- define "gridwire.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
argocd.argoproj.io/compare-options: IgnoreExtraneous
{{- end }}
