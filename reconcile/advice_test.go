package reconcile_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/tieout/tieout/reconcile"
)

// archive is what a service would have stored of a history, once all was heard and a later time proven.
type archive struct {
	Rule
	records map[Key]*Record
	now     Time
}

func archiveOf(h history, now Time) archive {
	ledger := h.ledger()
	linesAt(ledger, now)
	a := archive{Rule{Policy: h.policy, Coverage: ledger.Coverage()}, map[Key]*Record{}, now}
	for i := range h.events {
		a.record(Key(h.events[i].AppendKey(nil))).Add(&h.events[i].Fact)
	}
	for changed := true; changed; {
		changed = false
		for _, key := range slices.Sorted(maps.Keys(a.records)) {
			for _, f := range a.Forwards(key, &a.records[key].Case) {
				changed = a.record(f.To).Link(f.Link) == Changed || changed
			}
		}
	}
	for key, r := range a.records {
		r.Publish(new(a.Judge(key, &r.Case, now)), now, 0)
	}
	return a
}

func (a archive) record(key Key) *Record {
	if a.records[key] == nil {
		a.records[key] = &Record{}
	}
	return a.records[key]
}

func inquire[Answer any](t *testing.T, a archive, ask func(*Inquiry) Answer) Answer {
	t.Helper()
	q := &Inquiry{Rule: a.Rule, Now: a.now}
	for {
		answer := ask(q)
		wanted := q.Wanted()
		if len(wanted) == 0 {
			return answer
		}
		for _, key := range wanted {
			if r := a.records[key]; r != nil {
				if err := q.Add(key, string(r.Append(nil))); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
}

func (a archive) advise(t *testing.T, id Identity) Ground {
	t.Helper()
	return inquire(t, a, func(q *Inquiry) Ground { return q.Advise(id.Key(), a.now) })
}

func about(id Identity, all ...Fact) (events []Event) {
	for _, f := range all {
		events = append(events, Event{Identity: id, Fact: f})
	}
	return events
}

// ordered and refunding give a payment of order O1, and a refund of the payment P.
func ordered(reference string, all ...Fact) []Event {
	id := r1
	id.Reference = reference
	events := about(id, all...)
	for i := range events {
		events[i].OrderID = "O1"
	}
	return events
}

func refunding(reference string, minor int64, all ...Fact) []Event {
	events := ordered(reference, all...)
	for i := range events {
		e := &events[i]
		e.Operation, e.OrderID, e.OriginalReference, e.Amount, e.Currency = Refund, "", "P", Some(minor), usd
	}
	return events
}

func changed(f Fact, change func(*Fact)) Fact {
	change(&f)
	return f
}

func askedTerms() *Terms {
	terms := DefaultTerms()
	terms.Lookups = map[string]Lookup{"": {Ladders: map[Operation][]time.Duration{Payment: {5 * time.Second, 15 * time.Second}}}}
	return &terms
}

func TestAdvice(t *testing.T) {
	const s, m, now = time.Second, time.Minute, time.Hour
	var (
		timeout, paid, declined = attempt(OutcomeTimeout, 0), attempt(OutcomeSucceeded, 0), attempt(OutcomeFailed, s)
		absent                  = status(StatusNotFound, 10*s)
		notice                  = Fact{Type: TypeNotice, At: monday.Add(m)}
		line                    = Fact{Type: TypeSettlement, At: monday.Add(m), Amount: Some(2500), Currency: usd}
		sameReference           = func(terms *Terms) { terms.RetrySameReference = true }
		ofFifty                 = func(f *Fact) { f.OrderAmount = Some(5000) }
		asked                   = func(f *Fact) { f.Asked = true }
		runaway                 facts
	)
	for i := range MaxFacts + 1 {
		runaway = append(runaway, attempt(OutcomeTimeout, -time.Duration(i)*s))
	}
	var crowd []Event
	for i := range MaxFacts {
		crowd = append(crowd, ordered(fmt.Sprint("S", i), declined)...)
	}
	own := func(all ...Fact) []Event { return ordered("R1", all...) }
	part := refunding("R1", 1000, timeout, absent)
	tests := map[string]struct {
		events []Event
		terms  func(*Terms)
		want   Ground
	}{
		"nothing":                        {nil, nil, GroundNotHeardOf},
		"only the provider's denial":     {own(absent), nil, GroundNotHeardOf},
		"a timeout":                      {own(timeout), nil, GroundAwaitingProvider},
		"a timeout, denied":              {own(timeout, absent), nil, GroundNotAtProvider},
		"denied before the last timeout": {own(timeout, absent, attempt(OutcomeTimeout, m)), nil, GroundAwaitingProvider},
		"denied, and sent again":         {own(timeout, absent, attempt(OutcomeSent, now-s)), nil, GroundInFlight},
		"denied to Tieout too soon":      {own(timeout, changed(status(StatusNotFound, s), asked)), nil, GroundAwaitingProvider},
		"denied to Tieout a rung later":  {own(timeout, changed(status(StatusNotFound, 5*s), asked)), nil, GroundNotAtProvider},
		"denied in the future":           {own(timeout, status(StatusNotFound, now+m)), nil, GroundAwaitingProvider},
		"denied, then announced":         {own(timeout, absent, notice), nil, GroundAwaitingProvider},
		"announced, then denied":         {own(timeout, notice, status(StatusNotFound, 2*m)), nil, GroundNotAtProvider},
		"denied after a repeat":          {own(timeout, attempt(OutcomeDuplicateRejected, s), absent), nil, GroundAwaitingProvider},
		"denied, and charged back":       {own(timeout, absent, changed(line, func(f *Fact) { f.Category = CategoryChargeback })), nil, GroundSidesDisagree},
		"denied, and in a report":        {own(timeout, absent, line), nil, GroundAlreadyPaid},
		"denied, and in conflict":        {own(timeout, attempt(OutcomeReferenceConflict, s), absent), nil, GroundReferenceReused},
		"denied, without end":            {own(append(runaway, absent)...), nil, GroundOverflowed},
		"paid":                           {own(timeout, status(StatusSucceeded, s)), nil, GroundAlreadyPaid},
		"pending":                        {own(timeout, absent, status(StatusPending, m)), nil, GroundPending},
		"reversed":                       {own(timeout, status(StatusReversed, m)), nil, GroundReversed},
		"declined":                       {own(declined), nil, GroundFailed},
		"declined after a timeout":       {own(timeout, status(StatusFailed, s)), nil, GroundFailed},
		"declined, for a fee":            {own(declined, status(StatusFailed, s), changed(line, func(f *Fact) { f.Category = CategoryFee })), nil, GroundFailed},
		"declined twice":                 {own(timeout, status(StatusFailed, s), declined, attempt(OutcomeFailed, m)), nil, GroundFailed},
		"perhaps an old decline":         {own(declined, attempt(OutcomeTimeout, m), changed(status(StatusFailed, 2*m), func(f *Fact) { f.Borrowed = true })), nil, GroundAwaitingProvider},
		"a timeout written off":          {own(timeout, declined), nil, GroundAwaitingProvider},
		"a repeat written off":           {own(attempt(OutcomeDuplicateRejected, 0), declined), sameReference, GroundAwaitingProvider},
		"turned away":                    {own(attempt(OutcomeNotProcessed, 0)), nil, GroundTurnedAway},
		"booked, and declined":           {own(paid, status(StatusFailed, s)), nil, GroundSidesDisagree},
		"the customer paid first":        {own(declined), func(terms *Terms) { terms.CustomerPaysFirst = true }, GroundCustomerHasPaid},
		"before history":                 {append(own(status(StatusFailed, -m)), ordered("R2", declined)...), nil, GroundBeforeHistory},
		"the ladder spent":               {own(append(checks(5*s, 20*s), timeout)...), sameReference, GroundParked},
		"safe to repeat":                 {own(timeout), sameReference, GroundRepeatIsSafe},
		"safe to repeat, within grace":   {own(attempt(OutcomeTimeout, now-s)), sameReference, GroundTooSoon},
		"safe to repeat, under way":      {own(attempt(OutcomeSent, now-s)), sameReference, GroundInFlight},

		"its order paid":                {append(own(timeout, absent), ordered("R2", paid)...), nil, GroundOrderPaid},
		"its order paid, and silent":    {append(own(timeout), ordered("R2", paid)...), sameReference, GroundOrderPaid},
		"its order half paid":           {append(own(changed(timeout, ofFifty), absent), ordered("R2", paid)...), nil, GroundNotAtProvider},
		"its order paid in euros":       {append(own(timeout, absent), ordered("R2", changed(paid, func(f *Fact) { f.Currency = eur }))...), nil, GroundOtherInDoubt},
		"its order declined once":       {append(own(timeout, absent), ordered("R2", declined)...), nil, GroundNotAtProvider},
		"its order being paid":          {append(own(timeout, absent), ordered("R2", attempt(OutcomeSent, now-s))...), nil, GroundOtherInDoubt},
		"its order pending":             {append(own(timeout, absent), ordered("R2", attempt(OutcomePending, m))...), nil, GroundOtherInDoubt},
		"the earlier of two denied":     {append(own(timeout, absent), ordered("R2", attempt(OutcomeTimeout, s), absent)...), nil, GroundOtherInDoubt},
		"the later of two denied":       {append(own(timeout, absent), ordered("R2", attempt(OutcomeTimeout, -s), absent)...), nil, GroundNotAtProvider},
		"its order without end":         {append(own(timeout, absent), crowd...), nil, GroundOverflowed},
		"a refund":                      {slices.Concat(refunding("R1", 1500, timeout, absent), ordered("P", paid), refunding("R2", 1000, paid)), nil, GroundNotAtProvider},
		"a refund made another way":     {slices.Concat(refunding("R1", 2500, timeout, absent), ordered("P", paid), refunding("R2", 2500, paid)), nil, GroundAlreadyRefunded},
		"a refund of what was reversed": {slices.Concat(refunding("R1", 2500, timeout, absent), ordered("P", paid, status(StatusReversed, m))), nil, GroundAlreadyRefunded},

		"a part refunded another way":          {slices.Concat(part, ordered("P", paid), refunding("R2", 1000, attempt(OutcomeSucceeded, m))), nil, GroundRefundedMeanwhile},
		"a part refunded at the provider":      {slices.Concat(part, ordered("P", paid), refunding("R2", 1000, status(StatusSucceeded, m))), nil, GroundRefundedMeanwhile},
		"a part in place of one that was lost": {slices.Concat(part, ordered("P", paid), refunding("R2", 1000, attempt(OutcomeTimeout, -m), status(StatusSucceeded, -m))), nil, GroundRefundedMeanwhile},
		"a part beside its like in doubt":      {slices.Concat(part, ordered("P", paid), refunding("R2", 1000, attempt(OutcomeTimeout, m))), nil, GroundOtherInDoubt},
		"a further part":                       {slices.Concat(part, ordered("P", paid), refunding("R2", 1000, attempt(OutcomeSucceeded, -m))), nil, GroundNotAtProvider},
		"a part, and the rest pending":         {slices.Concat(part, ordered("P", paid), refunding("R2", 2500, status(StatusPending, m))), nil, GroundOtherInDoubt},
		"an old payment refunded another way":  {slices.Concat(part, refunding("R2", 1000, attempt(OutcomeSucceeded, m))), nil, GroundRefundedMeanwhile},
		"a refund of what was charged back":    {slices.Concat(part, ordered("P", paid, changed(line, func(f *Fact) { f.Category = CategoryChargeback }))), nil, GroundChargedBack},
		"a refund beside one in doubt":         {slices.Concat(refunding("R1", 2500, timeout, absent), ordered("P", paid), refunding("R2", 2500, timeout)), nil, GroundOtherInDoubt},
	}
	for name, test := range tests {
		terms, id := askedTerms(), r1
		if test.terms != nil {
			test.terms(terms)
		}
		if len(test.events) > 0 {
			id = test.events[0].Identity
		}
		if got := archiveOf(history{&Policy{Default: terms}, test.events}, monday.Add(now)).advise(t, id); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestNoRetryChargesACustomerWhoHasPaidAtTheCounter(t *testing.T) {
	counter := DefaultTerms()
	counter.CustomerPaysFirst = true
	unreported := ordered("R2", attempt(OutcomeNotProcessed, 0))
	unreported[0].Provider = "counter"
	policy := &Policy{Default: askedTerms(), Providers: map[string]*Terms{"counter": &counter}}
	h := history{policy, append(ordered("R1", attempt(OutcomeTimeout, 0), status(StatusNotFound, time.Minute)), unreported...)}
	if got := archiveOf(h, monday.Add(time.Hour)).advise(t, r1); got != GroundOtherInDoubt {
		t.Errorf("got %s", got)
	}
}

func TestARetryNeedsAllThatItRestsOnProvenAndPublished(t *testing.T) {
	events := append(ordered("R1", attempt(OutcomeTimeout, 0), status(StatusNotFound, time.Minute)), ordered("R2", attempt(OutcomeFailed, 0))...)
	now, order := monday.Add(time.Hour), Identity{Subject: SubjectOrder, Operation: Payment, Reference: "O1"}.Key()
	for name, test := range map[string]struct {
		change func(archive)
		want   Ground
	}{
		"at rest":                {func(archive) {}, GroundNotAtProvider},
		"it has changed":         {func(a archive) { a.records[r1.Key()].Heard = now }, GroundJustChanged},
		"its order has changed":  {func(a archive) { a.records[order].Heard = now }, GroundJustChanged},
		"its rival has changed":  {func(a archive) { a.records[events[2].Key()].Heard = now }, GroundJustChanged},
		"its owner disagrees":    {func(a archive) { a.records[r1.Key()].SafeToRetry, a.records[r1.Key()].Open = false, nil }, GroundRejudging},
		"a line may be unplaced": {func(a archive) { a.Coverage.Note(r1.AccountID(), Proven(ProofBareID)) }, GroundRejudging},
	} {
		a := archiveOf(history{&Policy{Default: askedTerms()}, events}, now)
		if test.change(a); a.advise(t, r1) != test.want {
			t.Errorf("%s: got %s, want %s", name, a.advise(t, r1), test.want)
		}
		if ground := inquire(t, a, func(q *Inquiry) Ground { return q.Advise(r1.Key(), 0) }); ground.AllowsRetry() {
			t.Errorf("%s: got %s with no proven time", name, ground)
		}
	}
}

// inDoubt turns some payments of a history into timeouts, most of them denied, which chance seldom does.
func inDoubt(d dice, h history) history {
	doubted := map[Identity]bool{}
	var events []Event
	for _, e := range h.events {
		if _, isKnown := doubted[e.Identity]; !isKnown {
			if doubted[e.Identity] = d.oneIn(2); doubted[e.Identity] && !d.oneIn(4) {
				events = append(events, Event{Identity: e.Identity, Fact: status(StatusNotFound, time.Duration(4+d.IntN(5))*time.Minute)})
			}
		}
		if doubted[e.Identity] && !d.oneIn(10) {
			if e.Type != TypeAttempt {
				continue
			}
			e.Outcome = pick(d, OutcomeTimeout, OutcomeTimeout, OutcomeSent)
		}
		events = append(events, e)
	}
	return history{h.policy, events}
}

// paidTooOften lists the findings about money paid too often, with their amounts.
func paidTooOften(h history, now Time) []string {
	return slices.DeleteFunc(linesAt(h.ledger(), now), func(line string) bool {
		return !strings.Contains(line, " has duplicate_charge") && !strings.Contains(line, " has duplicate_order") && !strings.Contains(line, " has over_refund")
	})
}

func TestFollowingAdviceNeverPaysTwice(t *testing.T) {
	given := map[Ground]int{}
	for seed := range 4000 * *effort {
		d := newDice(seed)
		h, now := inDoubt(d, randomHistory(d)), randomClock(d)
		a, model := archiveOf(h, now), judgeNaively(h.events, h.policy, now)
		modelSays := func(start string) bool {
			return slices.ContainsFunc(model, func(line string) bool { return strings.HasPrefix(line, start) })
		}
		// Everything that may be retried is, at once, and goes through. Refunds go apart, since they need their payments known.
		retried := map[bool][]Event{}
		for _, key := range slices.Sorted(maps.Keys(a.records)) {
			id := key.Identity()
			if id.Subject != SubjectPayment {
				continue
			}
			ground := a.advise(t, id)
			given[ground]++
			isPaid := modelSays(stateLine(id, StateCollected)) || modelSays(stateLine(id, StateSettled))
			allowed := modelSays(stateLine(id, StateSafeToRetry)) || modelSays(name(id)+" has orphaned_timeout retry_same_reference")
			hasMoved := slices.ContainsFunc(h.events, func(e Event) bool {
				return e.Identity == id && (e.Type == TypeSettlement || e.Status == StatusSucceeded || e.Outcome == OutcomeSucceeded || e.Outcome == OutcomeAlreadyRecorded)
			})
			isAlone := !slices.ContainsFunc(h.events, func(e Event) bool { return e.Identity != id || e.At > now })
			switch {
			case ground.AllowsRetry() && (!allowed || hasMoved), isPaid && ground.Counsel().Advice != AdviceDoNotRetry,
				allowed && isAlone && !ground.AllowsRetry() && ground != GroundReferenceReused:
				t.Fatalf("seed %d at %s: %s gets %s, and the model says %q of:\n%s", seed, now, name(id), ground, model, h)
			case ground.AllowsRetry():
				v := a.Judge(key, &a.records[key].Case, now)
				success := Fact{Type: TypeStatus, Status: StatusSucceeded, ProviderID: "retried", At: now, Amount: v.Amount, Currency: v.Currency}
				retried[id.Operation == Refund] = append(retried[id.Operation == Refund], Event{Identity: id, Fact: success})
			}
		}
		before := paidTooOften(h, now)
		for areRefunds, successes := range retried {
			for _, line := range paidTooOften(history{h.policy, slices.Concat(h.events, successes)}, now) {
				if !slices.Contains(before, line) && areRefunds == strings.Contains(line, "over_refund") {
					t.Fatalf("seed %d at %s: retrying gives %q:\n%s%s", seed, now, line, h, history{h.policy, successes})
				}
			}
		}
	}
	for _, ground := range []Ground{GroundNotAtProvider, GroundRepeatIsSafe, GroundOrderPaid, GroundOtherInDoubt, GroundAlreadyRefunded} {
		if given[ground] < 10 {
			t.Errorf("the histories gave %s only %d times", ground, given[ground])
		}
	}
}

func TestChecksOnRequestSpendNoRungAndCannotFillACase(t *testing.T) {
	h := history{&Policy{Default: askedTerms()}, about(r1, attempt(OutcomeTimeout, 0))}
	ladder := func(a archive) string {
		v := a.Judge(r1.Key(), &a.records[r1.Key()].Case, a.now)
		return fmt.Sprint(v.Check.Due, v.Parked, v.Overflowed)
	}
	a := archiveOf(h, monday)
	untouched, made := ladder(a), 0
	for at := monday.Add(time.Minute); at < Latest; made++ {
		a.records[r1.Key()].Add(&Fact{Type: pick(newDice(made), TypeCheck, TypeFailedCheck), Asked: true, At: at})
		next := inquire(t, a, func(q *Inquiry) Request { return q.Request(r1.Key()) }).NotBefore
		if next < at.Add(FirstRequestPause) {
			t.Fatalf("call %d at %s allows the next at %s", made, at, next)
		}
		at = next
	}
	if got := ladder(a); got != untouched || made > MaxFacts/3 {
		t.Errorf("after %d calls the ladder is %s, and was %s", made, got, untouched)
	}
}

func TestAnAbsenceIsBelievedOnlyOnceTheLadderWouldAsk(t *testing.T) {
	const m = time.Minute
	for want, all := range map[time.Duration]facts{
		5 * time.Second:     {attempt(OutcomeTimeout, 0)},
		m + 5*time.Second:   {attempt(OutcomeTimeout, 0), {Type: TypeNotice, At: monday.Add(m)}},
		3 * m:               {attempt(OutcomeTimeout, 0), attempt(OutcomeSent, m)},
		time.Hour:           {attempt(OutcomeSucceeded, 0)},
		2*m + 5*time.Second: {attempt(OutcomeTimeout, 0), attempt(OutcomeFailed, 2*m)},
	} {
		a := archiveOf(history{&Policy{Default: askedTerms()}, about(r1, all...)}, monday)
		if got := inquire(t, a, func(q *Inquiry) Request { return q.Request(r1.Key()) }); got.AbsenceFrom != monday.Add(want) || !got.Possible {
			t.Errorf("got %+v, want an absence to count after %s", got, want)
		}
	}
}
