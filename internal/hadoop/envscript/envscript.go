// Package envscript tells what Hadoop's env scripts would set, without running them. It reads the
// scripts and the files that they source, and nothing else.
package envscript

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"mvdan.cc/sh/v3/syntax"

	"github.com/bobbin-project/bobbin/internal/platform/bounded"
)

const (
	// maxScripts is for all scripts together, each counted as often as it is sourced.
	maxScripts = 256 << 10
	// maxValues is for the values that are read from variables, which can double on each line.
	maxValues = 4 << 20
)

// Variable is what the scripts leave in one variable.
type Variable struct {
	Value    string
	Exported bool
	// Origin is the file and line that set it last. It is empty if the scripts did not.
	Origin string
	// Doubt says why a shell could arrive at another value, in words that go on from
	// "sets it". It is empty if none could.
	Doubt string
}

// Variables has them by name.
type Variables map[string]Variable

// Read returns the variables after hadoop-env.sh and yarn-env.sh of dir, either of which
// may be absent. They start from the environment given.
func Read(dir string, given map[string]string) (Variables, error) {
	s := &shell{variables: map[string]Variable{"HADOOP_CONF_DIR": {Value: dir, Exported: true}}}
	for name, value := range given {
		s.variables[name] = Variable{Value: value, Exported: true}
	}
	for _, name := range []string{"hadoop-env.sh", "yarn-env.sh"} {
		if err := s.source(place{path: filepath.Join(dir, name)}); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return s.variables, nil
}

// A shell follows assignments, export, unset and source, and passes over all other commands.
type shell struct {
	variables map[string]Variable
	exportAll bool // It is true after set -a.
	// These count the bytes toward maxScripts and maxValues.
	scripts, values int
}

// A place is where a statement stands.
type place struct {
	path string
	// conditional is true within an if, a loop or the like, which may not be entered.
	conditional bool
}

func (s *shell) source(at place) error {
	text, err := bounded.ReadFile(at.path, maxScripts)
	if s.scripts += len(text); errors.Is(err, bounded.ErrTooLong) || s.scripts > maxScripts {
		return fmt.Errorf("%s takes the env scripts past their limit of %d KiB: shorten it, and see that no script sources itself", at.path, maxScripts>>10)
	} else if err != nil {
		return err
	}
	// The parser takes only UTF-8, where bash lets a comment be in any encoding.
	script, err := syntax.NewParser().Parse(bytes.NewReader(bytes.ToValidUTF8(text, []byte("\uFFFD"))), at.path)
	if err != nil {
		return fmt.Errorf("%w: mend that line or, if bash takes it, write it more plainly", err)
	}
	return s.follow(script, at)
}

// follow takes every branch below root, in the order of the text.
func (s *shell) follow(root syntax.Node, at place) (err error) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if err != nil {
			return false
		}
		switch node := node.(type) {
		case *syntax.FuncDecl, *syntax.Subshell, *syntax.Word: // These set nothing as they are read.
		case *syntax.DeclClause:
			err = s.assign(node.Args, node.Variant.Value == "export", at)
		case *syntax.CallExpr:
			err = s.call(node, at)
		case *syntax.IfClause, *syntax.CaseClause, *syntax.BinaryCmd, *syntax.ForClause, *syntax.WhileClause:
			if at.conditional {
				return true
			}
			err = s.follow(node, place{at.path, true})
		default:
			return true
		}
		return false
	})
	return err
}

func (s *shell) call(call *syntax.CallExpr, at place) error {
	if len(call.Args) < 2 {
		if len(call.Args) == 1 { // Assignments before a command hold for it alone.
			return nil
		}
		return s.assign(call.Assigns, false, at)
	}
	switch command, first := call.Args[0].Lit(), call.Args[1]; {
	case command == ".", command == "source":
		// A file that is not on this machine, or is closed to this user, sets nothing here.
		path := s.expand(first.Parts, "", false)
		if path.Doubt != "" || !filepath.IsAbs(path.Value) {
			return nil
		}
		err := s.source(place{path.Value, at.conditional})
		if _, unreadable := errors.AsType[*fs.PathError](err); !unreadable {
			return err
		}
	case command == "unset" && !at.conditional:
		for _, name := range call.Args[1:] {
			delete(s.variables, name.Lit())
		}
	case command == "set" && (first.Lit() == "-a" || first.Lit() == "+a"):
		s.exportAll = first.Lit() == "-a"
	}
	return nil
}

func (s *shell) assign(assignments []*syntax.Assign, export bool, at place) error {
	for _, a := range assignments {
		if a.Name == nil { // It is an option, such as the -x of declare.
			export = export || a.Value.Lit() == "-x"
			continue
		}
		name := a.Name.Value
		old, isSet := s.variables[name]
		next := old
		if !a.Naked {
			next = Variable{}
			if a.Append {
				next = s.get(name)
			}
			if a.Value != nil {
				next.add(s.expand(a.Value.Parts, name, false))
			}
			next.Origin = fmt.Sprintf("%s:%d", at.path, a.Pos().Line())
			if at.conditional {
				next.add(Variable{Doubt: "only under a condition"})
			}
		}
		if s.values > maxValues {
			return fmt.Errorf("%s:%d: %s takes the scripts' values past their limit of %d MiB: repeat less in it", at.path, a.Pos().Line(), name, maxValues>>20)
		}
		if next.Exported = old.Exported || export || s.exportAll; isSet || !a.Naked {
			s.variables[name] = next
		}
	}
	return nil
}
