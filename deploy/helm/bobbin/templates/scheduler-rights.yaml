# These are the rights of Bobbin's scheduler.
# Go's text/template renders this file too, so it may use only the release's name and namespace.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "{{ .Release.Name }}-scheduler"
  namespace: "{{ .Release.Namespace }}"
  labels: {app.kubernetes.io/name: bobbin, app.kubernetes.io/instance: "{{ .Release.Name }}"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "{{ .Release.Namespace }}-{{ .Release.Name }}-scheduler"
  labels: {app.kubernetes.io/name: bobbin, app.kubernetes.io/instance: "{{ .Release.Name }}"}
rules:
  # A machine's free room is its size less the requests of its pods, in whatever namespace.
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "{{ .Release.Namespace }}-{{ .Release.Name }}-scheduler"
  labels: {app.kubernetes.io/name: bobbin, app.kubernetes.io/instance: "{{ .Release.Name }}"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "{{ .Release.Namespace }}-{{ .Release.Name }}-scheduler"}
subjects:
  - {kind: ServiceAccount, name: "{{ .Release.Name }}-scheduler", namespace: "{{ .Release.Namespace }}"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "{{ .Release.Name }}-scheduler"
  namespace: "{{ .Release.Namespace }}"
  labels: {app.kubernetes.io/name: bobbin, app.kubernetes.io/instance: "{{ .Release.Name }}"}
rules:
  # It runs nodes, services and claims as pods, and shows their logs.
  - {apiGroups: [""], resources: [pods], verbs: [create, patch, delete, deletecollection]}
  - {apiGroups: [""], resources: [pods/resize], verbs: [patch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  # A pod's launch data is a Secret that the pod owns, so Kubernetes deletes it with the pod.
  - {apiGroups: [""], resources: [secrets, events], verbs: [create]}
  - {apiGroups: [""], resources: [resourcequotas, limitranges], verbs: [list, watch]}
  - {apiGroups: [""], resources: [serviceaccounts], resourceNames: ["{{ .Release.Name }}-node"], verbs: [get]}
  # These are the store and the election.
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, create, update, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "{{ .Release.Name }}-scheduler"
  namespace: "{{ .Release.Namespace }}"
  labels: {app.kubernetes.io/name: bobbin, app.kubernetes.io/instance: "{{ .Release.Name }}"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "{{ .Release.Name }}-scheduler"}
subjects:
  - {kind: ServiceAccount, name: "{{ .Release.Name }}-scheduler", namespace: "{{ .Release.Namespace }}"}
