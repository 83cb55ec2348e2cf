package sink_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/sink"
)

// cluster stands in for three replicas, since the embedded engine cannot replicate. Each is a
// database of the real engine, and as far behind as ClickHouse allows: it gets the others' rows
// only when it is told to catch up on their table, and rows that had no quorum die with their replica.
type cluster struct {
	t        *testing.T
	name     string
	replicas [3]*replica

	mu       sync.Mutex
	balanced int
	// shards is what system.clusters says.
	shards int
	// afterSync, if set, is called once a replica has caught up.
	afterSync func()
}

type replica struct {
	host    string
	admin   driver.Conn
	options *clickhouse.Options
	// identity is the UUID of its tables.
	identity string

	// These are guarded by the cluster.
	down    bool
	inserts int
	// catchingUp is held while queue is worked off, which holds the writes that it lacks, by table.
	catchingUp sync.Mutex
	queue      map[string][]write
}

type write struct {
	origin   *replica
	isQuorum bool
	apply    func(driver.Conn) error
}

// balancer is a host that gives each connection to the next replica that is up.
const balancer = "balancer:9000"

var errDown = errors.New("the replica is down")

// newCluster takes over the driver, so its test cannot be parallel.
func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, name: testbed.UniqueName(), shards: 1}
	server := testbed.OpenDB(t, bed.NewDSN())
	for i := range c.replicas {
		options, err := clickhouse.ParseDSN(bed.NewDSN())
		testbed.Check(t, err)
		testbed.Check(t, server.Exec(t.Context(), "CREATE DATABASE "+options.Auth.Database))
		admin, err := clickhouse.Open(options)
		testbed.Check(t, err)
		t.Cleanup(func() { _ = admin.Close() })
		c.replicas[i] = &replica{host: fmt.Sprintf("replica-%d:9000", i), admin: admin, options: options, identity: "ours", queue: map[string][]write{}}
	}
	*sink.OpenDriver = c.open
	t.Cleanup(func() { *sink.OpenDriver = clickhouse.Open })
	return c
}

func (c *cluster) dsn(hosts ...string) string {
	return (&url.URL{Scheme: "clickhouse", Host: strings.Join(hosts, ","), Path: "/" + c.name}).String()
}

func (c *cluster) hosts() (hosts []string) {
	for _, r := range c.replicas {
		hosts = append(hosts, r.host)
	}
	return hosts
}

func (c *cluster) setDown(i int, down bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replicas[i].down = down
	for _, r := range c.replicas {
		for table := range r.queue {
			r.queue[table] = slices.DeleteFunc(r.queue[table], func(w write) bool { return w.origin.down && !w.isQuorum })
		}
	}
}

func (c *cluster) insertsAt(i int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.replicas[i].inserts
}

func (c *cluster) open(given *clickhouse.Options) (driver.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.Index(c.hosts(), given.Addr[0])
	for tries := 0; given.Addr[0] == balancer && (tries == 0 || c.replicas[i].down) && tries < len(c.replicas); tries++ {
		c.balanced++
		i = c.balanced % len(c.replicas)
	}
	conn := &replicaConn{cluster: c, replica: c.replicas[i], isQuorum: given.Settings["insert_quorum"] == "auto"}
	options, own := *given, conn.options
	options.Addr, options.Auth = own.Addr, own.Auth
	var err error
	conn.Conn, err = clickhouse.Open(&options)
	return conn, err
}

type replicaConn struct {
	driver.Conn
	*replica
	cluster  *cluster
	isQuorum bool
}

func (c *replicaConn) reachable() error {
	c.cluster.mu.Lock()
	defer c.cluster.mu.Unlock()
	if c.down {
		return errDown
	}
	return nil
}

func (c *replicaConn) Ping(ctx context.Context) error {
	return errors.Join(c.reachable(), c.Conn.Ping(ctx))
}

func (c *replicaConn) Query(ctx context.Context, query string, args ...any) (driver.Rows, error) {
	if err := c.reachable(); err != nil {
		return nil, err
	}
	return c.Conn.Query(ctx, query, args...)
}

type failedRow struct {
	driver.Row
	err error
}

func (r failedRow) Scan(...any) error { return r.err }

func (c *replicaConn) QueryRow(ctx context.Context, query string, args ...any) driver.Row {
	if err := c.reachable(); err != nil {
		return failedRow{err: err}
	}
	return c.Conn.QueryRow(ctx, asReplicated(query, c.cluster.name, c.identity, c.cluster.shards), args...)
}

// asReplicated has a query see the system tables of a Replicated database.
func asReplicated(query, database, identity string, shards int) string {
	return strings.NewReplacer(
		"system.databases", fmt.Sprintf("(SELECT arrayJoin([currentDatabase(), '%s']) AS name, 'Replicated' AS engine)", database),
		"system.tables", fmt.Sprintf("(SELECT database, name, '%s' AS uuid FROM system.tables)", identity),
		"FROM system.clusters", fmt.Sprintf("FROM (SELECT '%s' AS cluster, number %% %d AS shard_num FROM numbers(3))", database, shards),
	).Replace(query)
}

func (c *replicaConn) Exec(ctx context.Context, statement string, args ...any) error {
	if err := c.reachable(); err != nil {
		return err
	}
	words := strings.Fields(statement)
	switch words[0] {
	case "SYSTEM":
		err := errors.Join(c.Conn.Ping(ctx), c.cluster.catchUp(c.replica, words[3]))
		if c.cluster.afterSync != nil {
			c.cluster.afterSync()
		}
		return err
	case "CREATE":
		if strings.Contains(statement, "MergeTree") && !strings.Contains(statement, "ENGINE = Replicated") {
			c.cluster.t.Errorf("a table is not replicated: %s", statement)
		}
		for _, r := range c.cluster.replicas {
			if err := r.admin.Exec(ctx, strings.Replace(statement, "ENGINE = Replicated", "ENGINE = ", 1)); err != nil {
				return err
			}
		}
		return nil
	}
	if words[0] != "INSERT" {
		c.cluster.t.Errorf("the model cannot replicate %s", statement)
	}
	// A statement that reads would give other rows on another replica, so its rows are set aside and copied.
	if strings.Contains(statement, "FROM") {
		aside := c.options.Auth.Database + "." + testbed.UniqueName()
		if err := c.Conn.Exec(ctx, "CREATE TABLE "+aside+" AS "+words[2]+" ENGINE = Memory"); err != nil {
			return err
		}
		if err := c.Conn.Exec(ctx, strings.Replace(statement, words[2], aside, 1), args...); err != nil {
			return err
		}
		statement, args = "INSERT INTO "+words[2]+" SELECT * FROM "+aside, nil
	}
	if err := c.Conn.Exec(ctx, statement, args...); err != nil {
		return err
	}
	return c.replicate(words[2], func(conn driver.Conn) error { return conn.Exec(context.Background(), statement, args...) })
}

// replicate is called once a write is on its own replica, and gives its acknowledgement.
func (c *replicaConn) replicate(table string, apply func(driver.Conn) error) error {
	c.cluster.mu.Lock()
	defer c.cluster.mu.Unlock()
	up := 0
	for _, r := range c.cluster.replicas {
		if !r.down {
			up++
		}
	}
	if c.down || c.isQuorum && up < 2 {
		return errDown
	}
	c.inserts++
	for _, r := range c.cluster.replicas {
		if r != c.replica {
			r.queue[table] = append(r.queue[table], write{c.replica, c.isQuorum, apply})
		}
	}
	return nil
}

func (c *cluster) catchUp(r *replica, table string) error {
	r.catchingUp.Lock()
	defer r.catchingUp.Unlock()
	c.mu.Lock()
	writes := r.queue[table]
	delete(r.queue, table)
	c.mu.Unlock()
	for _, w := range writes {
		if err := w.apply(r.admin); err != nil {
			c.t.Errorf("copying rows to %s: %v", table, err)
			return err
		}
	}
	return nil
}

func (c *replicaConn) PrepareBatch(ctx context.Context, insert string, options ...driver.PrepareBatchOption) (driver.Batch, error) {
	if err := c.reachable(); err != nil {
		return nil, err
	}
	batch, err := c.Conn.PrepareBatch(ctx, insert, options...)
	return &copiedBatch{Batch: batch, conn: c, insert: insert}, err
}

// copiedBatch keeps what is appended, for the other replicas.
type copiedBatch struct {
	driver.Batch
	conn    *replicaConn
	insert  string
	appends []func(driver.Batch) error
}

type copiedColumn struct {
	driver.BatchColumn
	batch *copiedBatch
	index int
}

func (b *copiedBatch) Column(i int) driver.BatchColumn { return copiedColumn{b.Batch.Column(i), b, i} }

func (c copiedColumn) Append(values any) error {
	given := reflect.ValueOf(values)
	kept := reflect.AppendSlice(reflect.Zero(given.Type()), given).Interface()
	c.batch.appends = append(c.batch.appends, func(b driver.Batch) error { return b.Column(c.index).Append(kept) })
	return c.BatchColumn.Append(values)
}

func (b *copiedBatch) Send() error {
	if err := b.Batch.Send(); err != nil {
		return err
	}
	return b.conn.replicate(strings.Fields(b.insert)[2], func(conn driver.Conn) error {
		batch, err := conn.PrepareBatch(context.Background(), b.insert)
		for _, add := range b.appends {
			if err == nil {
				err = add(batch)
			}
		}
		if err != nil {
			return err
		}
		return batch.Send()
	})
}
