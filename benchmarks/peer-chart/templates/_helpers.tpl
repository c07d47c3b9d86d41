{{- define "peer.mac" -}}
02{{ regexReplaceAll "(..)" (toJson . | sha256sum | trunc 10) ":${1}" }}
{{- end }}

{{- define "peer.password" -}}
{{- $secret := lookup "v1" "Secret" .Release.Namespace (print .Release.Name "-password") }}
{{- dig "data" "password" (randAlphaNum 24 | b64enc) $secret | b64dec }}
{{- end }}
