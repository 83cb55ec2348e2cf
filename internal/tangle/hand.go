package tangle

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	r "github.com/tieout/tieout/reconcile"
)

// Matches returns decisions that match the events' batches and bank entries at random. They
// claim each other's, are made at the same moment, and name what is not there or will be withdrawn.
func Matches(seed uint64, events []r.Event, count int) (decisions []r.Decision) {
	d := dice{rand.New(rand.NewPCG(seed, 5))}
	var (
		batches []r.HandBatch
		entries []r.HandDeposit
	)
	for i := range events {
		if e := &events[i]; e.Batch != "" {
			batches = append(batches, r.HandBatch{Provider: e.Provider, Name: e.Batch})
		} else if e.Type == r.TypeBank {
			entries = append(entries, r.HandDeposit{Entry: r.Key(e.AppendKey(nil)).Entry()})
		}
	}
	for n := 0; n < count && len(batches) > 0 && len(entries) > 0; n++ {
		m := r.HandMatch{Apart: d.oneIn(5), Currency: "USD", Batches: []r.HandBatch{pick(d, batches...)}, Deposits: []r.HandDeposit{pick(d, entries...)}}
		if other := pick(d, batches...); d.oneIn(2) && other.Provider == m.Batches[0].Provider && other != m.Batches[0] {
			m.Batches = append(m.Batches, other)
		}
		if d.oneIn(3) {
			m.Deposits = append(m.Deposits, pick(d, entries...))
		}
		body, _ := json.Marshal(m) // it holds only texts
		decisions = append(decisions, r.Decision{
			Verb: r.VerbMatch, About: fmt.Sprint(r.MatchPrefix, n), Author: r.Author{Name: "analyst", Via: "token"},
			At: Start.UTC().Add(time.Duration(d.IntN(3)) * time.Second), Body: body,
		})
	}
	return decisions
}
