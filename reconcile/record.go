package reconcile

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"
)

// Record is a case as the service stores it: its facts, and what has been
// published about it.
type Record struct {
	Case
	// Born is when the case's first message was logged. It never changes.
	Born Time
	// Heard is when a message last changed the case. Both are whole milliseconds.
	Heard Time
	// JudgedAt is the latest proven time that the case was judged by, in whole milliseconds, or zero.
	JudgedAt Time
	// SafeToRetry means that the published state is StateSafeToRetry.
	SafeToRetry bool
	// Claimed means that the case has sent its forwards since its account got ProofBareID.
	Claimed bool
	Open    []Published
	waiting []waiting
}

// waiting is a finding, or a change to one, that has held without a break since a time not yet proven.
type waiting struct {
	slot
	action Action
	since  Time
}

// Published is a finding that users have been shown.
type Published struct {
	Finding
	// GrewAt is when it opened, or last outgrew what it was. A resolution from before then has ended.
	OpenedAt, GrewAt Time
}

// Same reports whether two findings of one case have the same id.
func (p *Published) Same(other Published) bool { return p.slot() == other.slot() }

// Publish brings the record up to a verdict made at the given clock, and
// returns the findings that it clears. heard is when the last thing that the
// verdict rests on became known: r.Heard, or a change of coverage.
//
// Until the clock has passed heard, a related event may still be on its way. So
// a finding clears or shrinks at once, but opens, grows or changes its action
// only when the clock has passed the moment since which it has held. Advice to
// retry waits for heard itself. The verdict's state and deadline are set to match.
func (r *Record) Publish(v *Verdict, clock, heard Time) (cleared []Published) {
	after := func(t Time) Time { return FromMilli(t.Milli() + 1) }
	held := clock < after(heard)
	if held {
		v.Deadline, v.HeldUntil = max(v.Deadline, after(heard)), after(heard)
	}
	if v.State == StateSafeToRetry && held && !r.SafeToRetry {
		v.State, v.Deadline = StateUnknown, after(heard)
	}
	r.SafeToRetry = v.State == StateSafeToRetry

	waited := r.waiting
	cleared, r.Open, r.waiting = r.Open, nil, nil
	for _, f := range v.Findings {
		now, before, hasGrown := Published{f, clock, clock}, Published{}, true
		if i := slices.IndexFunc(cleared, now.Same); i >= 0 {
			before, now.OpenedAt = cleared[i], cleared[i].OpenedAt
			cleared = slices.Delete(cleared, i, i+1)
			if hasGrown = f.outgrows(&before.Finding); !hasGrown {
				now.GrewAt = before.GrewAt
			}
		}
		w := waiting{f.slot(), f.Action, heard}
		if i := slices.IndexFunc(waited, func(o waiting) bool { return o.slot == w.slot && o.action == w.action }); i >= 0 && f.Action != ActionRetrySameReference {
			w.since = waited[i].since
		}
		if isNews := hasGrown || f.Action != before.Action; !isNews || clock >= after(w.since) {
			r.Open = append(r.Open, now)
			continue
		}

		r.waiting, v.Deadline = append(r.waiting, w), min(v.Deadline, after(w.since))
		if before.Action == ActionRetrySameReference && f.Action != before.Action {
			before.Action, before.Summary = ActionCheckStatus, f.Summary
		}
		if before.Kind != 0 {
			r.Open = append(r.Open, before)
		}
	}
	return cleared
}

// Withhold is Publish for a verdict that no proven time can vouch for. Nothing
// opens or grows, and no wait begins: the caller must have the case judged again.
func (r *Record) Withhold(v *Verdict, clock, heard Time) (cleared []Published) {
	deadline := v.Deadline
	r.waiting = nil
	cleared = r.Publish(v, clock, clock)
	r.waiting, v.Deadline, v.HeldUntil = nil, deadline, FromMilli(heard.Milli()+1)
	return cleared
}

// Adopt takes over a finding that was published without the record's knowledge,
// so that the next Publish keeps or clears it. It reports whether it was new.
func (r *Record) Adopt(p Published) bool {
	if slices.ContainsFunc(r.Open, p.Same) {
		return false
	}
	r.Open = append(r.Open, p)
	return true
}

// HeldBack returns the kinds of finding that are to open once a later time is proven.
func (r *Record) HeldBack() (kinds []Kind) {
	for _, w := range r.waiting {
		if !slices.ContainsFunc(r.Open, func(p Published) bool { return p.slot() == w.slot }) {
			kinds = append(kinds, w.kind)
		}
	}
	return kinds
}

// Senders returns the cases that have sent a link.
func (r *Record) Senders() iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for i := range r.links {
			if !yield(r.links[i].From) {
				return
			}
		}
	}
}

// recordFormat is the first byte of a stored record.
const recordFormat = 1

// ErrNewerFormat means that a later release wrote the data.
var ErrNewerFormat = errors.New("stored data comes from a newer Tieout: upgrade this one")

// Append appends the stored form of r.
func (r *Record) Append(b []byte) []byte {
	b = r.append(append(b, recordFormat))
	b = binary.AppendVarint(b, r.Born.Milli())
	b = binary.AppendVarint(b, r.Heard.Milli()-r.Born.Milli())
	b = binary.AppendUvarint(append(b, flag(1, r.SafeToRetry)|flag(2, r.Claimed)|flag(4, r.JudgedAt != 0)), uint64(len(r.Open)))
	for i := range r.Open {
		b = r.Open[i].Append(b)
	}
	b = binary.AppendUvarint(b, uint64(len(r.waiting)))
	for _, w := range r.waiting {
		b = binary.AppendVarint(appendCurrency(append(b, byte(w.kind), byte(w.action)), w.currency), int64(w.since))
	}
	if r.JudgedAt != 0 {
		b = binary.AppendVarint(b, r.JudgedAt.Milli()-r.Heard.Milli())
	}
	return b
}

// Load replaces r with a stored record, whose memory it shares. No bytes are an empty record.
func (r *Record) Load(stored string) error {
	r.Reset()
	if *r = (Record{Case: r.Case}); stored == "" {
		return nil
	}
	from := reader{rest: stored}
	if from.byte() > recordFormat {
		return ErrNewerFormat
	}
	r.read(&from)
	r.Born = FromMilli(from.varint())
	r.Heard = r.Born + FromMilli(from.varint())
	flags := from.byte()
	r.SafeToRetry, r.Claimed = flags&1 != 0, flags&2 != 0
	for range from.count() {
		r.Open = append(r.Open, from.published())
	}
	for range from.count() {
		kind, action := Kind(from.byte()), Action(from.byte())
		r.waiting = append(r.waiting, waiting{slot{kind, from.currency()}, action, Time(from.varint())})
	}
	if flags&4 != 0 {
		r.JudgedAt = r.Heard + FromMilli(from.varint())
	}
	return from.err()
}

// Append appends the stored form of p.
func (p *Published) Append(b []byte) []byte {
	b = append(b, byte(p.Kind), byte(p.Action))
	b = appendMoney(appendMoney(appendMoney(b, p.Expected), p.Actual), p.AtRisk)
	b = appendAmount(b, p.InBalance)
	b = binary.AppendUvarint(appendSized(b, p.Summary), uint64(p.Causes))
	return binary.AppendVarint(binary.AppendVarint(b, int64(p.OpenedAt)), int64(p.GrewAt))
}

// LoadPublished reads what Published.Append wrote.
func LoadPublished(stored string) (Published, error) {
	from := reader{rest: stored}
	p := from.published()
	return p, from.err()
}

func (r *reader) published() Published {
	return Published{
		Finding{Kind: Kind(r.byte()), Action: Action(r.byte()), Expected: r.money(), Actual: r.money(), AtRisk: r.money(), InBalance: r.amount(), Summary: r.sized(), Causes: uint32(r.uvarint())},
		Time(r.varint()), Time(r.varint()),
	}
}
