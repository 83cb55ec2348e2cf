package consumer

import (
	"context"
	"maps"
	"time"

	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

const (
	// tiePartition stands for the partition of the findings that the tier opens, so that no judge audits them.
	tiePartition = -1
	tiePause     = 200 * time.Millisecond
	// A frozen replica may have written since, so results are compared with the store now and then even if nothing changed.
	tieAuditEvery = time.Minute
	// tellEvery is how often the store is told how far the tie-out is, which signing asks.
	tellEvery = 2 * time.Second
)

// tier ties batches to payouts and deposits, beside the judges and on what they have stored.
// One replica runs it. A second does no harm: rows are versioned by the proven time.
type tier struct {
	*Pipeline
	prover *prover
	totals reconcile.Totals
	// mark is the server's time from which touches have yet to be read.
	mark time.Time
	// checkpoint is the server's time before which this run knows everything to be stored.
	checkpoint time.Time
	// seen holds the findings of the last run. One is shown or cleared only when two runs agree, with a
	// proof between them: the first may have met the judges half way through a report.
	seen      map[reconcile.Key]reconcile.Finding
	expiredOn reconcile.Date
	unsettled bool
	claiming  []reconcile.AccountID
	next      reconcile.Time
	// decided counts the decisions on matches that the last run knew of.
	decided uint64
	// told is the time that the store was last told everything is tied out until.
	told time.Time
}

func (p *Pipeline) runTier(ctx context.Context, prover *prover) {
	t := tier{Pipeline: p, prover: prover, totals: reconcile.Totals{}}
	defer p.metrics.tied.Set(0)
	for ctx.Err() == nil {
		var took time.Duration
		_ = p.Health.Retry(ctx, health.Task{Server: health.ClickHouse, Doing: "tying out batches"}, func() (err error) {
			took, err = t.run(ctx)
			return err
		})
		// A run reads whole batches, so it gets at most a fifth of the time.
		health.Sleep(ctx, max(tiePause, 4*took))
	}
}

func (t *tier) run(stop context.Context) (took time.Duration, err error) {
	ctx, cancel := lingering(stop)
	defer cancel()
	if t.checkpoint, err = t.Store.Checkpoint(ctx); err != nil {
		return 0, err
	}
	now, proven := t.prover.awaitStored(stop, t.Clock.Now())
	if !proven {
		return 0, nil
	}
	began := time.Now()
	if err := t.announceClaims(ctx); err != nil {
		return 0, err
	}
	withdrew, err := t.spreadWithdrawals(ctx)
	if err == nil && !withdrew {
		err = t.tieOut(ctx, now)
	}
	if err == nil && !withdrew && len(t.claiming) == 0 && !t.unsettled {
		err = t.tell(ctx, now)
		t.metrics.tied.Set(float64(now.Milli()) / 1000)
	}
	took = time.Since(began)
	if today := reconcile.DateOf(now.UTC()); err == nil && t.Policy.Retention > 0 && today > t.expiredOn {
		if err = t.Store.Expire(ctx, reconcile.DateOf(now.Add(-t.Policy.Retention).UTC())); err == nil {
			t.expiredOn = today
		}
	}
	return took, err
}

func (t *tier) tell(ctx context.Context, now reconcile.Time) error {
	if t.checkpoint.Sub(t.told) < tellEvery {
		return nil
	}
	mark := reconcile.TieMark{Until: t.checkpoint, CompanyZone: t.Policy.CompanyZone.String(), Retention: t.Policy.Retention}
	mark.TiedFrom, mark.WholeFrom = t.Policy.Horizon(now)
	t.told = t.checkpoint
	return t.Store.SaveTieMark(ctx, mark)
}

// lingering outlasts stop by a moment, since cancelling a query resets its connection.
func lingering(stop context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	forget := context.AfterFunc(stop, func() { time.AfterFunc(time.Second, cancel) })
	return ctx, func() {
		forget()
		cancel()
	}
}

func (t *tier) tieOut(ctx context.Context, now reconcile.Time) error {
	touched, err := t.Store.Touched(ctx, t.mark)
	if err != nil {
		return err
	}
	decided, err := t.Store.CountMatchDecisions(ctx)
	if err != nil {
		return err
	}
	if len(touched) > 0 || decided != t.decided || t.unsettled || now >= t.next {
		decisions, err := t.Store.Decisions(ctx, reconcile.VerbMatch, reconcile.VerbUnmatch)
		if err != nil {
			return err
		}
		if err := t.Store.SumBatches(ctx, touched, t.totals); err != nil {
			return err
		}
		tied := reconcile.TieOut(t.Policy, t.totals, t.Store.Movements(ctx, &err), reconcile.HandMatches(decisions), now)
		if err == nil {
			err = t.Store.SaveTies(ctx, &tied, now)
		}
		if err == nil {
			err = t.publish(ctx, tied.Findings, now)
		}
		if err != nil {
			return err
		}
		t.next, t.decided = min(tied.Deadline, now.Add(tieAuditEvery)), decided
	}
	t.mark = t.checkpoint
	return nil
}

func (t *tier) publish(ctx context.Context, found map[reconcile.Key]reconcile.Finding, now reconcile.Time) error {
	importing, err := t.Store.Importing(ctx, t.checkpoint, reconcile.ImportPatience)
	if err != nil {
		return err
	}
	visits, err := t.Store.Shown(ctx, []int32{tiePartition}, "", len(found)+1<<20)
	if err != nil {
		return err
	}
	shown := map[reconcile.Key][]reconcile.Published{}
	for key := range found {
		shown[key] = nil
	}
	for _, v := range visits {
		shown[v.Key] = append(shown[v.Key], *v.Shown)
	}

	batch, unsettled := reconcile.Batch{At: t.Clock.Now()}, false
	for key, before := range shown {
		finding, isOpen := found[key]
		switch {
		case len(before) == 1 && before[0].Finding == finding:
		case importing || t.seen == nil || t.seen[key] != finding:
			unsettled = true
		default:
			e := reconcile.Entry{Stored: reconcile.Stored{Key: key, Version: uint64(now)}, Partition: tiePartition}
			if isOpen {
				e.Findings = []reconcile.Finding{finding}
			}
			record := reconcile.Record{Open: before}
			e.Cleared = record.Publish(&e.Verdict, now, 0)
			e.Open = record.Open
			batch.Entries = append(batch.Entries, e)
		}
	}
	if err := t.Store.SaveFindings(ctx, &batch); err != nil {
		return err
	}
	for _, e := range batch.Entries {
		if len(e.Open) > len(shown[e.Key])-len(e.Cleared) {
			t.metrics.opened.WithLabelValues(e.Open[0].Kind.String()).Inc()
		}
	}
	t.seen, t.unsettled = maps.Clone(found), unsettled
	return nil
}
