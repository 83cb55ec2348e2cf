// Package report knows the columns of providers' settlement reports and of plain bank tables.
package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// Settings say what a report does not.
type Settings struct {
	Provider, Currency string
	// ReferenceKey is the metadata key under which Stripe has our reference.
	ReferenceKey string
	Zone         *time.Location
	// Emit takes the fields of each event. Its error is the row's.
	Emit func(*decode.Fields) error
}

// Format is a kind of table that needs no mapping.
type Format struct {
	Name string
	// Provider is whose report it is, unless the settings say otherwise.
	Provider   string
	Recognizes func(table.Header) bool
	// Bind finds the columns, and returns what reads each row.
	Bind func(*table.Table, Settings) (func(*table.Row) error, error)
}

// NeedsZone is the error for a time that cannot be placed.
func NeedsZone(what string) error {
	return table.NeedsSetting("%s needs a time zone: set --zone, or the provider's zone in the policy", what)
}

func requireColumns(h table.Header, names ...string) error {
	for _, name := range names {
		if !h.Has(name) {
			return fmt.Errorf("the report has no column %s: download it again with that column", name)
		}
	}
	return nil
}

// meaning is what a provider's word for a row says.
type meaning struct {
	operation reconcile.Operation
	category  reconcile.Category
}

// ofPayment reports whether such a row belongs to a payment, payout or refund.
func (m meaning) ofPayment() bool { return m.category < reconcile.CategoryFee }

// given checks the meaning against the sign of the gross amount. A row that goes
// the wrong way is not what it is called, and counts as a correction to its batch.
func (m meaning) given(gross int64) meaning {
	if m.ofPayment() && gross != 0 && gross > 0 != m.category.ComesIn(m.operation) {
		return correction
	}
	return m
}

var (
	sale               = meaning{reconcile.Payment, 0}
	saleReversal       = meaning{reconcile.Payment, reconcile.CategoryReversal}
	refund             = meaning{reconcile.Refund, 0}
	refundReversal     = meaning{reconcile.Refund, reconcile.CategoryReversal}
	payout             = meaning{reconcile.Payout, 0}
	payoutReversal     = meaning{reconcile.Payout, reconcile.CategoryReversal}
	chargeback         = meaning{reconcile.Payment, reconcile.CategoryChargeback}
	chargebackReversal = meaning{reconcile.Payment, reconcile.CategoryChargebackReversal}
	fee                = meaning{reconcile.Payment, reconcile.CategoryFee}
	reserve            = meaning{reconcile.Payment, reconcile.CategoryReserve}
	correction         = meaning{reconcile.Payment, reconcile.CategoryCorrection}
	transfer           = meaning{reconcile.Payment, reconcile.CategoryTransfer}
)

func (m meaning) fill(f *decode.Fields) {
	f[decode.FieldType] = reconcile.TypeSettlement.String()
	f[decode.FieldOperation], f[decode.FieldCategory] = m.operation.String(), m.category.String()
}

func note(word, description string) string {
	if description != "" && description != word {
		word += ": " + description
	}
	return strings.ToValidUTF8(word[:min(len(word), reconcile.MaxTextBytes)], "")
}
