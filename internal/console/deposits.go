package console

import (
	"net/url"

	"github.com/tieout/tieout/internal/desk"
)

type depositsPage struct {
	desk.TiePage
	// Query may hold a batch or deposit that is selected, while its other side is looked for.
	Query queue
	Pager pager
}

func (v *visit) deposits() error {
	q := queueOf(v.URL.RawQuery)
	if len(q) == 0 {
		q = q.With("state", desk.StateOpen)
	}
	state := q.Get("state")
	if state == "all" {
		state = ""
	}
	found, err := v.desk.Ties(v.Context(), desk.TieQuery{
		Provider: q.Get("provider"), Account: q.Get("account"), Currency: q.Get("currency"), State: state,
		From: q.Get("from"), Until: q.Get("until"), Text: q.Get("text"), Offset: q.offset(),
	})
	if err != nil && !v.refused(err) {
		return err
	}
	return v.show("deposits", depositsPage{found, q, q.pager("/deposits", len(found.Ties), found.Count)})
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
}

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
	if err != nil {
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
