package nmexecutor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

const (
	// downloadTimeout allows for a whole batch of nodes that fetch from one scheduler.
	downloadTimeout = 5 * time.Minute
	// checkTimeout covers the start of a binary, and a call to each RM.
	checkTimeout = 30 * time.Second
	// restPatience is how long an upgrade waits for a moment of rest. It outlasts an RM's failover.
	restPatience = time.Minute
	// longestComplaint is how much of a failed check's output goes into a status.
	longestComplaint = 1024
)

// atRest calls f with a handover, at a moment at which that is complete, and lets nothing
// change until f has returned. If ctx ends first, its error says why there was no such moment.
type atRest func(ctx context.Context, f func(handover) error) error

// upgrade begins to replace this program with the binary that the order names, unless that is
// under way. It ends in an exec, or else with a status in a.upgrading. It stops nothing in either case.
func (a *assignment) upgrade(ctx context.Context, order task.Upgrade, rest atRest) {
	if a.upgrading != nil {
		return
	}
	failed := make(chan cluster.Status, 1)
	a.upgrading = failed
	go func() {
		cause := a.secrets.Hide(a.replaceBinary(ctx, order, rest).Error())
		a.log.Warnf("the upgrade has failed, and this executor runs on: %s", cause)
		failed <- cluster.Status{ID: a.ID, State: cluster.Running, Message: cause, FailedUpgrade: order.Attempt}
	}()
}

// replaceBinary returns only if it has failed.
func (a *assignment) replaceBinary(ctx context.Context, order task.Upgrade, rest atRest) error {
	a.log.Infof("upgrading to the binary whose SHA-256 is %s", order.SHA256)
	// The name is that of the first binary, which is the one that ps shows.
	path := filepath.Join(a.host.Sandbox(), "upgrade", "bobbin")
	if err := download(ctx, order, path); err != nil {
		return fmt.Errorf("fetch the new binary: %w", err)
	}
	withHandover := func(f func(handover) error) error {
		ctx, cancel := context.WithTimeout(ctx, restPatience)
		defer cancel()
		return rest(ctx, f)
	}
	var sample []byte
	err := withHandover(func(h handover) (err error) {
		sample, err = json.Marshal(h)
		return err
	})
	if err != nil {
		return err
	}
	if err := check(ctx, path, sample); err != nil {
		return fmt.Errorf("the new binary cannot take over: %w", err)
	}
	return withHandover(func(h handover) error {
		a.log.Info("handing over to the new binary")
		h.Binary = order.Mark
		return fmt.Errorf("execute the new binary: %w", h.exec(path))
	})
}

// download puts the order's binary at path, if it has the order's digest. Its error leaves out
// the URL's path, which is a credential.
func download(ctx context.Context, order task.Upgrade, path string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, order.URL, nil)
	if err != nil {
		return errors.New("the scheduler has named no valid URL")
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%w: the node must be able to reach and to trust the scheduler at %s", failure.Err, request.URL.Host)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", request.URL.Host, response.Status)
	}

	// The binary that runs may be at path, and cannot be written to.
	part := path + ".part"
	defer os.Remove(part)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, hash), response.Body)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); sum != order.SHA256 {
		return fmt.Errorf("what %s has sent has the SHA-256 %s, and not %s: see whether a proxy has changed it, or the file was overwritten under the scheduler", request.URL.Host, sum, order.SHA256)
	}
	return os.Rename(part, path)
}

// check has the binary at path rehearse a takeover, in a process of its own. It goes by the
// output, because the reaper takes the exit status of every child.
func check(ctx context.Context, path string, handover []byte) error {
	ctx, cancel := context.WithTimeoutCause(ctx, checkTimeout, fmt.Errorf("its check has not ended within %v", checkTimeout))
	defer cancel()
	var answer, complaint strings.Builder
	cmd := exec.CommandContext(ctx, path, "executor", "--"+CheckFlag)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(handover), &answer, &complaint, time.Second
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("%w: it must be built for this machine", err)
	}
	_ = cmd.Wait()
	if answer.String() == ready {
		return nil
	}
	words := cmp.Or(strings.TrimSpace(complaint.String()), "its check has ended without a word")
	if strings.Contains(words, "--"+CheckFlag) {
		words = "it is of a release that has no upgrades in place"
	}
	return cmp.Or(context.Cause(ctx), fmt.Errorf("%.*s", longestComplaint, words))
}
