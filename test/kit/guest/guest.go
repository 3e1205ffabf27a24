// Package guest runs a small Debian in qemu, for the tests that need root, cgroups, systemd or a
// container runtime. None of those may touch the machine on which the tests run. The guest's
// processor is emulated, so it needs no right to KVM, and is some ten times slower.
package guest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/bobbin-project/bobbin/internal/platform/child"
)

// Guest is a running machine, named guest. What it writes to its disk ends with it.
type Guest struct {
	qemu *child.Process
	ssh  *ssh.Client
}

// Boot returns once root can log in. cgroups is 1 or 2, and console gets the machine's messages.
// It must come after Isolate, and one guest runs at a time.
func Boot(ctx context.Context, image Image, cgroups int, console string) (*Guest, error) {
	login, err := image.login()
	if err != nil {
		return nil, err
	}
	kernel := fmt.Sprintf("root=/dev/vda rw console=ttyS0 quiet mitigations=off apparmor=0 net.ifnames=0 "+
		"systemd.setenv=ADDRESS=%s systemd.setenv=GATEWAY=%s systemd.unified_cgroup_hierarchy=%d", Address, Outside, cgroups-1)
	if cgroups == 1 { // Otherwise systemd mounts an empty hierarchy of v2 as well, beside which a Mesos agent does not start.
		kernel += " systemd.legacy_systemd_cgroup_controller=1"
	}
	g := &Guest{}
	g.qemu, err = child.Start(exec.Command("qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem", "-smp", "2", "-m", "6G",
		"-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio", "-device", "virtio-rng",
		"-kernel", image.path("vmlinuz"), "-initrd", image.path("initrd"), "-append", kernel,
		"-drive", "if=virtio,format=raw,snapshot=on,file="+strings.ReplaceAll(image.path("disk"), ",", ",,"),
		"-nic", "tap,model=virtio-net-pci,script=no,downscript=no,ifname="+tap), console)
	if err != nil {
		return nil, err
	}
	err = g.qemu.Await(ctx, "the guest to take a login", func() (err error) {
		g.ssh, err = ssh.Dial("tcp", net.JoinHostPort(Address, "22"), login)
		return err
	})
	if err == nil {
		err = g.Write("/etc/hosts", hosts)
	}
	if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (i Image) login() (*ssh.ClientConfig, error) {
	private, errPrivate := os.ReadFile(i.path("key"))
	public, errPublic := os.ReadFile(i.path("host.pub"))
	key, errKey := ssh.ParsePrivateKey(private)
	host, _, _, _, errHost := ssh.ParseAuthorizedKey(public)
	return &ssh.ClientConfig{
		User: "root", Auth: []ssh.AuthMethod{ssh.PublicKeys(key)}, Timeout: time.Second,
		HostKeyCallback: ssh.FixedHostKey(host), HostKeyAlgorithms: []string{ssh.KeyAlgoED25519},
		Config: ssh.Config{Ciphers: []string{ssh.CipherChaCha20Poly1305}}, // The emulated processor has no help for AES.
	}, errors.Join(errPrivate, errPublic, errKey, errHost)
}

// Run runs a script as root, up to its first command that fails, and returns all that it prints.
func (g *Guest) Run(script string) (string, error) { return g.run("set -e\n"+script, nil) }

// Write makes a file that only root can change.
func (g *Guest) Write(path, text string) error { return g.put(path, "644", strings.NewReader(text)) }

// Copy puts a file of this machine's into the guest, where anybody may run it.
func (g *Guest) Copy(path, from string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return g.put(path, "755", file)
}

// Unpack adds the files of a tar archive to the guest. Those that it has already stay as they are.
func (g *Guest) Unpack(archive []byte) error {
	_, err := g.run("tar -x -C / --skip-old-files", bytes.NewReader(archive))
	return err
}

func (g *Guest) put(path, mode string, content io.Reader) error {
	_, err := g.run(fmt.Sprintf("install -D -m %s /dev/stdin '%s'", mode, path), content)
	return err
}

func (g *Guest) run(command string, input io.Reader) (string, error) {
	session, err := g.ssh.NewSession()
	if err != nil {
		return "", err
	}
	defer session.Close()
	session.Stdin = input
	out, err := session.CombinedOutput(command)
	if err != nil {
		err = fmt.Errorf("in the guest: %s: %w\n%s", command, err, out)
	}
	return string(bytes.TrimSpace(out)), err
}

// Lend has a server on this machine's loopback answer at the same address in the guest.
func (g *Guest) Lend(address string) error {
	listener, err := g.ssh.Listen("tcp", address)
	if err != nil {
		return err
	}
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // Either side sees a failure as the connection's end.
		to.Close()
	}
	go func() {
		for inside, err := listener.Accept(); err == nil; inside, err = listener.Accept() {
			outside, err := net.Dial("tcp", address)
			if err != nil {
				inside.Close()
				continue
			}
			go pipe(inside, outside)
			go pipe(outside, inside)
		}
	}()
	return nil
}

// Close switches the machine off.
func (g *Guest) Close() {
	if g.ssh != nil {
		g.ssh.Close()
	}
	g.qemu.Kill()
}
