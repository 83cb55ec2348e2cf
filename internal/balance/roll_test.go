package balance_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/tieout/tieout/internal/balance"
	"github.com/tieout/tieout/reconcile"
)

var (
	keys     = []Key{{"acme", "", "USD"}, {"acme", "eu", "EUR"}}
	months   = []Period{period("2027-01"), period("2027-02")}
	measures = []reconcile.Measure{reconcile.Collected, reconcile.Fees, reconcile.Refunded, reconcile.Reserved}
)

func period(name string) Period {
	p, _ := ParsePeriod(name)
	return p
}

func day(d reconcile.Date) Period { return Period{d, d} }

// company keeps books from a seed. Its days crowd round a month's end, so that they meet.
type company struct {
	*rand.Rand
	known               Known
	signed              []Snapshot
	tiedFrom, wholeFrom reconcile.Date
}

func (c *company) someDay() reconcile.Date { return months[0].Until - 5 + reconcile.Date(c.IntN(10)) }

// post adds what a case would: a movement, and where its money is.
func (c *company) post(on reconcile.Date) {
	p := reconcile.Posting{Measure: measures[c.IntN(len(measures))], Money: reconcile.Money{Amount: reconcile.Minor(c.Int64N(2000) - 200)}}
	key := keys[c.IntN(len(keys))]
	c.known.Sums = append(c.known.Sums, Sum{Key: key, Day: on, Measure: p.Measure, Amount: p.Amount}, Sum{Key: key, Day: on, Measure: reconcile.Awaited, Amount: p.Signed()})
}

// books are given only the snapshots that a period is said to need.
func (c *company) books(p Period) *Books {
	var (
		periods []Period
		needed  []Snapshot
	)
	for _, s := range c.signed {
		periods = append(periods, s.Period)
	}
	for _, i := range p.Needs(periods) {
		needed = append(needed, c.signed[i])
	}
	return Open(&c.known, needed, c.tiedFrom, c.wholeFrom)
}

func (c *company) roll(p Period, key Key) Roll {
	rolls := c.books(p).Roll(p).Rolls
	if i := slices.IndexFunc(rolls, func(r Roll) bool { return r.Key == key }); i >= 0 {
		return rolls[i]
	}
	return Roll{}
}

func (c *company) sign(t *testing.T, p Period) {
	if slices.ContainsFunc(c.signed, func(s Snapshot) bool { return s.Has(p.From) && s.Has(p.Until) }) {
		return
	}
	var s Snapshot
	stored, err := json.Marshal(c.books(p).Roll(p))
	if err != nil || json.Unmarshal(stored, &s) != nil {
		t.Fatalf("%s cannot be read back: %v", stored, err)
	}
	c.signed = append(c.signed, s)
}

func (c *company) act(t *testing.T) {
	switch n := c.IntN(20); {
	case n < 9:
		c.post(c.someDay())
	case n < 11 && len(c.known.Sums) > 0: // a file is withdrawn
		i := 2 * c.IntN(len(c.known.Sums)/2)
		c.known.Sums = slices.Delete(c.known.Sums, i, i+2)
	case n < 12: // the zone changes
		for i := 0; i < len(c.known.Sums); i += 2 {
			later := reconcile.Date(c.IntN(2))
			c.known.Sums[i].Day += later
			c.known.Sums[i+1].Day += later
		}
	case n < 19:
		c.sign(t, day(c.someDay()))
	default:
		c.sign(t, months[c.IntN(2)])
	}
}

// truth is what a balance would be if nothing had been signed.
func (c *company) truth(key Key) (sum reconcile.Amount) {
	for _, s := range c.known.Sums {
		if s.Key == key && s.Measure == reconcile.Awaited {
			sum = sum.Plus(s.Amount)
		} else if s.Key == key && s.Measure == reconcile.Reserved {
			sum = sum.Minus(s.Amount)
		}
	}
	return sum
}

func (c *company) faults(key Key) (faults []string) {
	want := func(holds bool, what string, p Period) {
		if !holds {
			faults = append(faults, fmt.Sprint(p.From, " to ", p.Until, ": ", what))
		}
	}
	var closing Figures
	for _, month := range append(months, day(months[1].Until+1)) {
		whole, days := c.roll(month, key), map[reconcile.Date]Day{}
		want(whole.Opening == closing, "it does not open where the last closed", month)
		for d := month.From; d <= month.Until; d++ {
			one := c.roll(day(d), key)
			want(one.Opening == closing, "it does not open where the last closed", day(d))
			maps.Copy(days, one.Days)
			closing = one.Closing()
		}
		want(maps.Equal(days, whole.Days), "it is not the sum of its days", month)

		books := c.books(month)
		var explained reconcile.Amount
		for _, part := range books.Explain(books.Roll(month))[key] {
			explained = explained.Plus(part.Amount)
			want(part.Kind != BeforeRetention, "some of it is not explained", month)
		}
		want(explained == closing.Net(), "its parts are not its closing balance", month)
	}
	want(closing.Net() == c.truth(key), "something was lost, or counted twice", months[1])
	for _, s := range c.signed {
		now, then := c.roll(s.Period, key), Roll{}
		if i := slices.IndexFunc(s.Rolls, func(r Roll) bool { return r.Key == key }); i >= 0 {
			then = s.Rolls[i]
		}
		want(now.Opening == then.Opening && maps.Equal(now.Days, then.Days), "it has changed since it was signed", s.Period)
	}
	return faults
}

func TestBalancesRollWhateverIsSignedAndWhateverComesLate(t *testing.T) {
	t.Parallel()
	for seed := range uint64(150) {
		c := company{Rand: rand.New(rand.NewPCG(seed, 1))}
		for step := range 24 {
			if c.act(t); step%8 != 7 {
				continue
			}
			if faults := c.faults(keys[seed%2]); faults != nil {
				t.Fatalf("seed %d, step %d: %q", seed, step, faults)
			}
		}
	}
}

func TestWhatComesLateForASignedDayShowsOnOneDayOnly(t *testing.T) {
	t.Parallel()
	for seed := range uint64(200) {
		c := company{Rand: rand.New(rand.NewPCG(seed, 2))}
		for range 16 {
			c.act(t)
		}
		c.sign(t, day(c.someDay()))
		all := Period{months[0].From, months[1].Until + 1}
		want := maps.Clone(c.roll(all, keys[0]).Days)
		if want == nil {
			want = map[reconcile.Date]Day{}
		}
		c.known.Sums = append(c.known.Sums, Sum{Key: keys[0], Day: c.signed[c.IntN(len(c.signed))].From, Measure: reconcile.Fees, Amount: reconcile.Minor(1e6)})

		next := slices.MaxFunc(c.signed, func(a, b Snapshot) int { return int(a.Until - b.Until) }).Until + 1
		adjusted := want[next]
		adjusted.Prior[Fees] = adjusted.Prior[Fees].Plus(reconcile.Minor(1e6))
		if want[next] = adjusted; !maps.Equal(c.roll(all, keys[0]).Days, want) {
			t.Fatalf("seed %d: the days are not as they were, with one adjustment on %s", seed, next)
		}
	}
}

func TestRetentionChangesNoReportAndHidesNoLateEvent(t *testing.T) {
	t.Parallel()
	for seed := range uint64(20) {
		// Both sign each month a few days late. One of them keeps only 180 days.
		keeps, forgets := company{Rand: rand.New(rand.NewPCG(seed, 3))}, company{Rand: rand.New(rand.NewPCG(seed, 3))}
		for m := range 11 {
			month := period(fmt.Sprintf("2027-%02d", m+1))
			cutoff := month.Until + 5 - 180
			forgets.known.Sums = slices.DeleteFunc(forgets.known.Sums, func(s Sum) bool { return s.Day < cutoff })
			forgets.tiedFrom, forgets.wholeFrom = cutoff+45, cutoff+90
			for _, c := range []*company{&keeps, &forgets} {
				for range 10 {
					c.post(month.Until - reconcile.Date(c.IntN(55)))
				}
			}
			for _, key := range keys {
				got, want := forgets.roll(month, key), keeps.roll(month, key)
				if got.Opening != want.Opening || !maps.Equal(got.Days, want.Days) {
					t.Fatalf("seed %d, month %d: got %v, want %v", seed, m+1, got.Total(), want.Total())
				}
			}
			keeps.sign(t, month)
			forgets.sign(t, month)
		}
		if old := period("2026-12"); forgets.books(old).Reaches(old) || !forgets.books(months[0]).Reaches(day(months[0].From)) {
			t.Error("only what was signed should be shown of the days that retention has reached")
		}
	}
}

func TestBalancesThatStartAgainKeepWhatWasWrittenOffSince(t *testing.T) {
	t.Parallel()
	month, lost := months[0], reconcile.Minor(100)
	c := company{tiedFrom: month.From - 45, wholeFrom: month.From, known: Known{
		// The batch is too old to be tied out.
		Sums: []Sum{
			{Key: keys[0], Day: month.From - 60, Measure: reconcile.Collected, Amount: lost},
			{Key: keys[0], Day: month.From - 60, Measure: reconcile.Settled, Batch: "gone", Amount: lost},
		},
		WriteOffs: []WriteOff{{Key: keys[0], Day: month.From + 10, Amount: lost, Of: Source{Kind: MissingDeposit, ID: "gone"}, Forgotten: true}},
	}}
	if r := c.roll(month, keys[0]); r.Opening.Net() != lost || !r.Closing().Net().IsZero() {
		t.Errorf("it opens at %s, and closes at %s", r.Opening.Net().Big(), r.Closing().Net().Big())
	}
}

func TestAMissingPayoutWithNoLinesIsNotCalledDeposited(t *testing.T) {
	t.Parallel()
	month := months[0]
	c := company{known: Known{
		Sums:    []Sum{{Key: keys[0], Day: month.From, Measure: reconcile.Collected, Amount: reconcile.Minor(77)}, {Key: keys[0], Day: month.From, Measure: reconcile.Awaited, Amount: reconcile.Minor(77)}},
		Batches: []Batch{{Key: keys[0], ID: "B", Day: month.From + 1, Due: month.From + 3, Standing: reconcile.Missing, Payout: reconcile.Minor(77)}},
	}}
	books := c.books(month)
	var got []string
	for _, p := range books.Explain(books.Roll(month))[keys[0]] {
		got = append(got, fmt.Sprint(p.Kind, " ", p.Amount.Big()))
	}
	if want := []string{"awaiting_line 77", "awaiting_line -77", "missing_deposit 77"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
