package reconcile

import (
	"cmp"
	"fmt"
	"slices"
)

// byID is the case of one of the provider's ids. It holds the lines and notices
// that carry no reference, and hears from each payment that has the id.
type byID struct {
	*judgement
	all *Case
	// facts are those that count, with the payment that a refund names by id filled in.
	facts   []Fact
	carried Carried
	// claimants counts the payments that have the best claim to the id, and owner is where its facts are sent.
	claimants int
	owner     Key
}

func readByID(j *judgement, c *Case) byID {
	t := byID{judgement: j, all: c, facts: slices.Clone(c.standing().facts)}
	// Our books come before a payment that only the provider knows.
	for _, claim := range [...]Claim{ClaimBookedID, ClaimID} {
		for i := range c.links {
			if l := &c.links[i]; l.Claim == claim {
				t.claimants, t.owner = t.claimants+1, l.From
			}
		}
		if t.claimants > 0 {
			break
		}
	}
	if t.claimants > 1 {
		t.owner = ""
	}
	return t
}

// resolve works out from other ids what the facts do not say: their payment, and for a refund the one that it returns.
func (t *byID) resolve() {
	var byAlias string
	for i := range t.facts {
		f := &t.facts[i]
		if f.OriginalID != "" {
			f.OriginalReference = cmp.Or(f.OriginalReference, t.told(t.id.transaction(Payment, f.OriginalID)), f.OriginalID)
		}
		if f.Alias != "" {
			byAlias = cmp.Or(byAlias, t.told(t.id.transaction(t.id.Operation, f.Alias)))
		}
	}
	if t.carried = carry(t.facts); t.carried == "" {
		t.owner = ""
	} else if t.claimants == 0 {
		guess := t.id // our reference may be the id itself
		guess.Subject, guess.Reference = SubjectPayment, cmp.Or(byAlias, t.id.Reference)
		t.owner = guess.Key()
	}
}

func (id Identity) transaction(operation Operation, providerID string) Key {
	id.Subject, id.Operation, id.Reference = SubjectTransaction, operation, providerID
	return id.Key()
}

// told returns the reference that another id has given as its payment's.
func (t *byID) told(by Key) string {
	if i := slices.IndexFunc(t.all.links, func(l Link) bool { return l.From == by }); i >= 0 {
		return t.all.links[i].Owner
	}
	return ""
}

func (t *byID) isTakenBy(taker Key) bool {
	return slices.ContainsFunc(t.all.links, func(l Link) bool { return l.From == taker && l.Claim == ClaimTaken })
}

func (t *byID) isPlaced() bool { return t.owner != "" && (t.claimants == 1 || t.isTakenBy(t.owner)) }

// original returns the payment that is offered the lines of a refund that nothing has claimed, or "".
func (t *byID) original() Key {
	i := slices.IndexFunc(t.facts, func(f Fact) bool { return f.Type == TypeSettlement && f.OriginalReference != "" })
	if i < 0 || t.owner == "" || t.isPlaced() {
		return ""
	}
	return t.id.original(&t.facts[i])
}

func (t *byID) forwards(out *outgoing) {
	// What other ids are told rests on claims alone, so that two which ask each other come to rest.
	var word Link
	if t.owner != "" {
		word.Owner = t.owner.Identity().Reference
	}
	if t.resolve(); t.owner != "" {
		out.send(t.owner, Link{Claim: ClaimYourLines, Carried: t.carried})
	}
	if original := t.original(); original != "" {
		out.send(original, offerOf(standingLines(nil, (&Case{facts: t.facts}).of(TypeSettlement)), t.carried))
	}
	for i := range t.facts {
		if f := &t.facts[i]; f.OriginalID != "" {
			out.send(t.id.transaction(Payment, f.OriginalID), word)
		} else if f.Alias != "" && f.Alias != t.id.Reference && t.claimants == 0 {
			out.send(t.id.transaction(t.id.Operation, f.Alias), word)
		}
	}
	// Any case that has spoken may hold something that must be taken back. Another id speaks only to ask.
	for i := range t.all.links {
		if from := t.all.links[i].From; t.all.links[i].asksOwner() {
			out.send(from, word)
		} else if len(t.all.facts) > 0 {
			out.send(from, Link{})
		}
	}
}

// judge accounts for lines that no payment has taken. It serves a lone line too, which none can take.
func (t *byID) judge(terms *Terms, proofs Proofs) {
	t.Reportable = true
	if t.resolve(); t.isPlaced() || t.isTakenBy(t.original()) {
		return
	}
	p := payment{judgement: t.judgement, terms: terms, proofs: proofs}
	p.read(&Case{facts: t.facts})
	if p.describe(); len(p.view.lines) > 0 {
		t.MatchedBy = MatchNone
	}
	p.post()
	if t.id.Subject == SubjectTransaction && t.id.Operation != Refund && !proofs.Has(ProofClaimed) {
		t.Awaits |= 1 << ProofClaimed
		return
	}
	if t.id.Subject == SubjectTransaction {
		p.findChargeback()
		p.findUnknownID()
	}
	if len(p.view.lines) > 0 && !p.beforeHistory() {
		p.findWrongFee()
	}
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
