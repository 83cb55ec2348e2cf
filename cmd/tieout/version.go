package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the image's build, which has no repository to read a version from.
var release string

func printVersion(in *invocation) error {
	if _, err := in.parseFlags(); err != nil {
		return err
	}
	version := "(unknown)"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	fmt.Fprintf(in.stdout, "tieout %s %s %s/%s\n", cmp.Or(release, version), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return nil
}
