package reconcile

import "slices"

// Advice answers a payment service that asks whether it may send a payment again.
type Advice string

// The advice.
const (
	AdviceRetry      Advice = "retry_same_reference"
	AdviceDoNotRetry Advice = "do_not_retry"
	AdviceWait       Advice = "wait"
)

// Ground is the reason for some advice. Programs branch on its spelling.
type Ground string

// The grounds that follow from the facts.
const (
	GroundNotAtProvider     Ground = "not_at_provider"
	GroundRepeatIsSafe      Ground = "repeat_is_safe"
	GroundAlreadyPaid       Ground = "already_paid"
	GroundOrderPaid         Ground = "order_paid"
	GroundAlreadyRefunded   Ground = "already_refunded"
	GroundRefundedMeanwhile Ground = "refunded_meanwhile"
	GroundChargedBack       Ground = "charged_back"
	GroundReferenceReused   Ground = "reference_reused"
	GroundReversed          Ground = "reversed"
	GroundFailed            Ground = "failed"
	GroundTurnedAway        Ground = "turned_away"
	GroundCustomerHasPaid   Ground = "customer_has_paid"
	GroundSidesDisagree     Ground = "sides_disagree"
	GroundBeforeHistory     Ground = "before_history"
	GroundNotHeardOf        Ground = "not_heard_of"
	GroundInFlight          Ground = "in_flight"
	GroundPending           Ground = "pending"
	GroundAwaitingProvider  Ground = "awaiting_provider"
	GroundTooSoon           Ground = "too_soon"
	GroundParked            Ground = "parked"
	GroundOtherInDoubt      Ground = "other_in_doubt"
	GroundOverflowed        Ground = "overflowed"
)

// The grounds that say why the facts cannot be relied on.
const (
	GroundAccountNeeded Ground = "account_needed"
	GroundJustChanged   Ground = "just_changed"
	GroundRejudging     Ground = "rejudging"
	GroundBehind        Ground = "behind"
	GroundUnproven      Ground = "unproven"
	GroundUnavailable   Ground = "unavailable"
)

// Counsel is a ground, the advice that it gives, and both in plain words.
type Counsel struct {
	Advice  Advice `json:"advice"`
	Ground  Ground `json:"reason"`
	Summary string `json:"summary"`
}

// Counsels has one for each ground.
var Counsels = []Counsel{
	{AdviceRetry, GroundNotAtProvider, "The provider has no record of it, so it may be sent again under the same reference."},
	{AdviceRetry, GroundRepeatIsSafe, "The call got no answer, and this provider takes a reference only once, so it may be sent again under the same one."},
	{AdviceDoNotRetry, GroundAlreadyPaid, "It has been paid."},
	{AdviceDoNotRetry, GroundOrderPaid, "Its order has been paid another way."},
	{AdviceDoNotRetry, GroundAlreadyRefunded, "It would give back more than is left of the payment."},
	{AdviceDoNotRetry, GroundRefundedMeanwhile, "Another refund of the same payment and amount was made meanwhile, perhaps in its place, so a person must look."},
	{AdviceDoNotRetry, GroundChargedBack, "A chargeback has already taken money back from its payment, so a person must look."},
	{AdviceDoNotRetry, GroundReferenceReused, "This reference was sent for two different payments, so a person must look."},
	{AdviceDoNotRetry, GroundReversed, "It was reversed."},
	{AdviceDoNotRetry, GroundFailed, "It failed, and another try is a new decision to pay."},
	{AdviceDoNotRetry, GroundTurnedAway, "The provider turned every call away unread, and only the caller knows whether the cause has passed."},
	{AdviceDoNotRetry, GroundCustomerHasPaid, "It failed at the provider after the customer had paid us, so a person must look."},
	{AdviceDoNotRetry, GroundSidesDisagree, "Our books, the provider and its report disagree on whether money moved, so a person must look."},
	{AdviceDoNotRetry, GroundBeforeHistory, "It is older than the records that Tieout has of our books."},
	{AdviceWait, GroundNotHeardOf, "Tieout has heard of no attempt with this reference, which does not show that none was made."},
	{AdviceWait, GroundInFlight, "Our last call may still be under way."},
	{AdviceWait, GroundPending, "The provider has accepted it, and the result is still to come."},
	{AdviceWait, GroundAwaitingProvider, "It may have gone through, and the provider has yet to say for certain."},
	{AdviceWait, GroundTooSoon, "The call got no answer, and the provider's word may still come within the grace period."},
	{AdviceWait, GroundParked, "Repeated tries have not shown what happened, so a person must ask the provider."},
	{AdviceWait, GroundOtherInDoubt, "Another payment of its order, or another refund of its payment, may be paid as well."},
	{AdviceWait, GroundOverflowed, "It or its order has more events than Tieout keeps, so a success may be among those left out."},
	{AdviceWait, GroundAccountNeeded, "The reference may mean a payment of another account, so name the account."},
	{AdviceWait, GroundJustChanged, "It has just changed, and a related event may be right behind."},
	{AdviceWait, GroundRejudging, "Tieout has yet to judge it under the present policy and reports."},
	{AdviceWait, GroundBehind, "Tieout has not read all its input, so it may not know the latest."},
	{AdviceWait, GroundUnproven, "What is stored would allow a retry, but only the running service can prove that it is up to date: ask its API."},
	{AdviceWait, GroundUnavailable, "Tieout cannot read its database."},
}

// Counsel returns what the ground advises.
func (g Ground) Counsel() Counsel {
	return Counsels[slices.IndexFunc(Counsels, func(c Counsel) bool { return c.Ground == g })]
}

// AllowsRetry reports whether the ground is one for sending the payment again.
func (g Ground) AllowsRetry() bool { return g.Counsel().Advice == AdviceRetry }
