// Package pull fetches the files that arrive in an S3 bucket or an SFTP folder. It only ever reads them.
package pull

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tieout/tieout/internal/health"
)

// Config is what a Puller works with. Its functions are called from every Run.
type Config struct {
	// Import reads and publishes one file. With no error the file is dealt with, even if it had
	// rejects; an error means try later. If again is true, the file is remembered only in memory,
	// and so is read once more after a restart, when its settings may have been mended.
	Import func(ctx context.Context, source *Source, name string, content io.ReaderAt, size int64) (again bool, err error)
	// Pulled gives the version of each file that SavePulled was told of, by name. It is asked as a Run starts.
	Pulled     func(ctx context.Context, source string) (map[string]string, error)
	SavePulled func(ctx context.Context, source, name, version string) error
	// CaughtUp is called once in a Run, when its first pass has dealt with everything
	// that was waiting, or the source is failing. It is not called if ctx ends first.
	CaughtUp func(source *Source)
	Log      *slog.Logger
	Registry prometheus.Registerer
}

// Puller pulls sources. A file that is read twice changes nothing, so two may run at once.
type Puller struct {
	Config
	files, errors *prometheus.CounterVec
	listed        *prometheus.GaugeVec

	mu sync.Mutex
	// untilRestart holds the versions that Import wants again. It outlives a Run.
	untilRestart map[fileID]string
}

type fileID struct{ source, name string }

// New returns a Puller.
func New(config Config) *Puller {
	metrics, source := promauto.With(config.Registry), []string{"source"}
	return &Puller{
		Config: config, untilRestart: map[fileID]string{},
		files: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "tieout_source_files_total", Help: "Files fetched from a source and read.",
		}, source),
		errors: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "tieout_source_errors_total", Help: "Failures to list a source, or to fetch or record a file. Each is tried again.",
		}, source),
		listed: metrics.NewGaugeVec(prometheus.GaugeOpts{
			Name: "tieout_source_last_listed_timestamp_seconds", Help: "When this replica last listed the whole of a source.",
		}, source),
	}
}

const (
	storePause = 2 * time.Second
	// A source that is seldom looked at is tried again sooner after a failure,
	// though not so soon that a wrong password gets the account locked at once.
	longestPauseAfterFailure = 5 * time.Minute
)

// Run pulls a source until ctx ends. It may be called again later.
func (p *Puller) Run(ctx context.Context, source Source) {
	r := &run{
		puller: p, source: &source, remote: newRemote(&source), log: p.Log.With("source", source.Name),
		files: p.files.WithLabelValues(source.Name), errors: p.errors.WithLabelValues(source.Name),
		caughtUp: sync.OnceFunc(func() { p.CaughtUp(&source) }),
		pulled:   map[string]string{}, unsaved: map[string]string{}, failing: map[task]string{},
	}
	// Another replica may take the source over, and a time left standing here would look like an outage.
	defer p.listed.DeleteLabelValues(source.Name)
	for r.load(ctx) != nil {
		if !health.Sleep(ctx, min(source.Every, storePause)) {
			return
		}
	}
	for {
		if r.pass(ctx); ctx.Err() != nil {
			return
		}
		r.caughtUp()
		pause := source.Every
		if len(r.failing) > 0 {
			pause = min(pause, longestPauseAfterFailure)
		}
		if !health.Sleep(ctx, pause) {
			return
		}
	}
}

func (p *Puller) rememberUntilRestart(source string, file File) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.untilRestart[fileID{source, file.Name}] = file.Version
}

func (p *Puller) remembers(source string, file File) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.untilRestart[fileID{source, file.Name}] == file.Version
}
