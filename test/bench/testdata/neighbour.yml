# A Deployment's pod with a sidecar, as the simulated API server lists it. Twenty of them take 90 of a machine's 128 GiB.
metadata:
  namespace: shop
  resourceVersion: "123456789"
  generateName: checkout-7d9c8b6f54-
  creationTimestamp: &time "2026-01-01T00:00:00Z"
  labels: {app.kubernetes.io/name: checkout, app.kubernetes.io/instance: shop, app.kubernetes.io/version: 4.12.0, pod-template-hash: 7d9c8b6f54, team: payments}
  annotations:
    checksum/config: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    prometheus.io/port: "9090"
    prometheus.io/scrape: "true"
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: checkout-7d9c8b6f54, uid: 01234567-89ab-4def-8123-456789abcdef, controller: true}]
spec:
  serviceAccountName: checkout
  schedulerName: default-scheduler
  dnsPolicy: ClusterFirst
  restartPolicy: Always
  securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
  tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  volumes:
    - {name: config, configMap: {name: checkout}}
    - {name: tmp, emptyDir: {}}
    - name: kube-api-access-abcde
      projected:
        sources:
          - serviceAccountToken: {path: token, expirationSeconds: 3607}
          - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
          - downwardAPI: {items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}
  containers:
    - &container
      name: checkout
      image: registry.invalid/shop/checkout:4.12.0
      args: [--config=/etc/checkout/config.yaml, --log-format=json]
      ports: [{name: http, containerPort: 8080, protocol: TCP}, {name: metrics, containerPort: 9090, protocol: TCP}]
      resources: &large {requests: {cpu: "1", memory: 4Gi}, limits: {memory: 4Gi}}
      env:
        - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
        - {name: POD_IP, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
        - {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: checkout, key: database-url}}}
        - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.observability.invalid:4317"}
        - {name: OTEL_RESOURCE_ATTRIBUTES, value: "service.name=checkout,deployment.environment=production"}
        - {name: JAVA_TOOL_OPTIONS, value: "-XX:MaxRAMPercentage=75 -XX:+ExitOnOutOfMemoryError"}
      livenessProbe: &probe {httpGet: {path: /healthz, port: http, scheme: HTTP}, periodSeconds: 10, timeoutSeconds: 1, failureThreshold: 3}
      readinessProbe: *probe
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      terminationMessagePath: /dev/termination-log
      volumeMounts: &mounts
        - {name: config, mountPath: /etc/checkout}
        - {name: tmp, mountPath: /tmp}
        - {name: kube-api-access-abcde, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
    - <<: *container
      name: proxy
      resources: &small {requests: {cpu: 100m, memory: 512Mi}, limits: {memory: 512Mi}}
status:
  phase: Running
  qosClass: Burstable
  hostIP: 192.0.2.1
  podIP: 10.1.0.2
  startTime: *time
  conditions:
    - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: *time}
    - {type: Initialized, status: "True", lastTransitionTime: *time}
    - {type: Ready, status: "True", lastTransitionTime: *time}
    - {type: ContainersReady, status: "True", lastTransitionTime: *time}
    - {type: PodScheduled, status: "True", lastTransitionTime: *time}
  containerStatuses:
    - &status
      name: checkout
      ready: true
      state: {running: {startedAt: *time}}
      image: registry.invalid/shop/checkout:4.12.0
      imageID: registry.invalid/shop/checkout@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
      containerID: containerd://0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
      allocatedResources: {cpu: "1", memory: 4Gi}
      resources: *large
      volumeMounts: *mounts
    - <<: *status
      name: proxy
      allocatedResources: {cpu: 100m, memory: 512Mi}
      resources: *small
