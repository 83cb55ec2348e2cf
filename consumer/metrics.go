package consumer

import (
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tieout/tieout/consumer/judge"
	"github.com/tieout/tieout/reconcile"
)

type metrics struct {
	events, opened, slowCalls          *prometheus.CounterVec
	rejected, filtered, judged, loaded prometheus.Counter
	clock, tied, partitions, rejudging prometheus.Gauge
	published                          prometheus.Gauge
	stopped                            *prometheus.GaugeVec
	stepSeconds                        prometheus.Histogram

	flow                                flowCounters
	findings, lateReports, transactions snapshot

	judgedUntil reconcile.Time
}

func newMetrics(registry prometheus.Registerer, policy *reconcile.Policy) *metrics {
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	counters := func(name, help, label string, values []string) *prometheus.CounterVec {
		vec := with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		for _, value := range values {
			vec.WithLabelValues(value)
		}
		return vec
	}
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	m := &metrics{
		events:   counters("tieout_events_total", "Events read, repeats included.", "type", reconcile.EventTypes),
		opened:   counters("tieout_findings_opened_total", "Findings that this replica opened.", "kind", reconcile.Kinds),
		rejected: counter("tieout_rejected_total", "Records that could not be read."),
		filtered: counter("tieout_filtered_total", "Records that their mapping made no event of."),
		slowCalls: with.NewCounterVec(prometheus.CounterOpts{
			Name: "tieout_slow_calls_total", Help: "Calls to providers that took over five seconds: a payment, or Tieout's status_check.",
		}, []string{"provider", "call"}),
		judged:    counter("tieout_cases_judged_total", "Cases judged and stored."),
		loaded:    counter("tieout_cache_misses_total", "Cases that had to be looked for in ClickHouse."),
		clock:     gauge("tieout_clock_timestamp_seconds", "The proven time: all input published before it has been judged."),
		tied:      gauge("tieout_tied_timestamp_seconds", "The proven time up to which batches and deposits are tied out, on the replica that does so."),
		published: gauge("tieout_findings_published_timestamp_seconds", "The time up to which changes to findings are in the findings topic, on the replica that publishes them."),
		stopped: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "tieout_topic_stopped", Help: "1 while a topic is not read, because it lost records before they were.",
		}, []string{"topic"}),
		flow:       newFlowCounters(registry, policy),
		rejudging:  gauge("tieout_rejudging", "1 while stored payments are judged again for a change of policy or coverage."),
		partitions: gauge("tieout_partitions_owned", "Partitions of the facts topic that this replica judges."),
		stepSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "tieout_step_duration_seconds", Help: "Time to load, judge and store one batch of cases.",
		}),
	}
	m.slowCalls.WithLabelValues(reconcile.OtherProvider, "payment")
	registry.MustRegister(&m.findings, &m.lateReports, &m.transactions)

	limits := with.NewGaugeVec(prometheus.GaugeOpts{
		Name: "tieout_page_above_amount", Help: "The policy's limit on money at risk at one provider, in major units.",
	}, []string{"currency"})
	for currency, minor := range policy.PageAbove {
		limits.WithLabelValues(currency.String()).Set(majorUnits(reconcile.Money{Amount: reconcile.Minor(minor), Currency: currency}))
	}
	return m
}

func (m *metrics) observeStep(stats judge.Stats, took time.Duration) {
	m.judged.Add(float64(stats.Cases))
	m.loaded.Add(float64(stats.Loaded))
	m.stepSeconds.Observe(took.Seconds())
	for _, kind := range stats.Opened {
		m.opened.WithLabelValues(kind.String()).Inc()
	}
}

func majorUnits(m reconcile.Money) float64 {
	amount, _ := strconv.ParseFloat(m.Decimal(), 64)
	return amount
}

// providerLabel keeps labels bounded, whatever providers the input names.
func providerLabel(policy *reconcile.Policy, provider string) string {
	if _, listed := policy.Providers[provider]; !listed {
		return reconcile.OtherProvider
	}
	return strings.Clone(provider)
}

func (m *metrics) observeProgress(judgedUntil reconcile.Time, rejudging bool) {
	if rejudging {
		m.rejudging.Set(1)
	} else {
		m.rejudging.Set(0)
	}
	m.judgedUntil = max(m.judgedUntil, judgedUntil)
	m.clock.Set(float64(m.judgedUntil.Milli()) / 1000)
}
