package api

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

// Binary serves the executor to the agents' fetchers. It keeps the file open, so that
// an upgrade on disk cannot put new bytes behind the old hash.
type Binary struct {
	file *os.File
	size int64
	hash []byte
}

// OpenBinary opens and hashes the file at path.
func OpenBinary(path string) (*Binary, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Binary{file, size, hash.Sum(nil)}, nil
}

// Path is the binary's route. It changes with the content.
func (b *Binary) Path() string { return fmt.Sprintf("/api/v1/artifacts/%x/bobbin", b.hash) }

func (b *Binary) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(b.file, 0, b.size))
}

// Close closes the file.
func (b *Binary) Close() error { return b.file.Close() }
