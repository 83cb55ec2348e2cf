package settings_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
)

var update = flag.Bool("update", false, "write the tables of docs/settings.md")

const root = "../../"

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(root + name)
	testbed.Check(t, err)
	return string(content)
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

// tables turns the definition into Markdown.
func tables(t *testing.T) string {
	file, err := parser.ParseFile(token.NewFileSet(), "variables.go", nil, parser.ParseComments)
	testbed.Check(t, err)
	fields := file.Decls[0].(*ast.GenDecl).Specs[0].(*ast.TypeSpec).Type.(*ast.StructType).Fields
	var out strings.Builder
	described := 0
	for _, comment := range file.Comments {
		text := strings.TrimSuffix(strings.Join(strings.Fields(comment.Text()), " "), ".")
		if i := slices.IndexFunc(fields.List, func(f *ast.Field) bool { return f.Doc == comment }); i >= 0 {
			tag := reflect.TypeFor[settings.Settings]().Field(i).Tag
			fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", code(tag.Get("envconfig")), code(tag.Get("unset")), text, code(tag.Get("helm")))
			described++
		} else if comment.Pos() > fields.Opening {
			fmt.Fprintf(&out, "\n### %s\n\n| Variable | Default | Meaning | In the chart |\n|---|---|---|---|\n", text)
		}
	}
	if described != fields.NumFields() {
		t.Fatal("each field of Settings needs a comment above it, for the docs")
	}
	return out.String() + "\n"
}

func TestTheDocsAreWrittenFromTheDefinition(t *testing.T) {
	const page, opening, closing = "docs/settings.md", "-update -->\n", "<!-- End of"
	doc := read(t, page)
	before, _, _ := strings.Cut(doc, opening)
	_, after, _ := strings.Cut(doc, closing)
	want := before + opening + tables(t) + closing + after
	if *update {
		testbed.Check(t, os.WriteFile(root+page, []byte(want), 0o644))
	} else if doc != want {
		t.Errorf("%s is out of date: run go test ./internal/settings -update", page)
	}
}

func TestNothingNamesAVariableThatDoesNotExist(t *testing.T) {
	// A name that ends in _ is a prefix.
	mention := regexp.MustCompile(`\bTIEOUT_[A-Z0-9_]+`)
	known := " TIEOUT_CLICKHOUSE_LIB "
	for field := range reflect.TypeFor[settings.Settings]().Fields() {
		known += field.Tag.Get("envconfig") + " "
	}
	for _, top := range []string{"README.md", "docs", "deploy"} {
		testbed.Check(t, fs.WalkDir(os.DirFS(root), top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || path.Ext(name) == ".go" {
				return err
			}
			for _, variable := range mention.FindAllString(read(t, name), -1) {
				isPrefix := strings.HasSuffix(variable, "_") && strings.Contains(known, " "+variable)
				if !isPrefix && !strings.Contains(known, " "+variable+" ") && !strings.HasPrefix(variable, "TIEOUT_TEST_") {
					t.Errorf("%s names %s, which is no setting", name, variable)
				}
			}
			return nil
		}))
	}
}
