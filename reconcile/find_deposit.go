package reconcile

import (
	"fmt"
	"hash/crc32"
	"strings"
)

// ofLines ends the key of a finding on a batch's lines.
const ofLines = separator + "lines"

// OfBatch returns the key of the batch that a finding with this key is about.
func (k Key) OfBatch() Key { return Key(strings.TrimSuffix(string(k), ofLines)) }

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
	t.suggest()
	for _, b := range t.Batches {
		if b.CarriedInto != nil {
			b.Place = b.CarriedInto.Place
		}
		if b.Standing == Missing {
			t.findMissingDeposit(b)
		}
	}
	for _, e := range t.entries {
		switch {
		case e.MatchedBy != 0:
			e.Standing, t.Deposits = Matched, append(t.Deposits, e)
		case e.Sender != "" && e.Amount.isPositive():
			t.concludeDeposit(e, firsts)
			t.Deposits = append(t.Deposits, e)
		case e.Suggested != nil:
			e.Standing, t.Deposits = Suggested, append(t.Deposits, e)
		}
	}
}

// covers reports whether a payout is looked for at the bank.
func (t *tying) covers(b *BatchTie) bool {
	from, isKnown := t.bankFrom[b.Currency]
	return b.terms.DepositWithin.Mode == Always || b.terms.DepositWithin.Mode == Auto && isKnown && b.Day >= from
}

func (t *tying) concludeBatch(b *BatchTie) {
	switch {
	case b.MatchedBy != 0:
		t.compareWithDeposit(b)
	case b.Payout.IsZero():
		b.Standing = CarriedForward
	case !t.covers(b):
		b.Standing = Unchecked
	case !t.reached(b.terms.Calendar.EndOf(b.Due)):
		b.Standing = InTransit
	default:
		b.Standing, b.Place = Missing, PlaceUnexplained
	}
}

func (t *tying) findMissingDeposit(b *BatchTie) {
	payout := b.money(b.Payout)
	f := Finding{
		Kind: MissingDeposit, Action: ActionChaseProvider, Expected: payout, Actual: b.money(Amount{}), AtRisk: b.money(b.Payout.abs()),
		InBalance: b.Payout, Causes: b.causes(),
	}
	hint := ""
	if b.contested {
		f.Action, hint = ActionInvestigate, contestedHint
	} else if e := b.Suggested; e != nil {
		f.Action, hint = ActionInvestigate, fmt.Sprintf("; it may be the deposit of %s on %s", e.Money, e.Day)
		if len(e.Suggested) > 1 {
			hint = fmt.Sprintf("; it may be part of the deposit of %s on %s", e.Money, e.Day)
		}
	} else if until := t.bankUntil[b.Currency]; until != 0 && until < b.Due {
		hint = fmt.Sprintf("; the statements so far have no entry after %s", until)
	}
	f.Summary = fmt.Sprintf("No bank entry matches the payout of %s that was due by %s%s.", payout, b.Due, hint)
	t.Findings[b.Key()] = f
}

// causes stands for the payouts of the batch, and the entries that are set against them.
func (b *BatchTie) causes() uint32 {
	said := fmt.Appendln(nil, b.stated, b.Payout)
	for _, e := range b.Deposits {
		said = append(said, e.Entry...)
	}
	return crc32.ChecksumIEEE(said)
}

func (t *tying) compareWithDeposit(b *BatchTie) {
	b.Standing, b.Place = Deposited, PlaceDeposited
	short := b.Payout.Minus(b.Deposited)
	switch {
	case short.IsZero():
		return
	case short.isPositive() && len(b.Deposits) < b.stated && !t.reached(b.terms.Calendar.EndOf(b.Due)):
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
	t.Findings[b.Key()] = depositMismatch(b.money(paid), b.money(paid.Minus(short)), b.causes(), summary)
}

// compareWithLines has nothing to compare until the report has come.
func (t *tying) compareWithLines(b *BatchTie) {
	switch {
	case b.Count == 0:
		b.Shifts.move(b.Payout, PlaceInTransit, b.Place)
	case b.stated > 0 && b.Payout != b.Owed:
		b.Shifts.move(b.Owed.Minus(b.Payout), b.Place, PlaceUnexplained)
		causes := crc32.ChecksumIEEE(fmt.Appendln(nil, b.stated, b.Payout, b.Count, b.Owed))
		t.Findings[b.Key()+ofLines] = depositMismatch(b.money(b.Owed), b.money(b.Payout), causes, "The batch's lines add up to %s, and its payout is %s.")
	}
}

func depositMismatch(expected, actual Money, causes uint32, summary string) Finding {
	f := Finding{
		Kind: DepositMismatch, Action: ActionInvestigate, Expected: expected, Actual: actual,
		AtRisk: expected.with(expected.Amount.distance(actual.Amount)), Summary: fmt.Sprintf(summary, expected, actual),
		InBalance: expected.Amount.Minus(actual.Amount), Causes: causes,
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
	case !covered, e.Day < t.wholeFrom:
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
		} else if run := e.Suggested; len(run) == 1 {
			hint = fmt.Sprintf("; it may be the payout of %s on %s", run[0].money(run[0].Payout), run[0].Day)
		} else if len(run) > 1 {
			hint = fmt.Sprintf("; it may be the %d payouts from %s to %s", len(run), run[0].Day, run[len(run)-1].Day)
		}
		// The entry is its only cause, and is in its key.
		t.Findings[e.Key()] = Finding{
			Kind: UnknownDeposit, Action: ActionInvestigate, Actual: e.Money, AtRisk: e.Money, InBalance: e.Amount.negated(),
			Summary: fmt.Sprintf("No payout matches the provider's deposit of %s on %s%s.", e.Money, e.Day, hint),
		}
	}
}
