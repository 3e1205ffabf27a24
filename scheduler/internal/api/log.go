package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strconv"
	"unicode/utf8"

	"github.com/gorilla/mux"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/scheduler/internal/artifact"
)

// logPart is the most bytes of one answer.
const logPart = 64 << 10

func (a *API) log(r *http.Request) (none apiv1.Log, err error) {
	query := r.URL.Query()
	file, from := cmp.Or(query.Get("file"), "stdout"), query.Get("offset")
	offset, err := strconv.ParseInt(cmp.Or(from, "0"), 10, 64)
	switch {
	case file != "stdout" && file != "stderr":
		return none, invalid("file", fmt.Sprintf("file is %.80q", file), "write stdout or stderr")
	case err != nil || offset < 0:
		return none, invalid("offset", fmt.Sprintf("offset is %.80q", from), "write a number of bytes, or leave it out for the file's end")
	}
	n, err := ask(r.Context(), a.scheduler.Read, func(c *core.Core) (core.Node, error) { return c.Node(mux.Vars(r)["id"]) })
	if err != nil {
		return none, err
	}
	if n.Launch == nil {
		return none, refuse(http.StatusConflict, "id", n.ID+" is pending, so it has no log", "wait until it is launched")
	}

	ctx, cancel := context.WithTimeout(r.Context(), agentPatience)
	defer cancel()
	if from == "" {
		var size int64
		_, size, err = a.scheduler.ReadSandbox(ctx, n, file, 0, 0)
		offset = max(size-logPart, 0)
	}
	if err != nil {
		return none, unreadable(err)
	}
	// The fetcher logs the artifacts' routes. With a margin on each side, no choice of offset shows a part of one.
	before := min(offset, int64(artifact.SecretLength))
	data, size, err := a.scheduler.ReadSandbox(ctx, n, file, offset-before, int(before)+logPart+artifact.SecretLength)
	if err != nil {
		return none, unreadable(err)
	}
	data = []byte(artifact.Hide(string(data)))[min(int(before), len(data)):]
	data = wholeRunes(data[:min(logPart, len(data))])
	next := min(offset, size) + int64(len(data))
	if _, lines, found := bytes.Cut(data, []byte("\n")); found && from == "" && offset > 0 {
		data = lines
	}
	return apiv1.Log{Text: string(data), Next: next}, nil
}

func unreadable(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return refuse(http.StatusNotFound, "file", err.Error(), "if the node is starting, try again")
	}
	return refuse(http.StatusBadGateway, "", err.Error(), "see whether the node's machine can be reached, or read the log with the cluster's own tools")
}

// wholeRunes leaves a character that is cut in two to the next part.
func wholeRunes(data []byte) []byte {
	for i := len(data) - 1; i >= max(len(data)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return data[:i]
		}
	}
	return data
}
