#!/usr/bin/env bash
# Makes the guest an agent of the masters outside. It needs MESOS, the folder of the programs, MASTER and ADDRESS.
set -euo pipefail
[[ $(hostname) == guest ]] || { echo "This starts Docker and changes cgroups, so it is only for the tests' virtual machine." >&2 && exit 1; }

install -d -o hadoop -g hadoop /var/lib/yarn
echo '{"bridge": "none", "iptables": false}' | install -D /dev/stdin /etc/docker/daemon.json
systemctl start docker

# An image has its programs from the machine, as volumes. So it takes seconds to unpack, and not minutes.
mkdir -p /var/lib/images/local
tar -c -C / bin lib lib64 sbin etc/passwd etc/group etc/alternatives etc/java-17-openjdk | docker import - local/small
docker save -o /var/lib/images/local/small.tar local/small

tls=/opt/tls
cat >/etc/mesos-agent <<-ENV
	LIBPROCESS_SSL_ENABLED=true
	LIBPROCESS_SSL_CA_FILE=$tls/ca.pem
	LIBPROCESS_SSL_CERT_FILE=$tls/cert.pem
	LIBPROCESS_SSL_KEY_FILE=$tls/key.pem
	LIBPROCESS_SSL_VERIFY_SERVER_CERT=true
	LIBPROCESS_SSL_REQUIRE_CLIENT_CERT=true
	LIBPROCESS_SSL_HOSTNAME_VALIDATION_SCHEME=openssl
	LIBPROCESS_SSL_VERIFY_IPADD=true
ENV
variables=$(sed -E 's/(.*)=(.*)/"\1": "\2",/' /etc/mesos-agent)
echo "{$variables \"PATH\": \"/usr/bin\"}" >/etc/mesos-executor.json
head -c 32 /dev/urandom | base64 | install -m 600 /dev/stdin /etc/mesos-executor.key

flags=(
	--master="$MASTER" --ip="$ADDRESS" --hostname=guest --work_dir=/var/lib/mesos --launcher_dir="$MESOS/libexec/mesos"
	--resources='cpus:8;mem:4096' --gc_delay=1days
	--isolation='cgroups/cpu,cgroups/mem,filesystem/linux,docker/runtime' --cgroups_enable_cfs
	--image_providers=docker --docker_registry=/var/lib/images
	--authenticate_http_readwrite --http_credentials=/etc/mesos-credentials
	--authenticate_http_executors --jwt_secret_key=/etc/mesos-executor.key --executor_environment_variables=file:///etc/mesos-executor.json
	# The emulated machine is slow.
	--executor_registration_timeout=10mins --executor_reregistration_timeout=15secs
)
# Both its support for systemd and Docker's containerizer need cgroups v1.
if [[ -d /sys/fs/cgroup/systemd ]]; then
	flags+=(--containerizers='mesos,docker')
else
	flags+=(--no-systemd_enable_support)
	# The agent takes it for granted that its root is there, with the controllers.
	mkdir /sys/fs/cgroup/mesos
	echo +cpu +memory | tee /sys/fs/cgroup/{.,mesos}/cgroup.subtree_control
fi
cat >/etc/systemd/system/mesos-agent.service <<-UNIT
	[Service]
	EnvironmentFile=/etc/mesos-agent
	ExecStart=$MESOS/sbin/mesos-agent ${flags[*]@Q}
	Delegate=true
	KillMode=process
UNIT
systemctl start mesos-agent
