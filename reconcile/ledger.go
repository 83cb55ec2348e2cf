package reconcile

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// Ledger applies the rule to a complete set of events, in memory.
type Ledger struct {
	// Together runs tasks at the same time, the first on its caller's goroutine, and waits for them all.
	// By default they take turns.
	Together func(tasks ...func())
	// Hand holds what people have matched.
	Hand []HandMatch

	rule     Rule
	evidence *Evidence
	bag      Mailbag
	// subjects goes by the bag's numbers.
	subjects []Subject
	// unfiled holds the latest events, until there are enough to be worth adding to the bag.
	unfiled []byte
	// withdrawn holds when each file was last withdrawn.
	withdrawn map[string]Time
	tied      Tied
}

// In a round, each clerk takes a share of the cases. Neither number depends on the machine, so no result can.
const clerks, share = 4, 1024

// NewLedger returns an empty ledger.
func NewLedger(policy *Policy) *Ledger {
	evidence := NewEvidence(func(AccountID) {})
	return &Ledger{Together: inTurn, rule: Rule{policy, evidence.Coverage}, evidence: evidence, withdrawn: map[string]Time{}}
}

func inTurn(tasks ...func()) {
	for _, task := range tasks {
		task()
	}
}

// Add copies an event into the ledger.
func (l *Ledger) Add(e *Event) {
	var key [128]byte
	origin := e.Origin
	e.Origin = Origin{} // no verdict rests on it, and a file's name may be long
	l.unfiled = AppendEvent(l.unfiled, e.AppendKey(key[:0]), &e.Fact)
	if e.Origin = origin; len(l.unfiled) > 16<<10 {
		l.file(&l.unfiled, func(int) {})
	}
	if e.Type == TypeWithdrawal {
		l.withdrawn[strings.Clone(e.Imported.File)] = max(e.At, l.withdrawn[e.Imported.File])
	}
}

// file moves messages into the bag.
func (l *Ledger) file(messages *[]byte, filed func(n int)) {
	if err := l.bag.Add(*messages, filed); err != nil {
		panic(err)
	}
	for n := len(l.subjects); n < l.bag.Cases(); n++ {
		l.subjects = append(l.subjects, l.bag.Key(n).Subject())
	}
	*messages = (*messages)[:0]
}

// Judge gives the verdict on every reportable case, in order of first mention, and then on batches
// and deposits. Each is valid only until the next.
func (l *Ledger) Judge(now Time) iter.Seq2[Key, *Verdict] {
	l.file(&l.unfiled, func(int) {})
	l.deliverForwards()
	return func(yield func(Key, *Verdict) bool) {
		totals, wanted := Totals{}, true
		// One set of clerks judges while the other's verdicts are given out.
		judging, done := l.newClerks(clerks), l.newClerks(clerks)
		giveOut := func() {
			for _, c := range done {
				for i := 0; i < len(c.verdicts) && wanted; i++ {
					v := &c.verdicts[i]
					totals.Add(v.key.Identity().AccountID(), v.Postings)
					wanted = yield(v.key, &v.Verdict)
				}
			}
		}
		for next := 0; next < l.bag.Cases() && wanted; judging, done = done, judging {
			tasks := []func(){giveOut}
			for _, c := range judging {
				from := next
				next += share
				tasks = append(tasks, func() { c.judge(from, min(from+share, l.bag.Cases()), now) })
			}
			l.Together(tasks...)
		}
		if giveOut(); !wanted {
			return
		}
		l.tied = TieOut(l.rule.Policy, totals, l.casesOf, l.Hand, now)
		for _, key := range slices.Sorted(maps.Keys(l.tied.Findings)) {
			if !yield(key, &Verdict{Findings: []Finding{l.tied.Findings[key]}, Deadline: Never}) {
				return
			}
		}
	}
}

func (l *Ledger) casesOf(subject Subject) iter.Seq2[Key, *Case] {
	return func(yield func(Key, *Case) bool) {
		c := l.newClerks(1)[0]
		for n, its := range l.subjects {
			if its == subject && !yield(c.load(n)) {
				return
			}
		}
	}
}

// Coverage returns what the events prove. It is complete once Judge has been called.
func (l *Ledger) Coverage() Coverage { return l.rule.Coverage }

// Tied returns how batches and deposits stand, once Judge has given its last verdict.
func (l *Ledger) Tied() Tied { return l.tied }

// deliverForwards goes on until no case has anything new to say.
func (l *Ledger) deliverForwards() {
	note := func(w Witness, proofs Proofs) { l.evidence.Note(w, proofs) }
	for key, c := range l.casesOf(SubjectTransaction) {
		id := key.Identity()
		if Testify(&id, c, note); !c.HasOnlyLinks() {
			note(Witness{AccountID: id.AccountID()}, Proven(ProofClaimed))
		}
	}
	var (
		// said holds a digest of the latest forwards of each case that has had its first turn, and again those that need another.
		said         []uint64
		again, round []int
		waiting      = map[int]bool{}
	)
	working := l.newClerks(clerks)
	for len(said) < l.bag.Cases() || len(again) > 0 {
		for round = round[:0]; len(round) < clerks*share && len(said) < l.bag.Cases(); said = append(said, 0) {
			round = append(round, len(said))
		}
		for ; len(round) < clerks*share && len(again) > 0; again = again[1:] {
			round = append(round, again[0])
			delete(waiting, again[0])
		}
		var tasks []func()
		for cases := range slices.Chunk(round, share) {
			c := working[len(tasks)]
			tasks = append(tasks, func() {
				for _, n := range cases {
					c.forward(n, &said[n])
				}
			})
		}
		l.Together(tasks...)
		for _, c := range working {
			l.file(&c.sent, func(to int) {
				if to < len(said) && !waiting[to] {
					again, waiting[to] = append(again, to), true
				}
			})
		}
	}
	for _, c := range working {
		for witness, proofs := range c.testimony {
			note(witness, proofs)
		}
	}
}
