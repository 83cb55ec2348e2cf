package consumer

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tieout/tieout/reconcile"
)

type overdueStore struct {
	Store
	digest uint64
	scans  int
}

func (s *overdueStore) OverdueDigest(context.Context) (uint64, error) { return s.digest, nil }

func (s *overdueStore) LateReports(context.Context) ([]reconcile.LateReport, error) {
	s.scans++
	return []reconcile.LateReport{{Payments: 2}}, nil
}

func TestAllPaymentsAreReadOnlyWhenTheMissingSettlementsChange(t *testing.T) {
	store := &overdueStore{}
	late := lateReports{Pipeline: &Pipeline{Store: store, Policy: &reconcile.Policy{}}}
	for i, step := range []struct {
		digest    uint64
		wantScans int
	}{{0, 0}, {7, 1}, {7, 2}, {7, 2}, {7, 2}, {9, 3}, {9, 4}, {9, 4}, {0, 4}} {
		store.digest = step.digest
		found, err := late.read(t.Context())
		if err != nil || store.scans != step.wantScans || (len(found) > 0) != (step.digest != 0) {
			t.Fatalf("after reading %d there are %d scans and %d gauges (%v)", i+1, store.scans, len(found), err)
		}
	}
}

func TestGaugesGoWhenAReadingFailsOrTheLeadIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shown snapshot
		results := []error{nil, errors.New("no answer"), nil}
		leading, stop := context.WithCancel(t.Context())
		go (&Pipeline{Log: slog.New(slog.DiscardHandler)}).runSurvey(leading, survey{into: &shown, patience: time.Minute, read: func(context.Context) (found gauges, err error) {
			found.add(countedAt, 1)
			err, results = results[0], results[1:]
			return found, err
		}})
		want := func(when string, count int) {
			t.Helper()
			synctest.Wait()
			collected := make(chan prometheus.Metric, 1)
			if shown.Collect(collected); len(collected) != count {
				t.Errorf("%s there are %d gauges, want %d", when, len(collected), count)
			}
		}
		want("at first", 1)
		time.Sleep(surveyEvery)
		want("after a failure", 0)
		time.Sleep(surveyEvery)
		want("after it", 1)
		stop()
		want("with the lead lost", 0)
		time.Sleep(time.Minute)
	})
}
