package terminal

import (
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
)

func TestOnlyTextPasses(t *testing.T) {
	assert.Equal(t, `\u001b[2J \u009b `+"\ufffd"+` \u000d\u0008\u007f \u202e`+"\t größe\n", Harmless("\x1b[2J \u009b \x9b \r\b\x7f \u202e\t größe\n"))
}

func TestLogOnATerminalKeepsItsOwnColoursAlone(t *testing.T) {
	var screen strings.Builder
	log := logrus.New()
	log.SetOutput(&screen)
	log.SetFormatter(Formatter{&logrus.TextFormatter{ForceColors: true}})
	log.Info("host\x1b[2J\nERRO forged")
	assert.Regexp(t, `^\x1b\[36mINFO\x1b\[0m[^\x1b]* host\\u001b\[2J\n\tERRO forged`, screen.String())
}
