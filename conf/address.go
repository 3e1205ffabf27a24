package conf

import (
	"errors"
	"net"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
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

func (c *Config) readMasters(v value) {
	for _, item := range v.items() {
		addresses, _ := parser[[]string](masters).read(item)
		c.MesosMaster = append(c.MesosMaster, addresses...)
	}
	if len(c.MesosMaster) > 1 && slices.ContainsFunc(c.MesosMaster, func(m string) bool { return placeOf(m).Scheme == "zk" }) {
		v.fault("has a zk:// URL among other addresses: keep only the URL, outside any brackets")
	}
}

func (c *Config) readZKServers(v value) {
	for _, item := range v.items() {
		addresses, _ := parser[[]string](zkServers).read(item)
		c.ZKServers = append(c.ZKServers, addresses...)
	}
}

// masters reads addresses that commas separate, or one zk:// URL.
func masters(text string) ([]string, error) {
	lower := strings.ToLower(text)
	if strings.HasPrefix(lower, "zk://") {
		url, err := zkURL(text)
		return []string{url}, err
	}
	if addresses, ok := servers(strings.NewReplacer("http://", "", "https://", "").Replace(lower), "5050"); ok {
		return addresses, nil
	}
	if strings.Contains(text, "@") {
		return nil, errors.New("has credentials: give them as mesosAuthenticationPrincipal and mesosAuthenticationSecretFilename")
	}
	return nil, errors.New("is not a master's address: write host:port, such as 10.0.0.1:5050")
}

func zkServers(text string) ([]string, error) {
	if addresses, ok := servers(text, "2181"); ok {
		return addresses, nil
	}
	return nil, errors.New("is not a list of ZooKeeper's servers: write host:port with commas between, such as z1:2181,z2:2181")
}

// servers reads addresses that commas separate.
func servers(text, defaultPort string) (addresses []string, ok bool) {
	for address := range strings.SplitSeq(strings.TrimSuffix(strings.ToLower(text), ","), ",") {
		address = strings.TrimSuffix(strings.TrimSpace(address), "/")
		name, port, err := net.SplitHostPort(address)
		if err != nil {
			name, port = address, defaultPort
		}
		name, hostErr := host(name)
		n, portErr := strconv.ParseUint(port, 10, 16)
		if hostErr != nil || portErr != nil || n == 0 {
			return nil, false
		}
		addresses = append(addresses, net.JoinHostPort(name, strconv.FormatUint(n, 10)))
	}
	return addresses, true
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
	if !isWord(text) || placeholder.MatchString(text) {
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
