// Package doctor examines a deployment with the service's own settings and code. It changes nothing.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/sink"
)

// Level says how much a result matters.
type Level string

// The levels.
const (
	OK   Level = "ok"
	Note Level = "note"
	// Skipped is for a check that another's failure stands in the way of.
	Skipped Level = "skip"
	// Warning is for what works today and may not tomorrow, or may well be meant.
	Warning Level = "warn"
	// Failure is for what keeps the service from starting, or from being right.
	Failure Level = "fail"
)

// Area is a heading of the report.
type Area string

const (
	inSettings   Area = "Settings"
	inKafka      Area = "Kafka"
	inClickHouse Area = "ClickHouse"
	inProgress   Area = "Progress"
	inRecords    Area = "Records"
	inReferences Area = "References"
	inProviders  Area = "Providers"
	inCoverage   Area = "Inactive checks"
)

var areas = []Area{inSettings, inKafka, inClickHouse, inProgress, inRecords, inReferences, inProviders, inCoverage}

// Result is the outcome of one check. Its texts hold no secret or card number, but may hold any character.
type Result struct {
	Area  Area   `json:"area"`
	Level Level  `json:"level"`
	Says  string `json:"says"`
	// Fix is empty where nothing is wrong, or where Says is the service's own error, which ends with the fix.
	Fix string `json:"fix"`
}

// Options bound an examination.
type Options struct {
	// Sample is how many records of each topic are read.
	Sample  int64
	Timeout time.Duration
	// Environment is searched for misspelled settings.
	Environment []string
}

// exam is one examination. Each round's checks run at once, and use what earlier rounds found.
type exam struct {
	Options
	settings settings.Settings
	pipeline *consumer.Pipeline
	// policy has no Policy if the file could not be read.
	policy policyfile.File
	sample *sample
	checks []*notes
}

// Examine returns within the timeout, whatever the servers do.
func Examine(ctx context.Context, s settings.Settings, o Options) []Result {
	quiet := slog.New(slog.DiscardHandler)
	e := &exam{Options: o, settings: s, pipeline: &consumer.Pipeline{Health: health.NewMonitor(quiet, prometheus.NewRegistry())}}
	e.checkSettings(e.notes(inSettings))
	e.sample = newSample(e.policy.Policy)

	connecting := e.round(ctx)
	kafka := start(connecting, inKafka, "checking Kafka", e.checkKafka)
	store := start(connecting, inClickHouse, "checking ClickHouse", e.checkClickHouse)
	schemas := start(connecting, inRecords, "asking the schema registry", e.checkRegistry)
	connecting.start(inSettings, "asking the OpenID Connect issuer", e.checkAccess)
	e.startLookups(connecting)
	e.startSources(connecting)
	connecting.wait()
	defer kafka.close()
	defer store.close()
	e.pipeline.Schemas = *schemas

	reading := e.round(ctx)
	isInstalled := start(reading, inProgress, "reading the groups' offsets", func(ctx context.Context, n *notes) bool {
		return e.checkProgress(ctx, n, *kafka, *store)
	})
	e.startSamples(reading, *kafka)
	e.startFeeds(reading, store.db)
	reading.wait()

	var history *sink.DB
	if *isInstalled {
		history = store.db
	}
	if comparing := e.round(ctx); e.policy.Policy != nil {
		comparing.start(inReferences, "looking up stored payments", func(ctx context.Context, n *notes) { e.checkReferences(ctx, n, history) })
		comparing.start(inCoverage, "reading coverage", func(ctx context.Context, n *notes) { e.listInactive(ctx, n, history) })
		comparing.wait()
	}
	e.listWebhooks(e.notes(inProviders))
	return e.results()
}

func (e *exam) results() (all []Result) {
	for _, n := range e.checks {
		n.mu.Lock()
		all = append(all, n.results...)
		n.mu.Unlock()
	}
	slices.SortStableFunc(all, func(a, b Result) int { return cmp.Compare(slices.Index(areas, a.Area), slices.Index(areas, b.Area)) })
	return all
}

// notes takes the results of one check, which may outlive its round.
type notes struct {
	area    Area
	secrets decode.Secrets

	mu      sync.Mutex
	results []Result
}

func (e *exam) notes(area Area) *notes {
	n := &notes{area: area, secrets: e.settings.Secrets()}
	e.checks = append(e.checks, n)
	return n
}

// add hides secrets in errors alone: a password such as "tieout" must not blot out the names of topics.
func (n *notes) add(level Level, fix, format string, args ...any) {
	for i, arg := range args {
		if err, isError := arg.(error); isError {
			args[i] = n.secrets.HideIn(err)
		}
	}
	const longest = 1000
	n.mu.Lock()
	defer n.mu.Unlock()
	n.results = append(n.results, Result{n.area, level, decode.Excerpt(fmt.Sprintf(format, args...), longest), decode.Excerpt(fix, longest)})
}

func (n *notes) ok(format string, args ...any)   { n.add(OK, "", format, args...) }
func (n *notes) note(format string, args ...any) { n.add(Note, "", format, args...) }
func (n *notes) skip(format string, args ...any) { n.add(Skipped, "", format, args...) }

// refuse reports an error with which the service would refuse to start.
func (n *notes) refuse(err error) { n.add(Failure, "", "%v", err) }
