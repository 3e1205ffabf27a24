#!/usr/bin/env bash
# usage: image.sh DIR OWNER
# Writes a small Debian into DIR, as root, and gives the files to OWNER: a kernel with its initrd,
# a disk, the SSH key of its root, and a layer with Java from which a container's image is made.
set -euo pipefail
cd "$1"
trap 'rm -rf --one-file-system root' EXIT

packages=(
	linux-image-cloud-amd64 systemd-sysv dbus openssh-server iproute2 procps curl
	containerd runc containernetworking-plugins iptables conntrack docker.io
	openjdk-17-jre-headless
)
# debootstrap starts no service of the packages that it installs.
debootstrap --variant=minbase --include="$(IFS=, && echo "${packages[*]}")" bookworm root http://deb.debian.org/debian
rm -rf root/var/cache/apt root/var/lib/apt/lists/* root/usr/share/{doc,man,locale}/*
cp root/boot/vmlinuz-* vmlinuz
cp root/boot/initrd.img-* initrd

# A node runs as hadoop, and the other two are users of jobs.
for user in hadoop alice bob; do
	chroot root useradd --create-home --user-group $user
done
tar -cf java.tar -C root --exclude-from - . <<-PATHS
	./boot
	./dev/*
	./etc/ssh
	./usr/bin/containerd*
	./usr/bin/ctr
	./usr/bin/docker*
	./usr/lib/cni
	./usr/lib/modules
	./usr/lib/systemd
	./usr/lib/udev
	./usr/sbin/dockerd
	./usr/sbin/runc
	./var/lib/dpkg
PATHS

ssh-keygen -q -t ed25519 -N '' -f key
install -D -m 600 key.pub root/root/.ssh/authorized_keys
cp root/etc/ssh/ssh_host_ed25519_key.pub host.pub
echo 'UsePAM no' >root/etc/ssh/sshd_config.d/quick.conf
echo guest >root/etc/hostname
# The kernel's command line sets the two variables.
cat >root/etc/systemd/system/link.service <<-'UNIT'
	[Service]
	ExecStart=sh -ec 'ip link set eth0 up; ip address add ${ADDRESS}/24 dev eth0; ip route add default via ${GATEWAY}'
UNIT
systemctl --root root add-wants multi-user.target link.service
# Each of these would cost the emulated machine seconds, and a test starts a runtime when it needs one.
systemctl --root root disable containerd docker.service docker.socket
systemctl --root root mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service fstrim.timer \
	getty.target systemd-logind.service
mke2fs -q -t ext4 -E lazy_itable_init=0 -d root disk 12G
chown "$2" vmlinuz initrd disk key host.pub java.tar
