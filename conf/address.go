package conf

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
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
