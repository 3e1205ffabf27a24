package conf

import (
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

const defaultDir = "/var/lib/bobbin"

// Place is the parts of a URL that may name several servers.
type Place struct {
	Scheme string // It is file, hdfs, zk or kubernetes. The last has no other part.
	// Servers are host:port for zk. For hdfs there is one, a NameNode or a nameservice,
	// or none for the default file system.
	Servers []string
	Path    string
	// Credentials are the user:password of a zk:// URL, or empty.
	Credentials string
}

// String leaves the credentials out.
func (p Place) String() string { return p.Scheme + "://" + strings.Join(p.Servers, ",") + p.Path }

// Store returns where StateStore points.
func (c *Config) Store() Place { return placeOf(c.StateStore) }

// MasterRegistry returns where in ZooKeeper the masters register, or the zero Place
// if MesosMaster lists them.
func (c *Config) MasterRegistry() Place {
	if len(c.MesosMaster) != 1 {
		return Place{}
	}
	return placeOf(c.MesosMaster[0])
}

func placeOf(url string) Place {
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok {
		return Place{}
	}
	place := Place{Scheme: strings.ToLower(scheme)}
	if place.Scheme == "kubernetes" {
		return place
	}
	if at := strings.LastIndex(rest, "@"); at >= 0 && place.Scheme == "zk" { // Mesos reads it so, with no escapes.
		place.Credentials, rest = rest[:at], rest[at+1:]
	}
	servers, below, _ := strings.Cut(rest, "/")
	place.Path = path.Clean("/" + below)
	if servers != "" {
		place.Servers = strings.Split(servers, ",")
	}
	return place
}

func (c *Config) storeURL(text string) (string, error) {
	switch scheme := placeOf(text).Scheme; {
	// Without its slashes the word would be taken for a folder, which a pod loses when it ends.
	case scheme == "kubernetes", c.OnKubernetes() && strings.EqualFold(strings.TrimRight(text, ":/"), "kubernetes"):
		return c.kubernetesURL(text)
	case scheme == "", scheme == "file":
		dir, err := folder(c.dir())(text)
		return "file://" + dir, err
	case scheme == "hdfs":
		return hdfsURL(text)
	case scheme == "zk":
		return zkURL(text)
	}
	return "", errors.New("is a kind of store that Bobbin does not support: write " + either(c.OnKubernetes(), kubernetesStore+", ", "") +
		"file:///folder, hdfs://namenode/folder or zk://host:2181/path")
}

// hdfsURL keeps the server as it is written: only hdfs-site.xml tells a nameservice from a host.
func hdfsURL(text string) (string, error) {
	place := placeOf(text)
	ok := len(place.Servers) == 0
	if len(place.Servers) == 1 {
		_, ok = servers(place.Servers[0], "8020")
	}
	if !ok || place.Path == "/" || !isWord(place.Path) || strings.Contains(place.Path, ":") {
		return "", errors.New("is not a folder in HDFS: write hdfs://namenode:8020/bobbin, hdfs://nameservice/bobbin, or hdfs:///bobbin for fs.defaultFS")
	}
	return place.String(), nil
}

var zkCredentials = regexp.MustCompile(`^[^:/]+:.`)

func zkURL(text string) (string, error) {
	place := placeOf(text)
	if strings.Contains(text, "@") && (!zkCredentials.MatchString(place.Credentials) || !isWord(place.Credentials)) {
		return "", errors.New(`has no usable credentials before its "@": write user:password there, with no spaces`)
	}
	var ok bool
	if place.Servers, ok = servers(strings.Join(place.Servers, ","), "2181"); !ok || place.Path == "/" || !isWord(place.Path) {
		return "", errors.New("is not a path in ZooKeeper: write zk://host:port,host:port/path")
	}
	if place.Credentials != "" {
		return strings.Replace(place.String(), "://", "://"+place.Credentials+"@", 1), nil
	}
	return place.String(), nil
}

// folder makes a path absolute. A relative one starts at base, so that a file
// means the same from wherever the scheduler is started.
func folder(base string) parser[string] {
	return func(text string) (string, error) {
		if strings.HasPrefix(text, "~") || strings.Contains(text, "$") {
			return "", errors.New("only a shell would expand: write the path in full")
		}
		if path, isURL := strings.CutPrefix(text, "file:"); isURL {
			if text = strings.TrimPrefix(path, "//"); !filepath.IsAbs(text) {
				return "", errors.New("lacks a slash: write file:///folder")
			}
		}
		if strings.Contains(text, "://") {
			return "", errors.New("is not a local path, and Bobbin does not support any other place: write a path on the scheduler's machine")
		}
		text, err := oneLine(text)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(text) {
			text = filepath.Join(base, text)
		}
		return filepath.Abs(text)
	}
}
