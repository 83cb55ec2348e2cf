package reconcile

import (
	"fmt"
	"hash/crc32"
	"time"
)

// ruleVersion is raised whenever the rule can give another answer for the same
// facts, which makes the service judge stored payments again.
const ruleVersion = 2

// Policy holds the terms of every provider.
type Policy struct {
	Default   *Terms
	Providers map[string]*Terms
	// Retention is how long a case is kept once nothing more happens to it, or 0 for ever.
	Retention time.Duration
	// PageAbove is how much may be at risk at one provider before an alert fires, in minor units.
	PageAbove map[Currency]int64
	// CompanyZone is the one that reports' days and months are in, or nil for UTC.
	CompanyZone *time.Location
	// WriteOffsNeedApproval means that it takes two people to write a finding off.
	WriteOffsNeedApproval bool
}

// For returns the terms of a provider, whose name is in lower case.
func (p *Policy) For(provider string) *Terms {
	if terms, ok := p.Providers[provider]; ok {
		return terms
	}
	return p.Default
}

// Terms say what is expected of one provider.
type Terms struct {
	// Profile names the provider whose habits this one has, if Tieout knows them.
	Profile string
	// Account is given to events that name none.
	Account string
	// Accounts are the others that the policy names.
	Accounts          []string
	Grace, PendingFor time.Duration
	ConfirmWithin     Setting[time.Duration]
	BookWithin        Setting[time.Duration]
	SettlesIn         Setting[int] // business days
	DepositWithin     Setting[int] // business days
	Since             Setting[Time]
	// RetrySameReference means that repeating a call to the provider is safe.
	RetrySameReference bool
	CustomerPaysFirst  bool
	Calendar           Calendar
	Tolerance          map[Currency]int64
	Fees               []Fee
	// BankText holds the words by which the provider's transfers are known on a statement.
	BankText []string
	// Lookups holds, by account, how the provider is asked about payments.
	Lookups map[string]Lookup
}

// Lookup says when a provider account is asked about a payment in doubt.
type Lookup struct {
	// Ladders has one for each operation that the provider's client can look up.
	Ladders map[Operation][]time.Duration
	// RecheckFailed asks once more about a payment that the provider says has failed.
	RecheckFailed bool
	// OnNotice asks about a payment whenever a notice names it.
	OnNotice bool
	// WatchPayouts revisits paid payouts, where no webhook would tell of one that comes back.
	WatchPayouts bool
}

// Mode says when a check applies.
type Mode uint8

// The modes.
const (
	// Auto applies a check from the account's earliest proof that it can be met.
	Auto Mode = iota
	Always
	Off
)

// Setting is a check's mode and its value. Auto and Off carry the built-in value.
type Setting[T any] struct {
	Mode  Mode
	Value T
}

// DefaultTerms returns the built-in terms.
func DefaultTerms() Terms {
	return Terms{
		Grace:         2 * time.Minute,
		PendingFor:    24 * time.Hour,
		ConfirmWithin: Setting[time.Duration]{Value: time.Hour},
		BookWithin:    Setting[time.Duration]{Value: 15 * time.Minute},
		SettlesIn:     Setting[int]{Value: 3},
		DepositWithin: Setting[int]{Value: 3},
		Calendar:      Calendar{Weekend: [7]bool{time.Saturday: true, time.Sunday: true}},
	}
}

// Fingerprint changes when the terms or the rule do.
func (t *Terms) Fingerprint() uint32 {
	values := *t
	values.Calendar.Zone = nil // a pointer would print as its address
	return crc32.ChecksumIEEE(fmt.Appendln(nil, ruleVersion, values, t.Calendar.Zone))
}

// settlementDue returns when the line for a payment made at the given time is overdue.
func (t *Terms) settlementDue(paid Time) Time {
	return t.Calendar.EndOfBusinessDay(paid, t.SettlesIn.Value)
}
