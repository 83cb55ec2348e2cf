package reconcile

// readOrder works out which order the payment is for, and what that order says.
func (p *payment) readOrder() {
	p.naming, p.orderPaid = nil, false
	naming := p.books.nearest(func(a *Fact) bool { return a.OrderID != "" })
	if naming == nil {
		return
	}
	p.OrderID = naming.OrderID
	if p.id.Operation == Payout {
		if fuller := p.books.nearest(func(a *Fact) bool { return a.OrderID == p.OrderID && a.Counterparty != "" }); fuller != nil {
			naming = fuller
		}
	}
	if p.id.Operation == Refund {
		return
	}
	p.naming = naming
	for i := range p.links {
		p.orderPaid = p.orderPaid || p.links[i].Claim == ClaimOrderPaid && p.links[i].From == p.orderOf(naming)
	}
}

func (p *payment) orderOf(attempt *Fact) Key {
	order := Identity{Subject: SubjectOrder, Operation: p.id.Operation, Reference: attempt.OrderID}
	if p.id.Operation == Payout {
		order.Qualifier = Pseudonym(attempt.Counterparty)
	}
	// A payment is read several times in a row, and nearly always names the same order.
	if p.scratch = order.AppendKey(p.scratch[:0]); string(p.scratch) != string(p.lastOrder) {
		p.lastOrder = Key(p.scratch)
	}
	return p.lastOrder
}

// forwards addresses every case that the payment has ever named. One that it no
// longer belongs to may hold an earlier claim, which must be taken back.
func (p *payment) forwards(all *Case, out *outgoing) {
	p.claimIDs(all, out)
	if p.id.Operation == Refund {
		p.forwardRefund(all, out)
		return
	}
	p.answerRefunds(out)
	if p.naming != nil {
		out.send(p.orderOf(p.naming), p.claimOnOrder())
	}
	attempts := all.of(TypeAttempt)
	for i := range attempts {
		if a := &attempts[i]; a.OrderID != "" && (a.OrderID != p.OrderID || p.id.Operation == Payout) {
			out.send(p.orderOf(a), Link{})
		}
	}
}

// claimsIDs is always true of refunds, which are few, and which reports often name by id alone.
func (p *payment) claimsIDs() bool { return p.id.Operation == Refund || p.proofs.Has(ProofBareID) }

// claimIDs asks for the lines that carry only one of the payment's provider ids, and takes those that come unasked.
func (p *payment) claimIDs(all *Case, out *outgoing) {
	var last string
	sendEach := func(c *Case, claim Claim) {
		for i := 0; i < len(c.facts) && c.facts[i].Type <= TypeSettlement; i++ {
			for _, id := range [...]string{c.facts[i].ProviderID, c.facts[i].Alias} {
				if id != "" && id != last {
					last = id
					out.send(p.id.transaction(p.id.Operation, id), Link{Claim: claim})
				}
			}
		}
	}
	if !p.claimsIDs() {
		return
	}
	if p.books.stand == booksEmpty {
		sendEach(p.own, ClaimID)
	} else {
		sendEach(p.own, ClaimBookedID)
	}
	for i := range p.links {
		switch l := &p.links[i]; {
		case l.From.Subject() != SubjectTransaction || l.From[1] != p.key[1] || !all.hasEvents():
		case l.Claim == ClaimYourLines && p.own.hasEvents():
			out.send(l.From, Link{Claim: ClaimTaken})
		default:
			out.send(l.From, Link{})
		}
	}
	if p.own != all {
		sendEach(all, ClaimNothing)
	}
}

func (p *payment) claimOnOrder() Link {
	l := Link{Amount: p.expected}
	switch {
	case p.paid:
		l.Claim, l.Refunded = ClaimPaid, p.refundsLeft(p.expected.Currency).over(p.excessCharged())
		l.Paid, l.FailedRefunds = minuteOf(p.books.decider().At), failedRefunds(p.links)
	case p.books.stand == booksUnknown:
		l.Claim = ClaimInDoubt
	}
	for i := range p.books.attempts {
		a := &p.books.attempts[i]
		sameOrder := a.OrderID == "" || a.OrderID == p.OrderID
		if sameOrder && a.Currency == p.expected.Currency && a.OrderAmount.compare(l.OrderAmount) > 0 {
			l.OrderAmount = a.OrderAmount
		}
	}
	return l
}
