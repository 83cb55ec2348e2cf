package reconcile

import (
	"fmt"
	"slices"
)

// byID is the case of one of the provider's ids. It holds the lines and notices
// that carry no reference, and hears from each payment that has the id.
type byID struct {
	*judgement
	all, standing *Case
	// owner is the payment that the facts belong to, and placed means that it, or a refund of like amount, has them.
	owner   Key
	placed  bool
	carried Carried
}

func readByID(j *judgement, c *Case) byID {
	t := byID{judgement: j, all: c, standing: c.standing()}
	t.carried = carry(t.standing.facts)
	// A payment whose reference is the id comes after any that names the id outright.
	namesake := j.id
	namesake.Subject = SubjectPayment
	t.owner = namesake.Key()
	var claimants []Key
	for i := range c.links {
		if l := &c.links[i]; l.Claim == ClaimID && l.From != t.owner {
			claimants = append(claimants, l.From)
		} else if l.Claim == ClaimID {
			t.placed = true
		}
	}
	switch {
	case len(claimants) > 1, t.carried == "":
		t.owner, t.placed = "", false
	case len(claimants) == 1:
		t.owner, t.placed = claimants[0], true
	}
	return t
}

// original returns the payment that an unplaced refund's lines name, or "".
func (t *byID) original() Key {
	if i := slices.IndexFunc(t.standing.facts, func(f Fact) bool { return f.OriginalReference != "" }); i >= 0 && !t.placed && t.carried != "" {
		return t.id.original(&t.standing.facts[i])
	}
	return ""
}

func (t *byID) forwards() []Forward {
	out := outgoing{from: t.key, version: t.all.Changes}
	if t.owner != "" {
		out.send(t.owner, Link{Claim: ClaimYourLines, Carried: t.carried})
	}
	if original := t.original(); original != "" {
		if lines := standingLines(t.standing.of(TypeSettlement)); len(lines) > 0 {
			refunded := Money{Currency: lines[0].Currency}
			refunded.Amount = refunded.Amount.Minus(grossOfSales(lines, Refund, refunded.Currency))
			out.send(original, Link{Claim: ClaimRefundLines, Amount: refunded, Carried: t.carried})
		}
	}
	for i := range t.all.links {
		out.send(t.all.links[i].From, Link{})
	}
	for i := range t.all.facts {
		if f := &t.all.facts[i]; f.OriginalReference != "" {
			out.send(t.id.original(f), Link{})
		}
	}
	return out.forwards
}

// judge accounts for lines that no payment has taken. It serves a lone line too, which none can take.
func (t *byID) judge(terms *Terms, proofs Proofs) {
	t.Reportable = true
	original := t.original()
	if t.placed || slices.ContainsFunc(t.all.links, func(l Link) bool { return l.Claim == ClaimTaken && l.From == original }) {
		return
	}
	p := payment{judgement: t.judgement, terms: terms, proofs: proofs}
	p.read(&Case{facts: t.standing.facts})
	if p.describe(); len(p.view.lines) > 0 {
		t.MatchedBy = MatchNone
	}
	if t.id.Subject == SubjectTransaction {
		p.findChargeback()
		p.findUnknownID()
	}
	if len(p.view.lines) > 0 && !p.beforeHistory() {
		p.findWrongFee()
	}
	p.post()
}

// findUnknownID reports a charge that no payment claims. With no books at all there is nothing to miss it
// in, and a refund may have been made at the provider, of a payment from any time.
func (p *payment) findUnknownID() {
	if p.id.Operation == Refund || p.view.stand != viewCollected || p.beforeHistory() || p.historyStart() == Never {
		return
	}
	if p.reached(p.FirstAt.Add(p.terms.Grace)) {
		p.report(UnknownReference, ActionInvestigate, p.collected,
			fmt.Sprintf("The report settles %s under this id of the provider's, which is not that of exactly one %s.", p.collected, p.id.Operation))
	}
}
