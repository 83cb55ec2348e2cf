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
		d.Queue, d.Then = queueOf(query.Get("queue")), query.Get("then")
	}
	return v.showFinding(v.PathValue("id"), d)
}

func (v *visit) showFinding(id string, d decision) error {
	dossier, err := v.desk.Finding(v.Context(), id)
	if err != nil {
		return err
	}
	page := findingPage{Dossier: dossier, NeedsApproval: v.desk.Policy.WriteOffsNeedApproval}
	if page.place, err = v.placeOf(dossier.ID, d.Queue, d.Then); err != nil {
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

// caveat returns what the desk says to do in place of the finding's action, since a payment's story knows more than a finding.
func (p findingPage) caveat() string {
	for _, s := range p.Evidence.Stories {
		for _, f := range s.Findings {
			if f.ID == p.ID && f.ToDo != desk.ActionWords[f.Action].Text {
				return f.ToDo
			}
		}
	}
	return ""
}

// Remedy ends the page's heading. It never advises a retry, which is for the payment's own advice.
func (p findingPage) Remedy() string {
	remedy := strings.ToLower(desk.ActionWords[p.Action].Title)
	switch {
	case p.Status != "open" || p.caveat() != "" || p.Action == reconcile.ActionRetrySameReference.String():
		return ""
	case !p.MovesMoney():
		return remedy
	case p.Reopened: // and it has no story, which would have given a caveat
		return remedy + " what is still owed"
	}
	return remedy + " " + grouped(string(p.AtRisk)) + " " + p.Currency
}

// Earlier returns the last resolution of a finding that is open again, if there was one.
func (p findingPage) Earlier() *desk.Note {
	for _, n := range slices.Backward(p.Decisions) {
		if p.Status == "open" && n.Verb == reconcile.VerbResolve {
			return &n
		}
	}
	return nil
}

func (p findingPage) ToDo() string {
	switch {
	case p.Status != "open":
		return ""
	case p.Remedy() == "":
		return p.caveat()
	}
	return desk.ActionWords[p.Action].Text
}

// TieAddress leads to the batch or deposit that the finding is about.
func (p findingPage) TieAddress() string {
	for _, s := range p.Evidence.Steps {
		if s.TieAddress() != "" {
			s.Of.Provider, s.Of.Account = p.Provider, p.Account
			return s.TieAddress()
		}
	}
	return address("/deposits", "provider", p.Provider, "account", p.Account, "text", p.Reference)
}

// entry is a line of a finding's history: a decision, or else that it opened or cleared.
type entry struct {
	desk.Note
	Change string
}

// History is in order of time, and has only the last opening and clearing.
func (p findingPage) History() []entry {
	entries := []entry{{desk.Note{At: p.OpenedAt}, "opened"}}
	for _, n := range p.Decisions {
		entries = append(entries, entry{Note: n})
	}
	if p.ClearedAt != nil {
		entries = append(entries, entry{desk.Note{At: *p.ClearedAt}, "cleared"})
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.At.Compare(b.At) })
	return entries
}

// placeOf takes the finding that was to come next, for when this one has left the queue, as by being assigned.
func (v *visit) placeOf(id string, q queue, then string) (place, error) {
	p := place{Back: q.Address() + "#" + id}
	if q == nil {
		return p, nil
	}
	// Other people's work moves a finding from page to page.
	around := q.query()
	around.Offset, around.Limit = max(around.Offset-desk.PageSize, 0), 3*desk.PageSize
	found, err := v.desk.Findings(v.Context(), around)
	if err != nil {
		return p, err
	}
	indexOf := func(id string) int {
		return slices.IndexFunc(found.Findings, func(f desk.Finding) bool { return f.ID == id })
	}
	i, next := indexOf(id), indexOf(then)
	if i >= 0 {
		p.Position, p.Count, p.Back, next = around.Offset+i+1, int(found.Count), q.at(around.Offset+i).Address()+"#"+id, i+1
	} else if next < 0 { // someone else has taken that too
		next = q.offset() - around.Offset
	}
	if i > 0 {
		p.Previous = q.at(around.Offset + i - 1).Finding(found.Findings[i-1].ID)
	}
	if next < len(found.Findings) {
		p.nextID = found.Findings[next].ID
		p.Next = q.at(around.Offset + next).Finding(p.nextID)
	}
	return p, nil
}
