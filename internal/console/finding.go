package console

import (
	"errors"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/reconcile"
)

type findingPage struct {
	desk.Dossier
	Form decision
	place
	Evidence      evidence
	NeedsApproval bool
}

// place is where a finding stands in the queue that the person is working through.
type place struct {
	Position, Count      int
	Back, Previous, Next string
	nextID               string
}

func (v *visit) finding() error {
	var d decision
	if query := v.URL.Query(); query.Has("queue") {
		d.Queue = queueOf(query.Get("queue"))
	}
	return v.showFinding(v.PathValue("id"), d)
}

func (v *visit) showFinding(id string, d decision) error {
	dossier, err := v.desk.Finding(v.Context(), id)
	if err != nil {
		return err
	}
	page := findingPage{Dossier: dossier, NeedsApproval: v.desk.Policy.WriteOffsNeedApproval}
	if page.place, err = v.placeOf(dossier.ID, d.Queue); err != nil {
		return err
	}
	d.IDs, d.Alone, d.Expect, d.Then = []string{dossier.ID}, true, dossier.Digest, page.nextID
	explanation, err := v.desk.Explain(v.Context(), desk.Search{Text: dossier.ID})
	if err != nil && !errors.Is(err, desk.ErrNotFound) { // a finding can outlast its events
		return err
	}
	page.Form, page.Evidence = d, v.evidenceOf(explanation, d)
	return v.show("finding", page)
}

// Remedy ends the page's heading. It leaves a retry to the payment's own advice, which knows more than a finding.
func (p findingPage) Remedy() string {
	if p.Status != "open" || p.Action == reconcile.ActionRetrySameReference.String() {
		return ""
	}
	remedy := strings.ToLower(desk.ActionWords[p.Action].Title)
	if p.Action == reconcile.ActionRefund.String() || p.Action == reconcile.ActionRecover.String() {
		remedy += " " + grouped(string(p.AtRisk)) + " " + p.Currency
	}
	return remedy
}

func (p findingPage) ToDo() []string {
	switch {
	case p.Remedy() != "":
		return []string{desk.ActionWords[p.Action].Text}
	case p.Status == "open" && len(p.Evidence.Stories) > 0:
		return p.Evidence.Stories[0].Next
	}
	return nil
}

func (v *visit) placeOf(id string, q queue) (place, error) {
	p := place{Back: q.Address() + "#" + id}
	if q == nil {
		return p, nil
	}
	// Other people's work moves a finding from page to page.
	around := q.query()
	around.Offset, around.Limit = max(around.Offset-desk.PageSize, 0), 3*desk.PageSize
	found, err := v.desk.Findings(v.Context(), around)
	i := slices.IndexFunc(found.Findings, func(f desk.Finding) bool { return f.ID == id })
	if i < 0 {
		return p, err
	}
	at := around.Offset + i
	p.Position, p.Count, p.Back = at+1, int(found.Count), q.at(at).Address()+"#"+id
	if i > 0 {
		p.Previous = q.at(at - 1).Finding(found.Findings[i-1].ID)
	}
	if i+1 < len(found.Findings) {
		p.nextID = found.Findings[i+1].ID
		p.Next = q.at(at + 1).Finding(p.nextID)
	}
	return p, nil
}
