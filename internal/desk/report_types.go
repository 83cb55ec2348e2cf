package desk

import (
	"fmt"
	"slices"
	"time"

	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
)

// These, like today and yesterday, may stand for a period.
const (
	ThisMonth = "this_month"
	LastMonth = "last_month"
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

// Remarks returns the Notes, and a sentence for each list that is cut short.
func (r Report) Remarks() []string {
	remarks := slices.Clone(r.Notes)
	for i, count := range []int{r.LeftOut.WriteOffs, r.LeftOut.OpenFindings, r.LeftOut.MissingFiles} {
		if list := []string{"write-offs", "open findings", "missing files"}[i]; count > 0 {
			remarks = append(remarks, fmt.Sprintf("The list of %s leaves out %s. Every sum includes them.", list, words.Thousands(count)))
		}
	}
	return remarks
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

// Line is a step from an opening balance to the closing one, with the sign that it is added with.
type Line struct {
	Name   string
	Amount Amount
}

// Lines returns the opening balance, every step, and the closing balance.
func (b Balance) Lines() []Line {
	lines := append([]Line{{"opening", b.Opening}}, b.Movements.Lines(b.Currency)...)
	return append(lines, Line{"prior_periods", b.PriorPeriods}, Line{"deferred", amountOf(b.Deferred.Decimal().Neg(), b.Currency)}, Line{"closing", b.Closing})
}

// PriorLines returns the steps that PriorPeriods is made of, without those of nothing.
func (b Balance) PriorLines() []Line {
	if b.PriorMovements == nil {
		return nil
	}
	return slices.DeleteFunc(b.PriorMovements.Lines(b.Currency), func(l Line) bool { return l.Amount.Decimal().IsZero() })
}

// Lines returns the steps.
func (m Movements) Lines(currency string) []Line {
	less := func(a Amount) Amount { return amountOf(a.Decimal().Neg(), currency) }
	return []Line{
		{"collected", m.Collected}, {"refunds", less(m.Refunds)}, {"payouts", less(m.Payouts)}, {"chargebacks", less(m.Chargebacks)}, {"fees", less(m.Fees)},
		{"adjustments", m.Adjustments}, {"exchanged", m.Exchanged}, {"deposits", less(m.Deposits)}, {"write_offs", less(m.WriteOffs)}, {"recoveries", m.Recoveries},
	}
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

// Name is write_off or recovery.
func (w WriteOff) Name() string {
	if w.Recovery {
		return "recovery"
	}
	return "write_off"
}

// MissingFile is a reason to think that the figures are not whole.
type MissingFile struct {
	// Kind is late_report, skipped_number, failed_import, unfinished_import, rejected_rows or short_statement.
	Kind string `json:"kind"`
	// Name is that of the provider account, file or bank account.
	Name   string `json:"name"`
	Detail string `json:"detail"`
}
