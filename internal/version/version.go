// Package version says which build of Bobbin this is.
package version

import "runtime/debug"

// String returns the module's version as the go command has stamped it: a tag, or one
// made of the commit's time and hash.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
