// Package artifact serves files of the scheduler's machine to the agents' fetchers.
package artifact

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
)

// Prefix begins each artifact's route.
const Prefix = "/api/v1/artifacts/"

// Shelf gives each content a route of its own, because the agents' caches never refresh.
// It keeps the files open, so that one that is replaced on disk stays what its route says.
type Shelf struct {
	mu    sync.Mutex
	files map[string]shelved // by route
}

type shelved struct {
	*os.File
	size int64
}

// Add returns the route of the file at path, which ends in name: a fetcher goes by
// that in unpacking it.
func (s *Shelf) Add(path, name string) (route string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return "", errors.Join(err, file.Close())
	}
	route = fmt.Sprintf("%s%x/%s", Prefix, hash.Sum(nil), name)

	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.files[route]; known {
		return route, file.Close()
	}
	if s.files == nil {
		s.files = map[string]shelved{}
	}
	s.files[route] = shelved{file, size}
	return route, nil
}

// Serve answers a request for a route of the shelf. It reports false, and writes nothing, for any other.
func (s *Shelf) Serve(w http.ResponseWriter, r *http.Request) bool {
	s.mu.Lock()
	file, ok := s.files[r.URL.Path]
	s.mu.Unlock()
	if !ok {
		return false
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(file, 0, file.size))
	return true
}

// Close closes the files.
func (s *Shelf) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.files {
		_ = file.Close() // it was only read
	}
}
