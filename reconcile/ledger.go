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
	rule     Rule
	evidence *Evidence
	index    map[Key]int32
	cases    []ledgerCase
	messages []ledgerMessage
	scratch  []byte
	open     Case
	// withdrawn holds when each file was last withdrawn.
	withdrawn map[string]Time
	tied      Tied
}

// Messages stay encoded and chained by case: a third of the size of facts.
type (
	ledgerCase struct {
		key         Key
		first, last int32
		queued      bool
		// said is a digest of its latest forwards.
		said uint64
	}
	ledgerMessage struct {
		body string
		next int32 // 0 ends the chain
	}
)

// NewLedger returns an empty ledger.
func NewLedger(policy *Policy) *Ledger {
	evidence := NewEvidence(func(AccountID) {})
	return &Ledger{rule: Rule{policy, evidence.Coverage}, evidence: evidence, index: map[Key]int32{}, withdrawn: map[string]Time{}}
}

// Add copies an event into the ledger.
func (l *Ledger) Add(e *Event) {
	var key [128]byte
	l.scratch = AppendEvent(l.scratch[:0], e.AppendKey(key[:0]), &e.Fact)
	l.file(l.scratch)
	if e.Type == TypeWithdrawal {
		l.withdrawn[strings.Clone(e.Imported.File)] = max(e.At, l.withdrawn[e.Imported.File])
	}
}

// file adds one encoded message to its case, and returns the case's index.
func (l *Ledger) file(encoded []byte) int32 {
	m, _, err := NextMessage(string(encoded))
	if err != nil {
		panic(err)
	}
	at := int32(len(l.messages))
	l.messages = append(l.messages, ledgerMessage{body: m.body})
	i, known := l.index[m.To]
	if known {
		l.messages[l.cases[i].last].next, l.cases[i].last = at, at
		return i
	}
	i = int32(len(l.cases))
	l.index[m.To] = i
	l.cases = append(l.cases, ledgerCase{key: m.To, first: at, last: at})
	return i
}

func (l *Ledger) load(i int32) *Case {
	l.open.Reset()
	for at := l.cases[i].first; ; {
		if _, err := l.open.Receive(Message{body: l.messages[at].body}); err != nil {
			panic(err)
		}
		if at = l.messages[at].next; at == 0 {
			break
		}
	}
	for i := 0; len(l.withdrawn) > 0 && i < len(l.open.facts); i++ {
		if file := l.open.facts[i].Imported.File; l.withdrawn[file] != 0 {
			l.open.Add(new(Withdrawal(file, l.withdrawn[file])))
		}
	}
	return &l.open
}

// Judge gives the verdict on every reportable case, in order of first mention, and then on batches and deposits.
func (l *Ledger) Judge(now Time) iter.Seq2[Key, *Verdict] {
	l.deliverForwards()
	return func(yield func(Key, *Verdict) bool) {
		var v Verdict
		totals := Totals{}
		for i, c := range l.cases {
			if v = l.rule.Judge(c.key, l.load(int32(i)), now); !v.Reportable {
				continue
			}
			if totals.Add(c.key.Identity().AccountID(), v.Postings); !yield(c.key, &v) {
				return
			}
		}
		l.tied = TieOut(l.rule.Policy, totals, l.casesOf, now)
		for _, key := range slices.Sorted(maps.Keys(l.tied.Findings)) {
			if v = (Verdict{Findings: []Finding{l.tied.Findings[key]}, Deadline: Never}); !yield(key, &v) {
				return
			}
		}
	}
}

func (l *Ledger) casesOf(subject Subject) iter.Seq2[Key, *Case] {
	return func(yield func(Key, *Case) bool) {
		for i, c := range l.cases {
			if c.key.Subject() == subject && !yield(c.key, l.load(int32(i))) {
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
	queue := make([]int32, len(l.cases))
	for i := range queue {
		queue[i], l.cases[i].queued = int32(i), true
	}
	note := func(w Witness, proofs Proofs) { l.evidence.Note(w, proofs) }
	for key, c := range l.casesOf(SubjectTransaction) {
		if Testify(key, c, note); !c.HasOnlyLinks() {
			note(Witness{AccountID: key.Identity().AccountID()}, Proven(ProofClaimed))
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		key, c := l.cases[from].key, l.load(from)
		Testify(key, c, note)
		forwards := l.rule.Forwards(key, c)
		said := l.cases[from].said
		l.cases[from].queued, l.cases[from].said = false, l.digest(forwards)
		for i := 0; i < len(forwards) && said != l.cases[from].said; i++ {
			l.scratch = AppendForward(l.scratch[:0], &forwards[i])
			// What an order says changes nothing that a payment sends.
			if to := l.file(l.scratch); key.Subject() != SubjectOrder && !l.cases[to].queued {
				queue, l.cases[to].queued = append(queue, to), true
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
