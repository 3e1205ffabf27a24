package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"strconv"
	"unicode/utf8"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/scheduler/internal/artifact"
)

// logPart is the most bytes of one answer.
const logPart = 64 << 10

func (a *API) log(r *http.Request) (none apiv1.Log, err error) {
	query := r.URL.Query()
	file := cmp.Or(query.Get("file"), "stdout")
	offset, errOffset := offsetIn(r, "offset", 0)
	end, errEnd := offsetIn(r, "before", math.MaxInt64)
	switch err = cmp.Or(errOffset, errEnd); {
	case file != "stdout" && file != "stderr":
		return none, invalid("file", fmt.Sprintf("file is %.80q", file), "write stdout or stderr")
	case err != nil:
		return none, err
	case query.Get("offset") != "" && query.Get("before") != "":
		return none, invalid("before", "the query has both offset and before", "leave one of them out")
	}
	n, ended, err := a.logged(r)
	if err != nil {
		return none, err
	}
	if n.Launch == nil {
		return none, refuse(http.StatusConflict, "id", n.ID+" is pending, so it has no log", "wait until it is launched")
	}
	ctx, cancel := context.WithTimeout(r.Context(), agentPatience)
	defer cancel()
	backward := query.Get("offset") == ""
	if backward {
		var size int64
		_, size, err = a.scheduler.ReadSandbox(ctx, n, file, 0, 0)
		offset = max(min(size, end)-logPart, 0)
	}
	// The fetcher logs the artifacts' routes. With a margin on each side, no choice of offset shows a part of one.
	margin := min(offset, int64(artifact.SecretLength))
	var data []byte
	var size int64
	if err == nil {
		data, size, err = a.scheduler.ReadSandbox(ctx, n, file, offset-margin, int(margin)+logPart+artifact.SecretLength)
	}
	if err != nil {
		return none, unreadable(err, n.ID, ended)
	}
	data = []byte(artifact.Hide(string(data)))[min(int(margin), len(data)):]
	data = wholeRunes(data[:min(logPart, int64(len(data)), end-offset)])
	next := min(offset, size) + int64(len(data))
	if _, lines, _ := bytes.Cut(data, []byte("\n")); len(lines) > 0 && backward && offset > 0 {
		data = lines
	}
	return apiv1.Log{Text: string(data), From: next - int64(len(data)), Next: next, Ended: ended}, nil
}

func offsetIn(r *http.Request, name string, usual int64) (int64, error) {
	text := r.URL.Query().Get(name)
	offset, err := strconv.ParseInt(cmp.Or(text, strconv.FormatInt(usual, 10)), 10, 64)
	if err != nil || offset < 0 {
		return 0, invalid(name, fmt.Sprintf("%s is %.80q", name, text), "write a number of bytes, or leave it out for the file's end")
	}
	return offset, nil
}

func unreadable(err error, id string, ended bool) error {
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && ended:
		return refuse(http.StatusNotFound, "id", id+" has ended, and the cluster no longer has its log", "see the events for how it ended")
	case missing:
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
