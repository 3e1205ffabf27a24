package overlay

import (
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/bobbin-project/bobbin/internal/hadoop/lce"
)

// Handover is what an Overlay or a Service leaves to another release in the same process.
// Every later release must read its JSON.
type Handover struct {
	Env     map[string]string `json:"env"`
	Binary  lce.Binary        `json:"binary,omitempty"`
	Folders []HandedFolder    `json:"folders,omitempty"`
}

// HandedFolder is one of a node's folders in a Handover.
type HandedFolder struct {
	Path      string        `json:"path"`
	Retention time.Duration `json:"retentionNanos,omitempty"`
	Lock      int           `json:"lock"` // It is a file descriptor.
}

// Handover changes nothing.
func (o *Overlay) Handover() Handover {
	h := Handover{Env: o.env, Binary: o.Binary}
	for _, f := range o.folders {
		h.Folders = append(h.Folders, HandedFolder{f.path, f.retention, int(f.lock.Fd())})
	}
	return h
}

// Handover changes nothing.
func (s *Service) Handover() Handover { return Handover{Env: s.env} }

// Descriptors returns those that must stay open: the folders' locks, and the files in memory
// that the environment names.
func (h Handover) Descriptors() (fds []int) {
	for _, f := range h.Folders {
		fds = append(fds, f.Lock)
	}
	inMemory := regexp.MustCompile(`@/proc/` + strconv.Itoa(os.Getpid()) + `/fd/(\d+)`)
	for _, value := range h.Env {
		for _, match := range inMemory.FindAllStringSubmatch(value, -1) {
			if fd, err := strconv.Atoi(match[1]); err == nil {
				fds = append(fds, fd)
			}
		}
	}
	return fds
}

// Reopen takes the place of Prepare for an NM that runs already. It reads the site's
// configuration anew, and writes nothing. The result has no folders until Inherit.
func Reopen(options Options, h Handover) (*Overlay, error) {
	_, config, err := options.locate(nodeLogs)
	if err != nil {
		return nil, err
	}
	return &Overlay{Site: config, Binary: h.Binary, sandbox: options.Sandbox, env: h.Env}, nil
}

// Inherit takes over the folders. Only the process that has made the handover has their locks.
func (o *Overlay) Inherit(h Handover) {
	for _, f := range h.Folders {
		o.folders = append(o.folders, &folder{kind{retention: f.Retention}, f.Path, os.NewFile(uintptr(f.Lock), f.Path)})
	}
}

// ReopenService takes the place of PrepareService for a service that runs already.
func ReopenService(options Options, h Handover) *Service {
	return &Service{sandbox: options.Sandbox, env: h.Env, ports: plainPorts(options.Ports)}
}
