package conf

import (
	"errors"
	"net"
	"net/netip"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

const maxPort = 65535

var hostName = regexp.MustCompile(`^\w[\w.-]*$`)

func host(text string) (string, error) {
	if ip, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		return ip.String(), nil
	}
	if !hostName.MatchString(text) {
		return "", errors.New("is not a host: write a name or an IP address, with no scheme or port")
	}
	return text, nil
}

// masters reads addresses that commas separate.
func masters(text string) (addresses []string, err error) {
	text = strings.ToLower(text)
	switch {
	case strings.HasPrefix(text, "zk://"):
		return nil, errors.New("names ZooKeeper, and Bobbin does not support that: list each master as host:port, and it will find the leader")
	case strings.Contains(text, "https://"):
		return nil, errors.New("asks for TLS, and Bobbin does not support that: give the master's plain host:port")
	}
	for address := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		address = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(address), "http://"), "/")
		name, port, err := net.SplitHostPort(address)
		if err != nil {
			name, port = address, "5050"
		}
		name, hostErr := host(name)
		n, portErr := strconv.ParseUint(port, 10, 16)
		if hostErr != nil || portErr != nil || n == 0 {
			return nil, errors.New("is not a master's address: write host:port, such as 10.0.0.1:5050")
		}
		addresses = append(addresses, net.JoinHostPort(name, strconv.FormatUint(n, 10)))
	}
	return addresses, nil
}

// role applies Mesos's rules, which it would otherwise apply only to a running scheduler.
func role(text string) (string, error) {
	if text == "*" {
		return text, nil
	}
	for part := range strings.SplitSeq(text, "/") {
		if part == "" || part == "." || part == ".." || part == "*" || part[0] == '-' || !isWord(part) {
			return "", errors.New(`is not a Mesos role: write "*" or one name, such as yarn or analytics/yarn`)
		}
	}
	return text, nil
}

func user(text string) (string, error) {
	if !isWord(text) {
		return "", errors.New("is not a user's name: write one word, such as yarn")
	}
	return text, nil
}

func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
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
			return "", errors.New("is not a local folder, and Bobbin does not support any other place: write a path on the scheduler's machine")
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

func store(base string) parser[string] {
	return func(text string) (string, error) {
		path, err := folder(base)(text)
		return fileScheme + path, err
	}
}
