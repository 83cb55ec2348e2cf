package reconcile

import "slices"

// original returns the key of the payment that a fact of this refund names.
func (id Identity) original(f *Fact) Key {
	id.Subject, id.Operation, id.Reference = SubjectPayment, Payment, f.OriginalReference
	return id.Key()
}

// forwardRefund tells the first payment named what the refund amounts to. Our own books name first.
func (p *payment) forwardRefund(all, own *Case, out *outgoing) {
	claim := Link{Amount: p.expected, Lineless: p.lineless(own)}
	if p.paid {
		if claim.Claim = ClaimPaid; p.books.stand == booksEmpty {
			claim.Amount = p.collected
		}
	}
	if naming := p.books.nearest(func(a *Fact) bool { return a.OriginalReference != "" }); naming != nil {
		out.send(p.id.original(naming), claim)
		claim = Link{}
	}
	for _, c := range [...]*Case{own, all} {
		for i := range c.facts {
			if f := &c.facts[i]; f.OriginalReference != "" {
				out.send(p.id.original(f), claim)
				claim = Link{}
			}
		}
		claim = Link{}
	}
}

// lineless says whether a line can find this refund only by its amount. It must not depend on a line found so.
func (p *payment) lineless(own *Case) Lineless {
	known := slices.ContainsFunc(own.facts, func(f Fact) bool { return f.Type == TypeSettlement || f.ProviderID != "" }) ||
		slices.ContainsFunc(own.links, func(l Link) bool { return l.Claim == ClaimYourLines && l.From.Subject() == SubjectTransaction })
	switch {
	case known, p.books.stand == booksEmpty, p.books.stand == booksFailed:
		return 0
	case p.books.stand == booksSucceeded:
		return LinelessBooked
	}
	return LinelessInDoubt
}

// refundPair is the lines of a refund that only the provider's id names, and the refund in our books that they are, if any.
type refundPair struct{ lines, booked *Link }

// pairRefunds gives each such set of lines a refund of the same amount. Refunds of one payment and amount are interchangeable.
func (p *payment) pairRefunds() (pairs []refundPair) {
	for i := range p.links {
		if p.links[i].Claim != ClaimRefundLines {
			continue
		}
		pair := refundPair{lines: &p.links[i]}
		for j := range p.links {
			l := &p.links[j]
			better := l.Lineless != 0 && (pair.booked == nil || l.Lineless > pair.booked.Lineless)
			if better && l.Amount == pair.lines.Amount && !slices.ContainsFunc(pairs, func(o refundPair) bool { return o.booked == l }) {
				pair.booked = l
			}
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

// answerRefunds passes paired lines on, and takes back what an earlier pairing may have said.
func (p *payment) answerRefunds(out *outgoing) {
	isRefund := func(l *Link, subject Subject) bool {
		return l.From.Subject() == subject && Operation(l.From[1]) == Refund
	}
	if !slices.ContainsFunc(p.links, func(l Link) bool { return isRefund(&l, SubjectTransaction) }) {
		return
	}
	for _, pair := range p.pairRefunds() {
		if pair.booked != nil {
			out.send(pair.booked.From, Link{Claim: ClaimYourLines, Carried: pair.lines.Carried})
			out.send(pair.lines.From, Link{Claim: ClaimTaken})
		}
	}
	for i := range p.links {
		if l := &p.links[i]; isRefund(l, SubjectTransaction) || isRefund(l, SubjectPayment) {
			out.send(l.From, Link{})
		}
	}
}

// refunded returns the sum of the paid refunds that name this payment.
func (p *payment) refunded(currency Currency) Amount {
	var sum Amount
	for i := range p.links {
		if l := &p.links[i]; l.Claim == ClaimPaid && l.Amount.Currency == currency {
			sum = sum.Plus(l.Amount.Amount)
		}
	}
	for _, pair := range p.pairRefunds() {
		if pair.booked == nil && pair.lines.Amount.Currency == currency {
			sum = sum.Plus(pair.lines.Amount.Amount.over(Amount{}))
		}
	}
	return sum
}

// refundsLeft returns what refunds amount to once they have accounted for reversed transactions.
func (p *payment) refundsLeft(currency Currency) Amount {
	return p.refunded(currency).over(p.view.tally(StatusReversed, currency).sum)
}
