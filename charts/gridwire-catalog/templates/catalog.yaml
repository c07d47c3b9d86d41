{{- /* `make generate` copies this template from gridwire-catalog to the other catalog charts. The files never go through tpl: their Jinja is for the operator. */}}
{{- $placeholder := "docker://registry.example/gridwire/" }}
{{- $prefix := printf "docker://%s/" (.Values.registry | default "" | trimPrefix "docker://" | trimSuffix "/") }}
{{- $changed := list }}
{{- range $path, $_ := .Files.Glob "files/*/*.yaml" }}
{{- $text := $.Files.Get $path }}
{{- if and (contains $placeholder $text) (not $.Values.registry) }}
{{- fail "registry: set it to where `gridwire image push` put the disk images" }}
{{- end }}
{{- range $document := regexSplit "(?m)^---$" (replace $placeholder $prefix $text) -1 }}
{{- with $definition := fromYaml $document }}
{{- if .Error }}{{ fail (printf "%s: %s" $path .Error) }}{{ end }}

{{- range $volume := .spec.volumes }}
{{- with $source := dig "source" "registry" dict $volume }}
{{- range $key, $name := pick $.Values "secretRef" "certConfigMap" }}
{{- if and $name (hasPrefix $prefix $source.url) }}{{ $_ := set $source $key $name }}{{ end }}
{{- end }}
{{- end }}
{{- end }}

{{- $digest := toJson .spec | sha256sum | trunc 16 }}
{{- $live := lookup .apiVersion .kind $.Release.Namespace .metadata.name }}
{{- if ne $digest (dig "metadata" "annotations" "gridwire.io/catalog-digest" $digest $live) }}
{{- $changed = append $changed .metadata.name }}
{{- end }}

{{- /* Applications stay on the version that they first used, so no upgrade, prune or uninstall may remove one. */}}
{{- $annotations := dict
      "gridwire.io/catalog-digest" $digest
      "helm.sh/resource-policy" "keep"
      "argocd.argoproj.io/sync-options" "Prune=false,Delete=false"
      "argocd.argoproj.io/compare-options" "IgnoreExtraneous" }}
{{- $_ := merge .metadata (dict "namespace" $.Release.Namespace "annotations" $annotations) }}
---
{{ toYaml $definition }}
{{- end }}
{{- end }}
{{- else }}
{{- fail "files/ holds no catalog in this copy of the chart. `make generate` copies one there from catalogs/" }}
{{- end }}

{{- if and $changed (not .Values.allowRestarts) }}
{{- fail (printf "this changes installed versions, and restarts the instances that use them: %s. Keep registry, secretRef and certConfigMap as they were and give an edited class a new version, or set allowRestarts=true" (join ", " $changed)) }}
{{- end }}
