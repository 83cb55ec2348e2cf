package sink_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/sink"
)

var writeColumns = flag.Bool("write-columns", false, "write docs/columns.md from the views' comments")

const columnsPage = `# Columns

The columns of each [view](tables.md), as ` + "`DESCRIBE`" + ` shows them. ` + "`go test ./sink -run Column -write-columns`" + ` writes this page from the views' own comments.
`

var (
	viewStart      = regexp.MustCompile(`(?s)^CREATE VIEW IF NOT EXISTS (\w+) (?:\((.*?)\n\) )?AS`)
	declaredColumn = regexp.MustCompile(`(?m)^    (\w+) (.+) COMMENT '(.+)',?$`)
	plainType      = strings.NewReplacer(", 'UTC'", "", "('UTC')", "", "LowCardinality(String)", "String")
	// someArguments lets a view with parameters be described.
	someArguments = map[string]string{"{reference:": "(reference = '')", "{at:": "(at = '2027-01-01')"}
)

func TestEveryColumnOfAPublicViewIsCommentedAndDocumented(t *testing.T) {
	db := testbed.OpenDB(t, bed.NewDSN())
	manual, err := os.ReadFile("../docs/tables.md")
	testbed.Check(t, err)
	page, firstWith := columnsPage, map[string]string{}
	for _, statement := range sink.Statements(sink.SingleNode) {
		start := viewStart.FindStringSubmatch(statement)
		if start == nil || strings.HasSuffix(start[1], "_rows") {
			continue
		}
		view, table, commented, tests := start[1], "| Column | Type | Meaning |\n|---|---|---|\n", []string{}, "1"
		from := view
		for parameter, arguments := range someArguments {
			if strings.Contains(statement, parameter) {
				from += arguments
			}
		}
		for _, column := range declaredColumn.FindAllStringSubmatch(start[2], -1) {
			commented = append(commented, column[1])
			if tests += ", " + column[1] + " IS NULL"; column[2] == "String" {
				tests += ", " + column[1] + " = ''"
			}
			table += fmt.Sprintf("| `%s` | %s | %s |\n", column[1], plainType.Replace(column[2]), strings.ReplaceAll(column[3], `\'`, "'"))
		}
		// These read subcolumns, which fails where a column is declared as another type than it has.
		if err := db.Query(t.Context(), "SELECT "+tests+" FROM "+from+" LIMIT 0", nil, nil, nil); err != nil {
			t.Errorf("%s: %v", view, err)
		}
		if got := columnsOf(t, db, from); !slices.Equal(got, commented) {
			t.Errorf("%s has the columns %v, and comments on %v", view, got, commented)
		}
		if !strings.Contains(string(manual), "`"+view+"`") && !strings.Contains(string(manual), "`"+view+"(") {
			t.Errorf("docs/tables.md does not mention %s", view)
		}
		if same, found := firstWith[table]; found {
			table = fmt.Sprintf("As [`%s`](#%[1]s).\n", same)
		} else {
			firstWith[table] = view
		}
		page += "\n## " + view + "\n\n" + table
	}
	if *writeColumns {
		testbed.Check(t, os.WriteFile("../docs/columns.md", []byte(page), 0o600))
	}
	if written, err := os.ReadFile("../docs/columns.md"); err != nil || string(written) != page {
		t.Error("docs/columns.md is out of date: run go test ./sink -run Column -write-columns")
	}
}

func columnsOf(t *testing.T, db *sink.DB, view string) (columns []string) {
	t.Helper()
	var name, rest string
	testbed.Check(t, db.Query(t.Context(), "DESCRIBE (SELECT * FROM "+view+") SETTINGS describe_compact_output = 1", nil, []any{&name, &rest}, func() error {
		columns = append(columns, name)
		return nil
	}))
	return columns
}
