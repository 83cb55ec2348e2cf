package reconcile

import (
	"slices"
	"strings"
)

// Stored is a case as a store holds it. Of two copies, the higher Version stands.
type Stored struct {
	Key     Key
	Version uint64
	// Record is the stored form of a Record.
	Record string
}

// Entry is a judged case, with all that a store needs to show it and to find it again.
type Entry struct {
	Stored
	Verdict
	Partition   int32
	Born, Heard Time
	// Terms is the fingerprint of the terms that the case was judged under, and
	// Since the start of history, if that mattered.
	Terms         uint32
	Since         Time
	Open, Cleared []Published
	// Posted and Batches stand for the verdict's postings, in the form that SQL reads.
	Posted  string
	Batches []string
}

// IdleSince returns the day from which retention counts, or the last day that a store can hold while anything is open or due.
func (e *Entry) IdleSince() Date {
	if len(e.Open) > 0 || e.Deadline != Never || e.Check.Due != Never {
		return 1<<16 - 1
	}
	return DateOf(e.Heard.UTC())
}

// Batch is what one step of judging has to store.
type Batch struct {
	// At is when the batch was made.
	At      Time
	Entries []Entry
	// Proofs holds what the entries have newly proved.
	Proofs Testimony
	// Touched holds the batches whose lines may have changed.
	Touched map[BatchID]bool
	Checks  []CheckCoverage

	// posted holds the postings of many entries, and named the list of each batch that is alone in one.
	posted  strings.Builder
	named   map[BatchName][]string
	scratch []byte
	// idHashes holds those of every entry.
	idHashes []uint32
}

// Add returns a new entry, which is valid until the next.
func (b *Batch) Add() *Entry {
	b.Entries = append(b.Entries, Entry{})
	return &b.Entries[len(b.Entries)-1]
}

// SetVerdict copies a verdict into an entry, and shares no memory that its Examiner reuses.
func (b *Batch) SetVerdict(e *Entry, v *Verdict) {
	e.Verdict = *v
	b.idHashes = append(b.idHashes, v.IDHashes...)
	e.IDHashes = slices.Clip(b.idHashes[len(b.idHashes)-len(v.IDHashes):])
	if e.Postings = nil; len(v.Postings) == 0 {
		return
	}
	b.scratch = b.scratch[:0]
	for i := range v.Postings {
		b.scratch = v.Postings[i].append(b.scratch, b.numberOf(v.Postings[i].Batch, e))
	}
	if b.posted.Len()+len(b.scratch) > b.posted.Cap() {
		b.posted.Reset()
		b.posted.Grow(max(len(b.scratch), 64<<10))
	}
	b.posted.Write(b.scratch)
	e.Posted = b.posted.String()[b.posted.Len()-len(b.scratch):]
}

// numberOf returns the place of a batch among an entry's, from 1, or 0 for no batch.
func (b *Batch) numberOf(batch BatchName, e *Entry) int {
	if batch.Name == "" {
		return 0
	}
	alone := b.named[batch]
	if alone == nil {
		if b.named == nil {
			b.named = map[BatchName][]string{}
		}
		alone = []string{batch.Stored()}
		b.named[batch] = alone
	}
	switch known := slices.Index(e.Batches, alone[0]); {
	case known >= 0:
		return known + 1
	case e.Batches == nil:
		e.Batches = alone
	default:
		e.Batches = append(e.Batches, alone[0])
	}
	return len(e.Batches)
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	clear(b.Proofs)
	clear(b.Touched)
	clear(b.named)
	clear(b.Entries)
	b.Entries, b.idHashes, b.Checks = b.Entries[:0], b.idHashes[:0], nil
}

// Visit is a stored case that needs judging again.
type Visit struct {
	Key       Key
	Partition int32
	// At is the time that it was found by: its deadline, its next check or its birth.
	At Time
	// Shown is the finding that users see as open, for an audit.
	Shown *Published
}

// Change is one version of a finding, as it is published.
type Change struct {
	ID      string
	Version uint64
	Message []byte
}

// Basis is what an account's payments should have been judged under.
type Basis struct {
	AccountID
	Terms  uint32
	Proofs Proofs
}

// FeedPosition is how far a provider's feed has been pulled.
type FeedPosition struct {
	// Start is the cursor that the policy said to start from.
	Start, Cursor string
	// VouchedUntil is the time up to which the feed is as complete as Tieout can
	// make it: it is read to its end, or the provider is failing.
	VouchedUntil Time
}
