package reconcile

import "slices"

// transaction is one charge at the provider. Its times are Never until seen.
type transaction struct {
	id     string
	status Status
	// money has no currency while nothing says what the transaction is for.
	money Money
	// chargedIn is the currency that its successes name, even with no amount.
	chargedIn Currency
	// reached holds, by status, the date of the first event to give that status.
	reached     [StatusReversed + 1]Time
	lastSuccess Time
}

func newTransaction(id string) transaction {
	return transaction{id: id, reached: [...]Time{Never, Never, Never, Never, Never}}
}

func (t *transaction) reach(status Status, at Time) {
	t.status = max(t.status, status)
	t.reached[status] = min(t.reached[status], at)
}

// standing returns the highest status reached, or zero.
func (t *transaction) standing() Status {
	status := StatusReversed
	for status > 0 && t.reached[status] == Never {
		status--
	}
	return status
}

// readTransaction sums up the statuses with one provider id.
func readTransaction(id string, statuses []Fact, expected Money) transaction {
	t := newTransaction(id)
	t.money = expected
	captured, inParts := capturedInParts(id, statuses)
	datesAreOwn, hasOwnAmount := id != "", false
	for i := range statuses {
		s := &statuses[i]
		if s.ProviderID != id || s.Status == StatusNotFound || inParts && s.CaptureID != "" && s.Status != StatusSucceeded {
			continue
		}
		t.reach(s.Status, s.At)
		switch {
		case s.Status == StatusSucceeded:
			t.lastSuccess, datesAreOwn = s.At, datesAreOwn && !s.Borrowed
			if s.Amount.Given {
				t.money, t.chargedIn, hasOwnAmount = s.money(), s.Currency, true
			} else if !hasOwnAmount && s.Currency.Given() {
				t.chargedIn = s.Currency
			}
		case s.Status == StatusReversed && s.Amount.Given && !t.money.Currency.Given():
			t.money = s.money()
		}
	}
	if inParts {
		t.money = captured
	}
	if datesAreOwn && t.reached[StatusSucceeded] != Never {
		for i := range statuses {
			if s := &statuses[i]; s.ProviderID == id && s.Status == StatusFailed && !s.Borrowed && s.At > t.lastSuccess && (!inParts || s.CaptureID == "") {
				t.reach(StatusReversed, s.At)
			}
		}
	}
	return t
}

// capturedInParts sums a transaction's captures that stand, if any does. A
// failure or reversal with a capture id then ends only that part, or what was never captured.
func capturedInParts(id string, statuses []Fact) (sum Money, some bool) {
	var lastWords map[string]int
	for i := range statuses {
		if s := &statuses[i]; s.CaptureID != "" && s.ProviderID == id && s.Status != StatusPending {
			if lastWords == nil {
				lastWords = map[string]int{}
			}
			lastWords[s.CaptureID] = i
		}
	}
	for i := range statuses {
		s := &statuses[i]
		if s.CaptureID == "" || s.ProviderID != id || s.Status != StatusSucceeded || !s.Amount.Given || some && s.Currency != sum.Currency {
			continue
		}
		if lastWords[s.CaptureID] == i {
			sum, some = Money{sum.Amount.Plus(Minor(s.Amount.Value)), s.Currency}, true
		}
	}
	return sum, some
}

// readTransactions appends the transactions that count to found, which is empty.
func readTransactions(found []transaction, statuses []Fact, lines []*Fact, b *books) []transaction {
	retry := b.latestRetry()
	counts := func(t *transaction) bool {
		return t.status != 0 && (t.status != StatusFailed || t.reached[StatusFailed] >= retry)
	}

	someUnnamed, byID := false, indexOf(statuses, providerIDOf)
	for i := range statuses {
		id := statuses[i].ProviderID
		someUnnamed = someUnnamed || id == ""
		if id != "" && indexOfTransaction(found, id) < 0 {
			found = append(found, readTransaction(id, byID.candidates(id), b.expected()))
		}
	}
	found = slices.DeleteFunc(found, func(t transaction) bool { return !counts(&t) })
	if someUnnamed {
		unnamed := readTransaction("", statuses, b.expected())
		if defersTo(&unnamed, found); counts(&unnamed) {
			found = append(found, unnamed)
		}
	}

	if billed := transactionsOfLines(lines); len(billed) > max(1, len(found)) {
		found = withReversals(billed, found)
	}
	for i := range found {
		t := &found[i]
		for j := 0; j < len(lines) && !t.money.Currency.Given(); j++ {
			if t.canBe(lines[j]) {
				t.money = lines[j].money()
			}
		}
	}
	return found
}

// withReversals carries reversals over to the transactions that lines show. A
// line says that money moved, and cannot undo the word that it moved back.
func withReversals(billed, reported []transaction) []transaction {
	someReversed := false
	for _, t := range reported { // the one with no id comes last
		if t.status != StatusReversed {
			continue
		}
		switch same := indexOfTransaction(billed, t.id); {
		case same >= 0:
			billed[same].reach(StatusReversed, t.reached[StatusReversed])
		case t.id != "":
			billed = append(billed, t)
		case !someReversed:
			billed[0].reach(StatusReversed, t.reached[StatusReversed])
		}
		someReversed = true
	}
	return billed
}

// defersTo takes from the statuses with no provider id whatever may be about a named transaction.
func defersTo(unnamed *transaction, named []transaction) {
	if len(named) > 0 {
		unnamed.reached[StatusPending] = Never
	}
	var earliest *transaction
	someReversed, undone := false, false
	for i := range named {
		t := &named[i]
		someReversed = someReversed || t.status == StatusReversed
		// A reversal implies a success, and this may be the only word of it.
		undone = undone || t.status == StatusReversed && unnamed.reached[StatusSucceeded] != Never && unnamed.lastSuccess <= t.reached[StatusReversed]
		if at := t.reached[StatusSucceeded]; at != Never && (earliest == nil || at < earliest.reached[StatusSucceeded]) {
			earliest = t
		}
	}
	if earliest != nil || undone {
		if at := unnamed.reached[StatusReversed]; at != Never && !someReversed {
			earliest.reach(StatusReversed, at)
		}
		unnamed.reached[StatusSucceeded], unnamed.reached[StatusReversed] = Never, Never
	}
	unnamed.status = unnamed.standing()
}

// transactionsOfLines makes each provider id among several lines a succeeded transaction.
func transactionsOfLines(lines []*Fact) []transaction {
	if len(lines) < 2 {
		return nil
	}
	var billed []transaction
	for _, line := range lines {
		if line.ProviderID == "" {
			continue
		}
		i := indexOfTransaction(billed, line.ProviderID)
		if i < 0 {
			i, billed = len(billed), append(billed, newTransaction(line.ProviderID))
			billed[i].money, billed[i].chargedIn = line.money(), line.Currency
		}
		t := &billed[i]
		t.reach(StatusSucceeded, line.At)
		t.lastSuccess = line.At
		if line.Currency == t.money.Currency {
			t.money.Amount = t.money.Amount.orMore(line.money().Amount)
		}
	}
	return billed
}

func indexOfTransaction(transactions []transaction, id string) int {
	for i := range transactions {
		if transactions[i].id == id {
			return i
		}
	}
	return -1
}

// canBe reports whether a settlement line may be this transaction's.
func (t *transaction) canBe(line *Fact) bool {
	return t.id == "" || line.ProviderID == "" || t.id == line.ProviderID
}
