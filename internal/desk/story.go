package desk

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// Story is all that is known of one payment.
type Story struct {
	Payment Payment `json:"payment"`
	// NamedBy is what the text is of it: reference, order_id, provider_id, utr or finding.
	NamedBy string `json:"named_by"`
	// Charged and Headline answer "was I charged twice?", for programs and for people.
	Charged  Charged `json:"charged"`
	Headline string  `json:"headline"`
	// Timeline is oldest first, and ends with the payouts and deposits of its batches. StepsLeftOut counts those cut from the middle of a long one.
	Timeline     []Step    `json:"timeline"`
	StepsLeftOut int       `json:"steps_left_out,omitempty"`
	Related      []Related `json:"related"`
	// Findings has those that have cleared too, and those of its order.
	Findings []Explained `json:"findings"`
	// Next says what to do, in order.
	Next []string `json:"next"`

	// possible has the id of every finding that it can have.
	possible []string
	heldBack []reconcile.Kind
	canAsk   bool
	// goingBack tells of money that may be going back to the customer already, and repeatedIn names another payment of its order that took too much.
	goingBack, repeatedIn string
}

// CanAsk reports whether Check has a way to ask the payment's provider.
func (s Story) CanAsk() bool { return s.canAsk }

// Related is another payment that bears on one.
type Related struct {
	// Relation is same_order, refund or original.
	Relation reconcile.Relation `json:"relation"`
	Brief
}

// Explained is a finding in plain words.
type Explained struct {
	Dossier
	Title string `json:"title"`
	// Rule says when such a finding opens, and ToDo what its action means.
	Rule string `json:"rule"`
	ToDo string `json:"to_do"`
	// MayBeRepaid means that some of the amount at risk may have gone back already, so that moving all of it could do so twice. ToDo says how.
	MayBeRepaid bool `json:"may_be_repaid"`
	// Evidence has the places, from 0, of the steps in the timeline that the rule goes by.
	Evidence []int `json:"evidence"`
}

const mostSteps, mostRelated = 200, 50

// story leaves out what needs more than cases.
func (q *inquiry) story(key reconcile.Key) Story {
	s := Story{Payment: q.payment(key), Related: []Related{}, Findings: []Explained{}, possible: possibleFindings(key)}
	s.canAsk = q.desk.Replica != nil && q.desk.Replica.CanAsk(key, q.Request(key))
	c := q.chargesOf(key)
	s.Charged, s.Headline = c.headline()
	if s.goingBack = q.goingBack(c); s.goingBack != "" {
		s.Headline += " " + s.goingBack
	}
	if c.repeatedKey != key && !c.repeated.Excess.Amount.IsZero() {
		s.repeatedIn = c.repeatedKey.Identity().Reference
	}
	s.Timeline, s.StepsLeftOut = q.steps(key)
	relatives := q.Relatives(key)
	for _, r := range relatives[:min(len(relatives), mostRelated)] {
		s.Related = append(s.Related, Related{r.Relation, briefOf(r.Key.Identity(), q.Review(r.Key).Verdict)})
	}
	s.heldBack = q.Record(key).HeldBack()
	if r := q.Review(key); r.Order != "" {
		ofOrder := reconcile.Finding{Kind: reconcile.DuplicateOrder, AtRisk: reconcile.Money{Currency: r.Currency}}
		s.possible = append(s.possible, ofOrder.ID(r.Order))
		s.heldBack = append(s.heldBack, q.Record(r.Order).HeldBack()...)
	}
	return s
}

func possibleFindings(key reconcile.Key) (ids []string) {
	for i := range reconcile.Kinds {
		f := reconcile.Finding{Kind: reconcile.Kind(i + 1)}
		ids = append(ids, f.ID(key))
	}
	return ids
}

func (q *inquiry) steps(key reconcile.Key) (steps []Step, leftOut int) {
	told := q.Timeline(key)
	if leftOut = max(len(told)-mostSteps, 0); leftOut > 0 {
		told = slices.Delete(told, mostSteps/2, mostSteps/2+leftOut)
	}
	steps = make([]Step, len(told))
	for i, t := range told {
		steps[i] = stepOf(t)
	}
	return steps, leftOut
}

// finish adds the bank's side, those of the findings that are the story's, and what to do.
func (d *Desk) finish(ctx context.Context, s *Story, findings []Finding) error {
	trail, err := d.trailOf(ctx, reconcile.AccountID{Provider: s.Payment.Provider, Account: s.Payment.Account}, s.Timeline)
	if err != nil {
		return err
	}
	s.Timeline = append(s.Timeline, trail...)
	findings = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return !slices.Contains(s.possible, f.ID) })
	if s.Findings, err = d.explainFindings(ctx, findings, s.Timeline); err != nil {
		return err
	}
	s.Payment.Findings = slices.DeleteFunc(findings, isCleared)
	for i := range s.Findings { // the advice knows more than a finding
		switch f := &s.Findings[i]; {
		case f.advisesRetry():
			f.ToDo = s.Payment.Retry.inWords()
		case f.Action == reconcile.ActionRefund.String() && s.goingBack != "":
			f.MayBeRepaid, f.ToDo = true, "Do not refund yet. "+s.goingBack+" Learn first how much is still owed."
		case f.MovesMoney() && f.Status == "open" && f.Reopened:
			f.MayBeRepaid, f.ToDo = true, "First find out what was paid back when it was resolved: the amount at risk leaves out only what Tieout has seen. Then "+f.Action+" the rest, once."
		}
	}
	s.Next = s.next()
	for _, f := range s.Payment.Findings {
		if f.Status == "resolved" && f.MovesMoney() {
			s.Headline += fmt.Sprintf(" That was resolved as %s on %s.", spaced(string(f.Reason)), f.ResolvedAt.UTC().Format(time.DateOnly))
			break
		}
	}
	return nil
}

// explainFindings puts the open ones first, and those that have cleared last.
func (d *Desk) explainFindings(ctx context.Context, findings []Finding, timeline []Step) (explained []Explained, err error) {
	explained = make([]Explained, len(findings))
	for i, f := range findings {
		e := Explained{Dossier: Dossier{f, []Note{}, Digest(f)}, Title: KindWords[f.Kind].Title, Rule: KindWords[f.Kind].Text, ToDo: ActionWords[f.Action].Text, Evidence: []int{}}
		if f.decidedAt.Unix() > 0 {
			if e.Dossier, err = d.Finding(ctx, f.ID); err != nil {
				return nil, err
			}
		}
		kind, _ := reconcile.Kinds.Parse(f.Kind)
		for place, step := range timeline {
			if kind.RestsOn(&step.told) || f.key.IsMovement() && step.Source == fromTieOut {
				e.Evidence = append(e.Evidence, place)
			}
		}
		explained[i] = e
	}
	rank := func(e Explained) int { return slices.Index([]string{"open", "resolved", "cleared"}, e.Status) }
	slices.SortStableFunc(explained, func(a, b Explained) int { return rank(a) - rank(b) })
	return explained, nil
}

// MovesMoney reports whether the action is to refund or recover the amount at risk.
func (f *Finding) MovesMoney() bool {
	return f.Action == reconcile.ActionRefund.String() || f.Action == reconcile.ActionRecover.String()
}

func (f *Finding) advisesRetry() bool { return f.Action == reconcile.ActionRetrySameReference.String() }

func (r Retry) inWords() string {
	switch r.Advice {
	case reconcile.AdviceRetry:
		return r.Summary
	case reconcile.AdviceWait:
		return "Do not send it again yet. " + r.Summary
	}
	return "Do not send it again. " + r.Summary
}

func (s *Story) next() (next []string) {
	for _, f := range s.Findings {
		if f.Status == "open" && !f.advisesRetry() {
			next = append(next, toDo(f))
		}
	}
	if s.repeatedIn != "" {
		next = append(next, fmt.Sprintf("See %s %s, of the same order, which was put through more than once.", s.Payment.Operation, s.repeatedIn))
	}
	for _, kind := range s.heldBack {
		next = append(next, fmt.Sprintf("%s: this finding is about to open, so look again shortly.", KindWords[kind.String()].Title))
	}
	for _, step := range s.Timeline {
		if standing := reconcile.Standing(step.Result); standing == reconcile.Missing || standing == reconcile.Mismatched {
			next = append(next, step.Summary+": see the batch's own findings.")
		}
	}
	isPaid := s.Payment.State == reconcile.StateCollected.String() || s.Payment.State == reconcile.StateSettled.String()
	switch retry := s.Payment.Retry; {
	case retry.Ground == reconcile.GroundBehind && isPaid: // "not yet" would promise a time to send it again
		return append(next, retry.Summary)
	case retry.Ground != reconcile.GroundAlreadyPaid:
		return append(next, retry.inWords())
	}
	if len(next) == 0 {
		return []string{"Nothing needs doing."}
	}
	return next
}

func toDo(f Explained) string {
	if f.AtRisk.Decimal().IsZero() {
		return fmt.Sprintf("%s: %s", f.Title, f.ToDo)
	}
	if f.key.Subject() == reconcile.SubjectOrder { // each of its payments' stories says this
		return fmt.Sprintf("%s, %s %s at risk in the whole order: %s", f.Title, f.AtRisk, f.Currency, f.ToDo)
	}
	return fmt.Sprintf("%s, %s %s at risk: %s", f.Title, f.AtRisk, f.Currency, f.ToDo)
}
