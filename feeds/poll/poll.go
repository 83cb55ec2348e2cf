// Package poll pulls a provider's paged feed, from a durable cursor.
package poll

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/tieout/tieout/feeds/call"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

// Feed is one provider account's feed.
type Feed struct {
	Account reconcile.AccountID
	API     *call.API
	// Request has the placeholder {cursor}, which is Start for the first page.
	Request call.Request
	Start   string
	Mapping *mapping.Mapping
	// Cursor gives the next page's cursor. More says whether to ask for it at
	// once; without it, a new cursor does. Error, if set, holds for an error that comes with HTTP 200.
	Cursor, More, Error *mapping.Expression
	Every, Timeout      time.Duration
	// Rate is in pages a second.
	Rate float64
}

// positionIn returns where to read on from. A feed whose start has been changed begins anew.
func (f Feed) positionIn(stored map[reconcile.AccountID]reconcile.FeedPosition) reconcile.FeedPosition {
	if position, known := stored[f.Account]; known && position.Start == f.Start {
		return position
	}
	return reconcile.FeedPosition{Start: f.Start, Cursor: f.Start}
}

// Config is what a Poller works with.
type Config struct {
	Policy *reconcile.Policy
	// Publish returns once the events and rejects are durable.
	Publish func(context.Context, []reconcile.Event, []reconcile.Rejected) error
	// Load and Save wait out outages, and fail only once their context ends.
	Load     func(context.Context) (map[reconcile.AccountID]reconcile.FeedPosition, error)
	Save     func(context.Context, reconcile.AccountID, reconcile.FeedPosition) error
	Now      func() reconcile.Time
	Log      *slog.Logger
	Registry prometheus.Registerer
}

// Poller pulls feeds. A page that is read twice changes nothing, so two may run at once.
type Poller struct {
	Config
	pages    *prometheus.CounterVec
	caughtUp *prometheus.GaugeVec
}

// New returns a Poller.
func New(config Config) *Poller {
	metrics, account := promauto.With(config.Registry), []string{"provider", "account"}
	return &Poller{
		Config: config,
		pages: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "tieout_feed_pages_total", Help: "Requests for a page of a provider's feed, by result: read, refused or error.",
		}, append(account, "result")),
		caughtUp: metrics.NewGaugeVec(prometheus.GaugeOpts{
			Name: "tieout_feed_read_timestamp_seconds", Help: "When this replica last read a provider's feed to its end.",
		}, account),
	}
}

const (
	// A page that takes longer than slowPage is the provider's trouble, and must not hold the clock.
	slowPage = 2 * time.Second
	// slack covers the time that it takes to say so.
	slack = 2 * slowPage

	firstBackoff, longestBackoff = 2 * time.Second, 30 * time.Second
)

// Run pulls a feed until ctx ends.
func (p *Poller) Run(ctx context.Context, feed Feed) {
	positions, err := p.Load(ctx)
	position := feed.positionIn(positions)
	vouch := func(d time.Duration) { position.VouchedUntil = p.Now().Add(d + slack) }
	labels := prometheus.Labels{"provider": feed.Account.Provider, "account": feed.Account.Account}
	pages := p.pages.MustCurryWith(labels)
	for _, result := range []string{"read", "refused", "error"} {
		pages.WithLabelValues(result)
	}
	// Another replica may take the feed over, and a time left standing here would look like an outage.
	defer p.caughtUp.Delete(labels)
	limiter := rate.NewLimiter(rate.Limit(feed.Rate), 1)

	largest := 0
	for backoff := firstBackoff; err == nil && limiter.Wait(ctx) == nil; {
		pg := p.fetchPatiently(ctx, feed, position.Cursor, func() {
			vouch(feed.Timeout)
			_ = p.Save(ctx, feed.Account, position)
		})
		var pause time.Duration
		switch {
		case ctx.Err() != nil:
			return
		case pg.err != nil:
			pages.WithLabelValues(call.Failure(pg.err)).Inc()
			if backoff == firstBackoff {
				p.Log.Warn("a feed cannot be read", "provider", feed.Account.Provider, "account", feed.Account.Account, "error", pg.err)
			}
			slowDown, _ := errors.AsType[call.SlowDownError](pg.err)
			pause, backoff = max(slowDown.For, backoff*3/4+rand.N(backoff/2)), min(2*backoff, longestBackoff)
		case p.Publish(ctx, pg.events, pg.rejected) != nil:
			return
		default:
			pages.WithLabelValues("read").Inc()
			if position.Cursor, backoff = pg.next, firstBackoff; !pg.more {
				pause = feed.Every
				p.caughtUp.With(labels).SetToCurrentTime()
			}
		}
		// A busy feed with no sign of its end may never give an empty page, but it gives short ones.
		if largest = max(largest, pg.rows); pause > 0 || pg.rows == 0 || feed.More == nil && pg.rows < largest {
			vouch(pause)
		}
		err = p.Save(ctx, feed.Account, position)
		health.Sleep(ctx, pause)
	}
}

// fetchPatiently fetches a page, and calls slow if that takes long.
func (p *Poller) fetchPatiently(ctx context.Context, feed Feed, cursor string, slow func()) page {
	fetched := make(chan page, 1)
	go func() { fetched <- p.fetch(ctx, feed, cursor) }()
	select {
	case pg := <-fetched:
		return pg
	case <-time.After(slowPage):
		slow()
		return <-fetched
	}
}
