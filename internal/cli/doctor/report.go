package doctor

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Level is how much a finding matters.
type Level string

// The levels, from the least.
const (
	OK      Level = "ok"
	Note    Level = "note"    // It is advice, or something that could not be checked.
	Warning Level = "warning" // Bobbin would run, but not well.
	Fault   Level = "fault"   // Bobbin would not start, or jobs would not run.
)

// Finding is one result of a check.
type Finding struct {
	Level   Level  `json:"level"`
	Check   string `json:"check"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
	// Set has the properties and values that mend it. Fix says where they go.
	Set map[string]string `json:"set,omitempty"`
	// Seconds is how long a step of the smoke test has taken.
	Seconds float64 `json:"seconds,omitempty"`
}

func (f *Finding) fix(format string, args ...any) *Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

func (f *Finding) set(property, value string) *Finding {
	if f.Set == nil {
		f.Set = map[string]string{}
	}
	f.Set[property] = value
	return f
}

// Report is what the checks found, in their order.
type Report struct {
	Faults   int        `json:"faults"`
	Warnings int        `json:"warnings"`
	Findings []*Finding `json:"findings"`

	survey *survey // It is nil if the config could not be read.
}

// A verdict takes the findings of one check.
type verdict struct {
	report *Report
	check  string
	failed bool
}

func (r *Report) on(check string) *verdict { return &verdict{report: r, check: check} }

func (v *verdict) add(level Level, format string, args ...any) *Finding {
	f := &Finding{Level: level, Check: v.check, Message: strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "; ")}
	v.report.Findings = append(v.report.Findings, f)
	switch level {
	case Fault:
		v.report.Faults, v.failed = v.report.Faults+1, true
	case Warning:
		v.report.Warnings, v.failed = v.report.Warnings+1, true
	}
	return f
}

func (v *verdict) fault(format string, args ...any) *Finding { return v.add(Fault, format, args...) }
func (v *verdict) warn(format string, args ...any) *Finding  { return v.add(Warning, format, args...) }
func (v *verdict) note(format string, args ...any) *Finding  { return v.add(Note, format, args...) }

// pass has no effect after a fault or a warning.
func (v *verdict) pass(format string, args ...any) {
	if !v.failed {
		v.add(OK, format, args...)
	}
}

// Write prints the report for people.
func (r *Report) Write(w io.Writer) error {
	var out strings.Builder
	line := func(level, check, text string) { fmt.Fprintf(&out, "%-8s %-12s %s\n", level, check, text) }
	for _, f := range r.Findings {
		level := string(f.Level)
		if f.Level == Fault || f.Level == Warning {
			level = strings.ToUpper(level)
		}
		line(level, f.Check, f.Message)
		if f.Fix != "" {
			line("", "", "Fix: "+f.Fix)
		}
		for _, property := range slices.Sorted(maps.Keys(f.Set)) {
			line("", "", "  "+property+" = "+f.Set[property])
		}
	}
	fmt.Fprintf(&out, "\n%s, %s\n", count(r.Faults, "fault"), count(r.Warnings, "warning"))
	_, err := io.WriteString(w, out.String())
	return err
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// some keeps a list of a large site's hosts to one line.
func some(names []string) string {
	const most = 5
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
