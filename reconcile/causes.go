package reconcile

// countCauses is for a database that is filled anew, and so has not seen whether a resolved finding cleared and came back.
// Each count is of what can bring that kind about, and stays as it is when money is given back.
func (p *payment) countCauses() {
	charges := 0
	for i := 0; len(p.Findings) > 0 && i < len(p.view.transactions); i++ {
		if p.view.transactions[i].status >= StatusSucceeded {
			charges++
		}
	}
	for i := range p.Findings {
		var causes int
		switch f := &p.Findings[i]; f.Kind {
		case DuplicateCharge, AmountMismatch, CurrencyMismatch, UnknownReference, MissingSettlement:
			causes = charges
		case StatusMismatch, UnbookedResult:
			causes = len(p.view.transactions) + len(p.books.attempts)
		case UnexpectedSettlement, DuplicateSettlement, SettlementMismatch, FeeMismatch:
			causes = charges + len(p.known.of(TypeSettlement))
		case Chargeback:
			causes = len(p.known.of(TypeSettlement)) + len(p.known.of(TypeNotice))
		case OverRefund:
			causes = int(digestOfPaid(p.links)) + len(p.known.of(TypeSettlement))
		default:
			causes = len(p.books.attempts)
		}
		p.Findings[i].Causes = uint32(causes) + failedRefunds(p.links)
	}
}

// failedRefunds is a cause of any finding that a refund can clear.
func failedRefunds(links []Link) (count uint32) {
	for i := range links {
		count += links[i].FailedRefunds
	}
	return count
}

// digestOfPaid stands for the set of payments, or refunds, that say that they are paid.
func digestOfPaid(links []Link) (digest uint32) {
	for i := range links {
		if links[i].Claim == ClaimPaid {
			digest ^= uint32(links[i].From.Hash())
		}
	}
	return digest
}
