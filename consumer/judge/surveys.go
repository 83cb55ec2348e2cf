package judge

import (
	"context"
	"time"

	"github.com/tieout/tieout/reconcile"
)

const (
	// The agenda reaches this far past the clock, and is refilled half way.
	lookAhead = 2 * time.Minute
	// Checks that did not fit drain at a provider's pace, so they are looked for at leisure.
	refillPause      = 10 * time.Second
	checksPerAccount = 20_000
	// stretchSize is how many payments one search for outdated verdicts reads, so that none holds up the deadlines.
	stretchSize = 1_000_000
	// Audits start often, when a frozen owner is likeliest to wake, and slow down.
	firstAuditPause, longestAuditPause = 30 * time.Second, 10 * time.Minute
)

// surveys searches the store for cases that need judging although no message
// has come for them. One search runs at a time, beside the steps.
type surveys struct {
	// results carries the work that a finished search leaves for the Judge's own goroutine.
	results chan func() error
	cancel  context.CancelFunc // nil while no search runs

	nextRefill reconcile.Time

	// basisChanged means that stored verdicts may rest on other terms or coverage.
	basisChanged, sweeping bool
	sweepFrom, nextSweep   reconcile.Time
	sweepTook              time.Duration
	// audited means that a sweep is due all the same: a frozen owner may have written under its own terms.
	// Nothing waits for such a sweep, so it rests after each stretch, unless that shows it to be needed.
	audited, hurried bool
	nextStretch      reconcile.Time

	auditAfterID string
	auditPause   time.Duration
	nextAudit    reconcile.Time
}

func newSurveys() surveys {
	return surveys{results: make(chan func() error, 1), auditPause: firstAuditPause}
}

// noteNewBasis asks for a sweep, once a time after the change is proven and its findings can open.
func (s *surveys) noteNewBasis(now reconcile.Time) {
	if !s.basisChanged {
		s.basisChanged, s.nextSweep = true, max(s.nextSweep, now.Add(time.Millisecond))
	}
}

func (s *surveys) isHurried() bool { return s.sweeping && s.hurried }

// stop gives a search a moment to finish, since cancelling one resets its connection.
func (s *surveys) stop() {
	if s.cancel != nil {
		defer time.AfterFunc(time.Second, s.cancel).Stop()
		<-s.results
		s.cancel()
	}
}

// search queries the store, away from the Judge, and returns what to do with the answer.
type search func(context.Context) (accept func(), err error)

func (j *Judge) startSurvey(ctx context.Context) {
	s, a := &j.surveys, &j.agenda
	// Until a time is proven nothing can fall due.
	if s.cancel != nil || j.clock == 0 {
		return
	}
	var next search
	switch {
	case j.clock.Add(lookAhead/2) > a.horizon,
		a.completeUntil() <= j.clock && j.clock < a.earliest,
		a.checksLeft && j.clock >= s.nextRefill:
		next = j.refill()
	case s.isHurried(), s.basisChanged && j.clock >= s.nextSweep, !s.basisChanged && (s.sweeping || s.audited) && j.clock >= s.nextStretch:
		next = j.sweep()
	case j.clock >= s.nextAudit:
		next = j.audit()
	default:
		return
	}
	ctx, s.cancel = context.WithCancel(ctx)
	go func() {
		accept, err := next(ctx)
		s.results <- func() error {
			if err == nil {
				accept()
			}
			return err
		}
	}()
}

func (j *Judge) acceptSurvey() error {
	select {
	case accept := <-j.surveys.results:
		j.surveys.cancel()
		j.surveys.cancel = nil
		return accept()
	default:
		return nil
	}
}

// refill loads what falls due soon. The horizon moves first, so that a case
// stored while the search runs is scheduled by the step that stores it.
func (j *Judge) refill() search {
	a, horizon := &j.agenda, j.clock.Add(lookAhead)
	a.horizon, a.loaded, a.dropped, a.checksLeft = horizon, a.completeUntil(), reconcile.Never, false
	return func(ctx context.Context) (func(), error) {
		deadlines, err := j.Store.Deadlines(ctx, j.partitions, horizon, maxAlarms/2)
		if err != nil {
			return nil, err
		}
		checks, err := j.Store.Checks(ctx, j.partitions, horizon, checksPerAccount)
		return func() {
			if a.loaded = horizon; len(deadlines) == maxAlarms/2 {
				a.loaded = deadlines[len(deadlines)-1].At
			}
			a.checksLeft = a.checksLeft || len(checks) >= checksPerAccount
			j.surveys.nextRefill = j.clock.Add(refillPause)
			for _, v := range deadlines {
				a.set(v, j.clock)
			}
			for _, v := range checks {
				if _, asking := a.asking[v.Key]; !asking {
					a.set(v, j.clock)
				}
			}
		}, err
	}
}

// sweep finds a page of the payments that were judged under other terms or coverage.
func (j *Judge) sweep() search {
	s := &j.surveys
	if !s.sweeping || s.basisChanged && !s.hurried {
		s.sweeping, s.hurried, s.basisChanged, s.audited, s.sweepFrom, s.sweepTook = true, s.basisChanged, false, false, 0, 0
	}
	bases := make([]reconcile.Basis, 0, len(j.evidence.Coverage))
	for account := range j.evidence.Coverage {
		bases = append(bases, j.standingOf(account).Basis)
	}
	from, pageSize, started := s.sweepFrom, j.budget.cases(), time.Now()
	return func(ctx context.Context) (func(), error) {
		until, err := j.Store.Stretch(ctx, from, stretchSize)
		if err != nil {
			return nil, err
		}
		page, err := j.Store.Outdated(ctx, j.partitions, bases, from, until, pageSize)
		took := time.Since(started)
		return func() {
			for _, v := range page {
				j.touched.addVisit(v)
			}
			if s.sweepFrom = until.Add(time.Millisecond); len(page) == pageSize {
				s.sweepFrom = page[pageSize-1].At
			}
			s.sweeping, s.hurried = s.sweepFrom != reconcile.Never, s.hurried || len(page) > 0
			// Sweeps scan every payment, so they get at most a tenth of the time. A full page is no waste.
			if s.nextStretch = j.clock.Add(9 * took); s.hurried && len(page) < pageSize {
				s.sweepTook += took
				s.nextSweep = max(s.nextSweep, j.clock.Add(9*s.sweepTook))
			}
		}, err
	}
}

// audit compares a page of the findings that users see with their cases. An
// owner that crashed or froze may have opened one that its case never recorded.
func (j *Judge) audit() search {
	s, afterID, pageSize := &j.surveys, j.surveys.auditAfterID, j.budget.cases()
	return func(ctx context.Context) (func(), error) {
		page, err := j.Store.Shown(ctx, j.partitions, afterID, pageSize)
		return func() {
			for _, v := range page {
				j.touched.addVisit(v)
			}
			if len(page) == pageSize {
				s.auditAfterID = page[pageSize-1].Shown.ID(page[pageSize-1].Key)
				return
			}
			s.audited = true
			s.auditAfterID, s.nextAudit, s.auditPause = "", j.clock.Add(s.auditPause), min(2*s.auditPause, longestAuditPause)
		}, err
	}
}
