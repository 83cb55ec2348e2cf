package judge_test

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tieout/tieout/reconcile"
)

// memory is the judge's store without a server. TestTheMemoryStore… holds it to what ClickHouse does.
type memory struct {
	proofs   reconcile.Testimony
	findings map[string]findingRow
	// cases keeps every copy, as ClickHouse does until it merges.
	cases    map[reconcile.Key][]reconcile.Stored
	payments map[paymentKey]reconcile.Entry
}

type findingRow struct {
	reconcile.Visit
	version uint64
	open    bool
}

type paymentKey struct {
	born reconcile.Time
	key  reconcile.Key
}

func newMemory() *memory {
	return &memory{reconcile.Testimony{}, map[string]findingRow{}, map[reconcile.Key][]reconcile.Stored{}, map[paymentKey]reconcile.Entry{}}
}

const proofRows, findingRows, caseRows, paymentRows = "proof_rows", "finding_rows", "case_rows", "payment_rows"

// saveOrder lists the inserts of a Save that a judge reads back. Those of one stage run together.
var saveOrder = [][]string{{proofRows}, {findingRows}, {caseRows, paymentRows}}

func (m *memory) insert(table string, b *reconcile.Batch) {
	if table == proofRows {
		for witness, proofs := range b.Proofs {
			m.proofs.Note(witness, proofs)
		}
	}
	for _, e := range b.Entries {
		switch row := (paymentKey{e.Born, e.Key}); {
		case table == findingRows:
			m.insertFindings(&e, e.Open, true)
			m.insertFindings(&e, e.Cleared, false)
		case table == caseRows:
			m.cases[e.Key] = append(m.cases[e.Key], e.Stored)
		case table == paymentRows && e.Reportable && e.Version >= m.payments[row].Version:
			m.payments[row] = e
		}
	}
}

func (m *memory) insertFindings(e *reconcile.Entry, findings []reconcile.Published, open bool) {
	for _, f := range findings {
		if id := f.ID(e.Key); e.Version >= m.findings[id].version {
			m.findings[id] = findingRow{reconcile.Visit{Key: e.Key, Partition: e.Partition, Shown: &f}, e.Version, open}
		}
	}
}

func (m *memory) hashes(within reconcile.HashRange) (hashes []uint64) {
	for key := range m.cases {
		if hash := key.Hash(); within.First <= hash && hash <= within.Last {
			hashes = append(hashes, hash)
		}
	}
	slices.Sort(hashes)
	return hashes
}

// visits lists the payments for which at gives a time, earliest first.
func (m *memory) visits(partitions []int32, at func(*reconcile.Entry) (reconcile.Time, bool)) (found []reconcile.Visit) {
	for _, e := range m.payments {
		if t, wanted := at(&e); wanted && slices.Contains(partitions, e.Partition) {
			found = append(found, reconcile.Visit{Key: e.Key, Partition: e.Partition, At: t})
		}
	}
	return inOrder(found)
}

func inOrder(visits []reconcile.Visit) []reconcile.Visit {
	slices.SortFunc(visits, func(a, b reconcile.Visit) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Key, b.Key)) })
	return visits
}

func (m *memory) deadlines(partitions []int32, before reconcile.Time) []reconcile.Visit {
	return m.visits(partitions, func(e *reconcile.Entry) (reconcile.Time, bool) { return e.Deadline, e.Deadline < before })
}

func (m *memory) checks(partitions []int32, before reconcile.Time) []reconcile.Visit {
	return m.visits(partitions, func(e *reconcile.Entry) (reconcile.Time, bool) { return e.Check.Due, e.Check.Due < before })
}

func (m *memory) outdated(partitions []int32, bases []reconcile.Basis, from, until reconcile.Time) []reconcile.Visit {
	return m.visits(partitions, func(e *reconcile.Entry) (reconcile.Time, bool) {
		return e.Born, e.Born >= from && e.Born <= until && slices.ContainsFunc(bases, func(b reconcile.Basis) bool {
			return b.AccountID == e.Key.Identity().AccountID() && isOutdated(e, b)
		})
	})
}

func isOutdated(e *reconcile.Entry, b reconcile.Basis) bool {
	for i, at := range b.Proofs {
		met := e.FirstAt >= at
		switch reconcile.Proof(i) {
		case reconcile.ProofHistory:
			met = e.Since != at
		case reconcile.ProofBareID, reconcile.ProofClaimed:
			met = at == 0
		}
		if met && e.Awaits&(1<<i) != 0 {
			return true
		}
	}
	return e.Terms != b.Terms
}

func (m *memory) shown(partitions []int32, afterID string) (found []reconcile.Visit) {
	for _, id := range slices.Sorted(maps.Keys(m.findings)) {
		if row := m.findings[id]; row.open && id > afterID && slices.Contains(partitions, row.Partition) {
			found = append(found, row.Visit)
		}
	}
	return found
}

func (m *memory) claiming() (accounts []reconcile.AccountID) {
	coverage := reconcile.Coverage{}
	for witness, proofs := range m.proofs {
		coverage.Note(witness.AccountID, proofs)
	}
	for account, proofs := range coverage {
		if proofs.Has(reconcile.ProofBareID) && !proofs.Has(reconcile.ProofClaimed) {
			accounts = append(accounts, account)
		}
	}
	return slices.SortedFunc(slices.Values(accounts), byName)
}

func byName(a, b reconcile.AccountID) int { return cmp.Compare(a.String(), b.String()) }

func (m *memory) hasUnclaimed(account reconcile.AccountID) bool {
	for _, e := range m.payments {
		if e.Key.Identity().AccountID() == account && e.Awaits&(1<<reconcile.ProofBareID) != 0 {
			return true
		}
	}
	return false
}
