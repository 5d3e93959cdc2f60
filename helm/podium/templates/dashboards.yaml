{{- define "podium.dashboard" -}}
{{- $source := dict "type" "prometheus" "uid" "${datasource}" }}
{{- $panels := list }}
{{- range $number, $panel := .panels }}
{{- $expr := replace "SELECTED" `namespace=~"$namespace",competition=~"$competition"` $panel.expr }}
{{- $panels = append $panels (dict
  "id" (add1 $number) "type" "timeseries" "title" $panel.title "datasource" $source
  "gridPos" (dict "w" 12 "h" 8 "x" (mul 12 (mod $number 2)) "y" (mul 8 (div $number 2)))
  "fieldConfig" (dict "defaults" (dict "unit" ($panel.unit | default "short")) "overrides" list)
  "targets" (list (dict "refId" "A" "expr" $expr "legendFormat" $panel.legend))) }}
{{- end }}
{{- $variables := list (dict "name" "datasource" "type" "datasource" "query" "prometheus") }}
{{- range list "namespace" "competition" }}
{{- $variables = append $variables (dict
  "name" . "type" "query" "datasource" $source "query" (printf "label_values(podium_slots, %s)" .)
  "refresh" 2 "multi" true "includeAll" true "allValue" ".*" "current" (dict "text" "All" "value" "$__all")) }}
{{- end }}
{{- dict
  "uid" (kebabcase .title) "title" .title "schemaVersion" 39 "refresh" "30s" "time" (dict "from" "now-6h" "to" "now")
  "templating" (dict "list" $variables) "panels" $panels | toJson }}
{{- end }}
{{- if .Values.monitoring.dashboards }}
{{- range list "organiser" "admin" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "podium.name" $ }}-dashboard-{{ . }}
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- include "podium.labels" $ | nindent 4 }}
    grafana_dashboard: "1"
data:
  podium-{{ . }}.json: {{ include "podium.dashboard" ($.Files.Get (printf "monitoring/%s.yaml" .) | fromYaml) | quote }}
{{- end }}
{{- end }}
