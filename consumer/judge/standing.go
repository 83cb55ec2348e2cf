package judge

import "github.com/tieout/tieout/reconcile"

// standing is what an account's cases are judged under.
type standing struct {
	reconcile.Basis
	// heard is when its proofs last changed. The events that came with a proof may still be unread.
	heard reconcile.Time
}

func (j *Judge) standingOf(account reconcile.AccountID) *standing {
	if j.lastStanding != nil && j.lastStanding.AccountID == account {
		return j.lastStanding
	}
	if j.lastStanding = j.standings[account]; j.lastStanding != nil {
		return j.lastStanding
	}
	terms := j.Policy.For(account.Provider)
	fingerprint, known := j.fingerprints[terms]
	if !known {
		fingerprint = terms.Fingerprint()
		j.fingerprints[terms] = fingerprint
	}
	account = account.Kept()
	basis := reconcile.Basis{AccountID: account, Terms: fingerprint + j.evidence.Retracted(account), Proofs: j.evidence.Coverage.Of(account)}
	j.lastStanding = &standing{basis, j.coverageHeard[account]}
	j.standings[account] = j.lastStanding
	return j.lastStanding
}

func (j *Judge) noteProofs(witness reconcile.Witness, proofs reconcile.Proofs) {
	if j.evidence.Note(witness, proofs) {
		j.batch.Proofs.Note(witness, proofs)
	}
}

func (j *Judge) noteNewCoverage(account reconcile.AccountID) {
	j.unexplained[account], j.coverageHeard[account] = true, j.Now()
	j.surveys.noteNewBasis(j.coverageHeard[account])
	delete(j.standings, account)
	j.lastStanding = nil
}
