package reconcile

// outgrows reports whether whoever resolved the finding as it was must look again.
func (f *Finding) outgrows(before *Finding) bool {
	now, then := f.AtRisk, before.AtRisk
	switch {
	case now.Currency != then.Currency, now.Amount.Exceeds(then.Amount), f.bearing() != before.bearing():
		return true
	case f.Kind >= MissingSettlement:
		return false // their causes also count lines and notices that only confirm what was seen
	}
	// A refund has failed, or one charge has taken another's place. A reuse has only its latest amount at risk.
	return f.Causes != before.Causes && (now == then || f.Kind == ReferenceReused)
}

// bearing is which way the money is wrong: the action, if that moves money in the world or in our books, and whether it is too much or too little.
func (f *Finding) bearing() (bearing uint32) {
	if f.Severity() == Critical || f.Action == ActionReverseBooking {
		bearing = uint32(f.Action) << 2
	}
	if f.Kind == AmountMismatch || f.Kind == SettlementMismatch || f.Kind == FeeMismatch || f.Kind == DepositMismatch {
		bearing |= uint32(f.Actual.Amount.Compare(f.Expected.Amount) + 1)
	}
	return bearing
}

// countCauses shows that a finding has cleared and come back where that was not seen: within one step, or in a database that is filled anew.
// Each count is of what can bring that kind about, and stays as it is when money is given back.
func (p *payment) countCauses() {
	if len(p.Findings) == 0 {
		return
	}
	charges, calls := 0, 0
	for i := range p.view.transactions {
		if p.view.transactions[i].status >= StatusSucceeded {
			charges++
		}
	}
	for i := range p.books.attempts {
		// Our service may repeat these for as long as it polls.
		if outcome := p.books.attempts[i].Outcome; outcome != OutcomePending && outcome != OutcomeAlreadyRecorded {
			calls++
		}
	}
	for i := range p.Findings {
		var causes int
		switch f := &p.Findings[i]; f.Kind {
		case DuplicateCharge, AmountMismatch, CurrencyMismatch, UnknownReference, MissingSettlement:
			causes = charges
		case StatusMismatch, UnbookedResult:
			causes = len(p.view.transactions) + calls
		case UnexpectedSettlement, DuplicateSettlement, SettlementMismatch, FeeMismatch:
			causes = charges + len(p.known.of(TypeSettlement))
		case Chargeback:
			causes = len(p.known.of(TypeSettlement)) + len(p.known.of(TypeNotice))
		case OverRefund:
			causes = int(digestOfPaid(p.links)) + len(p.known.of(TypeSettlement))
		case ReferenceReused:
			causes = len(p.books.attempts)
		default:
			causes = calls
		}
		p.Findings[i].Causes = uint32(causes) + failedRefunds(p.links) + p.Findings[i].bearing()<<24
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
