{{/* Takes the values. Empty for one replica on a volume, which needs no election. */}}
{{- define "remit.elected" -}}
{{- if or .store.s3.bucket (gt (int .operator.replicas) 1) }}true{{ end }}
{{- end }}

{{/* Takes the store's values, and gives the operator's setting. */}}
{{- define "remit.store" -}}
{{- $s3 := .s3 }}
{{- if not $s3.bucket }}
  {{- range list "prefix" "endpoint" "secretName" "cloudIdentity" "caConfigMapName" }}
    {{- if get $s3 . }}{{ fail (printf "store.s3.%s is set, but store.s3.bucket is not" .) }}{{ end }}
  {{- end }}
  {{- toJson (dict "folder" "/store/remit") }}
{{- else }}
  {{- if eq (not $s3.secretName) (not $s3.cloudIdentity) }}
    {{- fail "store.s3 needs either secretName or cloudIdentity, and not both" }}
  {{- end }}
  {{- $setting := pick $s3 "bucket" "prefix" "region" "cloudIdentity" }}
  {{- with $s3.endpoint }}{{ $_ := set $setting "endpoint" . }}{{ end }}
  {{- if $s3.caConfigMapName }}{{ $_ := set $setting "caFile" "/etc/remit-store/ca.crt" }}{{ end }}
  {{- toJson (dict "s3" $setting) }}
{{- end }}
{{- end }}
