package judge

import (
	"slices"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// judge merges one case's messages, applies the rule and adds the result to the
// batch. It does so even if nothing changed: this may be a replay after half a Save.
func (j *Judge) judge(n int, stats *Stats) error {
	r, c := &j.record, &j.touched.cases[n]
	if err := r.Load(c.Record); err != nil {
		return err
	}
	differs := false
	for _, shown := range j.touched.shown[n] {
		differs = r.Adopt(*shown) || differs || !slices.Contains(r.Open, *shown)
	}
	if !c.due && !differs {
		return nil
	}
	hop, err := j.merge(n)
	if err != nil {
		return err
	}

	e, id := j.batch.Add(), j.examiner.Identity()
	e.Partition, e.Born = c.partition, r.Born
	reconcile.Testify(id, &r.Case, j.noteProofs)
	if account := id.AccountID(); account.Provider != "" && !r.HasOnlyLinks() {
		basis := j.standingOf(account)
		e.Terms, e.Since = basis.Terms, basis.Proofs[reconcile.ProofHistory]
		if !r.Claimed && basis.Proofs.Has(reconcile.ProofBareID) {
			if r.Claimed = true; c.Record != "" {
				j.news, r.Heard = j.examiner.Forwards(j.news), j.heardNow()
			}
		}
		for batch := range r.Batches() {
			j.batch.Touched[reconcile.BatchID{AccountID: account, BatchName: batch}] = true
		}
	}
	if c.Key.IsMovement() {
		j.batch.Touched[reconcile.BatchID{}] = true
	}
	// A new owner has no proven time yet, but the last owner's still holds.
	clock := max(j.clock, r.JudgedAt)
	r.JudgedAt = reconcile.FromMilli(clock.Milli())
	j.batch.SetVerdict(e, j.examiner.Judge(clock))
	if e.Awaits&(1<<reconcile.ProofHistory) == 0 {
		e.Since = 0
	}
	for i := range j.news {
		j.news[i].Link.Version = linkVersion(r.Born, r.Changes)
		j.news[i].Hop, stats.DeepestHop = hop, max(stats.DeepestHop, hop)
		j.Forwarder.Forward(&j.news[i])
	}

	wasOpen := slices.Clone(r.Open)
	e.Cleared = j.publish(id, &e.Verdict, clock)
	e.Open = r.Open
	for _, p := range e.Open {
		if !slices.ContainsFunc(wasOpen, p.Same) {
			stats.Opened = append(stats.Opened, p.Kind)
		}
	}

	if withdrawal, isUnswept := j.evidence.Unswept(&r.Case); isUnswept {
		j.batch.Proofs.Note(withdrawal, reconcile.NoProofs) // storing it again has it spread again
	}
	j.evidence.Erase(&r.Case)
	e.Key, e.Heard, e.Version = c.Key, r.Heard, nextVersion(c.Version, r.Changes, clock)
	j.encoded = r.Append(j.encoded[:0])
	e.Record = j.cache.put(c.hash, c.Key, e.Version, j.encoded)
	return nil
}

// heardNow dates a change to the record in hand. An earlier owner's clock may be ahead
// of this one's, and the time that it proved must not seem to cover what came later.
func (j *Judge) heardNow() reconcile.Time {
	return max(reconcile.FromMilli(j.batch.At.Milli()), j.record.JudgedAt)
}

const dormantAfter = 24 * time.Hour

// linkVersion lets the links of a case that retention removed, and that has been born again, replace those of its earlier life.
func linkVersion(born reconcile.Time, changes uint32) uint32 {
	const era = reconcile.Time(64 * 24 * time.Hour)
	return uint32(born/era)<<(64-clockBits) | min(changes, maxChanges)
}

// changesCompared bounds the work of finding out that a case has nothing new to tell others.
const changesCompared = 4

// merge adds a case's messages to the record, has the examiner read it, and leaves in news the forwards that must be sent.
// One must if any message changed it, even if the next changed it back: an earlier owner may have sent what held in between.
func (j *Judge) merge(n int) (hop uint8, err error) {
	r, c := &j.record, &j.touched.cases[n]
	j.messages, j.news, j.unchanged = j.touched.bag.AppendMessages(j.messages[:0], n), j.news[:0], j.unchanged[:0]
	// A case that wakes after long says everything again, so that retention keeps those that it speaks to as long as itself.
	wasDormant := j.Policy.Retention > 0 && r.Heard.Add(dormantAfter) < j.batch.At
	switch {
	case !c.hasMessages:
	case c.Record == "":
		r.Born = c.logged
	case !wasDormant:
		j.examiner.Read(c.Key, &r.Case)
		j.unchanged = j.examiner.Forwards(j.unchanged)
	}

	changes, isCurrent := 0, false
	for _, m := range j.messages {
		effect, err := r.Receive(m)
		if err != nil {
			return 0, err
		}
		if wasDormant && effect == reconcile.Restated {
			r.Heard = j.heardNow()
		}
		if isCurrent = isCurrent && effect == reconcile.Unchanged; effect != reconcile.Changed {
			continue
		}
		hop = max(hop, m.Hop())
		if changes++; changes > changesCompared {
			j.unchanged = j.unchanged[:0]
		}
		if r.Heard = j.heardNow(); len(j.unchanged) > 0 {
			j.examiner.Read(c.Key, &r.Case)
			j.news, isCurrent = j.examiner.Forwards(j.news), true
			j.unchanged = slices.DeleteFunc(j.unchanged, func(f reconcile.Forward) bool { return !f.Among(j.news) })
		}
	}
	if !isCurrent {
		if j.examiner.Read(c.Key, &r.Case); changes > 0 {
			j.news = j.examiner.Forwards(j.news)
		}
	}
	j.news = slices.DeleteFunc(j.news, func(f reconcile.Forward) bool { return f.Among(j.unchanged) })
	return min(hop+1, reconcile.MaxHops), nil
}

// A version is the case's count of changes, then the clock in milliseconds. An
// owner that was frozen knows fewer changes or an older time, so its rows lose.
const (
	clockBits  = 42
	maxChanges = 1<<(64-clockBits) - 1
)

func nextVersion(previous uint64, changes uint32, clock reconcile.Time) uint64 {
	return max(previous+1, uint64(min(changes, maxChanges))<<clockBits|uint64(clock.Milli()))
}
