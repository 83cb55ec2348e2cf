package console

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/desk"
)

type depositsPage struct {
	desk.TiePage
	// Query may hold batches or deposits that are selected, while their other side is looked for.
	Query queue
	Pager pager
	// findings are those of all batches and deposits, unless they have cleared.
	findings []desk.Finding
}

// groupedAmount is one that was copied from a page.
var groupedAmount = regexp.MustCompile(`^\s*\d{1,3}(,\d{3})+(\.\d+)?\s*$`)

func (v *visit) deposits() error { return v.showDeposits(queueOf(v.URL.RawQuery)) }

func (v *visit) showDeposits(q queue) error {
	if len(q.With("batch", "").With("deposit", "")) == 0 {
		q = q.With("state", desk.StateOpen)
	}
	query := desk.TieQuery{
		Provider: q.Get("provider"), Account: q.Get("account"), Currency: q.Get("currency"), State: q.Get("state"),
		From: q.Get("from"), Until: q.Get("until"), Text: q.Get("text"), Offset: q.offset(),
	}
	if query.State == "all" {
		query.State = ""
	}
	if groupedAmount.MatchString(query.Text) {
		query.Text = strings.ReplaceAll(query.Text, ",", "")
	}
	found, err := v.desk.Ties(v.Context(), query)
	if err != nil && !v.refused(err) {
		return err
	}
	if err == nil && query.Offset > 0 && len(found.Ties) == 0 { // the last page has been worked off
		return v.goTo(withQuery("/deposits", url.Values(q.at(found.Count-1))), notice{})
	}
	page := depositsPage{TiePage: found, Query: q, Pager: q.pager("/deposits", len(found.Ties), found.Count)}
	ofTies := desk.Filter{"kind": {"missing_deposit", "deposit_mismatch", "unknown_deposit"}, "status": {"open", "resolved"}}
	err = v.desk.EachFinding(v.Context(), desk.Query{Filter: ofTies}, func(f desk.Finding) error {
		page.findings = append(page.findings, f)
		return nil
	})
	if err != nil {
		return err
	}
	return v.show("deposits", page)
}

func isAbout(f desk.Finding, t desk.Tie) bool {
	return f.Currency == t.Currency && (slices.ContainsFunc(t.Deposits, func(e desk.Deposit) bool { return e.ID == f.Reference }) ||
		slices.ContainsFunc(t.Batches, func(b desk.Batch) bool {
			return b.Name == f.Reference && b.Provider == f.Provider && b.Account == f.Account
		}))
}

func (p depositsPage) FindingsOf(t desk.Tie) (findings []desk.Finding) {
	for _, f := range p.findings {
		if isAbout(f, t) {
			findings = append(findings, f)
		}
	}
	return findings
}

// OtherFindings are open though their ties are not, as when a payout is in the bank and short of its lines.
// It takes a list that is whole to tell.
func (p depositsPage) OtherFindings() (findings []desk.Finding) {
	if p.Query.Get("state") != desk.StateOpen || p.IsFiltered() || p.Count > len(p.Ties) {
		return nil
	}
	for _, f := range p.findings {
		if f.Status == "open" && !slices.ContainsFunc(p.Ties, func(t desk.Tie) bool { return isAbout(f, t) }) {
			findings = append(findings, f)
		}
	}
	return findings
}

func (depositsPage) States() []string { return desk.TieStates }

func (p depositsPage) In(state string) string {
	return withQuery("/deposits", url.Values(p.Query.With("state", state)))
}

func (p depositsPage) IsFiltered() bool {
	return len(p.Query.With("batch", "").With("deposit", "").With("state", "")) > 0
}

// tieRow is a tie in a table, with boxes to tick or without.
type tieRow struct {
	desk.Tie
	HasBoxes bool
	// Held are selected already.
	Held []string
}

func (p depositsPage) Row(t desk.Tie, mayDecide bool) tieRow {
	return tieRow{t, mayDecide && t.HandMatch == "", slices.Concat(p.Query["batch"], p.Query["deposit"])}
}

func (t tieRow) IsHeld(id string) bool { return slices.Contains(t.Held, id) }

func (t tieRow) IsPaired() bool { return len(t.Batches) > 0 && len(t.Deposits) > 0 }

var tones = map[string]string{
	"deposited": "good", "applied": "good", "missing": "warning", "mismatched": "warning", "unknown": "warning", "dormant": "warning", "overruled": "warning",
}

type matchPage struct {
	Form desk.MatchRequest
	desk.MatchOutcome
}

func matchOf(form url.Values) desk.MatchRequest {
	return desk.MatchRequest{
		Batches: form["batch"], Deposits: form["deposit"], Suggestion: form.Get("suggestion"), Apart: form.Has("apart"),
		Note: form.Get("note"), Expect: form.Get("expect"),
	}
}

func (v *visit) previewMatch() error {
	r := matchOf(v.URL.Query())
	if (len(r.Batches) == 0) != (len(r.Deposits) == 0) {
		return v.goTo(withQuery("/deposits", url.Values{"batch": r.Batches, "deposit": r.Deposits}), notice{})
	}
	return v.showMatch(r)
}

func (v *visit) showMatch(r desk.MatchRequest) error {
	r.Preview = true
	trial := r
	trial.Note = "" // it may be what was refused
	outcome, err := v.desk.Match(v.Context(), trial)
	if v.refused(err) && v.Method == http.MethodGet { // there is no note to lose
		return v.showDeposits(queue{})
	} else if err != nil {
		return err
	}
	return v.show("match", matchPage{r, outcome})
}

func (v *visit) match() error {
	r := matchOf(v.PostForm)
	if _, err := v.desk.Match(v.Context(), r); v.refused(err) {
		return v.showMatch(r)
	} else if err != nil {
		return err
	}
	if r.Apart {
		return v.goTo("/deposits", notice{Text: "They will be kept apart."})
	}
	return v.goTo("/deposits", notice{Text: "Matched. The list and the findings follow within seconds."})
}

func (v *visit) unmatch() error {
	if _, err := v.desk.Unmatch(v.Context(), desk.UnmatchRequest{ID: v.PostForm.Get("id"), Note: v.PostForm.Get("note")}); err != nil {
		return err
	}
	return v.goTo("/deposits", notice{Text: "Undone. The list and the findings follow within seconds."})
}
