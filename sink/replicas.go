package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// replicaPatience is how long a replica may take to catch up, or to find a quorum, before the next is tried.
const replicaPatience = 20 * time.Second

// replicas reaches a Replicated database. Before each statement that reads, the replica catches
// up on the tables that it names, over the same TCP connection. Which replica that is then
// does not matter: a load balancer may choose, and Tieout's own replicas need not agree.
//
// It keeps to one host until that fails, since there is least to catch up on where the writes went.
type replicas struct {
	options clickhouse.Options
	// slots bounds the sessions in use.
	slots chan struct{}

	mu      sync.Mutex
	current int
	idle    []*session
	closed  bool
	// identity is the UUID of migration_rows, which the replicas of one database share.
	identity string
}

// session is one TCP connection. The driver's pool would pick one anew for each statement.
type session struct {
	driver.Conn
	host       int
	identified bool
	// dialed and ended are the state of its socket.
	dialed, ended atomic.Bool
}

type sessionSocket struct {
	net.Conn
	of *session
}

func (c sessionSocket) Close() error {
	c.of.ended.Store(true)
	return c.Conn.Close()
}

// awaitIdle waits for the driver, which puts a connection back only after a query's last row
// has been read. A statement that came sooner would find none, and ask for a second.
func (s *session) awaitIdle(ctx context.Context) {
	for s.dialed.Load() && !s.ended.Load() && s.Stats().Idle == 0 && ctx.Err() == nil {
		time.Sleep(100 * time.Microsecond)
	}
}

var errConnectionGone = errors.New("the connection to the replica has ended")

func newReplicas(options clickhouse.Options) *replicas {
	return &replicas{options: options, slots: make(chan struct{}, cmp.Or(options.MaxOpenConns, 16))}
}

// begin returns a session that is ready for a statement. It must be given to end.
func (r *replicas) begin(ctx context.Context, statement string) (s *session, err error) {
	var reads []string
	if !strings.HasPrefix(statement, "CREATE ") && !strings.HasPrefix(statement, "EXISTS ") {
		reads = tablesIn(statement, sources())
	}
	// One more try than hosts, since the first may be spent on a connection that went stale while idle.
	for range len(r.options.Addr) + 1 {
		if s, err = r.take(ctx); err != nil {
			return nil, err
		}
		if err = r.catchUp(ctx, s, reads); err == nil {
			return s, nil
		}
		if err = r.end(s, err); ctx.Err() != nil {
			break
		}
	}
	return nil, err
}

func (r *replicas) take(ctx context.Context) (*session, error) {
	select {
	case r.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(r.options.DialTimeout):
		return nil, clickhouse.ErrAcquireConnTimeout
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.idle) - 1; last >= 0 {
		s := r.idle[last]
		r.idle = r.idle[:last]
		return s, nil
	}
	s := &session{host: r.current}
	options := r.options
	options.Addr, options.MaxOpenConns, options.MaxIdleConns = options.Addr[r.current:r.current+1], 1, 1
	options.DialContext = func(ctx context.Context, addr string) (net.Conn, error) {
		if s.dialed.Swap(true) {
			return nil, errConnectionGone
		}
		socket, err := r.options.DialContext(ctx, addr)
		if err != nil {
			return nil, err
		}
		return sessionSocket{socket, s}, nil
	}
	var err error
	if s.Conn, err = openDriver(&options); err != nil {
		<-r.slots
		return nil, err
	}
	return s, nil
}

// catchUp waits until the replica has every row that had reached a quorum. LIGHTWEIGHT does not wait for merges.
func (r *replicas) catchUp(caller context.Context, s *session, tables []string) error {
	// The caller's context holds settings and tables that are meant for its own statement.
	ctx, cancel := context.WithTimeout(context.Background(), replicaPatience)
	defer cancel()
	defer context.AfterFunc(caller, cancel)()

	s.awaitIdle(ctx)
	var err error
	if !s.identified {
		err = r.identify(ctx, s)
	} else if len(tables) == 0 {
		err = s.Ping(ctx)
	}
	for _, table := range tables {
		if err == nil {
			err = s.Exec(ctx, "SYSTEM SYNC REPLICA "+table+" LIGHTWEIGHT")
		}
	}
	if err != nil {
		return cmp.Or(caller.Err(), err)
	}
	return nil
}

// identify refuses a host that has another database under the same name.
func (r *replicas) identify(ctx context.Context, s *session) error {
	var engine, identity string
	err := s.QueryRow(ctx, `SELECT (SELECT any(engine) FROM system.databases WHERE name = currentDatabase()),
		(SELECT any(toString(uuid)) FROM system.tables WHERE database = currentDatabase() AND name = 'migration_rows')`).Scan(&engine, &identity)
	if err != nil {
		return err
	}
	s.awaitIdle(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if engine != "Replicated" || identity != cmp.Or(r.identity, identity) {
		return errors.New("it is not a replica of the database that Tieout started on: leave it out of the DSN, or restart Tieout if the database was made anew")
	}
	r.identity, s.identified = identity, identity != ""
	return nil
}

// end takes a session back, and returns its statement's error. After a failure, the next host is used.
func (r *replicas) end(s *session, err error) error {
	defer func() { <-r.slots }()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && s.host == r.current && !r.closed {
		r.idle = append(r.idle, s)
		return nil
	}
	if _ = s.Close(); err == nil {
		return nil
	}
	if s.host == r.current && !errors.Is(err, context.Canceled) {
		r.closeIdle()
		if !errors.Is(err, errConnectionGone) {
			r.current = (r.current + 1) % len(r.options.Addr)
		}
	}
	return fmt.Errorf("replica %s: %w", r.options.Addr[s.host], err)
}

func (r *replicas) closeIdle() {
	for _, s := range r.idle {
		_ = s.Close() // nothing is left to flush
	}
	r.idle = nil
}

func (r *replicas) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.closeIdle()
	return nil
}
