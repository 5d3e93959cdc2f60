{{- /* Templates, since Helm never upgrades a chart's crds/ folder. Their annotation keeps them on uninstall. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
{{- end }}
