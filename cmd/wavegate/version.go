package main

import (
	"runtime/debug"
	"strings"
)

// released is set by .ci/release.
var released string

// version is the release's, or else what Go noted of the commit that was built.
func version() string {
	if released != "" {
		return released
	} else if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "unreleased"
}
