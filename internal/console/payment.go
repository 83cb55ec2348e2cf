package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/desk"
)

// story is a payment's, as one page shows it.
type story struct {
	desk.Story
	Steps    []step
	MayCheck bool
	// SaysHeadline is false where that is the page's heading.
	SaysHeadline bool
	// Form is that of the finding whose page this is, if any.
	Form decision
}

type step struct {
	desk.Step
	// IsEvidence means that the rule of the finding in hand goes by it.
	IsEvidence bool
	// Day is empty if it is that of the step before.
	Day string
	Of  desk.Brief
}

// stepsOf marks the evidence of the finding with an id, or with none that of every open finding.
func (v *visit) stepsOf(of desk.Brief, timeline []desk.Step, findings []desk.Explained, id string) []step {
	steps := make([]step, len(timeline))
	var last string
	for i, s := range timeline {
		at := s.At.In(clock{v.desk}.zone())
		if steps[i] = (step{Step: s, Of: of}); s.DateOnly {
			at = s.At
		}
		if day := at.Format(dayLayout); day != last || s.DateOnly {
			steps[i].Day, last = day, day
		}
	}
	for _, f := range findings {
		if f.ID == id || id == "" && f.Status == "open" {
			for _, i := range f.Evidence {
				steps[i].IsEvidence = true
			}
		}
	}
	return steps
}

// TieAddress leads to the step's batch or deposit, if it is one. The day tells batch 1 from all else that has that digit.
func (s step) TieAddress() string {
	day := s.At.Format(time.DateOnly)
	switch s.Type {
	case "batch":
		return address("/deposits", "text", s.Batch, "provider", s.Of.Provider, "account", s.Of.Account, "from", day, "until", day)
	case "bank":
		return address("/deposits", "text", s.Deposit)
	}
	return ""
}

func (step) Sides() []desk.Side { return []desk.Side{desk.Books, desk.Provider, desk.Bank} }

func (s story) OtherFindings() []desk.Finding { return besides(s.Findings, s.Form.IDs) }

func besides(findings []desk.Explained, ids []string) (others []desk.Finding) {
	for _, f := range findings {
		if !slices.Contains(ids, f.ID) {
			others = append(others, f.Finding)
		}
	}
	return others
}

// evidence is an explanation, as one page shows it.
type evidence struct {
	desk.Explanation
	Payments []story
	// Steps and Others belong to no payment.
	Steps  []step
	Others []desk.Finding
}

func (v *visit) evidenceOf(e desk.Explanation, d decision) evidence {
	id := strings.Join(d.IDs, "")
	shown := evidence{Explanation: e, Steps: v.stepsOf(desk.Brief{}, e.Timeline, e.Findings, id), Others: besides(e.Findings, d.IDs)}
	for _, s := range e.Stories {
		shown.Payments = append(shown.Payments, story{
			Story: s, Steps: v.stepsOf(s.Payment.Brief, s.Timeline, s.Findings, id), Form: d,
			MayCheck: v.caller.May(access.Checker) && s.CanAsk(), SaysHeadline: d.Alone || s.Headline != e.Headline,
		})
	}
	return shown
}

func paymentAddress(b desk.Brief) string {
	return address("/payment", "provider", b.Provider, "account", b.Account, "operation", b.Operation, "reference", b.Reference)
}

func briefOf(form url.Values) desk.Brief {
	return desk.Brief{
		Provider: strings.ToLower(form.Get("provider")), Account: form.Get("account"), Operation: cmp.Or(form.Get("operation"), "payment"), Reference: form.Get("reference"),
	}
}

type searchPage struct {
	Text string
	evidence
}

func (v *visit) search() error {
	text := strings.TrimSpace(v.Form.Get("q"))
	e, err := v.desk.Explain(v.Context(), desk.Search{Text: text})
	if v.refused(err) {
		e.Headline, v.problem = sentence(v.problem), ""
	} else if err != nil {
		return err
	}
	findings := e.Findings
	for _, s := range e.Stories {
		findings = slices.Concat(findings, s.Findings)
	}
	if i := slices.IndexFunc(findings, func(f desk.Explained) bool { return strings.EqualFold(f.ID, text) }); i >= 0 {
		return v.goTo(findingAddress(findings[i].ID), notice{})
	}
	return v.show("payment", searchPage{text, v.evidenceOf(e, decision{})})
}

func (v *visit) payment() error {
	wanted := briefOf(v.Form)
	e, err := v.desk.Explain(v.Context(), desk.Search{Text: wanted.Reference, Provider: wanted.Provider, Account: wanted.Account})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(e.Stories, func(s desk.Story) bool { return paymentAddress(s.Payment.Brief) == paymentAddress(wanted) })
	if i < 0 {
		return desk.Refusal(desk.ErrNotFound, "that account has no %s %s: search for the reference above", decode.Quote(wanted.Operation), decode.Quote(wanted.Reference))
	}
	alone := desk.Explanation{Headline: e.Stories[i].Headline, Stories: e.Stories[i : i+1]}
	return v.show("payment", searchPage{wanted.Reference, v.evidenceOf(alone, decision{})})
}

func (v *visit) check() error {
	b := briefOf(v.PostForm)
	checked, err := v.desk.Check(v.Context(), desk.PaymentQuery{Provider: b.Provider, Account: &b.Account, Operation: b.Operation, Reference: b.Reference})
	if err != nil {
		return err
	}
	back := paymentAddress(b)
	if d := decisionOf(v.PostForm); d.Alone {
		back = d.back()
	}
	return v.goTo(back, notice{Text: checked.Call.Summary})
}
