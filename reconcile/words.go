package reconcile

// The numbers of the constants in this file are stored, in Kafka and in
// ClickHouse. Add to the end of a list; never reorder one.

// Type is the kind of a fact.
type Type uint8

// The types. All but the checks are events that users publish.
const (
	TypeAttempt Type = iota + 1
	TypeStatus
	TypeSettlement
	TypeBank
	// TypeNotice is something that a provider said, which is kept and is never evidence.
	TypeNotice
	// TypeBatch is the payout of a batch of settlement lines.
	TypeBatch
	// TypeStatement says from when a bank account's entries are known.
	TypeStatement
	// TypeErasure removes a counterparty's name.
	TypeErasure
	// TypeWithdrawal takes back what a file has brought until then.
	TypeWithdrawal
	// TypeCheck records a status check that was answered, and TypeFailedCheck one that was not.
	TypeCheck
	TypeFailedCheck
)

// Operation is the direction of a payment.
type Operation uint8

// The operations.
const (
	Payment Operation = iota + 1
	Payout
	Refund
)

// Category is what a settlement line is for. Zero is the same as CategorySale, and is what is stored.
type Category uint8

// The categories.
const (
	// CategorySale is the payment, payout or refund itself.
	CategorySale Category = iota + 1
	// CategoryReversal gives back all or part of a sale.
	CategoryReversal
	CategoryChargeback
	CategoryChargebackReversal
	CategoryFee
	CategoryReserve
	CategoryCorrection
	// CategoryTransfer is a balance that moves from one batch to another.
	CategoryTransfer
)

// HasDirection reports whether the category says which way the money went. Otherwise only the net does.
func (c Category) HasDirection() bool { return c <= CategoryFee }

// Outcome is how one of our calls to a provider ended.
type Outcome uint8

// The outcomes, in the order that breaks ties between simultaneous attempts.
const (
	OutcomeSent Outcome = iota + 1
	OutcomeTimeout
	OutcomeDuplicateRejected
	OutcomePending
	OutcomeNotProcessed
	OutcomeReferenceConflict
	OutcomeFailed
	OutcomeSucceeded
	OutcomeAlreadyRecorded
	OutcomeReversed
)

// Status is what a provider says of a transaction.
type Status uint8

// The statuses. A transaction stands at the highest of the first four.
const (
	StatusPending Status = iota + 1
	StatusFailed
	StatusSucceeded
	StatusReversed
	StatusNotFound
)

// State is where a payment stands, all things considered.
type State uint8

// The states.
const (
	StateBeforeHistory State = iota + 1
	StateSettled
	StateCollected
	StateReversed
	StatePending
	StateSafeToRetry
	StateFailed
	StateUnknown
)

// Kind is what a finding says is wrong.
type Kind uint8

// The kinds of finding.
const (
	DuplicateCharge Kind = iota + 1
	DuplicateOrder
	ReferenceReused
	OrphanedTimeout
	UnreportedPayment
	StuckPending
	UnbookedResult
	UnconfirmedSuccess
	UnknownReference
	StatusMismatch
	CurrencyMismatch
	AmountMismatch
	MissingSettlement
	UnexpectedSettlement
	DuplicateSettlement
	SettlementMismatch
	FeeMismatch
	OverRefund
	Chargeback
	MissingDeposit
	DepositMismatch
	UnknownDeposit
)

// Action is what a person should do about a finding.
type Action uint8

// The actions.
const (
	ActionRefund Action = iota + 1
	ActionRecover
	ActionBookPayment
	ActionReverseBooking
	ActionMarkFailed
	ActionRetrySameReference
	ActionCheckStatus
	ActionWait
	ActionInvestigate
	ActionChaseProvider
)

// Match is the rule by which a line found its payment, or a payout its deposit.
type Match uint8

// The rules, from the surest.
const (
	MatchReference Match = iota + 1
	MatchProviderID
	MatchAmount
	// MatchSum is one deposit for several payouts.
	MatchSum
	// MatchEqualAmounts is several payouts of one amount with a deposit for each, though not which for which.
	MatchEqualAmounts
	// MatchNone is for lines that have found no payment.
	MatchNone
	// MatchHand is a person's word.
	MatchHand
)

// Words lists how users spell the values of T, starting from 1.
type Words[T ~uint8] []string

// The spellings that users read and write.
var (
	EventTypes = Words[Type]{"attempt", "status", "settlement", "bank", "notice", "batch", "statement", "erasure", "withdrawal"}
	Categories = Words[Category]{"sale", "reversal", "chargeback", "chargeback_reversal", "fee", "reserve", "correction", "transfer"}
	Operations = Words[Operation]{"payment", "payout", "refund"}
	Outcomes   = Words[Outcome]{
		"sent", "timeout", "duplicate_rejected", "pending", "not_processed",
		"reference_conflict", "failed", "succeeded", "already_recorded", "reversed",
	}
	Statuses = Words[Status]{"pending", "failed", "succeeded", "reversed", "not_found"}
	States   = Words[State]{
		"before_history", "settled", "collected", "reversed", "pending", "safe_to_retry", "failed", "unknown",
	}
	Kinds = Words[Kind]{
		"duplicate_charge", "duplicate_order", "reference_reused", "orphaned_timeout", "unreported_payment",
		"stuck_pending", "unbooked_result", "unconfirmed_success", "unknown_reference", "status_mismatch",
		"currency_mismatch", "amount_mismatch", "missing_settlement", "unexpected_settlement",
		"duplicate_settlement", "settlement_mismatch", "fee_mismatch", "over_refund", "chargeback",
		"missing_deposit", "deposit_mismatch", "unknown_deposit",
	}
	Matches = Words[Match]{"reference", "provider_id", "amount", "sum", "equal_amounts", "none", "hand"}
	Actions = Words[Action]{
		"refund", "recover", "book_payment", "reverse_booking", "mark_failed",
		"retry_same_reference", "check_status", "wait", "investigate", "chase_provider",
	}
)

// Parse returns the value spelled word, which is in lower case.
func (w Words[T]) Parse(word string) (T, bool) {
	for i := range w {
		if w[i] == word {
			return T(i + 1), true
		}
	}
	return 0, false
}

func (w Words[T]) spell(value T) string {
	if value == 0 || int(value) > len(w) {
		return ""
	}
	return w[value-1]
}

func (t Type) String() string      { return EventTypes.spell(t) }
func (o Operation) String() string { return Operations.spell(o) }
func (c Category) String() string  { return Categories.spell(c) }
func (o Outcome) String() string   { return Outcomes.spell(o) }
func (s Status) String() string    { return Statuses.spell(s) }
func (s State) String() string     { return States.spell(s) }
func (m Match) String() string     { return Matches.spell(m) }
func (k Kind) String() string      { return Kinds.spell(k) }
func (a Action) String() string    { return Actions.spell(a) }
