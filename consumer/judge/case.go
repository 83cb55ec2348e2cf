package judge

import (
	"slices"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// judge merges one case's messages, applies the rule and adds the result to the
// batch. It does so even if nothing changed: this may be a replay after half a Save.
func (j *Judge) judge(c *touchedCase, stats *Stats) error {
	r := &j.record
	if err := r.Load(c.Record); err != nil {
		return err
	}
	differs := false
	for _, shown := range c.shown {
		differs = r.Adopt(*shown) || differs || !slices.Contains(r.Open, *shown)
	}
	if c.onlyAudited && !differs {
		return nil
	}
	news, hop, err := j.merge(c)
	if err != nil {
		return err
	}

	e := reconcile.Entry{Partition: c.partition, Born: r.Born}
	reconcile.Testify(c.Key, &r.Case, j.noteProofs)
	if account := c.Key.Identity().AccountID(); account.Provider != "" && !r.HasOnlyLinks() {
		basis := j.basis(account)
		e.Terms, e.Since = basis.Terms, basis.Proofs[reconcile.ProofHistory]
		if !r.Claimed && basis.Proofs.Has(reconcile.ProofBareID) {
			if r.Claimed = true; c.Record != "" {
				news, r.Heard = j.rule.Forwards(c.Key, &r.Case), j.heardNow()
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
	e.Verdict = j.rule.Judge(c.Key, &r.Case, clock)
	if e.Awaits&(1<<reconcile.ProofHistory) == 0 {
		e.Since = 0
	}
	for i := range news {
		news[i].Link.Version = linkVersion(r.Born, r.Changes)
		news[i].Hop, stats.DeepestHop = hop, max(stats.DeepestHop, hop)
		j.Forwarder.Forward(&news[i])
	}

	wasOpen := slices.Clone(r.Open)
	e.Cleared = j.publish(c.Key, &e.Verdict, clock)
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
	e.Heard = r.Heard
	j.encoded = r.Append(j.encoded[:0])
	e.Stored = reconcile.Stored{Key: c.Key, Version: nextVersion(c.Version, r.Changes, clock), Record: string(j.encoded)}
	j.batch.Entries = append(j.batch.Entries, e)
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

// merge adds a case's messages to the record, and returns the forwards that must be sent. One must if
// any message changed it, even if the next changed it back: an earlier owner may have sent what held in between.
func (j *Judge) merge(c *touchedCase) (news []reconcile.Forward, hop uint8, err error) {
	r := &j.record
	if c.first < 0 {
		return nil, 1, nil
	}
	var unchanged []reconcile.Forward
	// A case that wakes after long says everything again, so that retention keeps those that it speaks to as long as itself.
	wasDormant := j.Policy.Retention > 0 && r.Heard.Add(dormantAfter) < j.batch.At
	if c.Record == "" {
		r.Born = c.logged
	} else if !wasDormant {
		unchanged = j.rule.Forwards(c.Key, &r.Case)
	}

	changes, isCurrent := 0, false
	for at := c.first; at >= 0; at = j.touched.messages[at].next {
		effect, err := r.Receive(j.touched.messages[at].Message)
		if err != nil {
			return nil, 0, err
		}
		if wasDormant && effect == reconcile.Restated {
			r.Heard = j.heardNow()
		}
		if isCurrent = isCurrent && effect == reconcile.Unchanged; effect != reconcile.Changed {
			continue
		}
		hop = max(hop, j.touched.messages[at].Hop())
		if changes++; changes > changesCompared {
			unchanged = nil
		}
		if r.Heard = j.heardNow(); len(unchanged) > 0 {
			news, isCurrent = j.rule.Forwards(c.Key, &r.Case), true
			unchanged = slices.DeleteFunc(unchanged, func(f reconcile.Forward) bool { return !f.Among(news) })
		}
	}
	if changes == 0 {
		return nil, 1, nil
	}
	if !isCurrent {
		news = j.rule.Forwards(c.Key, &r.Case)
	}
	return slices.DeleteFunc(news, func(f reconcile.Forward) bool { return f.Among(unchanged) }), min(hop+1, reconcile.MaxHops), nil
}

func (j *Judge) noteProofs(witness reconcile.Witness, proofs reconcile.Proofs) {
	if j.evidence.Note(witness, proofs) {
		j.batch.Proofs.Note(witness, proofs)
	}
}

func (j *Judge) basis(account reconcile.AccountID) reconcile.Basis {
	terms := j.Policy.For(account.Provider)
	fingerprint, known := j.fingerprints[terms]
	if !known {
		fingerprint = terms.Fingerprint()
		j.fingerprints[terms] = fingerprint
	}
	return reconcile.Basis{AccountID: account, Terms: fingerprint + j.evidence.Retracted(account), Proofs: j.rule.Coverage.Of(account)}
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
