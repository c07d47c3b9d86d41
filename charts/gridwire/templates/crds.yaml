{{- /* Templates, since Helm never upgrades a chart's crds/ folder. Deleting a CRD would delete every Application. */}}
{{- if .Values.installCRDs }}
{{- range $plural := list "applianceclasses" "applications" "applicationsnapshots" "assemblies" "wirenodes" "wiretunnels" }}
{{- $path := printf "files/crds/%s.gridwire.io.yaml" $plural }}
{{- if ne (get ($.Files.Get $path | fromYaml) "kind") "CustomResourceDefinition" }}
{{- fail (printf "%s is missing from this copy of the chart, or holds no CRD. `make generate` writes it" $path) }}
{{- end }}
{{- end }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := merge $crd.metadata (dict "annotations" (include "gridwire.keep" $ | fromYaml)) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
