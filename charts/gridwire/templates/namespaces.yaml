{{- /* The operator's Roles need these namespaces. One that somebody else made stays theirs. */}}
{{- $wanted := concat (.Values.catalogs | default list) (.Values.namespaces | default list) }}
{{- range $name := without (uniq $wanted) .Release.Namespace }}
{{- $live := lookup "v1" "Namespace" "" $name }}
{{- $notes := dig "metadata" "annotations" dict $live }}
{{- $owner := printf "%s/%s" (get $notes "meta.helm.sh/release-namespace") (get $notes "meta.helm.sh/release-name") }}
{{- if or (not $live) (eq $owner (printf "%s/%s" $.Release.Namespace $.Release.Name)) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $name }}
  annotations:
    {{- include "gridwire.keep" $ | nindent 4 }}
{{- end }}
{{- end }}
