package lce

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// capabilities are those with which container-executor makes a user's folders, and becomes that user.
var capabilities = map[string]uintptr{
	"CHOWN": unix.CAP_CHOWN, "DAC_OVERRIDE": unix.CAP_DAC_OVERRIDE, "FOWNER": unix.CAP_FOWNER, "SETGID": unix.CAP_SETGID, "SETUID": unix.CAP_SETUID,
}

// checkPrivileges says why a setuid program that this process starts would not have root's powers.
// A NodeManager's own check passes without the capabilities, and then every container fails.
func checkPrivileges(path string) error {
	if info, err := os.Stat(path); err != nil || info.Mode()&os.ModeSetuid == 0 {
		return err // The NodeManager refuses a program with the wrong mode.
	}
	var lacks []string
	if barred, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0); barred == 1 && os.Geteuid() != 0 {
		lacks = append(lacks, "allowPrivilegeEscalation: true")
	}
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(capabilities)), func(name string) bool {
		has, _ := unix.PrctlRetInt(unix.PR_CAPBSET_READ, capabilities[name], 0, 0, 0)
		return has != 0
	})
	if len(missing) > 0 {
		lacks = append(lacks, fmt.Sprintf("capabilities: {add: [%s]}", strings.Join(missing, ", ")))
	}
	if len(lacks) == 0 {
		return nil
	}
	return errors.New("LinuxContainerExecutor cannot act as a job's user where the node runs: give its container " + strings.Join(lacks, " and ") + ", or use Hadoop's default container executor")
}
