// Package reconcile holds Tieout's vocabulary and its one rule: from a case's
// facts, a policy and a time to a state and findings. It does no I/O, reads no
// clock and starts no goroutine.
package reconcile

import "slices"

// Rule judges cases under one policy and what is known of each account's feeds.
type Rule struct {
	Policy   *Policy
	Coverage Coverage
}

// Verdict is the rule's answer for one case at one time.
type Verdict struct {
	// State is zero for all but payments, and for one with no attempt, status or line.
	State State
	// Amount, in minor units of Currency, is the expected amount; with no
	// attempt, the largest that the provider gives.
	Amount   Optional
	Currency Currency
	OrderID  string
	// UTR is the latest that the provider gave.
	UTR    string
	Parked bool
	// Overflowed means that the verdict rests on only some of the case's facts.
	Overflowed bool
	// FirstAt is the date of a payment's first event.
	FirstAt Time
	// MatchedBy says how the lines found the payment.
	MatchedBy Match
	Postings  []Posting
	Tally     Tally
	// IDHashes holds the IDHash of each id that the provider gave a payment.
	IDHashes []uint32
	// Findings are those that are open.
	Findings []Finding
	// HappenedAt dates the events behind the findings of a payment or order, or is zero.
	HappenedAt Time
	// Deadline is when time alone next changes the findings, or Never.
	Deadline Time
	// Check is when to ask the provider next.
	Check Check
	// HeldUntil, once Record.Publish has set it, is when a new check may start at the earliest.
	HeldUntil Time
	// Awaits holds the proofs that would change this verdict if one turned up
	// earlier than those known.
	Awaits ProofSet
	// Reportable means that the case is, or may become, something to show:
	// a payment, an order with several, or lines. Once true, it stays true.
	Reportable bool
}

// Examiner applies a rule to one case after another, and reuses its memory for each.
type Examiner struct {
	Rule
	judgement judgement
	payment   payment
	inHand    *Case
}

// Read takes a case in hand. It must be read again once anything has been added to it.
func (e *Examiner) Read(key Key, c *Case) {
	j, p := &e.judgement, &e.payment
	j.Verdict = Verdict{Deadline: Never, Check: Check{Due: Never}, Overflowed: c.Overflowed, Postings: j.Postings[:0], IDHashes: j.IDHashes[:0]}
	if e.inHand = c; key != j.key {
		j.key, j.id = key, key.Identity()
	}
	if j.id.Subject == SubjectPayment {
		p.judgement, p.terms = j, e.Policy.For(j.id.Provider)
		p.read(c)
	}
}

// Identity returns that of the case in hand.
func (e *Examiner) Identity() *Identity { return &e.judgement.id }

// Judge gives the verdict on the case in hand, once for each Read. It is valid until the next.
func (e *Examiner) Judge(now Time) *Verdict {
	j, c := &e.judgement, e.inHand
	switch j.now = now; {
	case j.id.Subject == SubjectOrder:
		j.judgeOrder(c)
	case j.id.Subject == SubjectPayment && len(c.facts) > 0:
		e.payment.proofs = e.Coverage.Of(j.id.AccountID())
		e.payment.judge()
	case (j.id.Subject == SubjectTransaction || j.id.Subject == SubjectLine) && len(c.facts) > 0:
		t := readByID(j, c)
		t.judge(e.Policy.For(j.id.Provider), e.Coverage.Of(j.id.AccountID()))
	}
	return &j.Verdict
}

// Forwards returns, in the memory of reused, what the case in hand has to tell others.
// That depends on its facts and on ProofBareID: not on the time or the terms.
func (e *Examiner) Forwards(reused []Forward) []Forward {
	j, c := &e.judgement, e.inHand
	out := outgoing{from: j.key, version: c.Changes, forwards: reused[:0]}
	switch {
	case j.id.Subject == SubjectOrder:
		answerPayments(c, &out)
	case j.id.Subject == SubjectTransaction && (len(c.facts) > 0 || slices.ContainsFunc(c.links, Link.asksOwner)):
		t := readByID(j, c)
		t.forwards(&out)
	case j.id.Subject == SubjectPayment && len(c.facts)+len(c.links) > 0:
		e.payment.proofs = e.Coverage.Of(j.id.AccountID())
		e.payment.forwards(c, &out)
	}
	return out.forwards
}

// judgement is a verdict in the making.
type judgement struct {
	Verdict
	key Key
	id  Identity
	now Time
}

// reached reports whether the clock has reached due. If not, due is a deadline.
func (j *judgement) reached(due Time) bool {
	if j.now < due {
		j.Deadline = min(j.Deadline, due)
	}
	return j.now >= due
}

func (j *judgement) open(f Finding) {
	if f.Action == ActionRefund && j.id.Operation != Payment {
		f.Action = ActionRecover
	}
	if f.Action == ActionMarkFailed {
		f.AtRisk.Amount = Amount{}
	}
	j.Findings = append(j.Findings, f)
}
