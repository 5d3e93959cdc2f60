{{- define "podium.monitoringMetadata" -}}
{{ include "podium.metadata" . }}
  {{- with .Values.monitoring.labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "podium.monitoringMetadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "podium.selector" . | nindent 6 }}
  endpoints:
  # Otherwise a Competition's namespace would become exported_namespace.
  - {port: metrics, honorLabels: true}
{{- end }}
{{- if .Values.monitoring.alerts }}
{{- $rules := .Files.Get "monitoring/alerts.yaml" | fromYamlArray }}
{{- range $rules }}
{{- $_ := set .annotations "runbook" (printf "docs/admins/runbook.md#%s" (lower .alert)) }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "podium.monitoringMetadata" . | nindent 2 }}
spec:
  groups:
  - name: podium
    rules:
    {{- toYaml $rules | nindent 4 }}
{{- end }}
