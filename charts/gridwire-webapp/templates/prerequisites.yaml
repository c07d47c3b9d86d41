{{- /* lookup finds nothing under `helm template`, so this holds only when Helm talks to a cluster. */}}
{{- if lookup "v1" "Namespace" "" "default" }}
{{- if not (.Capabilities.APIVersions.Has "gridwire.io/v1alpha1/ApplianceClass") }}
{{- fail "this cluster has no Gridwire. Install the charts gridwire and gridwire-catalog first" }}
{{- end }}
{{- $missing := index .Chart.Annotations "gridwire.io/prerequisites" | splitList " " }}
{{- range (lookup "gridwire.io/v1alpha1" "ApplianceClass" "" "").items }}
{{- $missing = without $missing (printf "%s/%s" .metadata.namespace (.spec.name | default .metadata.name)) }}
{{- end }}
{{- if $missing }}
{{- fail (printf "this catalog needs %s. Install the chart gridwire-catalog in the namespace system first" (join ", " $missing)) }}
{{- end }}
{{- end }}
