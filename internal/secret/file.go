package secret

import (
	"fmt"
	"io"
	"os"
	"strings"
)

const maxFileSize = 4 << 10

// ReadFile returns the one line of a file, without the end that an editor gives it.
func ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("%w: name a file that this user can read", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	switch line := strings.TrimRight(string(data), "\r\n"); {
	case err != nil:
		return "", err
	case len(data) > maxFileSize:
		return "", fmt.Errorf("%s is over the limit of %d bytes: leave only the secret in it", path, maxFileSize)
	case line == "" || strings.Contains(line, "\n"):
		return "", fmt.Errorf("%s is not one line: put the secret in it, and nothing else", path)
	default:
		return line, nil
	}
}
