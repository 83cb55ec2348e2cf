package desk

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

// Search asks for all that a text names.
type Search struct {
	// Text is a reference, an order id, a provider's id, a UTR, a finding's id, a batch or a deposit's id.
	Text string
	// Provider and Account narrow it, unless they are empty.
	Provider, Account string
}

// Explanation is all that a text names.
type Explanation struct {
	// Headline answers "was I charged twice?" in one line.
	Headline string `json:"headline"`
	// Stories has the most pressing first. More means that the text names further payments than these.
	Stories []Story `json:"stories"`
	More    bool    `json:"more"`
	// Timeline and Findings are of what belongs to no payment: a batch, a deposit, or lines that none has claimed.
	Timeline []Step      `json:"timeline"`
	Findings []Explained `json:"findings"`
}

// MostStories is how many payments one explanation tells of.
const MostStories = 20

// mostNamed is how many cases are looked at for those of one provider or account.
const mostNamed = 1000

// Explain tells the story of all that a text names. If it names nothing, the error is ErrNotFound.
func (d *Desk) Explain(ctx context.Context, search Search) (Explanation, error) {
	search, err := search.tidied()
	if err != nil {
		return Explanation{}, err
	}
	named, ties, err := d.find(ctx, search)
	if err != nil {
		return Explanation{}, err
	}
	e := Explanation{More: len(named) > MostStories}
	var cases []sink.Named
	q, err := d.look(ctx, false, func(q *inquiry) (payments []reconcile.Key) {
		cases = q.withRefunded(named[:min(len(named), MostStories)])
		for _, c := range cases {
			if c.Key.Subject() == reconcile.SubjectPayment {
				payments = append(payments, c.Key)
			}
		}
		return payments
	})
	if err != nil {
		return Explanation{}, err
	}
	var loose []string
	if err = q.complete(ctx, func() { loose = q.tell(&e, cases) }); err == nil {
		err = d.finishStories(ctx, e.Stories)
	}
	if err == nil {
		err = d.addLoose(ctx, &e, loose, ties)
	}
	if err == nil {
		err = d.describeSources(ctx, e.steps())
	}
	if err == nil && len(e.Stories)+len(e.Timeline)+len(e.Findings) == 0 {
		err = Refusal(ErrNotFound, "Tieout has heard of no reference, order, provider's id, UTR, finding, batch or deposit %s, which does not show that nothing was charged", decode.Quote(search.Text))
	}
	if err != nil {
		return Explanation{}, err
	}
	slices.SortStableFunc(e.Stories, func(a, b Story) int { return slices.Index(Charges, a.Charged) - slices.Index(Charges, b.Charged) })
	if e.Headline = e.headline(); q.isBehind {
		e.Headline += " Tieout is behind, so this may have changed."
	}
	return e, nil
}

func (s Search) tidied() (Search, error) {
	text, textErr := named("the text to look for", s.Text)
	provider, providerErr := typed("the provider", s.Provider, reconcile.MaxTextBytes)
	account, accountErr := typed("the account", s.Account, reconcile.MaxTextBytes)
	return Search{text, strings.ToLower(provider), account}, cmp.Or(textErr, providerErr, accountErr)
}

var findingID = regexp.MustCompile(`^[0-9a-fA-F]{20}$`)

// find returns the payments and provider's ids that a text names, and a search for the batch or deposit that it may.
func (d *Desk) find(ctx context.Context, search Search) (cases []sink.Named, ties Search, err error) {
	if cases, err = d.DB.NamedBy(ctx, search.Text, mostNamed); err != nil {
		return nil, search, err
	}
	var ids []string
	if ties = search; findingID.MatchString(search.Text) {
		ids = []string{strings.ToLower(search.Text)}
	}
	findings, err := d.findingsWith(ctx, ids)
	for _, f := range findings {
		switch {
		case f.key.IsMovement():
			ties = Search{f.Reference, f.Provider, f.Account}
		case f.key.Subject() == reconcile.SubjectOrder:
			q := &inquiry{desk: d}
			var payments []reconcile.Key
			err = q.complete(ctx, func() { payments = slices.Collect(q.Record(f.key).Senders()) })
			for _, key := range payments {
				cases = append(cases, sink.Named{Key: key, By: "finding"})
			}
		default:
			cases = append(cases, sink.Named{Key: f.key, By: "finding"})
		}
	}
	return slices.DeleteFunc(cases, func(c sink.Named) bool {
		id := c.Key.Identity()
		isWanted := id.Subject == reconcile.SubjectPayment || id.Subject == reconcile.SubjectTransaction || c.By == "finding"
		return !isWanted || cmp.Or(search.Provider, id.Provider) != id.Provider || cmp.Or(search.Account, id.Account) != id.Account
	}), ties, err
}

// withRefunded puts a payment in place of the lines of its refund, which its timeline has.
func (q *inquiry) withRefunded(named []sink.Named) (cases []sink.Named) {
	for _, c := range named {
		if payment := q.RefundedBy(c.Key); payment != "" {
			c = sink.Named{Key: payment, By: "provider_id"}
		}
		if !slices.ContainsFunc(cases, func(other sink.Named) bool { return other.Key == c.Key }) {
			cases = append(cases, c)
		}
	}
	return cases
}

// tell fills in what the cases hold, and returns the ids that findings of those which are no payment can have.
func (q *inquiry) tell(e *Explanation, cases []sink.Named) (loose []string) {
	e.Stories, e.Timeline = []Story{}, []Step{}
	for _, c := range cases {
		switch {
		case c.Key.Subject() == reconcile.SubjectPayment && !q.Record(c.Key).HasOnlyLinks():
			s := q.story(c.Key)
			s.NamedBy = c.By
			e.Stories = append(e.Stories, s)
		case c.By == "finding" || q.IsUnclaimed(c.Key):
			steps, _ := q.steps(c.Key)
			e.Timeline, loose = append(e.Timeline, steps...), append(loose, possibleFindings(c.Key)...)
		}
	}
	return loose
}

func (d *Desk) finishStories(ctx context.Context, stories []Story) error {
	var ids []string
	for _, s := range stories {
		ids = append(ids, s.possible...)
	}
	findings, err := d.findingsWith(ctx, ids)
	for i := 0; i < len(stories) && err == nil; i++ {
		err = d.finish(ctx, &stories[i], findings)
	}
	return err
}

// addLoose adds the batches and deposits that a search names, and the findings of those and of unclaimed lines.
func (d *Desk) addLoose(ctx context.Context, e *Explanation, ids []string, ties Search) error {
	calledSo := func(column string) condition {
		return condition{column + " = ? AND ? IN ('', provider) AND ? IN ('', account)", []any{ties.Text, ties.Provider, ties.Account}}
	}
	trail, err := d.trail(ctx, calledSo("batch"), calledSo("id"))
	if err != nil {
		return err
	}
	e.Timeline = append(e.Timeline, trail...)
	findings, err := d.findingsWith(ctx, ids)
	if err == nil && (len(trail) > 0 || len(e.Stories) == 0) {
		picked := calledSo("reference")
		err = d.eachFinding(ctx, condition{"operation = '' AND " + picked.sql + " ORDER BY opened_at LIMIT ?", append(picked.args, mostTies)}, func(f Finding) error {
			findings = append(findings, f)
			return nil
		})
	}
	if err == nil {
		e.Findings, err = d.explainFindings(ctx, findings, e.Timeline)
	}
	return err
}

func (e *Explanation) steps() (all []*Step) {
	add := func(timeline []Step) {
		for i := range timeline {
			all = append(all, &timeline[i])
		}
	}
	add(e.Timeline)
	for _, s := range e.Stories {
		add(s.Timeline)
	}
	return all
}

func (e *Explanation) headline() string {
	switch {
	case len(e.Stories) > 0:
	case len(e.Findings) > 0 && e.Findings[0].Status == "open":
		return e.Findings[0].Title + ": " + e.Findings[0].Summary
	case len(e.Timeline) > 0 && e.Timeline[0].Source == fromTieOut:
		return e.Timeline[0].Summary + "."
	case len(e.Findings) > 0:
		return fmt.Sprintf("%s, now %s: %s", e.Findings[0].Title, e.Findings[0].Status, e.Findings[0].Summary)
	default:
		return "The provider's report has this id, and no payment of ours has claimed it."
	}
	first := e.Stories[0]
	isApart := func(s Story) bool {
		isOfOrder := s.Payment.OrderID != "" && s.Payment.OrderID == first.Payment.OrderID && (s.Payment.Operation == "refund" || first.Payment.Operation == "refund")
		return !isOfOrder && !slices.ContainsFunc(first.Related, func(r Related) bool { return r.Brief == s.Payment.Brief })
	}
	if !slices.ContainsFunc(e.Stories[1:], isApart) {
		return first.Headline
	}
	count := words.Counted(len(e.Stories), "payment")
	if e.More {
		count = "More than " + count
	}
	account := reconcile.AccountID{Provider: first.Payment.Provider, Account: first.Payment.Account}
	return fmt.Sprintf("%s match, which may be different people's. The most pressing is %s at %s. %s", count, first.Payment.Reference, account, first.Headline)
}
