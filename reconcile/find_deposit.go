package reconcile

import "fmt"

const contestedHint = "; several payouts or deposits have that amount, and they do not come out even"

// conclude gives each batch and deposit its standing, and opens the findings.
func (t *tying) conclude() {
	// firsts holds each account's batch with the earliest line.
	firsts := map[AccountID]*BatchTie{}
	for _, b := range t.Batches {
		if first := firsts[b.AccountID]; b.Count > 0 && (first == nil || b.First < first.First) {
			firsts[b.AccountID] = b
		}
		t.concludeBatch(b)
		t.compareWithLines(b)
	}
	for _, b := range t.Batches {
		if b.carriedInto != nil {
			b.Place = b.carriedInto.Place
		}
	}
	for _, e := range t.entries {
		if e.MatchedBy != 0 {
			e.Standing, t.Deposits = Matched, append(t.Deposits, e)
		} else if e.Sender != "" && e.Amount.isPositive() {
			t.concludeDeposit(e, firsts)
			t.Deposits = append(t.Deposits, e)
		}
	}
}

// covers reports whether a payout is looked for at the bank.
func (t *tying) covers(b *BatchTie) bool {
	from, isKnown := t.bankFrom[b.Currency]
	return b.terms.DepositWithin.Mode == Always || b.terms.DepositWithin.Mode == Auto && isKnown && b.Day >= from
}

func (t *tying) concludeBatch(b *BatchTie) {
	payout := b.money(b.Payout)
	switch {
	case b.MatchedBy != 0:
		t.compareWithDeposit(b)
	case b.Payout.IsZero():
		b.Standing = CarriedForward
	case !t.covers(b):
		b.Standing = Unchecked
	case !t.reached(b.terms.Calendar.endOf(b.Due)):
		b.Standing = InTransit
	default:
		b.Standing, b.Place = Missing, PlaceUnexplained
		f := Finding{Kind: MissingDeposit, Action: ActionChaseProvider, Expected: payout, Actual: b.money(Amount{}), AtRisk: b.money(b.Payout.abs())}
		hint := ""
		if b.contested {
			f.Action, hint = ActionInvestigate, contestedHint
		} else if e := t.nearest(b, b.Due+mostDaysLate); e != nil {
			b.Suggested, e.Suggested = e, b
			f.Action, hint = ActionInvestigate, fmt.Sprintf("; it may be the deposit of %s on %s", e.Money, e.Day)
		} else if until := t.bankUntil[b.Currency]; until != 0 && until < b.Due {
			hint = fmt.Sprintf("; the statements so far have no entry after %s", until)
		}
		f.Summary = fmt.Sprintf("No bank entry matches the payout of %s that was due by %s%s.", payout, b.Due, hint)
		t.Findings[b.Key()] = f
	}
}

func (t *tying) compareWithDeposit(b *BatchTie) {
	b.Standing, b.Place = Deposited, PlaceDeposited
	short := b.Payout.Minus(b.Deposited)
	switch {
	case short.IsZero():
		return
	case short.isPositive() && len(b.Deposits) < b.stated && !t.reached(b.terms.Calendar.endOf(b.Due)):
		b.Standing = InTransit // it was paid out in parts
		b.Shifts.move(short, PlaceDeposited, PlaceInTransit)
		return
	}
	b.Standing = Mismatched
	b.Shifts.move(short, PlaceDeposited, PlaceUnexplained)
	if b.terms.DepositWithin.Mode == Off {
		return
	}
	paid, summary := b.Payout, "The payout is %s, and the bank shows %s."
	for _, other := range b.Deposits[0].Batches {
		if other != b {
			paid, summary = paid.Plus(other.Payout), "This payout and those deposited with it come to %s, and the bank shows %s."
		}
	}
	t.Findings[b.Key()] = depositMismatch(b.money(paid), b.money(paid.Minus(short)), summary)
}

// compareWithLines has nothing to compare until the report has come.
func (t *tying) compareWithLines(b *BatchTie) {
	switch {
	case b.Count == 0:
		b.Shifts.move(b.Payout, PlaceInTransit, b.Place)
	case b.stated > 0 && b.Payout != b.owed:
		b.Shifts.move(b.owed.Minus(b.Payout), b.Place, PlaceUnexplained)
		t.Findings[b.Key()+separator+"lines"] = depositMismatch(b.money(b.owed), b.money(b.Payout), "The batch's lines add up to %s, and its payout is %s.")
	}
}

func depositMismatch(expected, actual Money, summary string) Finding {
	f := Finding{
		Kind: DepositMismatch, Action: ActionInvestigate, Expected: expected, Actual: actual,
		AtRisk: expected.with(expected.Amount.distance(actual.Amount)), Summary: fmt.Sprintf(summary, expected, actual),
	}
	if expected.Amount.Exceeds(actual.Amount) {
		f.Action = ActionChaseProvider
	}
	return f
}

func (t *tying) concludeDeposit(e *DepositTie, firsts map[AccountID]*BatchTie) {
	mode := e.terms.DepositWithin.Mode
	covered := mode == Always
	var senders []AccountID
	for account, first := range firsts {
		if first.isFrom(e) {
			covered, senders = covered || mode == Auto && first.First <= e.Day, append(senders, account)
		}
	}
	if len(senders) == 1 {
		e.AccountID = senders[0]
	}
	switch {
	case !covered, e.Day < t.horizon+mostDaysLate:
		e.Standing = Unchecked
	case !t.reached(e.reportDue()):
		e.Standing = AwaitingReport
		e.Shifts.move(e.Amount, PlaceInTransit, PlaceDeposited)
	default:
		e.Standing = Unknown
		e.Shifts.move(e.Amount, PlaceUnexplained, PlaceDeposited)
		hint := ""
		if e.contested {
			hint = contestedHint
		} else if b := e.Suggested; b != nil {
			hint = fmt.Sprintf("; it may be the payout of %s on %s", b.money(b.Payout), b.Day)
		}
		t.Findings[e.Key()] = Finding{
			Kind: UnknownDeposit, Action: ActionInvestigate, Actual: e.Money, AtRisk: e.Money,
			Summary: fmt.Sprintf("No payout matches the provider's deposit of %s on %s%s.", e.Money, e.Day, hint),
		}
	}
}
