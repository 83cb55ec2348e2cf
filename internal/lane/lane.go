// Package lane bounds how many requests of one sort are at work, and for how long.
package lane

import (
	"context"
	"net/http"
	"time"

	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/desk"
)

// Lane is shared by the handlers that it wraps.
type Lane struct {
	// Desk has the lane's own connections.
	Desk        *desk.Desk
	slots       chan struct{}
	wait, limit time.Duration
}

// New returns a lane for so many requests at once. Each may wait for its turn, and then has until the limit.
func New(d *desk.Desk, width int, wait, limit time.Duration) *Lane {
	return &Lane{d, make(chan struct{}, width), wait, limit}
}

// Wrap gives next a context that does not end when the client hangs up, since cancelling a query resets its connection.
// It has no deadline either, which the driver would put in place of the limit that ClickHouse keeps by itself.
func (l *Lane) Wrap(next http.Handler, refuse access.Refuse) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case l.slots <- struct{}{}:
			defer func() { <-l.slots }()
		case <-r.Context().Done():
			refuse(w, r, http.StatusRequestTimeout, "the client hung up before its turn")
			return
		case <-time.After(l.wait):
			w.Header().Set("Retry-After", "5")
			refuse(w, r, http.StatusServiceUnavailable, "too many requests of this sort are at work: try again")
			return
		}
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		defer cancel()
		defer time.AfterFunc(l.limit, cancel).Stop()
		next.ServeHTTP(impatientWriter{w}, r.WithContext(ctx))
	})
}

// stall is how long a client that has stopped reading may keep its place.
const stall = 30 * time.Second

type impatientWriter struct{ http.ResponseWriter }

func (w impatientWriter) Write(b []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(stall)) // the write would fail too
	return w.ResponseWriter.Write(b)
}

func (w impatientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
