package lane_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tieout/tieout/internal/lane"
)

func TestWorkOutlastsItsClientButNotTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		worked := make(chan time.Duration, 2)
		handler := lane.New(nil, 1, time.Second, time.Minute).Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			began := time.Now()
			<-r.Context().Done()
			worked <- time.Since(began)
		}), func(w http.ResponseWriter, _ *http.Request, status int, _ string) { w.WriteHeader(status) })
		serve := func(ctx context.Context) int {
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
			return w.Code
		}

		client, hangUp := context.WithCancel(t.Context())
		go serve(client)
		synctest.Wait()
		hangUp()
		if status := serve(t.Context()); status != http.StatusServiceUnavailable {
			t.Errorf("a second request got %d", status)
		}
		if took := <-worked; took != time.Minute {
			t.Errorf("the work was ended after %v", took)
		}
		if status := serve(t.Context()); status != http.StatusOK {
			t.Errorf("the next request got %d", status)
		}
	})
}
