package reconcile_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	. "github.com/tieout/tieout/reconcile"
)

func randomRecord(d dice) *Record {
	r := &Record{Born: monday, Heard: monday.Add(time.Duration(d.IntN(1e6)) * time.Millisecond), SafeToRetry: d.oneIn(2)}
	odd := Fact{
		Type: TypeCheck, At: Latest - 1, Unusable: d.oneIn(2), DurationMS: Some(0), Fee: Some(-999_999_999_999_999_999),
		OriginalReference: "recibo\x00ñ", Origin: Origin{Partition: math.MaxInt32, Offset: math.MaxInt64},
	}
	for _, f := range append(withRedeliveries(d, randomFacts(d)), odd) {
		r.Add(&f)
	}
	for _, l := range randomLinks(d, 1+d.IntN(2)) {
		r.Link(l)
	}
	r.Overflowed = d.oneIn(2)
	for i := range d.IntN(3) {
		huge := Money{Amount: Minor(math.MaxInt64).Plus(Minor(math.MaxInt64)).Plus(Minor(d.Int64())), Currency: eur}
		f := Finding{Kind: Kind(i + 1), Action: ActionRefund, Actual: huge, AtRisk: Money{Amount: Minor(-d.Int64()), Currency: usd}, Summary: "Pagó dos veces."}
		r.Open = append(r.Open, Published{Finding: f, OpenedAt: monday + Time(d.Int32()), GrewAt: Time(d.Int32())})
	}
	return r
}

func TestRecordSurvivesStorage(t *testing.T) {
	var loaded Record // reused, as the service does
	for seed := range 300 * *effort {
		r := randomRecord(newDice(seed))
		if err := loaded.Load(string(r.Append(nil))); err != nil || !reflect.DeepEqual(&loaded, r) {
			t.Fatalf("seed %d: got %+v, %v\nwant %+v", seed, loaded, err, *r)
		}
		for _, want := range r.Open {
			if got, err := LoadPublished(string(want.Append(nil))); err != nil || got != want {
				t.Fatalf("seed %d: got %+v, %v\nwant %+v", seed, got, err, want)
			}
		}
	}
	if err := loaded.Load(""); err != nil || !slices.Equal(loaded.Append(nil), new(Record).Append(nil)) {
		t.Errorf("no bytes loaded as %+v, %v", loaded, err)
	}
}

func TestTruncatedRecordIsAnError(t *testing.T) {
	var loaded Record
	for seed := range 10 * *effort {
		stored := string(randomRecord(newDice(seed)).Append(nil))
		for size := 1; size < len(stored); size++ {
			if err := loaded.Load(stored[:size]); !errors.Is(err, ErrCorrupt) {
				t.Fatalf("seed %d: %d of %d bytes gave %v", seed, size, len(stored), err)
			}
		}
	}
}

func TestTruncatedMessageIsAnError(t *testing.T) {
	f, forward := attempt(OutcomeSent, 0), Forward{To: r1.Key(), Link: randomLinks(newDice(0), 1)[0]}
	for _, whole := range [][]byte{AppendEvent(nil, r1.AppendKey(nil), &f), AppendForward(nil, &forward)} {
		for size := range len(whole) + 1 {
			if err := new(Mailbag).Add(whole[:size], func(int) {}); (err == nil) != (size == 0 || size == len(whole)) {
				t.Errorf("%d of %d bytes gave %v", size, len(whole), err)
			}
		}
	}
}

func TestRecordOfALaterReleaseIsRefused(t *testing.T) {
	stored := new(Record).Append(nil)
	stored[0]++
	if err := new(Record).Load(string(stored)); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("got %v, want %v", err, ErrNewerFormat)
	}
}

func TestPublish(t *testing.T) {
	heard, earlier, later := monday, monday.Add(-time.Hour), monday.Add(time.Hour)
	waitEnds := heard.Add(time.Millisecond)
	finding := func(kind Kind, action Action, currency Currency) Finding {
		return Finding{Kind: kind, Action: action, AtRisk: Money{Amount: Minor(2500), Currency: currency}}
	}
	ask, retry := finding(OrphanedTimeout, ActionCheckStatus, usd), finding(OrphanedTimeout, ActionRetrySameReference, usd)
	book := finding(OrphanedTimeout, ActionBookPayment, eur)
	dollars, euros := finding(DuplicateOrder, ActionRefund, usd), finding(DuplicateOrder, ActionRefund, eur)
	moreDollars := dollars
	moreDollars.AtRisk.Amount = Minor(5000)
	since := func(at Time, f Finding) []Published { return []Published{{f, at, at}} }

	tests := map[string]struct {
		open         []Published
		wasSafe      bool
		state        State
		findings     []Finding
		clock        Time
		wantOpen     []Published
		wantCleared  []Published
		wantState    State
		wantDeadline Time
	}{
		"nothing opens until the clock has passed the last message": {
			findings: []Finding{ask}, clock: waitEnds - 1, wantDeadline: waitEnds,
		},
		"a finding opens once it has": {
			findings: []Finding{ask}, clock: waitEnds, wantOpen: since(waitEnds, ask), wantDeadline: later,
		},
		"a finding clears without waiting": {
			open: since(earlier, ask), clock: heard, wantCleared: since(earlier, ask), wantDeadline: later,
		},
		"another action waits": {
			open: since(earlier, ask), findings: []Finding{book}, clock: heard, wantOpen: since(earlier, ask), wantDeadline: waitEnds,
		},
		"advice to retry is withdrawn while it does": {
			open: since(earlier, retry), findings: []Finding{book}, clock: heard, wantOpen: since(earlier, ask), wantDeadline: waitEnds,
		},
		"a finding that changes keeps its date": {
			open: since(earlier, retry), findings: []Finding{book}, clock: waitEnds, wantOpen: []Published{{book, earlier, waitEnds}}, wantDeadline: later,
		},
		"a larger amount waits": {
			open: since(earlier, dollars), findings: []Finding{moreDollars}, clock: heard, wantOpen: since(earlier, dollars), wantDeadline: waitEnds,
		},
		"a smaller one does not": {
			open: since(earlier, moreDollars), findings: []Finding{dollars}, clock: heard, wantOpen: since(earlier, dollars), wantDeadline: later,
		},
		"new advice to retry waits": {
			open: since(earlier, ask), state: StateSafeToRetry, findings: []Finding{retry}, clock: heard,
			wantOpen: since(earlier, ask), wantState: StateUnknown, wantDeadline: waitEnds,
		},
		"safe_to_retry waits with no finding too": {
			state: StateSafeToRetry, clock: heard, wantState: StateUnknown, wantDeadline: waitEnds,
		},
		"advice to retry is given after the wait": {
			open: since(earlier, ask), state: StateSafeToRetry, findings: []Finding{retry}, clock: waitEnds,
			wantOpen: since(earlier, retry), wantState: StateSafeToRetry, wantDeadline: later,
		},
		"advice to retry that stands does not flicker": {
			open: since(earlier, retry), wasSafe: true, state: StateSafeToRetry, findings: []Finding{retry}, clock: heard,
			wantOpen: since(earlier, retry), wantState: StateSafeToRetry, wantDeadline: later,
		},
		"safe_to_retry is withdrawn without waiting": {
			wasSafe: true, state: StateCollected, clock: heard, wantState: StateCollected, wantDeadline: later,
		},
		"an order has a finding for each currency": {
			open: since(earlier, dollars), findings: []Finding{euros}, clock: waitEnds,
			wantOpen: since(waitEnds, euros), wantCleared: since(earlier, dollars), wantDeadline: later,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			r := Record{Open: test.open, SafeToRetry: test.wasSafe}
			v := Verdict{State: test.state, Findings: test.findings, Deadline: later, Check: Check{Due: Never}}
			cleared := r.Publish(&v, test.clock, heard)
			if !slices.Equal(r.Open, test.wantOpen) || !slices.Equal(cleared, test.wantCleared) {
				t.Errorf("got %v open and %v cleared, want %v and %v", r.Open, cleared, test.wantOpen, test.wantCleared)
			}
			if v.State != test.wantState || r.SafeToRetry != (test.wantState == StateSafeToRetry) || v.Deadline != test.wantDeadline {
				t.Errorf("got %q (SafeToRetry %t) until %s, want %q until %s", v.State, r.SafeToRetry, v.Deadline, test.wantState, test.wantDeadline)
			}
		})
	}
}

func TestPublishPutsOffWhatFallsDueDuringTheWait(t *testing.T) {
	r, waitEnds := Record{}, monday.Add(time.Millisecond)
	v := Verdict{Deadline: monday.Add(-time.Second), Check: Check{Due: monday.Add(-time.Hour)}}
	if r.Publish(&v, monday.Add(-time.Minute), monday); v.Deadline != waitEnds || v.HeldUntil != waitEnds {
		t.Errorf("got the deadline %s and a check at %s, want both at %s", v.Deadline, v.HeldUntil, waitEnds)
	}
}

func TestACaseThatNeverRestsStillOpensItsFinding(t *testing.T) {
	// The clock trails the case's newest message by two and a half seconds.
	openAfter := func(actions ...Action) (opened []bool) {
		var stored string
		for second, action := range actions {
			var r Record
			if err := r.Load(stored); err != nil {
				t.Fatal(err)
			}
			var v Verdict
			if action != 0 {
				v.Findings = []Finding{{Kind: DuplicateOrder, Action: action, AtRisk: Money{Amount: Minor(int64(second)), Currency: usd}}}
			}
			heard := monday.Add(time.Duration(second) * time.Second)
			r.Publish(&v, heard.Add(-2500*time.Millisecond), heard)
			stored, opened = string(r.Append(nil)), append(opened, len(r.Open) > 0)
		}
		return opened
	}
	const refund, retry = ActionRefund, ActionRetrySameReference
	for name, c := range map[string]struct{ got, want []bool }{
		"it holds throughout": {openAfter(refund, refund, refund, refund, refund), []bool{false, false, false, true, true}},
		"it has a break":      {openAfter(refund, 0, refund, refund, refund, refund), []bool{false, false, false, false, false, true}},
		"it advises a retry":  {openAfter(retry, retry, retry, retry, retry), []bool{false, false, false, false, false}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: open at each second: %v, want %v", name, c.got, c.want)
		}
	}
}

func TestAdoptedFindingIsClearedOnce(t *testing.T) {
	var r Record
	stray := Published{Finding: Finding{Kind: StuckPending, Action: ActionInvestigate}, OpenedAt: monday}
	if first, second := r.Adopt(stray), r.Adopt(stray); !first || second {
		t.Errorf("adopting twice gave %t, then %t", first, second)
	}
	if cleared := r.Publish(&Verdict{}, monday, 0); !slices.Equal(cleared, []Published{stray}) || len(r.Open) > 0 {
		t.Errorf("got %v cleared and %v open", cleared, r.Open)
	}
}
