package reconcile_test

import (
	"testing"

	. "github.com/tieout/tieout/reconcile"
)

// eitherHistory gives payments with orders and refunds for an even seed, and settlement for an odd one.
func eitherHistory(seed int) (history, Time) {
	if seed%2 == 1 {
		return tangled(seed / 2)
	}
	d := newDice(seed)
	return randomHistory(d), randomClock(d)
}

func TestBatchingChangesNoVerdict(t *testing.T) {
	for seed := range 600 * *effort {
		h, now := eitherHistory(seed)
		agree(t, seed, h, now,
			func(h history) []string {
				d, ledger := newDice(seed), NewLedger(h.policy)
				for _, e := range scrambled(d, h.events) {
					if ledger.Add(&e); d.oneIn(2 + seed%7) {
						settlementAt(ledger, randomClock(d))
					}
				}
				return settlementAt(ledger, now)
			},
			func(h history) []string { return settlementAt(h.ledger(), now) })
	}
}

// Owners cut one log into different steps, and must still arrive at the same version.
func TestStoringBetweenBatchesChangesNoByte(t *testing.T) {
	for seed := range 500 * *effort {
		d := newDice(seed)
		var atOnce, inBatches Record
		for _, f := range scrambled(d, withRedeliveries(d, randomFacts(d))) {
			atOnce.Add(&f)
			if inBatches.Add(&f); d.oneIn(3) {
				if err := inBatches.Load(string(inBatches.Append(nil))); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
			}
		}
		if string(atOnce.Append(nil)) != string(inBatches.Append(nil)) {
			t.Fatalf("seed %d: got %+v\nwant %+v", seed, inBatches, atOnce)
		}
	}
}
