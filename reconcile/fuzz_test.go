package reconcile_test

import (
	"bytes"
	"math/big"
	"regexp"
	"testing"

	. "github.com/tieout/tieout/reconcile"
)

var decimalNumber = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?(\d+))?$`)

func FuzzDecimal(f *testing.F) {
	for _, text := range []string{"25.00", "-0.001", "+.5", "1e2", "1200E-2", "9999999999999999.99", "1e16", "1,5", "0x10"} {
		f.Add(text, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, decimals uint8) {
		decimals %= 19
		got, err := ParseDecimal(text, int(decimals))
		parts := decimalNumber.FindStringSubmatch(text)
		if parts == nil && err == nil {
			t.Fatalf("read as %d", got)
		}
		if parts == nil || len(parts[3]) > 4 {
			return
		}
		want, _ := new(big.Rat).SetString(text)
		want.Mul(want, new(big.Rat).SetInt(powerOfTen(int(decimals))))
		if fits := want.IsInt() && want.Num().CmpAbs(powerOfTen(18)) < 0; fits != (err == nil) || fits && want.Num().Int64() != got {
			t.Fatalf("got %d and %v, want %s", got, err, want)
		}
	})
}

// wantSoundVerdict stores and judges a record as the service would.
func wantSoundVerdict(t *testing.T, key Key, r *Record) {
	rule := Rule{Policy: &Policy{Default: new(DefaultTerms())}, Coverage: Coverage{key.Identity().AccountID(): Proven(ProofBareID)}}
	Testify(new(key.Identity()), &r.Case, func(Witness, Proofs) {})
	verdict := rule.Judge(key, &r.Case, Latest)
	balance := map[Currency]Amount{}
	for _, p := range verdict.Postings {
		balance[p.Currency] = balance[p.Currency].Plus(p.Signed())
	}
	for currency, rest := range balance {
		if !rest.IsZero() {
			t.Fatalf("the postings are out by %s", Money{Amount: rest, Currency: currency})
		}
	}
	for _, forward := range rule.Forwards(key, &r.Case) {
		var bag Mailbag
		if err := bag.Add(AppendForward(nil, &forward), func(int) {}); err != nil || bag.Key(0) != forward.To {
			t.Fatalf("the forward %+v cannot be read: %v", forward, err)
		}
	}
	r.Publish(&verdict, Latest, 0)
	var again Record
	stored := r.Append(nil)
	if err := again.Load(string(stored)); err != nil || len(again.Open) != len(r.Open) || !bytes.Equal(again.Append(nil), stored) {
		t.Fatalf("%q does not survive storage: %v", stored, err)
	}
}

func FuzzStoredRecord(f *testing.F) {
	for seed := range 12 {
		f.Add(uint8(seed), string(randomRecord(newDice(seed)).Append(nil)))
	}
	f.Fuzz(func(t *testing.T, kind uint8, stored string) {
		subjects := []Subject{SubjectPayment, SubjectOrder, SubjectTransaction, SubjectLine}
		var r Record
		if r.Load(stored) == nil {
			wantSoundVerdict(t, Identity{Subject: subjects[kind%4], Operation: Operation(1 + kind%3), Provider: "acme", Reference: "R1"}.Key(), &r)
		}
	})
}

func FuzzMessages(f *testing.F) {
	for seed := range 12 {
		d := newDice(seed)
		key := Identity{Subject: SubjectPayment, Operation: Operation(1 + seed%3), Provider: "acme", Reference: "R1"}.Key()
		var run []byte
		for _, fact := range randomFacts(d) {
			run = AppendEvent(run, []byte(key), &fact)
		}
		for _, link := range randomLinks(d, 2) {
			run = AppendForward(run, &Forward{To: key, Link: link, Hop: 1})
		}
		f.Add(string(run))
	}
	f.Fuzz(func(t *testing.T, run string) {
		var bag Mailbag
		_ = bag.Add([]byte(run), func(int) {})
		for n := range bag.Cases() {
			var r Record
			for _, m := range bag.AppendMessages(nil, n) {
				if _, err := r.Receive(m); err != nil {
					break
				}
				if effect, _ := r.Receive(m); effect != Unchanged {
					t.Fatalf("a repeat of %q changed its case", m)
				}
			}
			wantSoundVerdict(t, bag.Key(n), &r)
		}
	})
}
