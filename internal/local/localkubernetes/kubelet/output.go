package kubelet

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Beside a container's .stdout and .stderr lies its log, with the lines of both. Each begins with
// its time and a space. A restart begins a new log.
const (
	logSuffix      = ".log"
	previousSuffix = ".previous.log"
)

func (c *process) file(suffix string) string { return filepath.Join(c.pod.dir, c.spec.Name+suffix) }

// output has the pipes that one run of a container writes to.
type output struct {
	stdout, stderr, log *os.File
	copying             sync.WaitGroup
}

func (c *process) openOutput() (o *output, err error) {
	_ = os.Rename(c.file(logSuffix), c.file(previousSuffix)) // There is none before the first run.
	o = &output{}
	if o.log, err = appendTo(c.file(logSuffix)); err != nil {
		return nil, err
	}
	if o.stdout, err = o.pipeTo(c.file(".stdout")); err == nil {
		o.stderr, err = o.pipeTo(c.file(".stderr"))
	}
	if err != nil {
		o.close()
	}
	return o, err
}

func appendTo(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}

func (o *output) pipeTo(path string) (*os.File, error) {
	file, errFile := appendTo(path)
	r, w, errPipe := os.Pipe()
	o.copying.Go(func() {
		defer file.Close()
		defer r.Close()
		lines := bufio.NewReader(io.TeeReader(r, file))
		for line, _ := lines.ReadString('\n'); line != ""; line, _ = lines.ReadString('\n') {
			fmt.Fprintf(o.log, "%s %s\n", time.Now().UTC().Format(time.RFC3339Nano), strings.TrimSuffix(line, "\n"))
		}
	})
	return w, errors.Join(errFile, errPipe)
}

// close returns once all that the container wrote is in the files.
func (o *output) close() {
	o.stdout.Close()
	o.stderr.Close()
	o.copying.Wait()
	o.log.Close()
}

// lastWords returns as much of a log's end as a kubelet puts into a status: 80 lines or 2 KB.
func lastWords(path string) string {
	log, _ := os.ReadFile(path) // A status can do without.
	var words strings.Builder
	for line := range strings.Lines(tail(string(log), 80)) {
		_, text, _ := strings.Cut(line, " ")
		words.WriteString(text)
	}
	return strings.ToValidUTF8(words.String()[max(0, words.Len()-2048):], "")
}

// tail returns the last n lines of a text that has whole lines.
func tail(text string, n int) string {
	start := len(text)
	for ; n > 0 && start > 0; n-- {
		start = strings.LastIndexByte(text[:start-1], '\n') + 1
	}
	return text[start:]
}
