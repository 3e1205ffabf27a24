# A cloud's machine, as the simulated API server lists it.
metadata:
  annotations:
    csi.volume.kubernetes.io/nodeid: '{"disk.csi.example.com":"i-0123456789abcdef0"}'
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    beta.kubernetes.io/arch: amd64
    beta.kubernetes.io/instance-type: general-32
    beta.kubernetes.io/os: linux
    example.com/capacity-type: on-demand
    example.com/cluster: production
    example.com/image: image-0123456789abcdef0
    example.com/instance-cpu: "32"
    example.com/instance-family: general
    example.com/instance-memory: "131072"
    example.com/launch-template: template-0123456789abcdef0
    example.com/pool: general-purpose
    failure-domain.beta.kubernetes.io/region: north-1
    failure-domain.beta.kubernetes.io/zone: north-1a
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: general-32
    topology.disk.csi.example.com/zone: north-1a
    topology.kubernetes.io/region: north-1
    topology.kubernetes.io/zone: north-1a
spec: {podCIDR: 10.1.0.0/24, providerID: "example:///north-1a/i-0123456789abcdef0"}
status:
  capacity: &room {cpu: "32", memory: 128Gi, ephemeral-storage: 500Gi, pods: "110"}
  allocatable: *room
  addresses: [{type: InternalIP, address: 192.0.2.1}]
  conditions:
    - {type: MemoryPressure, status: "False", reason: KubeletHasSufficientMemory, message: kubelet has sufficient memory available}
    - {type: DiskPressure, status: "False", reason: KubeletHasNoDiskPressure, message: kubelet has no disk pressure}
    - {type: PIDPressure, status: "False", reason: KubeletHasSufficientPID, message: kubelet has sufficient PID available}
    - {type: Ready, status: "True", reason: KubeletReady, message: kubelet is posting ready status}
  nodeInfo: {kubeletVersion: v1.34.3, containerRuntimeVersion: "containerd://2.1.4", operatingSystem: linux, architecture: amd64}
