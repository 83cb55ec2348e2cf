package testbed

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tieout/tieout/internal/embedded"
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
