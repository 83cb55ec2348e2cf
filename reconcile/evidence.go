package reconcile

import "strings"

// Witness says whose proofs these are, and in which import they came, if in any.
// With no provider, it stands for the withdrawal of File at Imported.
type Witness struct {
	AccountID
	File     string
	Imported Time
}

// Testimony holds the earliest proofs of each witness.
type Testimony map[Witness]Proofs

// Note keeps whichever proofs are earlier than those known, and reports whether that changed anything.
func (t Testimony) Note(w Witness, found Proofs) bool {
	known, isKnown := t[w]
	if isKnown {
		found = found.earliest(known)
	}
	if isKnown && found == known {
		return false
	}
	t[Witness{w.Kept(), strings.Clone(w.File), w.Imported}] = found
	return true
}

// Evidence works out coverage from testimony, less that of withdrawn files.
type Evidence struct {
	Coverage Coverage
	// Changed is told of each account whose coverage changes.
	Changed func(AccountID)

	heard     Testimony
	withdrawn map[string]Time
	erases    bool
	// struck holds the proofs that withdrawn files gave.
	struck Coverage
}

// NewEvidence returns evidence of nothing.
func NewEvidence(changed func(AccountID)) *Evidence {
	return &Evidence{Coverage: Coverage{}, Changed: changed, heard: Testimony{}, withdrawn: map[string]Time{}, struck: Coverage{}}
}

// Note takes in a witness's proofs, and reports whether they are news.
func (e *Evidence) Note(w Witness, proofs Proofs) bool {
	if !e.heard.Note(w, proofs) {
		return false
	}
	if w.Provider != "" {
		e.weigh(w, proofs)
		return true
	}
	e.withdrawn[strings.Clone(w.File)] = max(w.Imported, e.withdrawn[w.File])
	e.erases = e.erases || strings.HasPrefix(w.File, ErasedPrefix)
	affected := map[AccountID]bool{}
	for other := range e.heard {
		if other.Provider != "" && other.File == w.File {
			affected[other.AccountID], e.Coverage[other.AccountID] = true, NoProofs
		}
	}
	for other, proofs := range e.heard {
		if affected[other.AccountID] {
			e.weigh(other, proofs)
		}
	}
	for account := range affected {
		e.Changed(account)
	}
	return true
}

func (e *Evidence) weigh(w Witness, proofs Proofs) {
	into := e.Coverage
	if at, isWithdrawn := e.withdrawn[w.File]; isWithdrawn && at >= w.Imported {
		into = e.struck
		e.Coverage.Note(w.AccountID, NoProofs)
	}
	if into.Note(w.AccountID, proofs) {
		e.Changed(w.Kept())
	}
}

// Unswept returns the withdrawal of a file that still has a fact standing in a case, if there is one: its import went on meanwhile.
func (e *Evidence) Unswept(c *Case) (w Witness, found bool) {
	for i := 0; len(e.withdrawn) > 0 && i < len(c.facts); i++ {
		f := &c.facts[i]
		if at := e.withdrawn[f.Imported.File]; at != 0 && at >= f.Imported.At && !f.Type.TakesBack() && !c.withdraws(f) {
			return Witness{File: f.Imported.File, Imported: at}, true
		}
	}
	return Witness{}, false
}

// Retracted is zero unless a withdrawal has made an account's coverage start later, and then changes with it.
// Payments that were judged under the earlier start must be judged again.
func (e *Evidence) Retracted(account AccountID) (stamp uint32) {
	if len(e.struck) == 0 {
		return 0
	}
	standing := e.Coverage.Of(account)
	for proof, at := range e.struck.Of(account) {
		if at < standing[proof] {
			stamp = stamp*31 + uint32(at.Milli()) + 7*uint32(standing[proof].Milli()) + 1
		}
	}
	return stamp
}

// AllClaimed returns the message that gives an account ProofClaimed.
func AllClaimed(account AccountID) Forward {
	key := Identity{Subject: SubjectAccount, Provider: account.Provider, Account: account.Account}.Key()
	return Forward{To: key, Link: Link{From: key}}
}

// Testify gives what the events of a case prove, by the import that they came in.
func Testify(id *Identity, c *Case, note func(Witness, Proofs)) {
	if id.Subject == SubjectAccount {
		note(Witness{AccountID: id.AccountID()}, Proven(ProofClaimed))
	}
	if len(c.facts) == 0 {
		return
	}
	witness, proofs, wasPending := Witness{AccountID: id.AccountID()}, NoProofs, false
	for i := range c.facts {
		f := &c.facts[i]
		if id.Subject == SubjectFile {
			note(Witness{File: f.Imported.File, Imported: f.At}, NoProofs)
		}
		if id.Subject == SubjectTransaction && (id.Operation != Refund || f.OriginalID != "") {
			note(Witness{AccountID: id.AccountID()}, Proven(ProofBareID))
		}
		if id.Subject != SubjectPayment && id.Subject != SubjectTransaction || f.Type > TypeSettlement {
			continue
		}
		if f.Imported.File != witness.File || f.Imported.At != witness.Imported {
			if proofs != NoProofs {
				note(witness, proofs)
			}
			witness.File, witness.Imported, proofs = f.Imported.File, f.Imported.At, NoProofs
		}
		prove := func(proof Proof, holds bool) {
			if holds {
				proofs[proof] = min(proofs[proof], f.At)
			}
		}
		prove(ProofHistory, f.Type == TypeAttempt)
		prove(ProofBooking, wasPending && (f.Outcome.success() || f.Outcome == OutcomeFailed))
		prove(ProofConfirmation, f.Type == TypeStatus && !f.Asked)
		prove(ProofSettlement, f.Type == TypeSettlement && f.Category == 0)
		wasPending = wasPending || f.Outcome == OutcomePending
	}
	if proofs != NoProofs {
		note(witness, proofs)
	}
}
