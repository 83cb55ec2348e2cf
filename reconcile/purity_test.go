package reconcile_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Replays give the same answers only while the rule depends on nothing but its arguments.
func TestRuleDoesNoIOReadsNoClockAndStartsNoGoroutine(t *testing.T) {
	pure := strings.Fields(`bytes cmp crypto/sha256 encoding/base64 encoding/binary encoding/hex encoding/json errors fmt hash/crc32 iter maps
		math math/big math/bits regexp slices sort strconv strings time unicode unicode/utf8 github.com/zeebo/xxh3`)
	impure := strings.Fields(`time.Now time.Since time.Until time.Sleep time.After time.AfterFunc time.Tick time.NewTimer
		time.NewTicker time.Local time.LoadLocation fmt.Print fmt.Printf fmt.Println fmt.Scan fmt.Scanf fmt.Scanln`)

	paths, _ := filepath.Glob("*.go")
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") })
	if len(paths) == 0 {
		t.Fatal("there are no source files")
	}
	positions := token.NewFileSet()
	for _, path := range paths {
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			at := positions.Position(node.Pos())
			switch n := node.(type) {
			case *ast.ImportSpec:
				if n.Name != nil || !slices.Contains(pure, strings.Trim(n.Path.Value, `"`)) {
					t.Errorf("%s: %s is renamed, or not known to be free of I/O", at, n.Path.Value)
				}
			case *ast.GoStmt:
				t.Errorf("%s: starts a goroutine", at)
			case *ast.SelectorExpr:
				if owner, ok := n.X.(*ast.Ident); ok && slices.Contains(impure, owner.Name+"."+n.Sel.Name) {
					t.Errorf("%s: uses %s.%s", at, owner.Name, n.Sel.Name)
				}
			}
		}
	}
}
