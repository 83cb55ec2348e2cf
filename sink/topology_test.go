package sink_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/sink"
)

// withKeeper sets the engine up as a replica, with the Keeper that it has for its own tests. It
// creates replicated tables there, which stay read-only: it cannot serve parts to other replicas.
const withKeeper = `<clickhouse>
	<zookeeper><implementation>testkeeper</implementation></zookeeper>
	<macros><shard>1</shard><replica>a</replica></macros>
	<default_replica_path>/{database}/{table}</default_replica_path>
</clickhouse>`

func wantUnsafe(t *testing.T, dsn, mention string) {
	t.Helper()
	if _, err := sink.Open(t.Context(), dsn, nil); !errors.Is(err, sink.ErrUnsafe) || !strings.Contains(err.Error(), mention) {
		t.Errorf("got %v, and want a refusal that mentions %q", err, mention)
	}
}

func TestAReplicaGetsUnreplicatedTablesOnlyOnRequest(t *testing.T) {
	engine := testbed.OwnClickHouse(t, map[string]string{"config.d/keeper.xml": withKeeper})
	wantUnsafe(t, engine.DSN("first"), "ENGINE = Replicated(")
	wantUnsafe(t, engine.DSN("first")+"?single_node=false", "single_node=true")
	wantUnsafe(t, strings.Replace(engine.DSN("first"), "@", "@"+engine.Addr()+",", 1)+"?single_node=true", "several hosts")
	db := testbed.OpenDB(t, engine.DSN("second")+"?single_node=true")
	testbed.SameLines(t, "databases", testbed.Rows(t, db, "SELECT name FROM system.databases WHERE name IN ('first', 'second')"), []string{"second"})
}

// disguised has an Atomic database pass for a Replicated one.
type disguised struct{ driver.Conn }

func (c disguised) QueryRow(ctx context.Context, query string, args ...any) driver.Row {
	return c.Conn.QueryRow(ctx, asReplicated(query, "replicated", "ours", 1), args...)
}

func TestTheEngineTakesTheReplicatedTablesAndAReadOnlyReplicaIsNotRead(t *testing.T) {
	engine := testbed.OwnClickHouse(t, map[string]string{
		"config.d/keeper.xml": withKeeper,
		"users.d/least.xml":   testbed.UsersXML(map[string][]sink.Grant{"least": sink.Grants(sink.Replicated, "replicated", true)}),
	})
	plain := testbed.OpenDB(t, engine.DSN("plain")+"?single_node=true")
	testbed.Check(t, plain.Exec(t.Context(), "CREATE DATABASE replicated"))

	*sink.OpenDriver = func(options *clickhouse.Options) (driver.Conn, error) {
		conn, err := clickhouse.Open(options)
		return disguised{conn}, err
	}
	defer func() { *sink.OpenDriver = clickhouse.Open }()
	wantUnsafe(t, strings.NewReplacer("clickhouse://", "http://", "@"+engine.Addr(), "@"+strings.TrimPrefix(engine.HTTPURL(), "http://")).Replace(engine.DSN("replicated")), "native port")
	server, err := sink.Survey(t.Context(), "clickhouse://least@"+engine.Addr()+"/replicated", nil)
	testbed.Check(t, err)
	if missing, err := server.MissingGrants(t.Context()); err != nil || len(missing) > 0 {
		t.Errorf("the user is said to lack %v: %v", missing, err)
	}
	db, err := server.Connect()
	testbed.Check(t, err)
	defer db.Close() //nolint:errcheck // nothing was written
	for _, statement := range sink.Statements(sink.Replicated) {
		testbed.Check(t, db.Exec(t.Context(), statement))
	}

	const columns = "SELECT table, name, type, default_expression, is_in_sorting_key, is_in_partition_key FROM system.columns WHERE database = "
	testbed.SameLines(t, "columns", testbed.Rows(t, plain, columns+"'replicated'"), testbed.Rows(t, plain, columns+"'plain'"))
	testbed.SameLines(t, "replicated tables that keep repeats", testbed.Rows(t, plain, `SELECT name FROM system.tables WHERE database = 'replicated'
		AND engine LIKE 'Replicated%' AND engine_full LIKE '%replicated_deduplication_window = 0%'`), sink.Tables())
	if _, err := db.Pulled(t.Context(), "source"); err == nil || !strings.Contains(err.Error(), "readonly") {
		t.Errorf("a replica that cannot catch up gave %v", err)
	}
}

func TestCloudModeReadsSequentiallyAndNeedsSharedTables(t *testing.T) {
	engine := testbed.OwnClickHouse(t, map[string]string{
		"config.d/keeper.xml": withKeeper,
		"users.d/cloud.xml":   "<clickhouse><profiles><default><cloud_mode>1</cloud_mode></default></profiles></clickhouse>",
	})
	wantUnsafe(t, engine.DSN("cloud"), "not a SharedMergeTree")
	server, err := sink.Survey(t.Context(), engine.DSN("cloud"), nil)
	testbed.Check(t, err)
	db, err := server.Connect()
	testbed.Check(t, err)
	defer db.Close() //nolint:errcheck // nothing was written
	testbed.SameLines(t, "the setting", testbed.Rows(t, db, "SELECT getSetting('select_sequential_consistency')"), []string{"1"})
}

// A replica's copy of the list may be behind. Here, the list is cut while the deletion is held up.
func TestADeletionWaitsForAllOfItsList(t *testing.T) {
	db := testbed.OpenDB(t, bed.NewDSN()+"?mutations_sync=0")
	exec := func(statements ...string) {
		for _, statement := range statements {
			testbed.Check(t, db.Exec(t.Context(), statement))
		}
	}
	exec("SYSTEM STOP MERGES case_rows", "INSERT INTO case_rows (hash, version) SELECT 1, number FROM numbers(2)")
	testbed.Check(t, db.Expire(t.Context(), 1))
	exec("CREATE TABLE whole ENGINE = Memory AS SELECT * FROM purge_rows", "TRUNCATE purge_rows",
		"INSERT INTO purge_rows SELECT * FROM whole ORDER BY id LIMIT 1", "SYSTEM START MERGES case_rows")
	gives := func(query, want string) func() bool {
		return func() bool { return testbed.Rows(t, db, query)[0] == want }
	}
	testbed.Await(t, "the deletion to wait", gives("SELECT count() FROM system.mutations WHERE database = currentDatabase() AND latest_fail_reason LIKE '%waiting for purge_rows%'", "1"))
	testbed.SameLines(t, "versions", testbed.Rows(t, db, "SELECT version FROM case_rows"), []string{"0", "1"})
	exec("INSERT INTO purge_rows SELECT * FROM whole ORDER BY id DESC LIMIT 1")
	testbed.Await(t, "the deletion", gives("SELECT count() FROM case_rows", "0"))
}
