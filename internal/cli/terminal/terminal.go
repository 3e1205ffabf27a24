// Package terminal lets no control character through. Logs, host names and estimators' messages
// are other people's text, and an escape sequence in them would command the user's terminal.
package terminal

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/sirupsen/logrus"
)

// Writer makes all that it passes on Harmless.
type Writer struct{ To io.Writer }

func (w Writer) Write(text []byte) (int, error) {
	if _, err := io.WriteString(w.To, Harmless(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}

// Harmless spells control characters as JSON does, so JSON keeps its meaning.
func Harmless(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) && r != '\n' && r != '\t' {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Formatter is for a log, whose own colours must pass. On a terminal logrus does not quote a message.
type Formatter struct{ logrus.Formatter }

// Format indents a message's further lines, so that none passes for an entry of its own.
func (f Formatter) Format(entry *logrus.Entry) ([]byte, error) {
	safe := *entry
	safe.Message = strings.ReplaceAll(Harmless(entry.Message), "\n", "\n\t")
	return f.Formatter.Format(&safe)
}
