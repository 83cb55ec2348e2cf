package sink

import (
	"context"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Grant is a privilege that Tieout's user needs.
type Grant struct {
	Privilege, On string
	// For is the work that fails without it.
	For string
}

func (g Grant) String() string { return g.Privilege + " ON " + g.On }

// Grants returns the least that Tieout needs of a database.
func Grants(topology Topology, database string, exists bool) []Grant {
	all := Identifier(database) + ".*"
	grants := []Grant{
		{"SELECT", all, "reading cases"},
		{"INSERT", all, "storing cases and findings"},
		{"CREATE TABLE", all, "creating tables and views, at every start"},
		{"ALTER DELETE", all, "retention and erasure"},
		{"OPTIMIZE", all, "erasure"},
	}
	if !exists {
		grants = append(grants, Grant{"CREATE DATABASE", all, "creating the database, unless you do"})
	}
	if topology == Replicated {
		grants = append(grants, Grant{"SYSTEM SYNC REPLICA", all, "catching up before a read"}, Grant{"SELECT", "system.clusters", "counting shards and replicas"})
	}
	for _, statement := range allStatements() {
		if named := engine.FindStringSubmatch(topology.adapt(statement)); named != nil {
			if grant := (Grant{"TABLE ENGINE", named[1], "creating tables, if the server has table_engines_require_grant"}); !slices.Contains(grants, grant) {
				grants = append(grants, grant)
			}
		}
	}
	return grants
}

// AnalystRole returns the statements that make a role which can read all of a database but the payloads of
// rejected records, and change nothing. A view reads its tables with its reader's rights, so none can show more.
func AnalystRole(role, database string) []string {
	role, database = Identifier(role), Identifier(database)
	return []string{
		"CREATE ROLE IF NOT EXISTS " + role,
		"GRANT SELECT ON " + database + ".* TO " + role,
		// Revoking the one column would leave its subcolumns readable.
		"REVOKE SELECT ON " + database + ".rejected_rows FROM " + role,
		"GRANT SELECT(topic, partition, offset, rejected_at, reason, replayed) ON " + database + ".rejected_rows TO " + role,
	}
}

// Identifier spells a name for a statement.
func Identifier(name string) string {
	if word.FindString(name) == name && name != "" && name[0] > '9' {
		return name
	}
	// The driver would take a question mark for a placeholder.
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`", "?", `\x3f`).Replace(name) + "`"
}

// MissingGrants returns those that the user lacks.
func (s *Server) MissingGrants(ctx context.Context) (missing []Grant, err error) {
	err = s.outside(func(conn driver.Conn) error {
		missing = nil
		for _, grant := range Grants(s.Topology, s.Database, s.HasDatabase) {
			var granted uint8
			if err := conn.QueryRow(ctx, "CHECK GRANT "+grant.String()).Scan(&granted); err != nil {
				return err
			}
			if granted == 0 {
				missing = append(missing, grant)
			}
		}
		return nil
	})
	return missing, s.explain(err)
}
