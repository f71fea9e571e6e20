package main

import (
	"runtime/debug"
	"strings"
)

// released is set by .ci/release.
var released string

// version returns the release's version, or else the one that Go recorded at build time.
func version() string {
	if released != "" {
		return released
	} else if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "unreleased"
}
