package sink

import (
	"embed"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// migrationFiles are numbered from 1 with no gaps, and written for a single node.
// Statements end with a semicolon at the end of a line.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

const createMigrationRows = `CREATE TABLE IF NOT EXISTS migration_rows (
	number UInt32, applied_at DateTime('UTC') DEFAULT now()) ENGINE = ReplacingMergeTree ORDER BY number`

type migration struct {
	file string
	// statements have no comments.
	statements []string
}

var (
	comment = regexp.MustCompile(`(?m)^\s*--.*\n`)
	creates = regexp.MustCompile(`^CREATE (?:OR REPLACE )?(TABLE|VIEW|MATERIALIZED VIEW) (?:IF NOT EXISTS )?(\w+)`)
	engine  = regexp.MustCompile(`ENGINE = (\w*MergeTree)\b`)
	word    = regexp.MustCompile(`\w+`)
	// columnComment may use the name of a view as a plain word.
	columnComment = regexp.MustCompile(`COMMENT '(?:[^'\\]|\\.)*'`)
)

var migrations = sync.OnceValue(func() (all []migration) {
	files, _ := fs.Glob(migrationFiles, "migrations/*.sql") // they are compiled in
	for _, file := range files {
		script, _ := migrationFiles.ReadFile(file)
		m := migration{file: file}
		for statement := range strings.SplitSeq(spellOutColumns(comment.ReplaceAllString(string(script), "")), ";\n") {
			if statement = strings.TrimSpace(statement); statement != "" {
				m.statements = append(m.statements, statement)
			}
		}
		all = append(all, m)
	}
	return all
})

func allStatements() []string {
	statements := []string{createMigrationRows}
	for _, m := range migrations() {
		statements = append(statements, m.statements...)
	}
	return statements
}

// adapt returns a migration's statement as a topology needs it.
func (t Topology) adapt(statement string) string {
	if t == SingleNode || !engine.MatchString(statement) {
		return statement
	}
	// ClickHouse Cloud picks its own engines. A Replicated database supplies the path in Keeper.
	if t == Replicated {
		statement = engine.ReplaceAllString(statement, "ENGINE = Replicated$1")
	}
	// Otherwise an insert that repeats an earlier one is dropped, though it may undo what came between.
	const keepRepeats = "SETTINGS replicated_deduplication_window = 0"
	if before, settings, found := strings.Cut(statement, "SETTINGS "); found {
		return before + keepRepeats + ", " + settings
	}
	return statement + " " + keepRepeats
}

// sources gives, for each table and view, the tables that its rows are in.
var sources = sync.OnceValue(func() map[string][]string {
	sources := map[string][]string{}
	for _, statement := range allStatements() {
		if created := creates.FindStringSubmatch(statement); created != nil && engine.MatchString(statement) {
			sources[created[2]] = []string{created[2]}
		} else if created != nil {
			sources[created[2]] = tablesIn(columnComment.ReplaceAllString(statement, ""), sources)
		}
	}
	return sources
})

func tables() []string {
	return tablesIn(strings.Join(slices.Collect(maps.Keys(sources())), " "), sources())
}

// tablesIn returns the tables that a statement may read. A column that is named as a view is can only add to them.
func tablesIn(statement string, sources map[string][]string) (tables []string) {
	for _, name := range word.FindAllString(statement, -1) {
		tables = append(tables, sources[name]...)
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}
