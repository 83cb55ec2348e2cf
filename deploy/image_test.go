//go:build deploy

package deploy_test

import (
	"debug/elf"
	"encoding/json"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/testbed"
)

var asInImage = flag.Bool("image", false, "compile as the Dockerfile does, for both architectures, which takes minutes the first time")

// image is what the Dockerfile would make.
type image struct {
	binary     string
	entrypoint []string
}

func inDockerfile(t *testing.T, pattern string) string {
	t.Helper()
	match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(readFile(t, "Dockerfile"))
	if match == nil {
		t.Fatalf("the Dockerfile has nothing like %s", pattern)
	}
	return match[1]
}

func buildImage(t *testing.T) (i image) {
	testbed.Check(t, json.Unmarshal([]byte(inDockerfile(t, `^ENTRYPOINT (.*)`)), &i.entrypoint))
	want(t, "the entrypoint", i.entrypoint[0], inDockerfile(t, `^COPY --from=build /out/tieout (.*)`))
	if !*asInImage {
		i.binary = filepath.Join(t.TempDir(), "tieout")
		run(t, "go", "build", "-o", i.binary, "../cmd/tieout")
		return i
	}
	for arch, loader := range map[string]string{"amd64": "/lib64/ld-linux-x86-64.so.2", "arm64": "/lib/ld-linux-aarch64.so.1"} {
		binary := filepath.Join(t.TempDir(), "tieout")
		build := exec.Command("sh", "-c", strings.Replace(inDockerfile(t, `^ +(CGO_ENABLED=.*)`), "/out/tieout", `"$OUT"`, 1))
		build.Dir, build.Env = "..", append(os.Environ(), "TARGETARCH="+arch, "VERSION=test", "OUT="+binary)
		_, err := output(build)
		testbed.Check(t, err)
		wantOnlyGlibc(t, binary, loader)
		if arch == runtime.GOARCH {
			i.binary = binary
		}
	}
	want(t, "the version", strings.Fields(run(t, i.binary, "version"))[1], "test")
	return i
}

func wantOnlyGlibc(t *testing.T, binary, loader string) {
	file, err := elf.Open(binary)
	testbed.Check(t, err)
	defer file.Close() //nolint:errcheck // it is only read
	interpreter, err := io.ReadAll(file.Section(".interp").Open())
	testbed.Check(t, err)
	want(t, "the loader", strings.Trim(string(interpreter), "\x00"), loader)
	libraries, err := file.ImportedLibraries()
	testbed.Check(t, err)
	for _, library := range libraries {
		if !slices.Contains([]string{"libc.so.6", "libdl.so.2", "libpthread.so.0"}, library) {
			t.Errorf("the program needs %s, which is not in the base image", library)
		}
	}
}

func TestTheImageAgreesWithTheModuleAndTheChart(t *testing.T) {
	t.Parallel()
	if version := inDockerfile(t, `golang:(\S+)`); !strings.Contains(readFile(t, "../go.mod"), "\ngo "+version+".") {
		t.Errorf("the image is built with Go %s, and go.mod names another", version)
	}
	spec := render(t).deployment().Spec.Template.Spec
	want(t, "the chart's image", spec.Containers[0].Image, "tieout:"+inDockerfile(t, `^ARG VERSION=(.*)`))
	want(t, "the chart's user", strconv.Itoa(spec.SecurityContext.RunAsUser), inDockerfile(t, `^USER (\d+):`))

	const module = "github.com/tieout/tieout/"
	for path := range strings.FieldsSeq(run(t, "go", "list", "-deps", "../cmd/tieout")) {
		if folder, _, _ := strings.Cut(strings.TrimPrefix(path, module), "/"); strings.HasPrefix(path, module) && !strings.Contains(readFile(t, "../.dockerignore"), "\n!"+folder+"\n") {
			t.Errorf(".dockerignore keeps %s from the build", path)
		}
	}
}
