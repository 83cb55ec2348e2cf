package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

// store is what the first round learns of ClickHouse.
type store struct {
	// isKnown means that db can be believed: it is nil only if there are no tables yet.
	isKnown bool
	db      *sink.DB
}

func (s *store) close() {
	if s.db != nil {
		_ = s.db.Close() // nothing was written
	}
}

func (e *exam) checkClickHouse(ctx context.Context, n *notes) store {
	if e.settings.ClickHouseDSN == "" {
		n.skip("its settings are wrong")
		return store{}
	}
	server, err := service.OnClickHouse(ctx, e.settings, sink.Survey)
	if err != nil {
		n.refuse(err)
		return store{}
	}
	n.ok("version %s answered, as %s", server.Version, server.Topology)
	checkGrants(ctx, n, server)
	checkHosts(ctx, n, server)
	if server.Topology == sink.Replicated && server.Replicas == 2 {
		n.add(Warning, "add a third replica", "a write needs both of the 2 replicas, so Tieout waits while either is down")
	}
	if !server.HasDatabase {
		n.note("database %s does not exist, or is hidden from this user, and the service will create it", server.Database)
		return store{isKnown: true}
	}
	return checkTables(ctx, n, server)
}

func checkGrants(ctx context.Context, n *notes, server *sink.Server) {
	missing, err := server.MissingGrants(ctx)
	for _, grant := range missing {
		n.add(Failure, fmt.Sprintf("GRANT %s TO %s", grant, sink.Identifier(server.User)), "%s is missing, and is needed for %s", grant, grant.For)
	}
	if err != nil {
		n.add(Warning, "compare SHOW GRANTS with docs/permissions.md", "the grants cannot be checked: %v", err)
	} else if len(missing) == 0 {
		n.ok("the user has every grant that the service needs")
	}
}

// checkHosts asks each by itself, since the service would pass over one that is down.
func checkHosts(ctx context.Context, n *notes, server *sink.Server) {
	const tolerated = 5 * time.Second
	var asking sync.WaitGroup
	leads, errs := make([]time.Duration, len(server.Hosts)), make([]error, len(server.Hosts))
	for i, host := range server.Hosts {
		asking.Go(func() { leads[i], errs[i] = tryHost(ctx, server.Only(host)) })
	}
	asking.Wait()
	var known []time.Duration
	for i, host := range server.Hosts {
		if errs[i] != nil {
			n.add(Warning, "mend it, or leave it out of TIEOUT_CLICKHOUSE_DSN", "host %s cannot be used: %v", host, errs[i])
			continue
		}
		if known = append(known, leads[i]); leads[i].Abs() > tolerated {
			n.add(Warning, "run NTP on both", "the clocks of %s and this machine differ by %s, and findings wait for the slower", host, words.Duration(leads[i].Abs()))
		}
	}
	if len(known) > 1 && slices.Max(known)-slices.Min(known) > sink.MaxSkew {
		n.add(Failure, "run NTP on each", "the replicas' clocks differ by %s, and past %s a change to a batch can be missed", words.Duration(slices.Max(known)-slices.Min(known)), sink.MaxSkew)
	}
}

// tryHost returns its clock's lead. A replica must also be able to catch up, which reading the migrations has it do.
func tryHost(ctx context.Context, host *sink.Server) (time.Duration, error) {
	lead, err := host.ClockLead(ctx)
	if err != nil || host.Topology != sink.Replicated {
		return lead, err
	}
	db, err := host.Connect()
	if err != nil {
		return lead, err
	}
	_, _, err = db.Migrations(ctx)
	return lead, errors.Join(err, db.Close())
}

func checkTables(ctx context.Context, n *notes, server *sink.Server) store {
	db, err := server.Connect()
	if err != nil {
		n.refuse(err)
		return store{}
	}
	switch applied, pending, err := db.Migrations(ctx); {
	case errors.Is(err, reconcile.ErrNewerFormat), errors.Is(err, sink.ErrUnsafe):
		n.refuse(err)
	case err != nil:
		n.add(Failure, "mend what is reported above, or see the server's log", "the tables cannot be read: %v", err)
	case applied == 0:
		n.note("database %s has no tables, and the service will create them", server.Database)
		_ = db.Close()
		return store{isKnown: true}
	case pending > 0:
		n.note("the service will apply %s to database %s", words.Counted(pending, "migration"), server.Database)
	default:
		n.ok("the tables of database %s are up to date", server.Database)
		return store{true, db}
	}
	_ = db.Close()
	return store{}
}
