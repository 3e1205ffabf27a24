package artifact

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/bobbin-project/bobbin/internal/security/secret"
)

// Check says why a file must not be served.
type Check func(*io.SectionReader) error

// Of applies the check, if there is one, without moving the file's position.
func (c Check) Of(file *io.SectionReader) error {
	if c == nil {
		return nil
	}
	return c(io.NewSectionReader(file, 0, file.Size()))
}

// CheckConfig refuses a Hadoop configuration with a keytab, which would land in each sandbox
// for Mesos to show. It opens what the fetcher would, but no archive within that.
func CheckConfig(file *io.SectionReader) error {
	err := findKeytab(file)
	if name, ok := errors.AsType[keytab](err); ok {
		return fmt.Errorf("it holds the keytab %q: pack it without, and put keytabs on the machines by other means", string(name))
	}
	if err != nil {
		return fmt.Errorf("it cannot be searched for keytabs (%w): pack it as .tgz or .zip", err)
	}
	return nil
}

// keytab is the name of one that was found.
type keytab string

func (k keytab) Error() string { return string(k) }

func findKeytab(file *io.SectionReader) (err error) {
	raw := bufio.NewReader(file)
	var content io.Reader = raw
	switch magic, _ := raw.Peek(6); { // A shorter file is no archive.
	case bytes.HasPrefix(magic, []byte("PK")):
		return searchZip(file)
	case bytes.HasPrefix(magic, []byte("\xfd7zXZ")):
		return errors.New("it is packed with xz")
	case bytes.HasPrefix(magic, []byte("BZh")):
		content = bzip2.NewReader(raw)
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		if content, err = gzip.NewReader(raw); err != nil {
			return err
		}
	}
	return searchTar(bufio.NewReader(content))
}

// searchTar takes what is no archive for a single file.
func searchTar(content *bufio.Reader) error {
	if err := inspect("itself", content); err != nil {
		return err
	}
	archive := tar.NewReader(content)
	for first := true; ; first = false {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF), err != nil && first:
			return nil
		case err == nil && header.FileInfo().Mode().IsRegular(): // A link to an agent's keytab gives nothing away.
			err = inspect(header.Name, bufio.NewReader(archive))
		}
		if err != nil {
			return err
		}
	}
}

func searchZip(file *io.SectionReader) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		if !entry.Mode().IsRegular() {
			continue
		}
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(inspect(entry.Name, bufio.NewReader(content)), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func inspect(name string, content *bufio.Reader) error {
	head, err := content.Peek(2)
	switch {
	case secret.IsKeytab(name, head):
		return keytab(name)
	case errors.Is(err, io.EOF):
		return nil
	}
	return err
}
