package reconcile_test

import (
	"fmt"
	"testing"

	. "github.com/tieout/tieout/reconcile"
)

// BenchmarkCrowdedCase judges a payment with a quarter of the facts that it may have, and with all. The time should grow about fourfold.
func BenchmarkCrowdedCase(b *testing.B) {
	usd, _ := ParseCurrency("USD")
	money := Money{Amount: Minor(100), Currency: usd}
	add := func(c *Case, i int, facts ...Fact) {
		for _, f := range facts {
			f.At, f.Amount, f.Currency = Earliest+Time(i), Some(100), usd
			c.Add(&f)
		}
	}
	from := func(subject Subject, id string) Key {
		return Identity{Subject: subject, Operation: Refund, Provider: "acme", Reference: id}.Key()
	}
	for name, fill := range map[string]func(c *Case, i int, id string){
		"attempts": func(c *Case, i int, id string) {
			add(c, i, Fact{Type: TypeAttempt, Outcome: OutcomeTimeout, OrderID: id}, Fact{Type: TypeStatus, Status: StatusPending})
		},
		"charges": func(c *Case, i int, id string) {
			add(c, i, Fact{Type: TypeStatus, Status: StatusSucceeded, ProviderID: id}, Fact{Type: TypeSettlement, ProviderID: id, Line: id, Batch: id})
		},
		"captures": func(c *Case, i int, id string) {
			add(c, i, Fact{Type: TypeStatus, Status: StatusSucceeded, CaptureID: id})
		},
		"reversals": func(c *Case, i int, _ string) {
			add(c, i, Fact{Type: TypeStatus, Status: StatusSucceeded}, Fact{Type: TypeSettlement, ProviderID: fmt.Sprint(i / 2), Category: CategoryReversal * Category(i%2)})
		},
		"notices": func(c *Case, i int, id string) {
			add(c, i, Fact{Type: TypeNotice, Category: CategoryChargeback, Line: id})
		},
		"refunds": func(c *Case, i int, id string) {
			add(c, 0, Fact{Type: TypeAttempt, Outcome: OutcomeSucceeded})
			if i%2 == 0 {
				c.Link(Link{From: from(SubjectPayment, id), Claim: ClaimPaid, Knowledge: BookedOnly, Amount: money})
			} else {
				c.Link(Link{From: from(SubjectTransaction, id), Claim: ClaimRefundLines, Amount: money})
			}
		},
	} {
		id := Identity{Subject: SubjectPayment, Operation: Payment, Provider: "acme", Reference: "R1"}
		rule := Rule{Policy: &Policy{Default: new(DefaultTerms())}, Coverage: Coverage{id.AccountID(): Proven(ProofBareID)}}
		for _, size := range []int{MaxFacts / 4, MaxFacts} {
			var c Case
			for i := range size {
				fill(&c, i, fmt.Sprintf("id-%04d", i))
			}
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					rule.Judge(id.Key(), &c, Latest)
					rule.Forwards(id.Key(), &c)
				}
			})
		}
	}
}
