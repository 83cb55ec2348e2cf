package reconcile

// readOrder works out which order the payment is for, and what that order says.
func (p *payment) readOrder() {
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
		order.Qualifier = attempt.Counterparty
	}
	return order.Key()
}

// forwards addresses every case that the payment has ever named. One that it no
// longer belongs to may hold an earlier claim, which must be taken back.
func (p *payment) forwards(all *Case) []Forward {
	out := outgoing{from: p.key, version: all.Changes}
	p.claimIDs(all, &out)
	if p.id.Operation == Refund {
		p.forwardRefund(all, p.own, &out)
		return out.forwards
	}
	p.answerRefunds(&out)
	if p.naming != nil {
		out.send(p.orderOf(p.naming), p.claimOnOrder())
	}
	attempts := all.of(TypeAttempt)
	for i := range attempts {
		if a := &attempts[i]; a.OrderID != "" && (a.OrderID != p.OrderID || p.id.Operation == Payout) {
			out.send(p.orderOf(a), Link{})
		}
	}
	return out.forwards
}

// claimIDs asks for the lines that carry only one of the payment's provider ids, or its reference in place of one.
func (p *payment) claimIDs(all *Case, out *outgoing) {
	var last string
	send := func(providerID string, claim Claim) {
		if providerID != "" && providerID != last {
			id := p.id
			id.Subject, id.Reference, last = SubjectTransaction, providerID, providerID
			out.send(id.Key(), Link{Claim: claim})
		}
	}
	sendEach := func(c *Case, claim Claim) {
		for i := 0; i < len(c.facts) && c.facts[i].Type <= TypeSettlement; i++ {
			send(c.facts[i].ProviderID, claim)
			send(c.facts[i].Alias, claim)
		}
	}
	sendEach(p.own, ClaimID)
	for i := range p.links {
		from := p.links[i].From
		switch {
		case from.Subject() != SubjectTransaction || from[1:] != p.key[1:]:
		case p.own.hasEvents():
			out.send(from, Link{Claim: ClaimID})
		case all.hasEvents():
			out.send(from, Link{})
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
