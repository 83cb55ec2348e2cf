package reconcile

import (
	"crypto/sha256"
	"encoding/hex"
)

// Finding is something wrong with a case.
type Finding struct {
	Kind   Kind
	Action Action
	// Expected is what our books say, and Actual what was collected or settled.
	Expected, Actual Money
	AtRisk           Money
	// InBalance is how much of that the account's balance holds: positive if it is owed to us.
	InBalance Amount
	Summary   string
	// Causes changes with the events that can bring it about.
	Causes uint32
}

// Severity is how urgent a finding is.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
	Info     Severity = "info"
)

// Severity follows from the action.
func (f *Finding) Severity() Severity {
	switch f.Action {
	case ActionRefund, ActionRecover, ActionBookPayment:
		return Critical
	case ActionWait, ActionMarkFailed:
		return Info
	}
	return Warning
}

// slot tells a case's findings apart: one of each kind, and for an order, of each currency.
type slot struct {
	kind     Kind
	currency Currency
}

func (f *Finding) slot() slot {
	if f.Kind == DuplicateOrder {
		return slot{f.Kind, f.AtRisk.Currency}
	}
	return slot{kind: f.Kind}
}

// ID is the same whenever this finding is made for this case.
func (f *Finding) ID(key Key) string {
	s := f.slot()
	sum := sha256.Sum256(append(appendCurrency([]byte{byte(s.kind)}, s.currency), key...))
	return hex.EncodeToString(sum[:10])
}

// Labels returns the reference and order id that users see on the findings of
// a case. Those of an order have no reference.
func (id Identity) Labels(paymentOrderID string) (reference, orderID string) {
	if id.Subject == SubjectOrder {
		return "", id.Reference
	}
	return id.Reference, paymentOrderID
}
