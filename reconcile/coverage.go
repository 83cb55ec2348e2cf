package reconcile

// Proof is a kind of event that shows what an account's feeds can deliver.
type Proof uint8

// The proofs. Their values are stored.
const (
	// ProofHistory is an attempt.
	ProofHistory Proof = iota
	// ProofSettlement is a settlement line.
	ProofSettlement
	// ProofConfirmation is a status that Tieout did not ask for.
	ProofConfirmation
	// ProofBooking is a success or failure in our books that follows a pending.
	ProofBooking
	// ProofBareID is a line or notice that needs a payment's provider id to find it. Most accounts
	// never have one, so payments claim their ids only from then on. It has no date, and is never withdrawn.
	ProofBareID
	// ProofClaimed says that every payment stored before that has since claimed its ids.
	ProofClaimed
	proofCount
)

// ProofSet is a set of proofs, one bit each.
type ProofSet uint8

// Proofs holds the date of the earliest proof of each kind, or Never.
type Proofs [proofCount]Time

// NoProofs is the Proofs of an account with no events.
var NoProofs = Proofs{Never, Never, Never, Never, Never, Never}

// Proven returns proofs of which only the given one, which has no date, is known.
func Proven(proof Proof) Proofs {
	proofs := NoProofs
	proofs[proof] = 0
	return proofs
}

// Has reports whether a proof is known.
func (p Proofs) Has(proof Proof) bool { return p[proof] != Never }

// Claiming reports whether some payments have yet to claim their ids. Until all have, a line may be with the wrong payment or with none.
func (p Proofs) Claiming() bool { return p.Has(ProofBareID) && !p.Has(ProofClaimed) }

// Coverage holds each account's earliest proofs.
type Coverage map[AccountID]Proofs

// Of returns an account's proofs.
func (c Coverage) Of(account AccountID) Proofs {
	if proofs, ok := c[account]; ok {
		return proofs
	}
	return NoProofs
}

// Note keeps whichever proofs are earlier than those known, and reports whether any was.
func (c Coverage) Note(account AccountID, found Proofs) bool {
	known := c.Of(account)
	merged := known.earliest(found)
	if _, listed := c[account]; !listed || merged != known {
		c[account.Kept()] = merged
	}
	return merged != known
}

func (p Proofs) earliest(other Proofs) Proofs {
	for proof, at := range other {
		p[proof] = min(p[proof], at)
	}
	return p
}

func (t *Terms) mode(proof Proof) Mode {
	return [...]Mode{t.Since.Mode, t.SettlesIn.Mode, t.ConfirmWithin.Mode, t.BookWithin.Mode}[proof]
}

// CheckCoverage says whether one check applies to one account.
type CheckCoverage struct {
	AccountID
	// Check is the name of the check's setting.
	Check string
	// Opens is the kind of finding that rests on the check, if one does.
	Opens  Kind
	Active bool
	// From is the earliest first event of a payment that the check applies to.
	// It is Never where the check applies to all payments, or to none.
	From   Time
	Reason string
}

var coverageWords = [ProofBareID]struct {
	setting, proof string
	opens          Kind
}{
	{"since", "attempt", 0},
	{"settles_in", "settlement line", MissingSettlement},
	{"confirm_within", "unprompted status", UnconfirmedSuccess},
	{"book_within", "result booked after a pending", UnbookedResult},
}

// Explain says which checks apply to an account, and why.
func (c Coverage) Explain(account AccountID, policy *Policy) []CheckCoverage {
	terms := policy.For(account.Provider)
	var checks []CheckCoverage
	for proof, words := range coverageWords {
		at := c.Of(account)[proof]
		check := CheckCoverage{AccountID: account, Check: words.setting, Opens: words.opens, From: Never}
		switch mode := terms.mode(Proof(proof)); {
		case mode == Off:
			check.Reason = "turned off in the policy"
		case mode == Always:
			check.Active, check.Reason = true, "set in the policy"
			if Proof(proof) == ProofHistory {
				check.From = terms.Since.Value
			}
		case at == Never:
			check.Reason = "no " + words.proof + " has been seen"
		default:
			check.Active, check.From, check.Reason = true, at, "from the earliest "+words.proof
		}
		checks = append(checks, check)
	}
	lookup := CheckCoverage{AccountID: account, Check: "status", From: Never, Reason: "no status client is set for this account"}
	if _, ok := terms.Lookups[account.Account]; ok {
		lookup.Active, lookup.Reason = true, "set in the policy"
	}
	return append(checks, lookup)
}
