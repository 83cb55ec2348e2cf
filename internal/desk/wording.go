package desk

import "github.com/tieout/tieout/reconcile"

// Wording is a term in plain words: a short title, and a sentence or two.
type Wording struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// KindWords gives, for each kind of finding, the rule that opens it.
var KindWords = map[string]Wording{
	"duplicate_charge":      {"Charged twice", "The provider put one reference through several times, for more than we asked."},
	"duplicate_order":       {"Order paid twice", "Several payments of one order were paid, for more than the order."},
	"reference_reused":      {"Reference used twice", "One reference was sent with different amounts, currencies, orders or counterparties, or the provider refused it as another payment's."},
	"orphaned_timeout":      {"Call with no answer", "Our call got no usable answer, and our books had not learned the result when the grace period ended."},
	"unreported_payment":    {"Payment not reported", "The customer has paid us, and our call to tell the provider failed."},
	"stuck_pending":         {"Pending too long", "It has been pending for longer than the policy allows."},
	"unbooked_result":       {"Result not booked", "The provider has given the result, and our books still show it as pending."},
	"unconfirmed_success":   {"Success not confirmed", "Our books show it as paid, and the provider has not confirmed that in time."},
	"unknown_reference":     {"Not in our books", "The provider moved money under a reference or id that our books have no attempt for."},
	"status_mismatch":       {"Books and provider disagree", "One side shows it as paid, and the other as failed, reversed or never made."},
	"currency_mismatch":     {"Wrong currency", "The provider put it through in another currency than we asked for."},
	"amount_mismatch":       {"Wrong amount", "The provider put it through for another amount than we asked for."},
	"missing_settlement":    {"Not settled", "It is paid, and no settlement report had a line for it when that was due."},
	"unexpected_settlement": {"Settled but not paid", "A settlement report has a line for it, and the provider does not show it as paid."},
	"duplicate_settlement":  {"Settled twice", "Several settlement lines add up to more than was paid."},
	"settlement_mismatch":   {"Settled for another amount", "Its settlement lines differ from what was paid, or do not add up."},
	"fee_mismatch":          {"Wrong fee", "The fees on its settlement lines are not what the provider's schedule gives."},
	"over_refund":           {"Refunded too much", "Its refunds add up to more than was paid."},
	"chargeback":            {"Chargeback", "A dispute has taken money that has not come back."},
	"missing_deposit":       {"Payout not in the bank", "The provider's payout had no deposit on our statement when that was due."},
	"deposit_mismatch":      {"Deposit differs", "The deposit differs from the payout, or the payout from its batch's lines."},
	"unknown_deposit":       {"Deposit not explained", "A credit from the provider matches no payout that it has reported."},
}

// ActionWords gives, for each action, what to do.
var ActionWords = map[string]Wording{
	"refund":               {"Refund", "Refund the amount at risk, once. The finding clears when Tieout sees the refund."},
	"recover":              {"Recover", "Get the amount at risk back from whoever was paid too much."},
	"book_payment":         {"Book the payment", "Book it as paid, and do not send it again: the money has moved."},
	"reverse_booking":      {"Reverse the booking", "Reverse our booking, for the amount at risk: the provider shows it as failed or reversed."},
	"mark_failed":          {"Mark as failed", "Mark it as failed in our books. No money is at risk."},
	"retry_same_reference": {"Retry with the same reference", "Send it again under the same reference, never a new one."},
	"check_status":         {"Ask the provider", "Ask the provider what happened, and do not send it again until that is known."},
	"wait":                 {"Wait", "Wait for the provider's result, and do not send it again."},
	"investigate":          {"Investigate", "Compare the evidence with the provider's own records before any money is moved."},
	"chase_provider":       {"Chase the provider", "Take it up with the provider, quoting the evidence."},
}

// StateWords gives what each state of a payment means.
var StateWords = map[string]Wording{
	"before_history": {"Before our records", "It is older than the records that Tieout has of our books."},
	"settled":        {"Settled", "It is paid, and a settlement report has a line for it."},
	"collected":      {"Paid", "It is paid, and no settlement report has a line for it yet."},
	"reversed":       {"Reversed", "The provider voided it, or gave it back in full."},
	"pending":        {"Pending", "The provider has accepted it, and the result is still to come."},
	"safe_to_retry":  {"Not at the provider", "Our call got no answer, and the provider has no record of it."},
	"failed":         {"Failed", "Our books or the provider have it as failed, or the provider has no record of it."},
	"unknown":        {"Unknown", "Neither our books nor the provider say how it ended."},
}

// SideWords and RelationWords name the sides of a timeline, and how payments are related.
var (
	SideWords     = map[Side]string{Books: "our books", Provider: "provider", Bank: "bank"}
	RelationWords = map[reconcile.Relation]string{reconcile.SameOrder: "Same order", reconcile.ItsRefund: "Its refund", reconcile.ItsPayment: "It refunds"}
)
