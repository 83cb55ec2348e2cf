package service

import (
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/api"
	"github.com/tieout/tieout/internal/console"
	"github.com/tieout/tieout/internal/lane"
	"github.com/tieout/tieout/sink"
)

// ServeLocally takes every request to the API and the console for one user's, unless there are
// tokens or an issuer, or other machines can reach them. It is called before Run.
func (s *Service) ServeLocally(user string) {
	if s.listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		s.access.LocalUser = user
	}
}

// Access returns who may use the API and the console.
func (s *Service) Access() access.Config { return s.access }

// withAnalysts adds the API and the console to what a mux serves.
func (s *Service) withAnalysts(mux *http.ServeMux, guard *access.Guard) (_ http.Handler, release func(), err error) {
	var pools []*sink.DB
	release = func() {
		for _, pool := range pools {
			_ = pool.Close()
		}
	}
	// Each lane has connections of its own, so none can hold up another, or the judge.
	newLane := func(width, connections int, wait, limit time.Duration) *lane.Lane {
		d := s.Desk()
		if err == nil {
			d.DB, err = s.DB.Pool(connections, limit)
		}
		if err == nil {
			pools = append(pools, d.DB)
		}
		decisions := s.pipeline.Decisions()
		decisions.Store = d.DB
		d.Record = decisions.Record
		return lane.New(d, width, wait, limit+30*time.Second)
	}
	lanes := api.Lanes{
		// These two mostly wait, for a proof or for a provider.
		Advice:  newLane(256, 16, 2*time.Second, 5*time.Second),
		Checks:  newLane(64, 8, 2*time.Second, 5*time.Second),
		Queries: newLane(4, 12, 10*time.Second, time.Minute),
		Exports: newLane(2, 6, 2*time.Second, 10*time.Minute),
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	measured := s.measuring()
	forPrograms := api.New(api.Config{Lanes: lanes, Guard: guard, Log: s.pipeline.Log, Measured: measured})
	mux.Handle("/", measured("console", console.New(console.Config{Lanes: lanes, Guard: guard, Log: s.pipeline.Log})))
	// The API comes before the mux, which would tidy a reference's slashes and dots into another reference.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, api.Prefix) {
			forPrograms.ServeHTTP(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	}), release, nil
}

// measuring returns what counts and times a handler's requests, under a route's name.
func (s *Service) measuring() func(route string, handler http.Handler) http.Handler {
	requests := promauto.With(s.registry).NewCounterVec(prometheus.CounterOpts{
		Name: "tieout_http_requests_total", Help: "Requests to the API and the console, by route and status code.",
	}, []string{"route", "code"})
	seconds := promauto.With(s.registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "tieout_http_request_seconds", Help: "How long the API and the console took to answer.", Buckets: []float64{.01, .05, .1, .3, 1, 5, 30},
	}, []string{"route"})
	return func(route string, handler http.Handler) http.Handler {
		labels := prometheus.Labels{"route": route}
		requests.WithLabelValues(route, "200")
		return promhttp.InstrumentHandlerCounter(requests.MustCurryWith(labels), promhttp.InstrumentHandlerDuration(seconds.MustCurryWith(labels), handler))
	}
}
