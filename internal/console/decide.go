package console

import (
	"cmp"
	"fmt"
	"net/url"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/reconcile"
)

// decision is a form about findings. A page that is refused is drawn from it again, so nothing typed is lost.
type decision struct {
	desk.Request
	IDs []string
	// All takes every finding that the queue's filter picks.
	All bool
	// Queue is nil if the person did not come from one.
	Queue queue
	// Alone means that the form is on the finding's own page, and Then is the finding after it.
	Alone bool
	Then  string
}

func decisionOf(form url.Values) decision {
	d := decision{
		Request: desk.Request{
			Verb: reconcile.Verb(form.Get("verb")), Reason: reconcile.Reason(form.Get("reason")),
			Note: form.Get("note"), Assignee: form.Get("assignee"), Expect: form.Get("expect"),
		},
		IDs: form["id"], All: form.Has("all"), Alone: form.Has("alone") && len(form["id"]) == 1, Then: form.Get("then"),
	}
	if form.Has("queue") {
		d.Queue = queueOf(form.Get("queue"))
	}
	d.Filter = desk.Filter{"id": d.IDs}
	if d.All {
		d.IDs, d.Filter = nil, queueOf(form.Get("queue")).spelledOut()
	}
	return d
}

// For returns the form if it has a verb, and otherwise an empty one with that verb.
func (d decision) For(verb reconcile.Verb) decision {
	if d.Verb != verb {
		d.Request = desk.Request{Verb: verb, Expect: d.Expect}
	}
	return d
}

func (d decision) FromQueue() bool { return d.Queue != nil }

// back returns the address of the finding whose page the form is on.
func (d decision) back() string {
	address := d.Queue.Finding(d.IDs[0])
	if d.FromQueue() && d.Then != "" {
		address += "&then=" + url.QueryEscape(d.Then)
	}
	return address
}

type previewPage struct {
	Form decision
	desk.Outcome
	NeedsApproval bool
}

func (v *visit) preview() error { return v.showPreview(decisionOf(v.URL.Query())) }

func (v *visit) showPreview(d decision) error {
	if d.Filter.IsEmpty() {
		return desk.Refusal(desk.ErrInvalid, "nothing is selected: go back, and tick the findings to decide on")
	}
	// The reason, note and assignee are asked for on this page, and do not change what is picked.
	trial := desk.Request{Verb: d.Verb, Filter: d.Filter, Preview: true, Reason: reconcile.Reasons[0], Note: "preview"}
	if d.Verb == reconcile.VerbAssign {
		trial.Verb = reconcile.VerbComment
	}
	outcome, err := v.desk.Decide(v.Context(), trial)
	if err != nil {
		return err
	}
	d.Expect = outcome.Digest
	return v.show("decide", previewPage{d, outcome, v.desk.Policy.WriteOffsNeedApproval})
}

func (v *visit) decide() error {
	d := decisionOf(v.PostForm)
	outcome, err := v.desk.Decide(v.Context(), d.Request)
	if err == nil && !outcome.Recorded {
		err = desk.Refusal(desk.ErrConflict, "there was nothing to record: %s", whyNothing[d.Verb])
	}
	switch {
	case err == nil:
		return v.leadOn(d, outcome)
	case !v.refused(err):
		return err
	case d.Alone:
		return v.showFinding(d.IDs[0], d)
	}
	return v.showPreview(d)
}

var whyNothing = map[reconcile.Verb]string{
	reconcile.VerbResolve: "it is closed already, or the write-off is yours and needs someone else to approve it",
	reconcile.VerbReopen:  "nobody has resolved it",
	reconcile.VerbAssign:  "it is assigned so already",
	reconcile.VerbComment: "the filter picks no finding",
}

func (v *visit) leadOn(d decision, outcome desk.Outcome) error {
	said := notice{Text: whatWasDone(d, outcome)}
	switch {
	case !d.Alone:
		return v.goTo(d.Queue.Address(), said)
	case d.Verb != reconcile.VerbResolve || !d.FromQueue():
		return v.goTo(d.back(), said)
	}
	if said.FindingID = d.IDs[0]; d.Then == "" {
		return v.goTo(d.Queue.Address(), said)
	}
	said.Text += " This is the next in the queue."
	return v.goTo(d.Queue.Finding(d.Then), said)
}

func whatWasDone(d decision, outcome desk.Outcome) string {
	what := counted(outcome.Count-outcome.Proposed, "finding")
	if outcome.Count == 1 {
		f := outcome.Findings[0]
		what = fmt.Sprintf("%.60s", cmp.Or(f.Reference, f.OrderID))
	}
	var text string
	switch {
	case outcome.Proposed == outcome.Count:
		text = "Proposed a write-off, which another person must approve."
	case outcome.Proposed > 0:
		text = fmt.Sprintf("Wrote off %s, and proposed %s more, which another person must approve.", what, grouped(fmt.Sprint(outcome.Proposed)))
	case d.Verb == reconcile.VerbResolve:
		text = fmt.Sprintf("Resolved %s as “%s”.", what, label(string(d.Reason)))
	case d.Verb == reconcile.VerbAssign:
		text = fmt.Sprintf("Assigned %s to %s.", what, d.Assignee)
	case d.Verb == reconcile.VerbReopen:
		text = "Reopened " + what + "."
	default:
		text = "Commented on " + what + "."
	}
	if outcome.Skipped > 0 {
		text += fmt.Sprintf(" It did not apply to %s.", counted(outcome.Skipped, "other"))
	}
	return text
}
