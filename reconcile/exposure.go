package reconcile

import "time"

// Age says whether an open finding can be worth waking someone for.
type Age string

// The ages.
const (
	// AgeNew has just opened, on recent events.
	AgeNew Age = "new"
	// AgeHistory was found as Tieout first read events from before it was installed.
	AgeHistory Age = "history"
	// AgeStanding is any other.
	AgeStanding Age = "standing"
)

// Exposure is money at risk, for a gauge.
type Exposure struct {
	Provider, Currency string
	Age                Age
	// Amount is in major units.
	Amount float64
}

// FindingCount sums the open findings that are alike.
type FindingCount struct {
	Exposure
	Kind, Action string
	Count        uint64
	// Since is when the earliest opened or, of new ones, happened.
	Since time.Time
}

// OtherProvider stands in metrics for the providers that the policy does not list.
const OtherProvider = "other"
