{{- /* lookup finds nothing under `helm template`, so these hold only when Helm talks to a cluster. */}}
{{- if and (hasPrefix "registry.example/" .Values.image.repository) (lookup "v1" "Namespace" "" "default") }}
{{- fail "image.repository: set it to where you pushed the operator's image" }}
{{- end }}

{{- /* An upgrade that forgets its values must not rewire a cluster. */}}
{{- $published := lookup "v1" "ConfigMap" .Release.Namespace "gridwire-settings" }}
{{- if and $published (not .Values.allowRestarts) (.Capabilities.APIVersions.Has "gridwire.io/v1alpha1/Application") }}
{{- $settings := dig "data" "settings.json" "{}" $published | fromJson }}
{{- $guarded := dict "wireRange" "wire_range" }}
{{- if .Values.vxlanMtu }}{{ $_ := set $guarded "vxlanMtu" "vxlan_mtu" }}{{ end }}
{{- if .Values.ovnMtu }}{{ $_ := set $guarded "ovnMtu" "ovn_mtu" }}{{ end }}
{{- range $value, $setting := $guarded }}
{{- $before := get $settings $setting | toString }}
{{- $after := get $.Values $value | toString }}
{{- if and $before (ne $before $after) (lookup "gridwire.io/v1alpha1" "Application" "" "").items }}
{{- fail (printf "%s: going from %s to %s restarts wired instances. Set %s=%s to leave them running, or allowRestarts=true" $value $before $after $value $before) }}
{{- end }}
{{- end }}
{{- end }}
