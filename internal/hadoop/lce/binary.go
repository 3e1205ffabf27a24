package lce

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// The numbers of container-executor's commands.
const (
	signalContainer = "2"
	deleteAsUser    = "3"
)

// lookupTimeout is for a directory server that is away.
const lookupTimeout = 30 * time.Second

// Binary is the path of container-executor, the setuid program through which the
// NodeManager's user acts as a job's.
type Binary string

// Path is the property that names the Binary.
const Path = Prefix + "path"

// Find looks where a NodeManager with that HADOOP_YARN_HOME does.
func Find(config *site.Config, yarnHome string) (Binary, error) {
	path, err := exec.LookPath(cmp.Or(config.Get(Path), filepath.Join(yarnHome, "bin", "container-executor")))
	if err != nil {
		return "", fmt.Errorf("LinuxContainerExecutor needs its binary: %w: name it in %s, and put the node's user in its group", err, Path)
	}
	return Binary(path), checkPrivileges(path)
}

// Kill kills a user's processes in a process group.
func (b Binary) Kill(uid, group int) error {
	if group <= 1 { // kill(2) would take it for all of that user's processes.
		return fmt.Errorf("%d names no process group", group)
	}
	return b.run(uid, signalContainer, strconv.Itoa(group), strconv.Itoa(int(syscall.SIGKILL)))
}

// Remove removes a user's folder that lies in one of the caller's.
func (b Binary) Remove(uid int, dir string) error { return b.run(uid, deleteAsUser, "", dir) }

func (b Binary) run(uid int, arguments ...string) error {
	name, err := userName(strconv.Itoa(uid))
	if err != nil {
		return err
	}
	// First the user to act as, then the job's user in YARN, which these commands ignore.
	if out, err := exec.Command(string(b), append([]string{name, name}, arguments...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s as %s: %w: %q", b, name, err, bytes.TrimSpace(out))
	}
	return nil
}

// userName asks getent for the users of LDAP and the like, whom Go cannot see without cgo.
func userName(uid string) (string, error) {
	if u, err := user.LookupId(uid); err == nil {
		return u.Username, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	entry, err := exec.CommandContext(ctx, "getent", "passwd", uid).Output()
	if err != nil {
		return "", fmt.Errorf("getent finds no user with the ID %s: %w", uid, err)
	}
	name, _, _ := strings.Cut(string(entry), ":")
	return name, nil
}
