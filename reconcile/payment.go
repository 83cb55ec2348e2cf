package reconcile

import "cmp"

// payment is both sides of one payment, as the rule reads them.
type payment struct {
	*judgement
	terms  *Terms
	proofs Proofs
	books  books
	view   view
	links  []Link
	// own holds the payment's own facts that count, and known those too that came by a provider id.
	own, known *Case
	match      Match

	paid                bool
	expected, collected Money
	// naming is the attempt that says which order the payment is for, or nil.
	naming *Fact
	// orderPaid means that paying now would pay the order twice.
	orderPaid bool
	lastOrder Key
	scratch   []byte
}

func (p *payment) read(c *Case) {
	p.own = c.standing()
	p.known, p.match = p.own.withCarried()
	p.books = readBooks(p.known.of(TypeAttempt))
	p.view.read(p.known, &p.books, p.terms.Grace)
	p.links = c.links
	p.paid = p.view.stand == viewCollected || p.books.stand == booksSucceeded && p.view.undecided()
	p.expected = p.books.expected()
	p.collected = p.collectedAmount()
	p.readOrder()
}

func (p *payment) judge() {
	if p.Reportable = true; !p.claimsIDs() {
		p.Awaits |= 1 << ProofBareID
	}
	if p.describe(); p.FirstAt != Never {
		p.State = p.state()
		p.tallyUp()
	}
	p.hashIDs()
	if len(p.view.lines) > 0 {
		p.MatchedBy = p.match
	}
	if p.State != 0 && p.State != StateBeforeHistory {
		calls := p.planChecks(plannedChecks(p.known))
		p.findDuplicateCharge()
		p.findReuse()
		p.findUnfinished(calls)
		p.findDisagreement()
		p.findWrongAmount()
		p.findSettlementFaults()
		p.findWrongFee()
		p.findOverRefund()
	}
	p.findChargeback()
	p.planExtraChecks(p.known)
	p.post()
	p.findStrayReversal()
	p.dateFindings()
	p.countCauses()
	p.weighFindings()
}

// describe fills in what the verdict shows of the payment itself.
func (p *payment) describe() {
	p.FirstAt = Never
	_, end := p.known.span(TypeSettlement)
	for i := range end {
		f := &p.known.facts[i]
		if f.Category != 0 {
			continue
		}
		p.FirstAt, p.UTR = min(p.FirstAt, f.At), cmp.Or(f.UTR, p.UTR)
		if f.Amount.Given && (!p.Amount.Given || f.Currency == p.Currency && f.Amount.Value > p.Amount.Value) {
			p.Amount, p.Currency = f.Amount, f.Currency
		}
	}
	if p.books.stand != booksEmpty {
		p.Amount, p.Currency = p.books.decider().Amount, p.expected.Currency
	}
}

// currency returns the currency that money moved in, or was meant to. Where
// there are several, ours comes first.
func (p *payment) currency() Currency {
	ours := p.expected.Currency
	theirs, earliest := Currency{}, Never
	for i := range p.view.transactions {
		t := &p.view.transactions[i]
		if t.status != StatusSucceeded || !t.money.Currency.Given() {
			continue
		}
		if t.money.Currency == ours {
			return ours
		}
		if at := t.reached[StatusSucceeded]; at < earliest {
			theirs, earliest = t.money.Currency, at
		}
	}
	if theirs.Given() {
		return theirs
	}
	if ours.Given() {
		return ours
	}
	if line := p.view.unexplainedLine(); line != nil {
		return line.Currency
	}
	if len(p.view.lines) > 0 {
		return p.view.lines[0].Currency
	}
	return Currency{}
}

func (p *payment) collectedAmount() Money {
	collected := Money{Currency: p.currency()}
	if !p.paid {
		return collected
	}
	if charges := p.view.tally(StatusSucceeded, collected.Currency); charges.count > 0 {
		return collected.with(charges.sum)
	}
	if p.books.stand != booksEmpty {
		return p.expected
	}
	return collected.with(p.view.tallyLines(collected.Currency).sum)
}

func (p *payment) state() State {
	books, view := p.books.stand, p.view.stand
	switch {
	case p.beforeHistory():
		return StateBeforeHistory
	case p.paid && len(p.view.lines) > 0:
		return StateSettled
	case p.paid:
		return StateCollected
	case view == viewReversed:
		return StateReversed
	case view == viewPending, books == booksPending && view == viewSilent:
		return StatePending
	case view == viewAbsent && books == booksUnknown && !p.orderPaid:
		return StateSafeToRetry
	case view == viewFailed, view == viewAbsent, books == booksFailed:
		return StateFailed
	}
	return StateUnknown
}

// beforeHistory reports whether our attempts may be missing only because they
// are older than anything that Tieout has read.
func (p *payment) beforeHistory() bool {
	if p.books.stand != booksEmpty {
		return false
	}
	since := p.historyStart()
	if since == Never {
		return false
	}
	return p.FirstAt < since || len(p.view.statuses) == 0 && p.FirstAt < p.terms.settlementDue(since)
}

func (p *payment) historyStart() Time {
	if p.terms.Since.Mode != Auto {
		return p.terms.Since.Value
	}
	p.Awaits |= 1 << ProofHistory
	return p.proofs[ProofHistory]
}

// covered reports whether the check that rests on a proof applies to this payment.
func (p *payment) covered(proof Proof) bool {
	mode := p.terms.mode(proof)
	if mode == Auto && p.FirstAt < p.proofs[proof] {
		p.Awaits |= 1 << proof
		return false
	}
	return mode != Off
}

// report opens a finding that sets our books beside what was collected.
func (p *payment) report(kind Kind, action Action, atRisk Money, summary string) {
	p.open(Finding{Kind: kind, Action: action, Expected: p.expected, Actual: p.collected, AtRisk: atRisk, Summary: summary})
}
