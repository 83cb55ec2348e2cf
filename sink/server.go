package sink

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Topology is how ClickHouse keeps the tables.
type Topology string

// The topologies.
const (
	SingleNode Topology = "one node"
	Replicated Topology = "a Replicated database"
	Cloud      Topology = "ClickHouse Cloud"
)

// Server is what stands behind a DSN.
type Server struct {
	Topology                Topology
	Version, User, Database string
	Hosts                   []string
	HasDatabase             bool
	// Replicas counts those of a Replicated database, up or down.
	Replicas uint64

	options clickhouse.Options
}

// Reasons for which Survey and Open fail that a setting can mend.
var (
	ErrBadDSN  = errors.New("is not a ClickHouse DSN such as clickhouse://user:password@host:9000/tieout")
	ErrRefused = errors.New("ClickHouse refused the user")
	// ErrUnsafe means that a read might miss an earlier write. Its details say what to change.
	ErrUnsafe = errors.New("would give tables that differ from host to host")
)

// Error codes of the server.
const (
	codeNoMacro         = 139
	codeReadOnly        = 164
	codeRequirePassword = 194
	codeAccessDenied    = 497
	codeBadCredentials  = 516
)

// singleNodeParameter, in a DSN, is the operator's word that it always leads to the same server.
const singleNodeParameter = "single_node"

// openDriver is replaced by tests, which have no server that can replicate.
var openDriver = clickhouse.Open

// Survey finds out what a DSN leads to, and changes nothing.
func Survey(ctx context.Context, dsn string, secure *tls.Config) (*Server, error) {
	options, err := parseDSN(dsn, secure)
	if err != nil {
		return nil, err
	}
	isSingle := options.Settings[singleNodeParameter] == 1 // the driver's reading of "true"
	delete(options.Settings, singleNodeParameter)
	s := &Server{User: cmp.Or(options.Auth.Username, "default"), Database: options.Auth.Database, Hosts: options.Addr, options: *options}
	if err := s.outside(func(conn driver.Conn) error { return s.survey(ctx, conn, isSingle) }); err != nil {
		return nil, s.explain(err)
	}
	maps.Copy(s.options.Settings, s.Topology.settings())
	return s, nil
}

func parseDSN(dsn string, secure *tls.Config) (*clickhouse.Options, error) {
	options, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		return nil, ErrBadDSN // the parser's own error quotes the password
	}
	if secure != nil {
		secure = secure.Clone()
		if options.TLS != nil {
			secure.ServerName, secure.InsecureSkipVerify = options.TLS.ServerName, options.TLS.InsecureSkipVerify
		}
		options.TLS = secure
	}
	options.Auth.Database = cmp.Or(options.Auth.Database, "default")
	if options.DialTimeout == 0 {
		options.DialTimeout = 10 * time.Second
	}
	if options.Protocol == clickhouse.Native {
		options.DialContext = nativeDialer(options)
	}
	// Results depend on these, whatever the server's profile says.
	options.Settings["async_insert"] = 0
	options.Settings["do_not_merge_across_partitions_select_final"] = 0
	options.Settings["max_partitions_per_insert_block"] = 0
	// A batch has each case once, so there is nothing to merge before writing it.
	options.Settings["optimize_on_insert"] = 0
	return options, nil
}

// outside works on the first host that answers, without naming the database,
// which may be missing: the embedded engine aborts when a client names one that is.
func (s *Server) outside(work func(driver.Conn) error) error {
	options := s.options
	options.Auth.Database = "system"
	var conn driver.Conn
	var err error
	for _, host := range s.Hosts {
		options.Addr = []string{host}
		if conn, err = openDriver(&options); err != nil {
			return err
		}
		err = work(conn)
		_ = conn.Close() // nothing is left to flush
		if _, answered := errors.AsType[*clickhouse.Exception](err); err == nil || answered || errors.Is(err, ErrUnsafe) {
			break
		}
	}
	return err
}

func (s *Server) survey(ctx context.Context, conn driver.Conn, isSingle bool) error {
	var (
		engine  string
		isCloud bool
	)
	err := conn.QueryRow(ctx, `SELECT version(), (SELECT any(engine) FROM system.databases WHERE name = ?),
		(SELECT toBool(count()) FROM system.settings WHERE name = 'cloud_mode' AND value = '1')`, s.Database).Scan(&s.Version, &engine, &isCloud)
	if err != nil {
		return err
	}
	s.HasDatabase, s.Topology = engine != "", SingleNode
	mend := "name a database made with CREATE DATABASE tieout ON CLUSTER '{cluster}' ENGINE = Replicated('/clickhouse/databases/tieout', '{shard}', '{replica}')"
	switch {
	case engine == "Replicated" && !isCloud:
		s.Topology = Replicated
		return s.surveyReplicas(ctx, conn)
	case len(s.Hosts) > 1:
		return fmt.Errorf("%w: it names several hosts, and %s is not a Replicated database: name one host, or %s", ErrUnsafe, s.Database, mend)
	case isCloud:
		s.Topology = Cloud
		return nil
	case isSingle:
		return nil
	}
	// Unlike system.clusters, a macro can be read with no grant.
	if err = conn.QueryRow(ctx, "SELECT getMacro('replica')").Scan(new(string)); hasCode(err, codeNoMacro) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("%w: the server is set up as a replica, and %s is not a Replicated database: %s; "+
		"or, if the DSN can only ever reach this one server, add ?%s=true to it", ErrUnsafe, s.Database, mend, singleNodeParameter))
}

func (s *Server) surveyReplicas(ctx context.Context, conn driver.Conn) error {
	if s.options.Protocol != clickhouse.Native {
		return fmt.Errorf("%w: over HTTP, a read cannot be kept on a replica that has caught up: use clickhouse:// and the native port", ErrUnsafe)
	}
	var shards uint64
	err := conn.QueryRow(ctx, "SELECT uniqExact(shard_num), count() FROM system.clusters WHERE cluster = ?", s.Database).Scan(&shards, &s.Replicas)
	if err == nil && shards != 1 {
		err = fmt.Errorf("%w: system.clusters gives %s %d shards: create it on the replicas of one", ErrUnsafe, s.Database, shards)
	}
	return err
}

func (t Topology) settings() clickhouse.Settings {
	if t == SingleNode {
		return nil
	}
	settings := clickhouse.Settings{
		// A replica that is down applies a migration when it is back.
		"distributed_ddl_output_mode": "none_only_active",
		// Other replicas may be behind the one that is asked.
		"allow_experimental_parallel_reading_from_replicas": 0,
		// purge makes sure that its deletions come out the same everywhere.
		"allow_nondeterministic_mutations": 1,
	}
	if t == Cloud {
		// There, every insert is in shared storage and Keeper before it is acknowledged.
		settings["select_sequential_consistency"] = 1
		return settings
	}
	// Sequential consistency would allow a table only one insert at a time, so reads use SYSTEM SYNC REPLICA.
	settings["select_sequential_consistency"] = 0
	settings["insert_quorum"] = "auto"
	settings["insert_quorum_parallel"] = 1
	settings["insert_quorum_timeout"] = replicaPatience.Milliseconds()
	return settings
}

// Connect returns the database as it is, which must exist.
func (s *Server) Connect() (*DB, error) {
	if s.Topology == Replicated {
		return &DB{conn: newReplicas(s.options), topology: s.Topology, server: s}, nil
	}
	conn, err := openDriver(&s.options)
	return &DB{conn: conn, topology: s.Topology, server: s}, s.explain(err)
}

// Only returns the server as one of its hosts shows it.
func (s Server) Only(host string) *Server {
	s.Hosts, s.options.Addr = []string{host}, []string{host}
	return &s
}

// ClockLead returns how far the server's clock is ahead of this machine's, at the least.
func (s *Server) ClockLead(ctx context.Context) (lead time.Duration, err error) {
	err = s.outside(func(conn driver.Conn) error {
		if err := conn.Ping(ctx); err != nil { // so that connecting is not timed
			return err
		}
		asked := time.Now()
		now, err := (&DB{conn: conn}).Now(ctx)
		lead = max(time.Until(now), min(now.Sub(asked), 0))
		return err
	})
	return lead, s.explain(err)
}

func (s *Server) explain(err error) error {
	if hasCode(err, codeReadOnly) {
		return fmt.Errorf("%w (readonly = 1 forbids the settings that queries carry: to only read, have readonly = 2, or no grant but SELECT)", ErrRefused)
	}
	if hasCode(err, codeRequirePassword, codeAccessDenied, codeBadCredentials) {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("%w (%s)", ErrRefused, reason)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err == nil || errors.Is(err, ErrUnsafe) {
		return err
	}
	return fmt.Errorf("ClickHouse at %s: %w", strings.Join(s.Hosts, ","), err)
}
