package reconcile

import (
	"cmp"
	"encoding/json"
	"slices"
)

// MatchPrefix starts the id of every match by hand. No finding's id, and no period, starts so.
const MatchPrefix = "m"

// HandMatch is a person's word on some batches and bank entries. Its JSON is the Body of a VerbMatch, and a stored format.
type HandMatch struct {
	// Decision is the one that made it. Its About is the match's id.
	Decision Decision `json:"-"`
	// Apart means that none of the entries pays any of the batches, whatever a rule finds.
	Apart    bool          `json:"apart,omitempty"`
	Currency string        `json:"currency"`
	Batches  []HandBatch   `json:"batches"`
	Deposits []HandDeposit `json:"deposits"`
}

// HandBatch names a batch. Its day and payout are only a record of what the person saw.
type HandBatch struct {
	Provider string `json:"provider"`
	Account  string `json:"account"`
	Merchant string `json:"merchant"`
	Name     string `json:"batch"`
	Day      string `json:"day"`
	Payout   string `json:"payout"`
}

// HandDeposit names a bank entry by its Entry, which no policy changes. The rest is what the person saw.
type HandDeposit struct {
	Entry  string `json:"entry"`
	ID     string `json:"id"`
	Day    string `json:"day"`
	Amount string `json:"amount"`
}

// KeyOf returns the key of one of the match's batches.
func (m *HandMatch) KeyOf(b HandBatch) BatchKey {
	currency, _ := ParseCurrency(m.Currency)
	return BatchKey{BatchID{AccountID{b.Provider, b.Account}, BatchName{b.Merchant, b.Name}}, currency}
}

// HandMatches returns the matches that no decision has undone, oldest first.
func HandMatches(decisions []Decision) (matches []HandMatch) {
	gone := map[string]bool{}
	for _, d := range decisions {
		gone[d.About] = gone[d.About] || d.Verb == VerbUnmatch
	}
	for _, d := range slices.SortedFunc(slices.Values(decisions), func(a, b Decision) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.About, b.About)) }) {
		m := HandMatch{Decision: d}
		if d.Verb == VerbMatch && !gone[d.About] && json.Unmarshal(d.Body, &m) == nil && len(m.Batches) > 0 && len(m.Deposits) > 0 {
			matches, gone[d.About] = append(matches, m), true
		}
	}
	return matches
}

// reserveForHand sets aside what people have matched. A match holds only while all that it names is there,
// and no earlier one has any of it.
func (t *tying) reserveForHand(matches []HandMatch) (groups []group) {
	batches, entries := map[BatchKey]int{}, map[string]int{}
	for i, b := range t.Batches {
		batches[b.BatchKey] = i
	}
	for i, e := range t.entries {
		entries[e.Entry] = i
	}
	for _, m := range matches {
		keys, names := make([]BatchKey, len(m.Batches)), make([]string, len(m.Deposits))
		for i, b := range m.Batches {
			keys[i] = m.KeyOf(b)
		}
		for i, e := range m.Deposits {
			names[i] = e.Entry
		}
		g := group{picked(t.Batches, batches, keys), picked(t.entries, entries, names)}
		switch {
		case m.Apart:
			for _, b := range g.batches {
				b.apart = append(b.apart, g.entries...)
			}
		case len(g.batches) < len(keys), len(g.entries) < len(names),
			slices.ContainsFunc(g.batches, func(b *BatchTie) bool { return b.Hand != "" }),
			slices.ContainsFunc(g.entries, func(e *DepositTie) bool { return e.Hand != "" || e.Currency != keys[0].Currency }):
		default:
			for _, b := range g.batches {
				b.Hand = m.Decision.About
			}
			for _, e := range g.entries {
				e.Hand = m.Decision.About
			}
			groups = append(groups, g)
		}
	}
	return groups
}

// picked returns, each once and in their own order, those of all that are named.
func picked[T any, Name comparable](all []T, places map[Name]int, names []Name) (found []T) {
	var at []int
	for _, name := range names {
		if i, isThere := places[name]; isThere {
			at = append(at, i)
		}
	}
	slices.Sort(at)
	for _, i := range slices.Compact(at) {
		found = append(found, all[i])
	}
	return found
}
