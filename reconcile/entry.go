package reconcile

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
