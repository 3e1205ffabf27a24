package testhadoop

import (
	"os"
	"regexp"
	"time"
)

// Transition is a container's change of state, at a NodeManager or the ResourceManager.
type Transition struct {
	At                  time.Time
	Container, From, To string
}

var transitionLine = regexp.MustCompile(`(?m)^(\S+ \S+) .* (container_\w+) (?:Container T|t)ransitioned from (\w+) to (\w+)$`)

// Transitions reads them from those daemons' logs, which owe nothing to Bobbin.
func Transitions(logs ...string) (transitions []Transition, err error) {
	for _, log := range logs {
		text, err := os.ReadFile(log)
		if err != nil {
			return nil, err
		}
		for _, m := range transitionLine.FindAllStringSubmatch(string(text), -1) {
			at, err := LogTime(m[1])
			if err != nil {
				return nil, err
			}
			transitions = append(transitions, Transition{at, m[2], m[3], m[4]})
		}
	}
	return transitions, nil
}

// LogTime reads the time with which a line of a daemon's log begins.
func LogTime(text string) (time.Time, error) {
	return time.ParseInLocation("2006-01-02 15:04:05,000", text, time.Local)
}

var registeredLine = regexp.MustCompile(`Registered with ResourceManager as ([^:]+):`)

// HostOfNM returns the host under which a NodeManager has registered, given the text of its log.
func HostOfNM(log string) string {
	if m := registeredLine.FindStringSubmatch(log); m != nil {
		return m[1]
	}
	return ""
}
