# These are the rights of a node's pod. Jobs may be able to read its token, so they are small.
# Go's text/template renders this file too, so it may use only the release's name and namespace.
# A Role cannot say "only its own pod", or "only downward". This policy does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: "{{ .Release.Namespace }}-{{ .Release.Name }}-node"
  labels: {app.kubernetes.io/name: bobbin, app.kubernetes.io/instance: "{{ .Release.Name }}"}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: "{{ .Release.Namespace }}"}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods, pods/resize]}
  matchConditions:
    - name: by-a-node
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}-node'
  # The rules name what may differ and compare all the rest, so they also cover the fields that a
  # later Kubernetes adds. For that, dyn lets them read an object as a map.
  variables:
    - {name: new, expression: dyn(object)}
    - {name: old, expression: dyn(oldObject)}
    - {name: resizing, expression: "request.?subResource.orValue('') == 'resize'"}
  validations:
    - message: a node may change only the pod that its token is bound to
      reason: Forbidden
      expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/pod-name'].orValue([]) == [variables.old.metadata.name] &&
        request.userInfo.?extra[?'authentication.kubernetes.io/pod-uid'].orValue([]) == [variables.old.metadata.uid]
    - message: of its pod's metadata, a node may change only the annotation bobbin/report and the label bobbin/idle
      reason: Forbidden
      expression: >-
        [variables.new.metadata, variables.old.metadata].all(side,
          side.all(k, k in ['annotations', 'labels', 'generation', 'managedFields', 'resourceVersion'] ||
            variables.new.metadata[?k] == variables.old.metadata[?k]) &&
          side.?annotations.orValue({}).all(k, k == 'bobbin/report' ||
            variables.new.metadata.?annotations[?k] == variables.old.metadata.?annotations[?k]) &&
          side.?labels.orValue({}).all(k, k == 'bobbin/idle' ||
            variables.new.metadata.?labels[?k] == variables.old.metadata.?labels[?k]))
    - message: of its pod's spec, a node may change only the containers' requests, through pods/resize
      reason: Forbidden
      expression: >-
        !variables.resizing ? variables.new.spec == variables.old.spec :
        [variables.new.spec, variables.old.spec].all(side,
          side.all(k, k == 'containers' || variables.new.spec[?k] == variables.old.spec[?k])) &&
        size(variables.new.spec.containers) == size(variables.old.spec.containers) &&
        variables.new.spec.containers.all(c, variables.old.spec.containers.exists(was, c.name == was.name &&
          [c, was].all(side,
            side.all(k, k == 'resources' || c[?k] == was[?k]) &&
            side.?resources.orValue({}).all(k, k == 'requests' || c.?resources[?k] == was.?resources[?k]))))
    - message: a node may only lower its pod's requests
      reason: Forbidden
      expression: >-
        variables.new.spec.containers.all(c, variables.old.spec.containers.exists(was, c.name == was.name &&
          c.?resources.?requests.orValue({}).all(k,
            !quantity(c.resources.requests[k]).isGreaterThan(quantity(was.?resources.?requests[?k].orValue('0'))))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: "{{ .Release.Namespace }}-{{ .Release.Name }}-node"
  labels: {app.kubernetes.io/name: bobbin, app.kubernetes.io/instance: "{{ .Release.Name }}"}
spec:
  policyName: "{{ .Release.Namespace }}-{{ .Release.Name }}-node"
  validationActions: [Deny]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "{{ .Release.Name }}-node"
  namespace: "{{ .Release.Namespace }}"
  labels: {app.kubernetes.io/name: bobbin, app.kubernetes.io/instance: "{{ .Release.Name }}"}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, patch]}
  - {apiGroups: [""], resources: [pods/resize], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "{{ .Release.Name }}-node"
  namespace: "{{ .Release.Namespace }}"
  labels: {app.kubernetes.io/name: bobbin, app.kubernetes.io/instance: "{{ .Release.Name }}"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "{{ .Release.Name }}-node"}
subjects:
  - {kind: ServiceAccount, name: "{{ .Release.Name }}-node", namespace: "{{ .Release.Namespace }}"}
---
# This budget holds back the eviction of a node until its executor says that it is idle.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "{{ .Release.Name }}-node"
  namespace: "{{ .Release.Namespace }}"
  labels: {app.kubernetes.io/name: bobbin, app.kubernetes.io/instance: "{{ .Release.Name }}"}
spec:
  # "maxUnavailable: 0" needs pods that a controller owns. A minimum that is never met does the same for bare ones.
  minAvailable: 1000000
  # A pod that is not ready may still run containers, so it is held back too. A pod that is
  # pending or has ended runs none, and Kubernetes evicts it whatever the budget says.
  unhealthyPodEvictionPolicy: IfHealthyBudget
  selector:
    matchLabels:
      app.kubernetes.io/name: bobbin
      app.kubernetes.io/instance: "{{ .Release.Name }}"
      app.kubernetes.io/component: node
    matchExpressions:
      - {key: bobbin/idle, operator: NotIn, values: ["true"]}
---
# This comes last, because a scheduler that finds it takes all the rest to be there.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "{{ .Release.Name }}-node"
  namespace: "{{ .Release.Namespace }}"
  labels: {app.kubernetes.io/name: bobbin, app.kubernetes.io/instance: "{{ .Release.Name }}"}
# The executor gets its token from a volume of its own. Sidecars and services get none.
automountServiceAccountToken: false
