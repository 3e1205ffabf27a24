// Package scenario runs text scripts against a state machine, for tests.
//
// A script is a series of blocks: commands, one a line, then "----", then what they
// print. `go test -rewrite` writes the part under "----" anew.
package scenario

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Start is when every scenario begins.
var Start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// Machine runs a block of commands, and returns the lines that it prints.
type Machine func(t *testing.T, commands []Command) []string

// Run runs each file in testdata against a new machine. A block begins with the line "do".
func Run(t *testing.T, newMachine func() Machine) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		machine := newMachine()
		datadriven.RunTest(t, path, func(t *testing.T, block *datadriven.TestData) string {
			var commands []Command
			for line := range strings.Lines(block.Input) {
				words := strings.Fields(line)
				commands = append(commands, Command{t, words[0], words[1:]})
			}
			return strings.Join(machine(t, commands), "\n")
		})
	})
}

// Command is a verb and its words.
type Command struct {
	t     *testing.T
	Verb  string
	Words []string
}

// Value returns what follows "key=" in a word, or nothing.
func (c Command) Value(key string) string {
	for _, word := range c.Words {
		if value, ok := strings.CutPrefix(word, key+"="); ok {
			return value
		}
	}
	return ""
}

// Int parses a number.
func (c Command) Int(text string) int {
	n, err := strconv.Atoi(text)
	require.NoError(c.t, err)
	return n
}

// Duration parses "5s".
func (c Command) Duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	require.NoError(c.t, err)
	return d
}

// Amount parses cpus and MB, as in "0.5/1024", and then any other types, as in "1/1024/licence~2".
// The name gpus stands for resource.GPU.
func (c Command) Amount(text string) resource.Amount {
	parts := strings.Split(text, "/")
	require.Greater(c.t, len(parts), 1, text)
	cpus, err := strconv.ParseFloat(parts[0], 64)
	require.NoError(c.t, err)
	amount := resource.Of(cpus, int64(c.Int(parts[1])))
	for _, part := range parts[2:] {
		name, n, _ := strings.Cut(part, "~")
		amount.Other = amount.Other.Add(resource.Count(strings.Replace(name, "gpus", resource.GPU, 1), int64(c.Int(n))))
	}
	return amount
}

// Short is the reverse of Command.Amount.
func Short(a resource.Amount) string {
	parts := []string{strconv.FormatFloat(a.CPUs(), 'f', -1, 64), strconv.FormatInt(a.MemMB, 10)}
	for name, n := range a.Other.All() {
		parts = append(parts, strings.Replace(name, resource.GPU, "gpus", 1)+"~"+strconv.FormatInt(n, 10))
	}
	return strings.Join(parts, "/")
}
