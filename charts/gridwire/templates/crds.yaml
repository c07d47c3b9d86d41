{{- /* Templates, since Helm never upgrades a chart's crds/ folder. Deleting a CRD would delete every Application. */}}
{{- if .Values.installCRDs }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := merge $crd.metadata (dict "annotations" (include "gridwire.keep" $ | fromYaml)) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
