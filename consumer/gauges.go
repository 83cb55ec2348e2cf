package consumer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

// These gauges describe the whole installation, so only the leader shows them.
var (
	findingLabels = []string{"provider", "currency", "age", "kind", "action"}

	openFindings = describe("tieout_open_findings", "Findings that are open.", findingLabels...)
	openAmount   = describe("tieout_open_findings_amount", "What they put at risk, in major units. A payment may have several kinds.", findingLabels...)
	openSince    = describe("tieout_open_findings_since_timestamp_seconds", "When the earliest of them opened or, of new ones, happened.", findingLabels...)
	atRisk       = describe("tieout_at_risk_amount", "Money at risk, in major units, counting each payment once.", "provider", "currency", "age")
	countedAt    = describe("tieout_findings_counted_timestamp_seconds", "When the open findings were counted.")
	latePayments = describe("tieout_late_report_payments", "Payments whose whole report is overdue.", "provider", "currency")
	lateAmount   = describe("tieout_late_report_amount", "What those payments amount to, in major units.", "provider", "currency")
	openOffset   = describe("tieout_open_transaction_offset", "Where a producer's open transaction starts. Nothing past it can be read.", "topic", "partition")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

type gauges []prometheus.Metric

func (g *gauges) add(desc *prometheus.Desc, value float64, labels ...string) {
	*g = append(*g, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...))
}

// snapshot is replaced as a whole, so that no scrape sees half of one.
type snapshot struct{ shown atomic.Pointer[gauges] }

// Describe implements prometheus.Collector.
func (*snapshot) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (s *snapshot) Collect(to chan<- prometheus.Metric) {
	if shown := s.shown.Load(); shown != nil {
		for _, gauge := range *shown {
			to <- gauge
		}
	}
}

// survey is a recurring reading of some gauges.
type survey struct {
	what string
	into *snapshot
	read func(context.Context) (gauges, error)
	// patience bounds both a reading and the pause after it.
	patience time.Duration
}

const surveyEvery = 10 * time.Second

func (p *prover) runSurveys(ctx context.Context) {
	var running sync.WaitGroup
	late := lateReports{Pipeline: p.Pipeline}
	for _, s := range []survey{
		{"open findings", &p.metrics.findings, p.countFindings, 2 * time.Minute},
		{"late reports", &p.metrics.lateReports, late.read, 30 * time.Minute},
		{"open transactions", &p.metrics.transactions, p.findOpenTransactions, surveyEvery},
	} {
		running.Go(func() { p.runSurvey(ctx, s) })
	}
	running.Wait()
}

// runSurvey shows nothing that it cannot vouch for. A failure leaves the replica ready, since its work goes on.
func (p *Pipeline) runSurvey(stop context.Context, s survey) {
	defer s.into.shown.Store(nil)
	ctx, cancel := lingering(stop)
	defer cancel()
	for failing := false; ; {
		began := time.Now()
		limited, cancel := context.WithTimeout(ctx, s.patience)
		found, err := s.read(limited)
		cancel()
		// A slow reading gets at most a twentieth of the time.
		pause := min(max(surveyEvery, 20*time.Since(began)), s.patience)
		if err != nil {
			if found, pause = nil, surveyEvery; !failing && stop.Err() == nil {
				p.Log.Warn("gauges are missing", "of", s.what, "error", err)
			}
		}
		failing = err != nil
		if s.into.shown.Store(&found); !health.Sleep(stop, pause) {
			return
		}
	}
}

func (p *prover) countFindings(ctx context.Context) (found gauges, err error) {
	// Findings open at the proven time. By the wall clock, those of a Tieout that is behind would never be new.
	p.mu.Lock()
	now := cmp.Or(p.storedUntil, p.Clock.Now())
	p.mu.Unlock()
	providers := slices.Collect(maps.Keys(p.Policy.Providers))
	counts, err := p.Store.CountFindings(ctx, now, providers)
	if err != nil {
		return nil, err
	}
	for _, c := range counts {
		labels := []string{c.Provider, c.Currency, string(c.Age), c.Kind, c.Action}
		found.add(openFindings, float64(c.Count), labels...)
		found.add(openAmount, c.Amount, labels...)
		found.add(openSince, float64(c.Since.Unix()), labels...)
	}
	sums, err := p.Store.SumAtRisk(ctx, now, providers)
	for _, sum := range sums {
		found.add(atRisk, sum.Amount, sum.Provider, sum.Currency, string(sum.Age))
	}
	found.add(countedAt, float64(time.Now().Unix()))
	return found, err
}

// lateReports has to read every payment, and does so only when the missing settlements have changed.
type lateReports struct {
	*Pipeline
	// digests are those of the last two readings. Findings are stored before their payments, so the first may be too early.
	digests [2]uint64
	found   gauges
}

func (l *lateReports) read(ctx context.Context) (gauges, error) {
	digest, err := l.Store.OverdueDigest(ctx)
	if err != nil || digest == 0 {
		return nil, err
	}
	if l.digests == [2]uint64{digest, digest} {
		return l.found, nil
	}
	reports, err := l.Store.LateReports(ctx)
	if err != nil {
		return nil, err
	}
	payments, amounts := map[[2]string]float64{}, map[[2]string]float64{}
	for _, report := range reports {
		labels := [2]string{providerLabel(l.Policy, report.Provider), report.Currency.String()}
		payments[labels] += float64(report.Payments)
		amounts[labels] += majorUnits(reconcile.Money{Amount: report.Amount, Currency: report.Currency})
	}
	l.digests, l.found = [2]uint64{l.digests[1], digest}, nil
	for labels := range payments {
		l.found.add(latePayments, payments[labels], labels[:]...)
		l.found.add(lateAmount, amounts[labels], labels[:]...)
	}
	return l.found, nil
}

// findOpenTransactions reads the ends first, so that a plain write between the two questions is not taken for one.
func (p *prover) findOpenTransactions(ctx context.Context) (found gauges, err error) {
	ends, err := listedOffsets(p.admin.ListEndOffsets(ctx, p.Names.Inputs()...))
	if err != nil {
		return nil, err
	}
	stable, err := listedOffsets(p.admin.ListCommittedOffsets(ctx, p.Names.Inputs()...))
	for where, offset := range stable {
		if offset < ends[where] {
			found.add(openOffset, float64(offset), where.topic, strconv.Itoa(int(where.partition)))
		}
	}
	return found, err
}
