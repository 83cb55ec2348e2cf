package testbed

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/embedded"
	"github.com/tieout/tieout/sink"
)

// OwnClickHouse starts an engine for one test, with more files of configuration, such as users.d/reader.xml.
func OwnClickHouse(t testing.TB, files map[string]string) *embedded.ClickHouse {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		Check(t, os.WriteFile(path, []byte(content), 0o600))
	}
	engine, err := embedded.StartClickHouse(t.Context(), embedded.ClickHouseOptions{Dir: dir})
	Check(t, err)
	t.Cleanup(func() { _ = engine.Close() })
	return engine
}

// UsersXML defines users who have no password, and only the given grants.
func UsersXML(users map[string][]sink.Grant) string {
	var xml strings.Builder
	for name, grants := range users {
		fmt.Fprintf(&xml, "<%s><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><grants>", name)
		for _, grant := range grants {
			fmt.Fprintf(&xml, "<query>GRANT %s</query>", grant)
		}
		fmt.Fprintf(&xml, "</grants></%s>", name)
	}
	return "<clickhouse><users>" + xml.String() + "</users></clickhouse>"
}
