package child

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

const (
	tailLines = 20
	tailBytes = 64 << 10
)

// LogTail returns the log's path and last lines, for an error message.
func (p *Process) LogTail() string {
	tail, err := readTail(p.logPath)
	if err != nil {
		return fmt.Sprintf("its log is unreadable: %v", err)
	}
	// A Java stack trace would crowd out the message that stands above it.
	lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(tail), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "\tat ")
	})
	lines = lines[max(0, len(lines)-tailLines):]
	return fmt.Sprintf("%s ends with:\n  %s", p.logPath, strings.Join(lines, "\n  "))
}

func readTail(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	tail, err := io.ReadAll(io.NewSectionReader(f, max(0, size-tailBytes), tailBytes))
	return string(tail), err
}
