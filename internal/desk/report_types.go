package desk

import (
	"time"

	"github.com/tieout/tieout/reconcile"
)

// ReportQuery asks for the report of a Period, which is a day such as 2027-01-31 or a month such as 2027-01.
type ReportQuery struct {
	Period string `json:"period"`
}

// SignRequest signs the report that a person saw.
type SignRequest struct {
	Period string `json:"period"`
	// Expect is that report's Digest.
	Expect string `json:"expect"`
	Note   string `json:"note,omitempty"`
}

// Report rolls what each provider owes from a period's start to its end. Its JSON is a stored format too.
type Report struct {
	Period string `json:"period"`
	// From and Until are its first and last day, in Zone.
	From     string    `json:"from"`
	Until    string    `json:"until"`
	Zone     string    `json:"zone"`
	Balances []Balance `json:"balances"`
	// WriteOffs has the recoveries too, oldest first.
	WriteOffs []WriteOff `json:"write_offs"`
	// OpenFindings were open at the period's end, the most urgent first. OpenAtRisk counts each payment once.
	OpenFindings []Finding     `json:"open_findings"`
	OpenAtRisk   []Total       `json:"open_at_risk"`
	MissingFiles []MissingFile `json:"missing_files"`
	// LeftOut counts what the lists are too short for. Every sum includes it.
	LeftOut LeftOut `json:"left_out"`
	// Notes are sentences that the reader needs.
	Notes []string `json:"notes"`
	// Digest is of all the above.
	Digest string `json:"digest"`

	// Signature is there if the report is a signed snapshot.
	Signature *Signature `json:"signature,omitempty"`
	// CannotSign says why an unsigned report cannot be signed now, if so.
	CannotSign string `json:"cannot_sign,omitempty"`
}

// Signature is who signed a report.
type Signature struct {
	reconcile.Author
	At   time.Time `json:"at"`
	Note string    `json:"note"`
}

// LeftOut is how many entries each list of a report lacks.
type LeftOut struct {
	WriteOffs    int `json:"write_offs"`
	OpenFindings int `json:"open_findings"`
	MissingFiles int `json:"missing_files"`
}

// Balance is what one provider account owes us in one currency:
//
//	opening + collected - refunds - payouts - chargebacks - fees + adjustments + exchanged
//	- deposits - write_offs + recoveries + prior_periods - deferred = closing
type Balance struct {
	Provider string `json:"provider"`
	Account  string `json:"account"`
	Currency string `json:"currency"`
	Opening  Amount `json:"opening"`
	Movements
	// PriorPeriods came, or was withdrawn, after its own period was signed. PriorMovements says what it is made of.
	PriorPeriods   Amount     `json:"prior_periods"`
	PriorMovements *Movements `json:"prior_movements,omitempty"`
	// Deferred is of unsigned days, and came after a later period was signed. It counts after that one.
	Deferred Amount `json:"deferred"`
	Closing  Amount `json:"closing"`
	// Parts add up to Closing.
	Parts []Part `json:"parts"`
}

// Movements are what changes a balance.
type Movements struct {
	Collected   Amount `json:"collected"`
	Refunds     Amount `json:"refunds"`
	Payouts     Amount `json:"payouts"`
	Chargebacks Amount `json:"chargebacks"`
	Fees        Amount `json:"fees"`
	Adjustments Amount `json:"adjustments"`
	Exchanged   Amount `json:"exchanged"`
	Deposits    Amount `json:"deposits"`
	WriteOffs   Amount `json:"write_offs"`
	Recoveries  Amount `json:"recoveries"`
}

// Part is some of a closing balance.
type Part struct {
	// Class is in_transit, reserve, break or other.
	Class string `json:"class"`
	// Kind says what it is, such as awaiting_deposit or missing_settlement.
	Kind string `json:"kind"`
	// Reference is a batch's name or a deposit's id, if it is of just one.
	Reference string `json:"reference"`
	// Since is its earliest day, if it has one, and Age the days from then to the period's end.
	Since  string `json:"since"`
	Age    int    `json:"age_days"`
	Amount Amount `json:"amount"`
	// Count is more than 1 where it stands for several that the list is too short for.
	Count int `json:"count"`
}

// WriteOff is money that was given up, or with Recovery came back into question.
type WriteOff struct {
	Recovery bool      `json:"recovery"`
	At       time.Time `json:"at"`
	// By approved the write-off, and ProposedBy asked for it if that took two. For a recovery, Note says what became of it.
	By         string `json:"by"`
	ProposedBy string `json:"proposed_by"`
	Note       string `json:"note"`
	FindingID  string `json:"finding_id"`
	Kind       string `json:"kind"`
	Provider   string `json:"provider"`
	Account    string `json:"account"`
	Reference  string `json:"reference"`
	// Amount is what it adds to its payment's money that is written off, or takes back.
	Amount Amount `json:"amount"`
	// InBalance is its share of the balance's write_offs or recoveries: negative for money that we owed, and zero for a loss that the balance does not hold.
	InBalance Amount `json:"in_balance"`
	Currency  string `json:"currency"`
}

// MissingFile is a reason to think that the figures are not whole.
type MissingFile struct {
	// Kind is late_report, skipped_number, failed_import, unfinished_import, rejected_rows or short_statement.
	Kind string `json:"kind"`
	// Name is that of the provider account, file or bank account.
	Name   string `json:"name"`
	Detail string `json:"detail"`
}
