package reconcile_test

import (
	"cmp"
	"math"
	"slices"

	. "github.com/tieout/tieout/reconcile"
)

// The model_*_test.go files restate the documented rules as plainly as
// possible, and share no logic with the package. This one reads a single
// payment: our books and the provider's view.

type facts []Fact

func where[S ~[]E, E any](all S, keep func(E) bool) S {
	return slices.DeleteFunc(slices.Clone(all), func(e E) bool { return !keep(e) })
}

func (fs facts) ofType(t Type) facts { return where(fs, func(f Fact) bool { return f.Type == t }) }

func (fs facts) ending(outcomes ...Outcome) facts {
	return where(fs, func(f Fact) bool { return slices.Contains(outcomes, f.Outcome) })
}

func (fs facts) saying(s Status) facts { return where(fs, func(f Fact) bool { return f.Status == s }) }

func (fs facts) withID(id string) facts {
	return where(fs, func(f Fact) bool { return f.ProviderID == id })
}

func (fs facts) providerIDs() (ids []string) {
	for _, f := range fs {
		if f.ProviderID != "" && !slices.Contains(ids, f.ProviderID) {
			ids = append(ids, f.ProviderID)
		}
	}
	return ids
}

func (fs facts) firstAt() Time {
	if len(fs) == 0 {
		return Never
	}
	return fs[0].At
}

func (fs facts) first() Fact {
	if len(fs) == 0 {
		return Fact{}
	}
	return fs[0]
}

func (fs facts) last() Fact {
	if len(fs) == 0 {
		return Fact{}
	}
	return fs[len(fs)-1]
}

func (fs facts) sum(currency Currency) (sum int64) {
	for _, f := range fs {
		sum += cashOf(f).in(currency)
	}
	return sum
}

type cash struct {
	minor    int64
	currency Currency
}

func cashOf(f Fact) cash { return cash{f.Amount.Value, f.Currency} }

// in returns what c counts for in a sum of the given currency.
func (c cash) in(currency Currency) int64 {
	if c.currency != currency {
		return 0
	}
	return c.minor
}

func size(o Optional) int64 {
	if !o.Given {
		return math.MinInt64
	}
	return o.Value
}

// inOrder sorts by time, then outcome, then amount. The rest only makes the order total.
func inOrder(a, b Fact) int {
	row := func(f Fact) Outcome {
		if f.Outcome == OutcomeAlreadyRecorded {
			return OutcomeSucceeded
		}
		return f.Outcome
	}
	return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(row(a), row(b)), cmp.Compare(a.Status, b.Status), cmp.Compare(size(a.Amount), size(b.Amount)),
		cmp.Compare(a.Outcome, b.Outcome), cmp.Compare(a.Currency.String(), b.Currency.String()),
		cmp.Compare(size(a.Fee), size(b.Fee)), cmp.Compare(size(a.Net), size(b.Net)), cmp.Compare(size(a.OrderAmount), size(b.OrderAmount)),
		cmp.Compare(a.OrderID, b.OrderID), cmp.Compare(Pseudonym(a.Counterparty), Pseudonym(b.Counterparty)), cmp.Compare(a.ProviderID, b.ProviderID),
		cmp.Compare(a.Batch, b.Batch), cmp.Compare(a.Line, b.Line))
}

func saySame(a, b Fact) bool {
	a.At, a.Borrowed = b.At, b.Borrowed
	return a == b
}

func withoutRedeliveries(all facts) (kept facts) {
	for _, f := range all {
		repeats := func(g Fact) bool {
			return f.Borrowed && saySame(f, g) && (g.At < f.At || g.At == f.At && !g.Borrowed)
		}
		if !slices.Contains(kept, f) && !slices.ContainsFunc(all, repeats) {
			kept = append(kept, f)
		}
	}
	slices.SortFunc(kept, inOrder)
	return kept
}

type standing string

const (
	none      standing = "none"
	unknown   standing = "unknown"
	pending   standing = "pending"
	failed    standing = "failed"
	succeeded standing = "succeeded"
	collected standing = "collected"
	reversed  standing = "reversed"
	absent    standing = "absent"
	silent    standing = "silent"
)

func (s standing) is(choices ...standing) bool { return slices.Contains(choices, s) }

type transaction struct {
	id           string
	status       Status
	since        Time // when it came to stand so
	firstSuccess Time
	lastSuccess  Time
	amount       cash
	chargedIn    Currency
}

func bySince(a, b transaction) int { return cmp.Compare(a.since, b.since) }

type modelPayment struct {
	Identity
	terms                          *Terms
	all, attempts, statuses, lines facts

	books    standing
	deciding Fact
	expected cash

	transactions []transaction
	view         standing
	viewAt       Time
	paid         bool
	collected    cash
}

func readPayment(id Identity, terms *Terms, events facts) *modelPayment {
	all := withoutRedeliveries(events)
	p := &modelPayment{Identity: id, terms: terms, all: all, attempts: all.ofType(TypeAttempt), statuses: all.ofType(TypeStatus)}
	for _, line := range all.ofType(TypeSettlement) {
		p.lines = append(where(p.lines, func(older Fact) bool {
			return line.Batch == "" || line.Line == "" || older.Batch != line.Batch || older.Line != line.Line
		}), line)
	}
	p.lines = where(p.lines, func(line Fact) bool {
		return line.Batch != "" || line.Line == "" || !slices.ContainsFunc(all.ofType(TypeSettlement), func(f Fact) bool {
			return f.Batch != "" && f.Line == line.Line && f.At == line.At && f.ProviderID == line.ProviderID && cashOf(f) == cashOf(line)
		})
	})
	// A line that states its time speaks for a copy that borrowed one.
	p.lines = where(p.lines, func(line Fact) bool {
		return !line.Borrowed || !slices.ContainsFunc(all, func(f Fact) bool { return !f.Borrowed && saySame(f, line) })
	})
	p.readBooks()
	p.readTransactions()
	p.believeLines()
	p.readView()
	p.readCollected()
	return p
}

func (p *modelPayment) successes() facts {
	return p.attempts.ending(OutcomeSucceeded, OutcomeAlreadyRecorded)
}

// callEnded reports whether attempt i has one of the outcomes, or is the sent directly before one.
func (p *modelPayment) callEnded(i int, outcomes ...Outcome) bool {
	if p.attempts[i].Outcome == OutcomeSent && i+1 < len(p.attempts) {
		i++
	}
	return slices.Contains(outcomes, p.attempts[i].Outcome)
}

func (p *modelPayment) readBooks() {
	var left facts
	for i, a := range p.attempts {
		if !p.callEnded(i, OutcomeNotProcessed, OutcomeReferenceConflict) {
			left = append(left, a)
		}
	}
	switch reversals := p.attempts.ending(OutcomeReversed); {
	case len(p.attempts) == 0:
		p.books = none
	case len(reversals) > 0:
		p.books, p.deciding = failed, reversals[0]
	case len(p.successes()) > 0:
		p.books, p.deciding = succeeded, p.successes()[0]
	case len(left) == 0:
		p.books, p.deciding = failed, p.attempts.last()
	default:
		p.deciding = left.last()
		p.books = cmp.Or(map[Outcome]standing{OutcomePending: pending, OutcomeFailed: failed}[p.deciding.Outcome], unknown)
	}
	p.expected = cashOf(p.deciding)
}

func (p *modelPayment) latestRetry() (at Time) {
	for i := 1; i < len(p.attempts); i++ {
		this, before := p.attempts[i].Outcome, p.attempts[i-1].Outcome
		retry := this == OutcomeSent || before == OutcomeFailed || this == OutcomeTimeout && before == OutcomeTimeout
		if retry && !p.callEnded(i, OutcomeNotProcessed, OutcomeReferenceConflict, OutcomeDuplicateRejected) {
			at = p.attempts[i].At
		}
	}
	return at
}

// amountOf prices a transaction. Where neither a success nor our books can, its reversal or its line does.
func (p *modelPayment) amountOf(id string) cash {
	statuses := p.statuses.withID(id)
	priced := where(statuses, func(f Fact) bool { return f.Amount.Given })
	lines := where(p.lines, func(line Fact) bool { return canBe(id, line) })
	return cmp.Or(cashOf(priced.saying(StatusSucceeded).last()), p.expected,
		cashOf(priced.saying(StatusReversed).first()), cashOf(lines.first()))
}

func canBe(id string, line Fact) bool {
	return id == line.ProviderID || id == "" || line.ProviderID == ""
}

// count adds the transaction that the statuses make, unless it is an old decline.
func (p *modelPayment) count(id string, statuses facts) {
	successes := statuses.saying(StatusSucceeded)
	t := transaction{id: id, firstSuccess: successes.firstAt(), lastSuccess: successes.last().At, amount: p.amountOf(id)}
	t.chargedIn = cmp.Or(where(successes, func(f Fact) bool { return f.Amount.Given }).last().Currency,
		where(successes, func(f Fact) bool { return f.Currency.Given() }).last().Currency)
	datedSuccess := len(successes) > 0 && !slices.ContainsFunc(successes, func(f Fact) bool { return f.Borrowed })
	for _, s := range statuses {
		if id != "" && s.Status == StatusFailed && !s.Borrowed && datedSuccess && s.At > successes.last().At {
			s.Status = StatusReversed
		}
		if s.Status != StatusNotFound && s.Status > t.status {
			t.status, t.since = s.Status, s.At
		}
	}
	if t.status != 0 && (t.status != StatusFailed || t.since >= p.latestRetry()) {
		p.transactions = append(p.transactions, t)
	}
}

func (p *modelPayment) standing(s Status) []transaction {
	return where(p.transactions, func(t transaction) bool { return t.status == s })
}

func (p *modelPayment) readTransactions() {
	for _, id := range p.statuses.providerIDs() {
		p.count(id, p.statuses.withID(id))
	}
	slices.SortStableFunc(p.transactions, func(a, b transaction) int { return cmp.Compare(a.firstSuccess, b.firstSuccess) })

	nameless := p.statuses.withID("")
	if len(p.transactions) > 0 {
		nameless = where(nameless, func(f Fact) bool { return f.Status != StatusPending })
	}
	successes := nameless.saying(StatusSucceeded)
	undone := len(successes) > 0 && slices.ContainsFunc(p.standing(StatusReversed), func(t transaction) bool { return t.since >= successes.last().At })
	if undone || len(p.transactions) > 0 && p.transactions[0].firstSuccess != Never {
		if reversals := nameless.saying(StatusReversed); len(reversals) > 0 && len(p.standing(StatusReversed)) == 0 {
			p.transactions[0].status, p.transactions[0].since = StatusReversed, reversals[0].At
		}
		nameless = nameless.saying(StatusFailed)
	}
	p.count("", nameless)
}

func (p *modelPayment) believeLines() {
	ids := p.lines.providerIDs()
	if len(ids) < 2 || len(ids) <= len(p.transactions) {
		return
	}
	var believed []transaction
	for _, id := range ids {
		lines := p.lines.withID(id)
		t := transaction{id, StatusSucceeded, lines[0].At, lines[0].At, lines.last().At, cashOf(lines[0]), lines[0].Currency}
		for _, line := range lines {
			t.amount.minor = max(t.amount.minor, cashOf(line).in(t.amount.currency))
		}
		for _, known := range p.standing(StatusReversed) {
			if known.id == id {
				t.status, t.since = StatusReversed, known.since
			}
		}
		believed = append(believed, t)
	}
	for i, known := range p.standing(StatusReversed) {
		if known.id == "" && i == 0 {
			believed[0].status, believed[0].since = StatusReversed, known.since
		} else if known.id != "" && !slices.Contains(ids, known.id) {
			believed = append(believed, known)
		}
	}
	p.transactions = believed
}

func (p *modelPayment) notFoundCounts(f Fact) bool {
	if len(p.attempts.ending(OutcomePending, OutcomeDuplicateRejected, OutcomeSucceeded, OutcomeAlreadyRecorded)) > 0 {
		return false
	}
	if last := p.attempts.last(); last.Outcome == OutcomeSent {
		return f.At >= last.At.Add(p.terms.Grace)
	}
	return f.At > p.attempts.ending(OutcomeSent, OutcomeTimeout).last().At
}

func (p *modelPayment) unexplainedLines() facts {
	return where(p.lines, func(line Fact) bool {
		return !slices.ContainsFunc(append(p.standing(StatusFailed), p.standing(StatusReversed)...), func(t transaction) bool { return canBe(t.id, line) })
	})
}

func (p *modelPayment) readView() {
	unexplained := p.unexplainedLines()
	stands := func(s Status) bool { return len(p.standing(s)) > 0 }
	latest := func(s Status) Time { return slices.MaxFunc(p.standing(s), bySince).since }
	switch {
	case stands(StatusSucceeded):
		p.view, p.viewAt = collected, slices.MinFunc(p.standing(StatusSucceeded), bySince).since
	case len(unexplained) > 0:
		p.view, p.viewAt = collected, unexplained[0].At
	case stands(StatusReversed):
		p.view, p.viewAt = reversed, latest(StatusReversed)
	case stands(StatusPending):
		p.view, p.viewAt = pending, latest(StatusPending)
	case stands(StatusFailed):
		p.view, p.viewAt = failed, latest(StatusFailed)
	case slices.ContainsFunc(p.statuses.saying(StatusNotFound), p.notFoundCounts):
		p.view = absent
	default:
		p.view = silent
	}
}

func (p *modelPayment) sumOf(s Status, currency Currency) (sum int64) {
	for _, t := range p.standing(s) {
		sum += t.amount.in(currency)
	}
	return sum
}

func (p *modelPayment) readCollected() {
	// Sums are made in one currency: that of the money taken, where there is any.
	var currencies []Currency
	for _, t := range slices.SortedStableFunc(slices.Values(p.standing(StatusSucceeded)), bySince) {
		if t.amount.currency == p.expected.currency {
			currencies = slices.Insert(currencies, 0, t.amount.currency)
		}
		currencies = append(currencies, t.amount.currency)
	}
	currencies = append(currencies, p.expected.currency, p.unexplainedLines().first().Currency)
	p.collected.currency = cmp.Or(append(currencies, p.lines.first().Currency)...)

	p.paid = p.view == collected || p.books == succeeded && p.view.is(silent, pending)
	switch {
	case !p.paid:
	case slices.ContainsFunc(p.standing(StatusSucceeded), func(t transaction) bool { return t.amount.currency.Given() }):
		p.collected.minor = p.sumOf(StatusSucceeded, p.collected.currency)
	case p.books != none:
		p.collected = p.expected
	default:
		p.collected.minor = p.lines.sum(p.collected.currency)
	}
}
