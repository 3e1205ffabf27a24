package container

import (
	"archive/zip"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/bobbin-project/bobbin/internal/mesos/mesospb"
)

// Fetch puts files in the sandbox. Those marked for it go by way of the folder
// cache, where, as in Mesos, an entry stands for a user and a URI and is never
// refreshed. A failure is also written to the sandbox's stderr.
func (s Sandbox) Fetch(ctx context.Context, uris []*mesospb.CommandInfo_URI, cache string) error {
	for _, uri := range uris {
		if err := s.fetch(ctx, uri, cache); err != nil {
			err = fmt.Errorf("fetch %s: %w", uri.GetValue(), err)
			if stderr, errOpen := s.openLog("stderr"); errOpen == nil {
				fmt.Fprintln(stderr, "Failed to", err)
				stderr.Close()
			}
			return err
		}
	}
	// A process that another goroutine is forking may still hold a fetched file
	// open for writing, and so keep it from being executed. This waits for it.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return s.handOver()
}

func (s Sandbox) fetch(ctx context.Context, uri *mesospb.CommandInfo_URI, cache string) error {
	source := uri.GetValue()
	// Mesos keeps a query string in the file's name.
	name := cmp.Or(uri.GetOutputFile(), source[strings.LastIndexByte(source, '/')+1:])
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q is not a file name within the sandbox: set output_file to one", name)
	}
	if uri.GetCache() {
		entry := filepath.Join(cache, fmt.Sprintf("%x", sha256.Sum256([]byte(s.user+"@"+source))))
		if _, err := os.Stat(entry); err != nil {
			if err := download(ctx, source, entry); err != nil {
				return err
			}
		}
		source = entry
	}
	file := filepath.Join(s.Dir, name)
	if err := download(ctx, source, file); err != nil {
		return err
	}
	switch {
	case uri.GetExecutable():
		return os.Chmod(file, 0o755)
	case uri.GetExtract():
		extracted, err := s.extract(ctx, file)
		if err == nil && extracted && uri.GetCache() {
			return os.Remove(file) // Mesos extracts straight from its cache
		}
		return err
	}
	return nil
}

func download(ctx context.Context, source, file string) error {
	if path := strings.TrimPrefix(strings.TrimPrefix(source, "file://localhost"), "file://"); filepath.IsAbs(path) {
		in, err := os.Open(path)
		if err != nil {
			return err
		}
		defer in.Close()
		info, err := in.Stat()
		if err != nil {
			return err
		}
		return save(in, file, info.Mode().Perm())
	}
	if !strings.HasPrefix(source, "http://") && !strings.HasPrefix(source, "https://") {
		return errors.New("local-mesos fetches only http, https and file URIs, and absolute paths")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return err
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	return save(response.Body, file, 0o644)
}

// save makes the file appear whole or not at all, since fetches share the cache.
func save(content io.Reader, file string, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	out, err := os.CreateTemp(filepath.Dir(file), ".fetch")
	if err != nil {
		return err
	}
	defer os.Remove(out.Name())
	_, err = io.Copy(out, content)
	if err := errors.Join(err, out.Chmod(mode), out.Close()); err != nil {
		return err
	}
	return os.Rename(out.Name(), file)
}

var tarball = regexp.MustCompile(`\.(tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))$`)

// extract unpacks a file into the sandbox if its name is an archive's.
func (s Sandbox) extract(ctx context.Context, file string) (extracted bool, err error) {
	switch {
	case tarball.MatchString(file):
		output, err := exec.CommandContext(ctx, "tar", "--no-same-owner", "-C", s.Dir, "-xf", file).CombinedOutput()
		if err != nil {
			return false, fmt.Errorf("tar: %w: %s", err, output)
		}
		return true, nil
	case strings.HasSuffix(file, ".zip"):
		archive, err := zip.OpenReader(file)
		if err != nil {
			return false, err
		}
		defer archive.Close()
		return true, os.CopyFS(s.Dir, archive)
	case strings.HasSuffix(file, ".gz"):
		in, err := os.Open(file)
		if err != nil {
			return false, err
		}
		defer in.Close()
		content, err := gzip.NewReader(in)
		if err != nil {
			return false, err
		}
		return true, save(content, filepath.Join(s.Dir, strings.TrimSuffix(filepath.Base(file), ".gz")), 0o644)
	}
	return false, nil
}
