package sink

var (
	OpenDriver = &openDriver
	Tables     = tables
)

func Statements(t Topology) (statements []string) {
	for _, statement := range allStatements() {
		statements = append(statements, t.adapt(statement))
	}
	return statements
}

func TablesReadBy(statement string) []string { return tablesIn(statement, sources()) }
