package desk

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// Side is whose word a step is.
type Side string

// The sides.
const (
	Books    Side = "books"
	Provider Side = "provider"
	Bank     Side = "bank"
)

// Step is one event of a timeline.
type Step struct {
	At time.Time `json:"at"`
	// DateOnly means that only the day is known, and Borrowed that the event gave no time, so that At is when it came.
	DateOnly bool `json:"date_only,omitempty"`
	Borrowed bool `json:"borrowed,omitempty"`
	Side     Side `json:"side"`
	// Type is attempt, status, settlement, notice, check, batch or bank.
	Type string `json:"type"`
	// Result is an attempt's outcome, a status, a line's category, how a check went, or the state of a batch or deposit.
	Result string `json:"result,omitempty"`
	// Summary says what happened, with no amount.
	Summary  string `json:"summary"`
	Amount   Amount `json:"amount,omitempty"`
	Currency string `json:"currency,omitempty"`
	// Fee and Net are in NetCurrency.
	Fee          Amount `json:"fee,omitempty"`
	Net          Amount `json:"net,omitempty"`
	NetCurrency  string `json:"net_currency,omitempty"`
	OrderID      string `json:"order_id,omitempty"`
	Counterparty string `json:"counterparty,omitempty"`
	ProviderID   string `json:"provider_id,omitempty"`
	UTR          string `json:"utr,omitempty"`
	Batch        string `json:"batch,omitempty"`
	Deposit      string `json:"deposit,omitempty"`
	Source       Source `json:"source"`
	// Ignored is withdrawn if its file was taken back, or copy if another file has the same. It then counts for nothing.
	Ignored string `json:"ignored,omitempty"`

	told reconcile.Told
}

// Source is where a step was read.
type Source struct {
	// Kind is kafka, file, webhook, feed, status_check or tie_out.
	Kind      string `json:"kind"`
	Topic     string `json:"topic,omitempty"`
	Partition *int32 `json:"partition,omitempty"`
	Offset    *int64 `json:"offset,omitempty"`
	// File is the id in the imports view.
	File     string `json:"file,omitempty"`
	FileName string `json:"file_name,omitempty"`
	Row      int64  `json:"row,omitempty"`
	// MatchedBy is provider_id or amount for an event that came with no reference.
	MatchedBy string `json:"matched_by,omitempty"`
	// Summary says all that in words.
	Summary string `json:"summary"`
}

var (
	outcomeWords = map[reconcile.Outcome]string{
		reconcile.OutcomeSent:              "We sent it",
		reconcile.OutcomeTimeout:           "Our call got no answer",
		reconcile.OutcomeDuplicateRejected: "Our call was refused as a repeat",
		reconcile.OutcomePending:           "Our call was accepted, with the result to follow",
		reconcile.OutcomeNotProcessed:      "Our call was turned away unread",
		reconcile.OutcomeReferenceConflict: "Our call was refused: the reference is another payment's",
		reconcile.OutcomeFailed:            "We booked it as failed",
		reconcile.OutcomeSucceeded:         "We booked it as paid",
		reconcile.OutcomeAlreadyRecorded:   "Our call found it paid already",
		reconcile.OutcomeReversed:          "We booked its reversal",
	}
	statusWords = map[reconcile.Status]string{
		reconcile.StatusPending:   "The provider shows it as pending",
		reconcile.StatusFailed:    "The provider shows it as failed",
		reconcile.StatusSucceeded: "The provider put it through",
		reconcile.StatusReversed:  "The provider reversed it",
		reconcile.StatusNotFound:  "The provider has no record of it",
	}
	ignoredWords = map[string]string{"withdrawn": ", which was withdrawn, so this does not count", "copy": ", a copy that counts only once"}
	sourceWords  = map[string]string{
		reconcile.SourceCheck: "a status check", reconcile.SourceWebhook: "a webhook", reconcile.SourceFeed: "the provider's feed",
	}
)

func stepOf(t reconcile.Told) Step {
	s := Step{
		At: t.At.UTC(), DateOnly: t.DateOnly, Borrowed: t.Borrowed, Side: Provider, Type: t.Type.String(), told: t,
		Amount: minorOrNone(t.Amount, t.Currency), Currency: t.Currency.String(), Fee: minorOrNone(t.Fee, t.PaidIn()), Net: minorOrNone(t.Net, t.PaidIn()),
		OrderID: t.OrderID, Counterparty: t.Counterparty, ProviderID: t.ProviderID, UTR: t.UTR, Batch: t.Batch,
	}
	if t.Fee.Given || t.Net.Given {
		s.NetCurrency = t.PaidIn().String()
	}
	switch t.Type {
	case reconcile.TypeAttempt:
		s.Side, s.Result, s.Summary = Books, t.Outcome.String(), outcomeWords[t.Outcome]
	case reconcile.TypeStatus:
		s.Result, s.Summary = t.Status.String(), statusWords[t.Status]
	case reconcile.TypeSettlement:
		s.Result, s.Summary = cmp.Or(t.Category, reconcile.CategorySale).String(), describeLine(&t)
	case reconcile.TypeNotice:
		s.Result = t.Category.String()
		s.Summary = strings.TrimSuffix("The provider sent a notice: "+cmp.Or(t.Note, s.Result), ": ")
	default:
		s.Type, t.Origin.Source = "check", reconcile.SourceCheck
		s.Result, s.Summary = describeCheck(&t.Fact)
	}
	if s.Source = sourceOf(t); t.Withdrawn {
		s.Ignored = "withdrawn"
	} else if t.IsCopy {
		s.Ignored = "copy"
	}
	return s
}

func describeLine(t *reconcile.Told) string {
	summary := "The provider's report settles it"
	switch {
	case t.OfRefund && t.Category == 0:
		summary = "The provider's report settles a refund of it"
	case t.OfRefund:
		summary = "The provider's report has a " + spaced(t.Category.String()) + " for a refund of it"
	case t.Category != 0:
		summary = "The provider's report has a " + spaced(t.Category.String()) + " for it"
	}
	if t.Replaced {
		summary += ", in a line that another replaces"
	}
	return summary
}

func describeCheck(f *reconcile.Fact) (result, summary string) {
	if summary = "Tieout asked the provider"; f.IsRequestedCheck() {
		summary += " on request"
	}
	switch {
	case f.Type == reconcile.TypeFailedCheck:
		return "error", summary + ", and the call failed: " + f.Note
	case f.Unusable:
		return "unusable", summary + ", and " + f.Note
	}
	return "answered", summary + ": " + spaced(f.Note)
}

func sourceOf(t reconcile.Told) Source {
	s := Source{Kind: strings.TrimPrefix(t.Origin.Source, ":"), Summary: sourceWords[t.Origin.Source], MatchedBy: t.Carried.String()}
	if s.Kind == t.Origin.Source && s.Kind != "" {
		s.Kind, s.Topic, s.Partition, s.Offset = "kafka", t.Origin.Source, &t.Origin.Partition, &t.Origin.Offset
		s.Summary = fmt.Sprintf("topic %s, partition %d, offset %d", s.Topic, *s.Partition, *s.Offset)
	}
	if t.Imported.File != "" {
		s.Kind, s.File, s.Row = "file", t.Imported.File, t.Imported.Row
	}
	return s
}

// describeSources finishes the words of sources, which needs the names of files.
func (d *Desk) describeSources(ctx context.Context, steps []*Step) (err error) {
	var (
		ids      []string
		names    = map[string]string{}
		id, name string
	)
	for _, s := range steps {
		if _, isListed := names[s.Source.File]; !isListed && s.Source.File != "" {
			ids, names[s.Source.File] = append(ids, s.Source.File), ""
		}
	}
	if len(ids) > 0 {
		err = d.DB.Query(ctx, "SELECT id, JSONExtractString(summary, 'name') FROM import_rows WHERE id IN (?) ORDER BY imported_at", []any{ids}, []any{&id, &name}, func() error {
			names[id] = name
			return nil
		})
	}
	for _, step := range steps {
		s := &step.Source
		if s.FileName = names[s.File]; s.File != "" {
			s.Summary = fmt.Sprintf("file %s, row %d", cmp.Or(s.FileName, s.File), s.Row)
		}
		if s.MatchedBy != "" {
			s.Summary = strings.TrimPrefix(s.Summary+", matched by "+spaced(s.MatchedBy), ", ")
		}
		s.Summary += ignoredWords[step.Ignored]
	}
	return err
}
