// Package artifact serves files of the scheduler's machine to the agents' fetchers. It serves
// only the files that it is given, each under a route that follows from its content.
package artifact

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"
)

// Prefix begins each artifact's route.
const Prefix = "/api/v1/artifacts/"

// SecretLength is that of the part of a route that Hide knows it by, at most.
const SecretLength = len(`artifacts\/`) + 2*sha256.Size

// digest allows for the JSON in which Mesos's fetcher logs its orders.
var digest = regexp.MustCompile(`artifacts\\?/[0-9a-f]{64}`)

// Hide blanks the digest in each route, and keeps the text's length.
func Hide(text string) string {
	return digest.ReplaceAllStringFunc(text, func(match string) string {
		start := strings.IndexByte(match, '/') + 1
		return match[:start] + strings.Repeat("*", len(match)-start)
	})
}

// Server gives each content a route of its own, because the agents' caches never refresh.
// The route is also the only credential that a fetcher can send. It follows from the content alone, so
// only who has the file can work it out, and each scheduler arrives at the same with no shared key.
// It keeps the files open, so that one that is replaced on disk stays what its route says.
type Server struct {
	mu    sync.Mutex
	files map[string]served // Its keys are routes.
}

type served struct {
	*os.File
	size   int64
	sha256 string
}

// Add returns the route of the file at path, which ends in name: a fetcher goes by
// that in unpacking it.
func (s *Server) Add(path, name string, check Check) (route string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash, plain := sha256.New(), sha256.New()
	fmt.Fprintln(hash, Prefix) // Otherwise a published checksum would give the route away.
	size, err := io.Copy(io.MultiWriter(hash, plain), file)
	if err == nil {
		err = check.Of(io.NewSectionReader(file, 0, size))
	}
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
		s.files = map[string]served{}
	}
	s.files[route] = served{file, size, fmt.Sprintf("%x", plain.Sum(nil))}
	return route, nil
}

// SHA256 returns that of the file behind a route, in hex, or "" for any other text.
func (s *Server) SHA256(route string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files[route].sha256
}

// Serve answers a request for one of its routes. It reports false, and writes nothing, for any other.
func (s *Server) Serve(w http.ResponseWriter, r *http.Request) bool {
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
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.files {
		_ = file.Close() // It was only read.
	}
}
