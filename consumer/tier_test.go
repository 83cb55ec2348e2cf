package consumer

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tieout/tieout/reconcile"
)

// shownStore holds only the tie-out's open findings.
type shownStore struct {
	Store
	importing bool
	open      []reconcile.Visit
}

func (s *shownStore) Importing(context.Context, time.Time, time.Duration) (bool, error) {
	return s.importing, nil
}

func (s *shownStore) Shown(context.Context, []int32, string, int) ([]reconcile.Visit, error) {
	return s.open, nil
}

func (s *shownStore) SaveFindings(_ context.Context, b *reconcile.Batch) error {
	for _, e := range b.Entries {
		s.open = slices.DeleteFunc(s.open, func(v reconcile.Visit) bool { return v.Key == e.Key })
		for _, f := range e.Open {
			s.open = append(s.open, reconcile.Visit{Key: e.Key, Shown: &f})
		}
	}
	return nil
}

// tieRun is what one run of the tie-out meets, and whether users should then see the finding.
type tieRun struct{ found, importing, wantOpen bool }

func playTieRuns(t *testing.T, runs ...tieRun) {
	t.Helper()
	store := &shownStore{}
	tying := tier{Pipeline: &Pipeline{Store: store, Clock: &Clock{}, metrics: newMetrics(prometheus.NewRegistry(), &reconcile.Policy{})}}
	batch := reconcile.Identity{Subject: reconcile.SubjectBatch, Provider: "acme", Reference: "B1"}.Key()
	for i, run := range runs {
		found := map[reconcile.Key]reconcile.Finding{}
		if store.importing = run.importing; run.found {
			found[batch] = reconcile.Finding{Kind: reconcile.MissingDeposit, Action: reconcile.ActionChaseProvider}
		}
		if err := tying.publish(t.Context(), found, reconcile.Earliest.Add(time.Duration(i)*time.Second)); err != nil {
			t.Fatal(err)
		}
		if isOpen := len(store.open) > 0; isOpen != run.wantOpen || tying.unsettled != (isOpen != run.found) {
			t.Fatalf("after run %d, open is %t and unsettled %t", i+1, isOpen, tying.unsettled)
		}
	}
}

func TestTheTieOutOpensAndClearsOnlyWhenTwoRunsAgree(t *testing.T) {
	playTieRuns(t,
		tieRun{found: true}, tieRun{},
		tieRun{found: true}, tieRun{found: true, wantOpen: true},
		tieRun{wantOpen: true}, tieRun{})
}

func TestTheTieOutWaitsForAnUnfinishedImport(t *testing.T) {
	playTieRuns(t,
		tieRun{found: true, importing: true}, tieRun{found: true, importing: true},
		tieRun{found: true, wantOpen: true})
}
