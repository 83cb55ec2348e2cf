package reconcile

import "slices"

// original returns the key of the payment that a fact of this refund names.
func (id Identity) original(f *Fact) Key {
	id.Subject, id.Operation, id.Reference = SubjectPayment, Payment, f.OriginalReference
	return id.Key()
}

// forwardRefund tells the first payment named what the refund amounts to. Our own books name first.
func (p *payment) forwardRefund(all *Case, out *outgoing) {
	claim := Link{Amount: p.expected, Knowledge: p.knowledge()}
	if p.paid {
		if claim.Claim = ClaimPaid; p.books.stand == booksEmpty {
			claim.Amount = p.collected
		}
	} else if p.books.stand == booksFailed || p.view.stand == viewFailed || p.view.stand == viewReversed {
		claim.FailedRefunds = 1
	}
	if naming := p.books.nearest(func(a *Fact) bool { return a.OriginalReference != "" }); naming != nil {
		out.send(p.id.original(naming), claim)
		claim = Link{}
	}
	shared := p.sharesReference()
	for i := range p.known.facts {
		f := &p.known.facts[i]
		if f.OriginalReference == "" {
			continue
		}
		if shared {
			its := slices.DeleteFunc(slices.Clone(p.view.billed), func(line *Fact) bool { return line.OriginalReference != f.OriginalReference })
			claim.Amount.Amount = grossOfSales(its, Refund, claim.Amount.Currency).negated()
		}
		if out.send(p.id.original(f), claim); !shared {
			claim = Link{}
		}
	}
	for i := range all.facts {
		if f := &all.facts[i]; f.OriginalReference != "" {
			out.send(p.id.original(f), Link{})
		}
	}
	// A payment that was named by lines which have since been taken back has answered.
	for i := range all.links {
		if from := all.links[i].From; from.Subject() == SubjectPayment {
			out.send(from, Link{})
		}
	}
}

// sharesReference reports whether these are refunds of several payments, made at the provider under one word such as "return".
func (p *payment) sharesReference() bool {
	return p.books.stand == booksEmpty && slices.ContainsFunc(p.view.lines, func(line *Fact) bool {
		return line.OriginalReference != "" && p.view.lines[0].OriginalReference != "" && line.OriginalReference != p.view.lines[0].OriginalReference
	})
}

// knowledge must not depend on lines that were found by amount, since it decides which refund gets them.
func (p *payment) knowledge() Knowledge {
	confirmed := slices.ContainsFunc(p.own.facts, func(f Fact) bool { return f.Type == TypeSettlement || f.Type == TypeStatus && f.ProviderID != "" }) ||
		slices.ContainsFunc(p.links, func(l Link) bool { return l.Claim == ClaimYourLines && l.From.Subject() == SubjectTransaction })
	switch {
	case p.books.stand == booksEmpty:
		return KnownToProvider
	case confirmed, p.books.stand == booksFailed:
		return KnownToBoth
	case p.books.stand == booksSucceeded:
		return BookedOnly
	}
	return AttemptedOnly
}

// offerOf returns what a payment is told of the lines of a refund that nothing has claimed.
func offerOf(lines []*Fact, carried Carried) Link {
	offer := Link{Claim: ClaimRefundLines, Carried: carried, Amount: Money{Currency: lines[0].Currency}}
	for _, line := range lines {
		if line.Category == 0 && line.Currency == offer.Amount.Currency {
			offer.Amount.Amount = offer.Amount.Amount.Plus(Minor(line.Amount.Value))
		}
	}
	offer.Refunded = grossOfSales(lines, Refund, offer.Amount.Currency).negated().over(Amount{})
	if offer.Amount.Amount.Exceeds(offer.Refunded) {
		offer.FailedRefunds = 1
	}
	return offer
}

// refundPair is an offer of lines, and the refund in our books that they are, if any.
type refundPair struct{ lines, booked *Link }

// pairRefunds gives each offer a refund of the same amount. Refunds of one payment and amount are interchangeable.
func (p *payment) pairRefunds() (pairs []refundPair) {
	for i := range p.links {
		if p.links[i].Claim == ClaimRefundLines {
			pairs = append(pairs, refundPair{lines: &p.links[i]})
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	unpaired := map[Money][]*Link{}
	for _, knowledge := range [...]Knowledge{BookedOnly, AttemptedOnly} {
		for i := range p.links {
			if l := &p.links[i]; l.Knowledge == knowledge {
				unpaired[l.Amount] = append(unpaired[l.Amount], l)
			}
		}
	}
	for i, pair := range pairs {
		if refunds := unpaired[pair.lines.Amount]; len(refunds) > 0 {
			pairs[i].booked, unpaired[pair.lines.Amount] = refunds[0], refunds[1:]
		}
	}
	return pairs
}

func isPaired(pairs []refundPair, booked *Link) bool {
	return slices.ContainsFunc(pairs, func(pair refundPair) bool { return pair.booked == booked })
}

// answerRefunds passes paired lines on. It answers every refund, so that each side can take back what it has said.
func (p *payment) answerRefunds(out *outgoing) {
	for _, pair := range p.pairRefunds() {
		if pair.booked != nil {
			out.send(pair.booked.From, Link{Claim: ClaimYourLines, Carried: pair.lines.Carried})
			out.send(pair.lines.From, Link{Claim: ClaimTaken})
		}
	}
	for i := range p.links {
		if from := p.links[i].From; Operation(from[1]) == Refund {
			out.send(from, Link{})
		}
	}
}

// refunded returns the sum of the paid refunds that name this payment. Those that only
// our books know may be the ones that only the provider knows, so the larger side counts.
func (p *payment) refunded(currency Currency) Amount {
	var both, ours, theirs Amount
	pairs := p.pairRefunds()
	for i := range p.links {
		switch l := &p.links[i]; {
		case l.Claim != ClaimPaid || l.Amount.Currency != currency:
		case l.Knowledge == KnownToProvider:
			theirs = theirs.Plus(l.Amount.Amount)
		case l.Knowledge == KnownToBoth || isPaired(pairs, l):
			both = both.Plus(l.Amount.Amount)
		default:
			ours = ours.Plus(l.Amount.Amount)
		}
	}
	for _, pair := range pairs {
		if pair.booked == nil && pair.lines.Amount.Currency == currency {
			theirs = theirs.Plus(pair.lines.Refunded)
		}
	}
	return both.Plus(ours.orMore(theirs))
}

// refundsLeft returns what refunds amount to once they have accounted for reversed transactions.
func (p *payment) refundsLeft(currency Currency) Amount {
	return p.refunded(currency).over(p.view.tally(StatusReversed, currency).sum)
}
