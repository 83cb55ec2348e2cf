package desk

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
)

// Request is one decision about the findings that a filter picks.
type Request struct {
	// Verb is resolve, reopen, assign or comment.
	Verb     reconcile.Verb   `json:"verb"`
	Filter   Filter           `json:"filter"`
	Reason   reconcile.Reason `json:"reason,omitempty"`
	Note     string           `json:"note,omitempty"`
	Assignee string           `json:"assignee,omitempty"`
	// Preview records nothing.
	Preview bool `json:"preview,omitempty"`
	// Expect is the Digest of what the person saw. Only a filter that gives ids can do without it.
	Expect string `json:"expect,omitempty"`
}

// Outcome is what a request did, or would do.
type Outcome struct {
	Recorded bool `json:"recorded"`
	// Count is how many findings it applies to. Of those, Proposed are write-offs that stay open until another person approves.
	Count    int `json:"count"`
	Proposed int `json:"proposed"`
	// Skipped counts those that it does not apply to, such as one that is resolved already.
	Skipped int     `json:"skipped"`
	AtRisk  []Total `json:"at_risk"`
	// Findings has the first PageSize that it applies to, as they stood before.
	Findings []Finding `json:"findings"`
	// Digest is of all that the filter picked.
	Digest string `json:"digest"`
}

// Limits on one request.
const (
	MostPerDecision = 100_000
	MostNoteLetters = 2000
	mostNameLetters = 200
)

// Digest changes when the findings are others, or one has changed in a way that a decision rests on. Their order does not matter.
func Digest(findings ...Finding) string {
	lines := make([]string, len(findings))
	for i, f := range findings {
		lines[i] = fmt.Sprintln(f.ID, f.Status, f.Action, f.AtRisk, f.Currency, f.grewAt.UnixMilli(), f.Reason, f.ResolvedBy, f.ProposedBy, f.Assignee)
	}
	slices.Sort(lines)
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(lines, ""))))
}

// Decide resolves, reopens, assigns or comments on findings.
func (d *Desk) Decide(ctx context.Context, r Request) (Outcome, error) {
	decision, err := d.decisionFor(r)
	if err != nil {
		return Outcome{}, err
	}
	if d.Deciding != nil && !r.Preview {
		d.Deciding.Lock()
		defer d.Deciding.Unlock()
	}
	picked, err := d.pick(ctx, r)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Digest: Digest(picked...)}
	var (
		affected  = []Finding{}
		decisions []reconcile.Decision
	)
	for _, f := range picked {
		if one, applies := d.about(f, decision); applies {
			affected, decisions = append(affected, f), append(decisions, one)
			if one.Verb == reconcile.VerbPropose {
				outcome.Proposed++
			}
		}
	}
	outcome.Count, outcome.Skipped = len(affected), len(picked)-len(affected)
	outcome.AtRisk, outcome.Findings = sumOnce(affected), affected[:min(len(affected), PageSize)]
	switch {
	case r.Preview:
		return outcome, nil
	case r.Expect == "" && !r.Filter.has("id"):
		return Outcome{}, Refusal(ErrInvalid, "a decision by filter needs a preview first, and its digest as expect")
	case r.Expect != "" && r.Expect != outcome.Digest:
		return Outcome{}, Refusal(ErrConflict, "the findings have changed since you looked, so nothing was recorded: look again")
	case len(decisions) == 0:
		return outcome, nil
	}
	err = d.Record(ctx, decisions)
	outcome.Recorded = err == nil
	return outcome, err
}

// newDecision starts a decision in the name of the desk's author.
func (d *Desk) newDecision(verb reconcile.Verb, note string) (reconcile.Decision, error) {
	if err := d.mayDecide(); err != nil {
		return reconcile.Decision{}, err
	}
	note, err := typed("the note", strings.ReplaceAll(note, "\r\n", "\n"), MostNoteLetters)
	return reconcile.Decision{Verb: verb, Author: d.author, At: d.Now().Truncate(time.Microsecond), Note: decode.Mask(note)}, err
}

func (d *Desk) mayDecide() error {
	if d.author.Name == "" {
		return Refusal(ErrForbidden, "you may only read: this needs the resolver role")
	}
	return nil
}

func typed(what, text string, mostLetters int) (string, error) {
	if text = strings.TrimSpace(text); !utf8.ValidString(text) {
		return "", Refusal(ErrInvalid, "%s is not UTF-8", what)
	}
	if utf8.RuneCountInString(text) > mostLetters {
		return "", Refusal(ErrInvalid, "%s is longer than %s characters", what, words.Thousands(mostLetters))
	}
	return text, nil
}

func (d *Desk) decisionFor(r Request) (reconcile.Decision, error) {
	decision, err := d.newDecision(r.Verb, r.Note)
	if err != nil {
		return decision, err
	}
	switch r.Verb {
	case reconcile.VerbResolve:
		decision.Reason = reconcile.Reason(strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(string(r.Reason)))))
		if !slices.Contains(reconcile.Reasons, decision.Reason) {
			return decision, Refusal(ErrInvalid, "the reason is %s: choose from %s", decode.Quote(string(r.Reason)), strings.Join(reasonNames(), ", "))
		}
	case reconcile.VerbAssign:
		name, err := typed("the assignee", r.Assignee, mostNameLetters)
		if err != nil || name == "" {
			return decision, cmp.Or(err, Refusal(ErrInvalid, "say to whom: a name, me or nobody"))
		}
		decision.Assignee, _ = d.person(name) // there is an author
	case reconcile.VerbReopen, reconcile.VerbComment:
	default:
		return decision, Refusal(ErrInvalid, "the verb is %s: choose from resolve, reopen, assign, comment", decode.Quote(string(r.Verb)))
	}
	if decision.Note == "" && (r.Verb == reconcile.VerbComment || decision.Reason == reconcile.ReasonWrittenOff) {
		return decision, Refusal(ErrInvalid, "a comment or a write-off needs a note")
	}
	return decision, nil
}

func (d *Desk) pick(ctx context.Context, r Request) (picked []Finding, err error) {
	if r.Filter.IsEmpty() {
		return nil, Refusal(ErrInvalid, "name the findings by id, or give a filter")
	}
	for name := range r.Filter {
		if !r.Filter.has(name) { // a script's empty list must not widen the filter
			return nil, Refusal(ErrInvalid, "the filter %s has no values, and would pick everything: leave it out", decode.Quote(name))
		}
	}
	usual := "open"
	if r.Verb == reconcile.VerbReopen && !r.Filter.has("write_off") {
		usual = "resolved"
	}
	wanted, err := d.conditionOf(r.Filter, usual)
	if err != nil {
		return nil, err
	}
	order, _ := Sorts[0].sql()
	ids := map[string]bool{}
	err = d.eachFinding(ctx, condition{wanted.sql + order + " LIMIT ?", append(wanted.args, MostPerDecision+1)}, func(f Finding) error {
		picked, ids[f.ID] = append(picked, f), true
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(picked) > MostPerDecision {
		return nil, Refusal(ErrInvalid, "the filter picks more than %s findings: narrow it, and decide in parts", words.Thousands(MostPerDecision))
	}
	for _, id := range r.Filter.values(Criterion{Name: "id"}) {
		if !ids[strings.ToLower(id)] {
			return nil, noSuchFinding(id)
		}
	}
	return picked, nil
}

// about fits a decision to one finding, and reports whether it applies.
func (d *Desk) about(f Finding, decision reconcile.Decision) (_ reconcile.Decision, applies bool) {
	decision.About = f.ID
	decision.Seen = reconcile.Seen{AtRisk: string(f.AtRisk), Currency: f.Currency, Severity: f.Severity, Causes: f.causes, GrewAt: f.grewAt}
	if !decision.At.After(f.decidedAt) { // another replica's clock may be ahead
		decision.At = f.decidedAt.Add(time.Microsecond)
	}
	switch decision.Verb {
	case reconcile.VerbResolve:
		if decision.Reason == reconcile.ReasonWrittenOff && d.Policy.WriteOffsNeedApproval {
			if f.ProposedBy == "" {
				decision.Verb = reconcile.VerbPropose
			}
			return decision, f.Status == "open" && !strings.EqualFold(f.ProposedBy, decision.Name)
		}
		return decision, f.Status == "open"
	case reconcile.VerbReopen:
		return decision, f.Status == "resolved" || f.Status == "open" && f.ProposedBy != ""
	case reconcile.VerbAssign:
		return decision, f.Assignee != decision.Assignee
	}
	return decision, true
}

// payment is whose money counts once.
type payment struct{ provider, account, operation, reference, orderID, currency string }

// paymentOf groups as sink.EachPayment does.
func paymentOf(f Finding) payment {
	if f.Reference == "" || f.Operation == "" {
		return payment{reference: f.ID}
	}
	return payment{f.Provider, f.Account, f.Operation, f.Reference, f.OrderID, f.Currency}
}

// sumOnce counts each payment once, at its largest finding.
func sumOnce(findings []Finding) []Total {
	largest, totals := map[payment]Amount{}, []Total{}
	for _, f := range findings {
		i, isKnown := slices.BinarySearchFunc(totals, f.Currency, func(t Total, currency string) int { return strings.Compare(t.Currency, currency) })
		if !isKnown {
			totals = slices.Insert(totals, i, Total{Currency: f.Currency})
		}
		p := paymentOf(f)
		totals[i].Count++
		if more := f.AtRisk.Decimal().Sub(largest[p].Decimal()); !more.IsNegative() {
			largest[p], totals[i].Amount = f.AtRisk, amountOf(totals[i].Amount.Decimal().Add(more), f.Currency)
		}
	}
	return totals
}
