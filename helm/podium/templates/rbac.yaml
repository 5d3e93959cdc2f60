{{- define "podium.rules" -}}
rules:
- {apiGroups: [podium.dev], resources: [competitions, phases, submissions], verbs: [get, list, watch]}
- {apiGroups: [podium.dev], resources: [competitions/status, phases/status, submissions/status], verbs: [patch]}
# For migrations, admins and disqualifications. It can also give a site only the rights that it holds itself.
- {apiGroups: [podium.dev], resources: [submissions, participants], verbs: [get, list, watch, create, patch]}
- {apiGroups: [podium.dev], resources: [auditrecords], verbs: [get, list, create]}
# It hands the second of these on to a Phase's analysis Job.
- {apiGroups: [podium.dev], resources: [analysisrequests], verbs: [get, create, patch]}
- {apiGroups: [podium.dev], resources: [analysisrequests/status], verbs: [patch]}
- {apiGroups: [apps], resources: [deployments], verbs: [get, create, patch, delete]}
- {apiGroups: [""], resources: [services, serviceaccounts], verbs: [get, create, patch, delete]}
- {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, create, patch, delete]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, create, patch, delete]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, create, patch, delete]}
- {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, patch, delete]}
# To give a standby pod its Submission.
- {apiGroups: [""], resources: [pods/portforward], verbs: [get, create]}
- {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [list]}
# To move a ReadWriteOnce volume's pods to another node.
- {apiGroups: [""], resources: [pods], verbs: [list, watch, patch, delete]}
{{- if .Values.runs.userIdFromNamespace }}
- {apiGroups: [""], resources: [namespaces], verbs: [get]}
{{- end }}
- {apiGroups: [""], resources: [configmaps], verbs: [create]}
- {apiGroups: [""], resources: [events], verbs: [list, create]}
- {apiGroups: [""], resources: [podtemplates], verbs: [get, create, patch]}
# Changing a claim's owner, for `reclaim`, counts as deleting it.
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, create, patch, delete]}
- {apiGroups: [apps], resources: [controllerrevisions], verbs: [get, list, create, delete]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, create, patch]}
{{- end }}
{{- $name := include "podium.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "podium.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ $name }}-lease, namespace: {{ .Release.Namespace }}}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, update], resourceNames: [{{ $name }}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $name }}-lease, namespace: {{ .Release.Namespace }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-lease}
{{ include "podium.subject" . }}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
{{ include "podium.rules" $ }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
{{ include "podium.subject" $ }}
{{- end }}
