package main

import (
	"context"
	"net"
	"strings"
	"sync"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/tieout/tieout/internal/embedded"
	"github.com/tieout/tieout/internal/testbed"
)

// clickHouse is the embedded engine, which is started again whenever it ends.
type clickHouse struct {
	disk  *disk
	relay net.Listener
	// proxy is for the replicas. It leads to the relay, which spares the engine the resets.
	proxy   *proxy
	conn    clickhouse.Conn
	dsn     func(addr string) string
	keeping sync.WaitGroup
	stop    context.CancelFunc

	// mu is held while the server is down.
	mu     sync.Mutex
	server *embedded.ClickHouse
}

func (c *clickHouse) open(ctx context.Context, dir string) (err error) {
	if c.disk, err = mountDisk(dir); err != nil {
		return err
	}
	ports := freePorts(2)
	if c.server, err = embedded.StartClickHouse(ctx, embedded.ClickHouseOptions{Dir: dir, Port: ports[0], HTTPPort: ports[1]}); err != nil {
		return err
	}
	direct, directAddr := c.server.DSN("tieout"), c.server.Addr()
	c.dsn = func(addr string) string { return strings.Replace(direct, directAddr, addr, 1) }
	ctx, c.stop = context.WithCancel(ctx)
	c.keeping.Go(func() { c.keepUp(ctx) })

	if c.relay, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return err
	}
	go testbed.Relay(c.relay, directAddr)
	if c.proxy, err = startProxy(c.relay.Addr().String()); err != nil {
		return err
	}
	options, err := clickhouse.ParseDSN(c.dsn(c.relay.Addr().String()))
	if err == nil {
		c.conn, err = clickhouse.Open(options)
	}
	return err
}

func (c *clickHouse) keepUp(ctx context.Context) {
	for ctx.Err() == nil {
		c.mu.Lock()
		select {
		case <-c.server.Exited():
			say("ClickHouse has ended by itself")
			_ = c.restart(ctx) // it is tried again
		default:
		}
		exited := c.server.Exited()
		c.mu.Unlock()
		select {
		case <-exited:
		case <-ctx.Done():
		}
	}
}

func (c *clickHouse) restart(ctx context.Context) error {
	return retry(ctx, "starting ClickHouse", func() error {
		server, err := c.server.Restart(ctx)
		if err == nil {
			c.server = server
		}
		return err
	})
}

// killedDuring ends the server with SIGKILL, and starts it again after meanwhile.
func (c *clickHouse) killedDuring(ctx context.Context, meanwhile func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.server.Close(); err != nil {
		return err
	}
	meanwhile()
	return c.restart(ctx)
}

// number runs a query that gives one UInt64.
func (c *clickHouse) number(ctx context.Context, query string) (n uint64, err error) {
	err = retry(ctx, query, func() error { return c.conn.QueryRow(ctx, query).Scan(&n) })
	return n, err
}

func (c *clickHouse) close() {
	if c.conn != nil {
		_ = c.conn.Close()
	}
	if c.proxy != nil {
		c.proxy.close()
	}
	if c.relay != nil {
		_ = c.relay.Close()
	}
	if c.server != nil {
		c.stop()
		c.keeping.Wait()
		_ = c.server.Close()
	}
	if c.disk != nil {
		c.disk.unmount()
	}
}
