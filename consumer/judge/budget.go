package judge

import "github.com/tieout/tieout/reconcile"

// budget keeps a step within its memory. A case's size is not known until it is loaded, so it goes by the last ones'.
type budget struct{ bytes, recordBytes int }

func newBudget(bytes int) budget { return budget{bytes, 400} }

// perCase counts an entry in two batches, and a record as loaded, as written, and as the last step wrote it.
func (b budget) perCase() int { return 600 + 3*b.recordBytes }

// cases is how many a search or the alarms may add to a step.
func (b budget) cases() int { return min(max(b.bytes/b.perCase(), 1000), 100_000) }

// note follows larger records at once, and smaller ones slowly.
func (b *budget) note(entries []reconcile.Entry) {
	total := 0
	for i := range entries {
		total += len(entries[i].Record)
	}
	// A few crowded cases alone in a step say little of the next.
	if len(entries) > 0 {
		b.recordBytes = max(total/max(len(entries), 100), b.recordBytes/2)
	}
}

// IsFull reports whether what has been received is all that a Step has memory for.
func (j *Judge) IsFull() bool {
	return j.touched.bag.Bytes()+j.budget.perCase()*len(j.touched.cases) >= j.budget.bytes
}
