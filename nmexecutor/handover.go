package nmexecutor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"

	"github.com/sirupsen/logrus"
	"golang.org/x/sys/unix"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/nmexecutor/internal/overlay"
	"github.com/bobbin-project/bobbin/nmexecutor/internal/relay"
)

const (
	// handoverVersion rises only for a change that an older executor must refuse. A release
	// goes on reading all earlier versions, and ignores the fields that it does not know.
	handoverVersion = 1
	// handoverVariable has the descriptor of the file in memory that holds the handover.
	handoverVariable = "BOBBIN_HANDOVER"
	// CheckFlag is the flag of `bobbin executor` that asks for CheckHandover. It is no variable,
	// because a binary that does not know it must fail, and not connect to the host as an executor.
	CheckFlag = "check-handover"
	// ready is all that a check prints if it passes.
	ready = "ready to take over\n"
)

// handover is what an executor leaves to the binary that it executes in its own place. It has
// the task's secrets and the cluster's token keys in it, so it never goes to a disk.
type handover struct {
	Version int `json:"version"`
	// Binary is the mark of the binary that takes over.
	Binary string `json:"binary"`

	// These are the launch of the node or the service.
	ID       string    `json:"id"`
	Data     task.Data `json:"data"`
	Hostname string    `json:"hostname"`

	Child int `json:"child"` // It is the process ID of the NM or the service.
	// Descriptors stay open across the exec.
	Descriptors []int            `json:"descriptors,omitempty"`
	Host        json.RawMessage  `json:"host"`
	Site        overlay.Handover `json:"site"`

	// The rest is for a node only.
	Listener int             `json:"listener,omitempty"` // It is the descriptor of the relay's port.
	Ledger   ledger.Handover `json:"ledger,omitzero"`
	Relay    relay.Handover  `json:"relay,omitzero"`
}

// describe returns the part of a handover that a node and a service share.
func (a *assignment) describe(child *process, site overlay.Handover, leases []string) (h handover, err error) {
	h = handover{Version: handoverVersion, ID: a.ID, Data: a.Data, Hostname: a.Hostname, Child: child.Pid(), Site: site, Descriptors: site.Descriptors()}
	h.Host, err = a.host.Handover(append(leases, a.ID))
	return h, err
}

// exec replaces this program with the one at path. The process stays the same, so it keeps its
// children, its place as their reaper, and its place in the host's books. If exec returns,
// nothing has changed.
func (h *handover) exec(path string) error {
	fd, err := unix.MemfdCreate("handover", unix.MFD_CLOEXEC)
	if err != nil {
		return fmt.Errorf("make a file in memory: %w", err)
	}
	file := os.NewFile(uintptr(fd), "handover")
	defer file.Close()
	if err := json.NewEncoder(file).Encode(h); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	for _, fd := range append([]int{fd}, h.Descriptors...) {
		if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETFD, 0); err != nil {
			return fmt.Errorf("keep descriptor %d open: %w", fd, err)
		}
		defer syscall.CloseOnExec(fd)
	}
	return syscall.Exec(path, os.Args, append(os.Environ(), handoverVariable+"="+strconv.Itoa(fd)))
}

// inherit returns the handover with which this program was executed, or nil if the host has started it.
func inherit(host cluster.Host) (*handover, error) {
	text, inherits := os.LookupEnv(handoverVariable)
	if !inherits {
		return nil, nil
	}
	fd, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return nil, fmt.Errorf("%s is not for users: remove it from the executor's environment", handoverVariable)
	}
	file := os.NewFile(uintptr(fd), "handover")
	defer file.Close()
	h, err := readHandover(file, host)
	if err != nil {
		return nil, err
	}
	for _, fd := range h.Descriptors {
		syscall.CloseOnExec(fd)
	}
	return h, os.Unsetenv(handoverVariable)
}

// readHandover also gives the host its part.
func readHandover(from io.Reader, host cluster.Host) (*handover, error) {
	h := new(handover)
	err := json.NewDecoder(from).Decode(h)
	switch {
	case h.Version > handoverVersion: // That explains any other fault.
		return nil, fmt.Errorf("the running executor is of a later release, whose handover has version %d, and this binary reads up to version %d", h.Version, handoverVersion)
	case err == nil && (h.Child <= 0 || h.Data.Node == nil && h.Data.Service == nil):
		err = errors.New("it has neither a node nor a service")
	}
	if err = cmp.Or(err, host.Resume(h.Host)); err != nil {
		return nil, fmt.Errorf("read the handover: %w", err)
	}
	return h, nil
}

func (h *handover) launch() cluster.Launch {
	return cluster.Launch{ID: h.ID, Data: h.Data, Hostname: h.Hostname}
}

// rehearse goes through all steps of a takeover that can fail, and takes nothing over.
func rehearse(ctx context.Context, host cluster.Host, in io.Reader, out io.Writer, log logrus.FieldLogger) error {
	h, err := readHandover(in, host)
	if err != nil {
		return err
	}
	a := assignment{Launch: h.launch(), host: host, inherited: h, log: log}
	if h.Data.Service != nil {
		err = (&service{assignment: a}).reopen(h.Data.Service)
	} else {
		n := &node{assignment: a}
		defer n.close()
		if err = n.reopen(h.Data.Node); err == nil {
			err = n.relay.Reach(ctx)
		}
	}
	if err == nil {
		_, err = io.WriteString(out, ready)
	}
	return err
}
