package overlay

import (
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bobbin-project/bobbin/internal/platform/bounded"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

//go:embed env.sh
var envScript []byte

// original marks a file of the site's whose place one of ours has taken. env.sh
// knows it too.
const original = "original-"

// log4jFile is the site's log4j.properties with console after it. It has a name
// of its own, so that containers go on reading the site's.
const log4jFile = "console-log4j.properties"

// console also quiets Configuration, which would warn of each final setting at each
// container's launch. And it keeps the lines about containers, since those wake the relay.
const console = `

log4j.rootLogger=${hadoop.root.logger}
log4j.logger.org.apache.hadoop.conf.Configuration=ERROR
log4j.logger.org.apache.hadoop.yarn.server.nodemanager.containermanager.container.ContainerImpl=INFO
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
`

// writeConf makes dir a copy of siteDir in which settings hold.
func writeConf(dir, siteDir, sandbox string, settings map[string]string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := mkdir(dir, 0o755); err != nil {
		return err
	}
	if err := copyConf(dir, siteDir, sandbox); err != nil {
		return err
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	for _, name := range []string{"core-site.xml", "hadoop-env.sh", "yarn-env.sh", "mapred-env.sh", log4jFile} {
		if err := os.Rename(in(name), in(original+name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}

	// The first final value stands, and Hadoop reads core-site.xml first. So ours
	// win over any file, while the site's files stay as they are.
	core := site.File{Properties: settings, Final: true}
	if _, err := os.Stat(in(original + "core-site.xml")); err == nil {
		core.Includes = []string{original + "core-site.xml"}
	}
	log4j, _ := bounded.ReadFile(in("log4j.properties"), maxCopied) // The site need not have one.
	// An appender may have a password, and log4j cannot include a file.
	held, err := inMemory(append(log4j, console...))
	if err != nil {
		return err
	}
	return errors.Join(
		core.Write(in("core-site.xml")),
		os.Chmod(in("core-site.xml"), 0o644),
		writeFile(in("hadoop-env.sh"), envScript, 0o644),
		writeFile(in("yarn-env.sh"), envScript, 0o644),
		writeFile(in("mapred-env.sh"), envScript, 0o644),
		os.Symlink(held, in(log4jFile)),
	)
}

// writeFile and mkdir defy the umask, since other users' containers must get in.
func writeFile(path string, data []byte, mode fs.FileMode) error {
	if err := os.WriteFile(path, data, mode); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

func mkdir(path string, mode fs.FileMode) error {
	if err := os.MkdirAll(path, 0o755); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}
