package judge

import "github.com/tieout/tieout/reconcile"

// touched gathers the cases of one step, so that each is written once however many messages it has.
type touched struct {
	bag reconcile.Mailbag
	// cases goes by the bag's numbers.
	cases []touchedCase
	// shown holds, by case, the findings that users see, for an audit.
	shown map[int][]*reconcile.Published
}

type touchedCase struct {
	reconcile.Stored
	hash uint64
	// logged is when its first message was.
	logged    reconcile.Time
	partition int32
	// visited means that a search or an alarm named it, and due that it is written whatever an audit finds.
	hasMessages, visited, due bool
	// isMissing means that it has to come from the store.
	isMissing bool
}

func (t *touched) caseNumbered(n int, partition int32) *touchedCase {
	if n == len(t.cases) {
		key := t.bag.Key(n)
		t.cases = append(t.cases, touchedCase{Stored: reconcile.Stored{Key: key}, hash: key.Hash(), partition: partition})
	}
	return &t.cases[n]
}

func (t *touched) addMessages(messages []byte, partition int32, logged reconcile.Time) error {
	return t.bag.Add(messages, func(n int) {
		if c := t.caseNumbered(n, partition); !c.hasMessages {
			c.hasMessages, c.due, c.logged = true, true, logged
		}
	})
}

func (t *touched) addVisit(v reconcile.Visit) {
	n := t.bag.Address(v.Key)
	c := t.caseNumbered(n, v.Partition)
	if c.visited = true; v.Shown != nil {
		t.shown[n] = append(t.shown[n], v.Shown)
	} else {
		c.due = true
	}
}

// noteCopy keeps the latest stored copy of a missing case. The others may be being judged meanwhile.
func (t *touched) noteCopy(s reconcile.Stored) {
	if n := t.bag.Find(s.Key); n >= 0 && t.cases[n].isMissing && s.Version > t.cases[n].Version {
		t.cases[n].Version, t.cases[n].Record = s.Version, s.Record
	}
}

func (t *touched) reset() {
	t.bag.Reset()
	clear(t.shown)
	clear(t.cases)
	t.cases = t.cases[:0]
}
