package poll

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/call"
	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/reconcile"
)

type page struct {
	events   []reconcile.Event
	rejected []reconcile.Rejected
	next     string
	more     bool
	rows     int
	// err means that the page was not read, and the cursor must not move.
	err error
}

// Try reads the page that the service would read next, and keeps nothing.
func Try(ctx context.Context, policy *reconcile.Policy, feed Feed, stored map[reconcile.AccountID]reconcile.FeedPosition) ([]reconcile.Event, []reconcile.Rejected, error) {
	p := Poller{Config: Config{Policy: policy, Now: func() reconcile.Time { return reconcile.TimeOf(time.Now()) }}}
	pg := p.fetch(ctx, feed, feed.positionIn(stored).Cursor)
	return pg.events, pg.rejected, pg.err
}

func (p *Poller) fetch(ctx context.Context, feed Feed, cursor string) page {
	ctx, cancel := context.WithTimeout(ctx, feed.Timeout)
	defer cancel()
	answer, err := feed.API.Do(ctx, feed.Request, call.Values{"cursor": cursor}, call.Unauthorised)
	if err != nil {
		return page{err: err}
	}
	if !answer.OK() {
		return page{err: answer.Refusal()}
	}
	pg, err := p.read(feed, answer, cursor)
	if err != nil {
		return page{err: answer.RedactError(err)}
	}
	return pg
}

func (p *Poller) read(feed Feed, answer call.Answer, cursor string) (pg page, err error) {
	scope := answer.Scope()
	if feed.Error != nil {
		if failed, err := scope.Holds(feed.Error); err != nil {
			return pg, fmt.Errorf("error: %s %w", feed.Error, err)
		} else if failed {
			return pg, answer.Refusal()
		}
	}
	next, err := scope.Text(feed.Cursor)
	if err != nil {
		return pg, fmt.Errorf("cursor: %s %w", feed.Cursor, err)
	}
	// The last page may give no cursor. It is then read again, with whatever has been added to it.
	pg.next = strings.Clone(cmp.Or(next, cursor))
	if pg.more = pg.next != cursor; feed.More != nil {
		more, err := scope.Holds(feed.More)
		if err != nil {
			return pg, fmt.Errorf("more: %s %w", feed.More, err)
		}
		if more && !pg.more {
			return pg, fmt.Errorf("there is more, and the cursor %s has not moved", feed.Cursor)
		}
		pg.more = more
	}

	reader := mapping.Reader{
		Decoder: decode.ForAccount(p.Policy, feed.Account), Mapping: feed.Mapping,
		Event: func(e *reconcile.Event) {
			e.Origin.Source = reconcile.SourceFeed
			pg.events = append(pg.events, *e)
		},
		RejectedItem: func(item mapping.Value, reason error) {
			row, _ := json.Marshal(item) // it came from JSON
			pg.rejected = append(pg.rejected, reconcile.Rejected{
				Origin: reconcile.OriginByContent("feed:"+feed.Account.String(), row),
				Reason: answer.Redact(reason.Error()), Payload: decode.KeptPayload([]byte(answer.Redact(string(row)))),
			})
		},
	}
	err = reader.ReadValue(answer.Body, p.Now().UTC())
	// Some cursors, such as times, move even when there is nothing new.
	pg.rows = reader.Items
	pg.more = pg.more && (pg.rows > 0 || feed.More != nil)
	return pg, err
}
