package guest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// These are the addresses of the tests' network. Pods and Services are behind the guest.
const (
	Outside = "192.0.2.1"
	Address = "192.0.2.2"
	Pods    = "10.244.0.0/24"

	tap   = "tap0"
	hosts = "127.0.0.1 localhost\n" + Outside + " outside\n" + Address + " guest\n"
)

const isolatedVariable = "BOBBIN_GUEST_NETWORK"

// Isolate goes on with this program in a network of its own, which has only loopback and a link to
// the guest. So the two reach each other's servers and nothing else, and this machine's network stays as it is.
// The program starts again from its beginning there, and then Isolate returns. Fetch whatever is needed before.
func Isolate() error {
	if os.Getenv(isolatedVariable) != "" {
		return nil
	}
	const script = `
ip link set lo up
ip tuntap add ` + tap + ` mode tap
ip address add ` + Outside + `/24 dev ` + tap + `
ip link set ` + tap + ` up
ip route add ` + Pods + ` via ` + Address + `
hostname outside
replace() { file=$(mktemp) && printf %s "$2" >"$file" && mount --bind "$file" "$1" && rm "$file"; }
replace /etc/hosts '` + hosts + `'
replace /etc/resolv.conf 'nameserver ` + Outside + `'
exec "$@"`
	unshare, errUnshare := exec.LookPath("unshare")
	self, errSelf := os.Executable()
	if err := errors.Join(errUnshare, errSelf); err != nil {
		return err
	}
	args := append([]string{"unshare", "--map-root-user", "--net", "--mount", "--uts", "sh", "-ec", script, "sh", self}, os.Args[1:]...)
	return fmt.Errorf("run unshare: %w", syscall.Exec(unshare, args, append(os.Environ(), isolatedVariable+"=1")))
}
