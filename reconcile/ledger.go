package reconcile

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// Ledger applies the rule to a complete set of events, in memory.
type Ledger struct {
	examiner Examiner
	evidence *Evidence
	bag      Mailbag
	// movements and transactions hold the numbers of the few cases of those kinds that have events.
	movements, transactions []int
	// withdrawn holds when each file was last withdrawn.
	withdrawn map[string]Time
	tied      Tied

	open     Case
	messages []Message
	scratch  []byte
}

// NewLedger returns an empty ledger.
func NewLedger(policy *Policy) *Ledger {
	evidence := NewEvidence(func(AccountID) {})
	return &Ledger{examiner: Examiner{Rule: Rule{policy, evidence.Coverage}}, evidence: evidence, withdrawn: map[string]Time{}}
}

// Add copies an event into the ledger.
func (l *Ledger) Add(e *Event) {
	var key [128]byte
	origin := e.Origin
	e.Origin = Origin{} // no verdict rests on it, and a file's name may be long
	l.scratch = AppendEvent(l.scratch[:0], e.AppendKey(key[:0]), &e.Fact)
	e.Origin = origin
	known := l.bag.Cases()
	if n := l.file(l.scratch); n == known && l.bag.Key(n).IsMovement() {
		l.movements = append(l.movements, n)
	} else if n == known && l.bag.Key(n).Subject() == SubjectTransaction {
		l.transactions = append(l.transactions, n)
	}
	if e.Type == TypeWithdrawal {
		l.withdrawn[strings.Clone(e.Imported.File)] = max(e.At, l.withdrawn[e.Imported.File])
	}
}

// file adds one encoded message to its case, and returns the case's number.
func (l *Ledger) file(encoded []byte) int {
	n, _, err := l.bag.Add(encoded)
	if err != nil {
		panic(err)
	}
	return n
}

func (l *Ledger) load(n int) (Key, *Case) {
	l.open.Reset()
	l.messages = l.bag.AppendMessages(l.messages[:0], n)
	for _, m := range l.messages {
		if _, err := l.open.Receive(m); err != nil {
			panic(err)
		}
	}
	for i := 0; len(l.withdrawn) > 0 && i < len(l.open.facts); i++ {
		if file := l.open.facts[i].Imported.File; l.withdrawn[file] != 0 {
			l.open.Add(new(Withdrawal(file, l.withdrawn[file])))
		}
	}
	return l.bag.Key(n), &l.open
}

// Judge gives the verdict on every reportable case, in order of first mention, and then on batches
// and deposits. Each is valid only until the next.
func (l *Ledger) Judge(now Time) iter.Seq2[Key, *Verdict] {
	l.deliverForwards()
	return func(yield func(Key, *Verdict) bool) {
		totals := Totals{}
		for n := range l.bag.Cases() {
			key, c := l.load(n)
			l.examiner.Read(key, c)
			if v := l.examiner.Judge(now); v.Reportable {
				if totals.Add(l.examiner.Identity().AccountID(), v.Postings); !yield(key, v) {
					return
				}
			}
		}
		l.tied = TieOut(l.examiner.Policy, totals, l.movementsOf, now)
		for _, key := range slices.Sorted(maps.Keys(l.tied.Findings)) {
			if !yield(key, &Verdict{Findings: []Finding{l.tied.Findings[key]}, Deadline: Never}) {
				return
			}
		}
	}
}

func (l *Ledger) movementsOf(subject Subject) iter.Seq2[Key, *Case] {
	return func(yield func(Key, *Case) bool) {
		for _, n := range l.movements {
			if l.bag.Key(n).Subject() == subject && !yield(l.load(n)) {
				return
			}
		}
	}
}

// Coverage returns what the events prove. It is complete once Judge has been called.
func (l *Ledger) Coverage() Coverage { return l.evidence.Coverage }

// Tied returns how batches and deposits stand, once Judge has given its last verdict.
func (l *Ledger) Tied() Tied { return l.tied }

// deliverForwards goes on until no case has anything new to say.
func (l *Ledger) deliverForwards() {
	note := func(w Witness, proofs Proofs) { l.evidence.Note(w, proofs) }
	for _, n := range l.transactions {
		key, c := l.load(n)
		id := key.Identity()
		Testify(&id, c, note)
		note(Witness{AccountID: id.AccountID()}, Proven(ProofClaimed))
	}
	var (
		forwards []Forward
		// said holds a digest of the latest forwards of each case that has had its first turn, and again those that need another.
		said    []uint64
		again   []int
		waiting = map[int]bool{}
	)
	for len(said) < l.bag.Cases() || len(again) > 0 {
		from := len(said)
		if from < l.bag.Cases() {
			said = append(said, 0)
		} else {
			from, again = again[0], again[1:]
			delete(waiting, from)
		}
		key, c := l.load(from)
		l.examiner.Read(key, c)
		Testify(l.examiner.Identity(), c, note)
		forwards = l.examiner.Forwards(forwards)
		before := said[from]
		said[from] = l.digest(forwards)
		for i := 0; i < len(forwards) && before != said[from]; i++ {
			l.scratch = AppendForward(l.scratch[:0], &forwards[i])
			// What an order says changes nothing that a payment sends.
			if to := l.file(l.scratch); to < len(said) && key.Subject() != SubjectOrder && !waiting[to] {
				again, waiting[to] = append(again, to), true
			}
		}
	}
}

func (l *Ledger) digest(forwards []Forward) uint64 {
	l.scratch = l.scratch[:0]
	for _, f := range forwards {
		f.Link.Version = 0
		l.scratch = AppendForward(l.scratch, &f)
	}
	return xxh3.Hash(l.scratch)
}
