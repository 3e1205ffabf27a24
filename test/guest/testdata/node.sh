#!/usr/bin/env bash
# Makes the guest a machine of the cluster outside. It needs OUTSIDE, ADDRESS and PODS.
set -euo pipefail
[[ $(hostname) == guest ]] || { echo "This starts a kubelet, so it is only for the tests' virtual machine." >&2 && exit 1; }

modprobe -a overlay br_netfilter nf_conntrack
sysctl -q net.ipv4.ip_forward=1
mkdir -p /etc/cni/net.d

cat >/etc/cni/net.d/pods.conflist <<-JSON
	{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "isDefaultGateway": true, "hairpinMode": true,
	 "ipam": {"type": "host-local", "subnet": "$PODS"}}]}
JSON

# containerd keeps each pod's namespaces open with a container that only waits. Its usual image is out of reach here.
pause=$(mktemp -d)
mkdir "$pause/rootfs"
ldd /usr/bin/sleep | grep -o '/[^ ]*' | xargs cp --parents --dereference -t "$pause/rootfs" /usr/bin/sleep
tar -C "$pause/rootfs" -cf "$pause/layer.tar" .
cat >"$pause/config.json" <<-JSON
	{"architecture": "amd64", "os": "linux", "config": {"User": "65535", "Entrypoint": ["/usr/bin/sleep", "infinity"]},
	 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <"$pause/layer.tar" | cut -d ' ' -f 1)"]}}
JSON
echo '[{"Config": "config.json", "RepoTags": ["guest.test/pause:1"], "Layers": ["layer.tar"]}]' >"$pause/manifest.json"

cat >/etc/containerd/config.toml <<-TOML
	version = 2
	[plugins."io.containerd.grpc.v1.cri"]
	sandbox_image = "guest.test/pause:1"
	cni = {bin_dir = "/usr/lib/cni", conf_dir = "/etc/cni/net.d"}
	registry = {mirrors = {"outside:5000" = {endpoint = ["http://outside:5000"]}}}
TOML
systemctl start containerd
tar -C "$pause" -c manifest.json config.json layer.tar | ctr -n k8s.io images import -

cat >/etc/kubernetes/kubelet.yml <<-YAML
	apiVersion: kubelet.config.k8s.io/v1beta1
	kind: KubeletConfiguration
	clusterDomain: cluster.local
	clusterDNS: [$OUTSIDE]
	resolvConf: ""
	authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
	authorization: {mode: AlwaysAllow}
	# The emulated machine is slow to unpack an image, and its memory slow to fill.
	runtimeRequestTimeout: 10m
	evictionHard: {memory.available: 1Gi}
	evictionPressureTransitionPeriod: 10s
YAML
systemd-run --unit kubelet kubelet --config /etc/kubernetes/kubelet.yml --kubeconfig /etc/kubernetes/kubeconfig --node-ip "$ADDRESS"
systemd-run --unit kube-proxy kube-proxy --kubeconfig /etc/kubernetes/kubeconfig --cluster-cidr "$PODS" --conntrack-max-per-core 0
