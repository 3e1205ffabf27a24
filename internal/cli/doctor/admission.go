package doctor

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/internal/hadoop/anchorsite"
)

const (
	includePath = "yarn.resourcemanager.nodes.include-path"
	excludePath = "yarn.resourcemanager.nodes.exclude-path"
)

// checkAdmission holds the RM's lists of hosts against the nodes that Bobbin would register.
func (s *survey) checkAdmission(v *verdict, hadoop settings) {
	const refresh = ", and run `yarn rmadmin -refreshNodes`"
	var anchor []string
	if s.config.Anchor {
		anchor = []string{anchorsite.Host(s.config.FrameworkName)}
	}
	agents := s.nodeHosts()
	for _, list := range []struct {
		property string
		admits   bool
		fix      string
	}{
		{includePath, true, "add %s to %s on the ResourceManager's machine" + refresh},
		{excludePath, false, "take %s out of %s on the ResourceManager's machine" + refresh},
	} {
		path := hadoop.Get(list.property)
		if path == "" {
			continue
		}
		text, err := s.files.value.Read(path)
		if err != nil {
			if list.admits {
				v.warn("%s is set, and its file cannot be read here (%v): unless it is empty, only the hosts in it may register", list.property, err).
					fix("see that the ResourceManager's has %s, and copy it here", strings.Join(append(anchor, "each agent"), " and "))
			}
			continue
		}
		entries := hostList(path, text)
		shutOut := func(host string) bool { return len(entries) > 0 && s.addresses.listed(host, entries) != list.admits }
		if slices.ContainsFunc(anchor, shutOut) {
			v.fault("%s shuts out the anchor, which is %s", list.property, anchorIs).fix(list.fix, anchor[0], path)
		}
		if out := only(agents, shutOut); len(out) > 0 {
			level := Warning
			if len(out) == len(agents) {
				level = Fault
			}
			v.add(level, "%s shuts out %d of the agents' %s, where each node would fail", list.property, len(out), count(len(agents), "host")).
				fix(list.fix, some(out), path)
		}
	}
	v.pass("no include or exclude file shuts Bobbin's nodes out")
}

var (
	hostElement = regexp.MustCompile(`<name>([^<]*)`)
	lineComment = regexp.MustCompile(`#.*`)
)

// hostList reads either form of Hadoop's HostsFileReader.
func hostList(path, text string) (hosts []string) {
	if !strings.HasSuffix(strings.ToLower(path), ".xml") {
		return strings.Fields(lineComment.ReplaceAllString(text, ""))
	}
	for _, match := range hostElement.FindAllStringSubmatch(text, -1) {
		hosts = append(hosts, strings.Fields(strings.ReplaceAll(match[1], ",", " "))...)
	}
	return hosts
}
