package console

import "github.com/tieout/tieout/internal/desk"

type rejectedPage struct {
	desk.RejectedPage
	Query desk.RejectedQuery
	Pager pager
}

func (v *visit) rejected() error {
	q := queueOf(v.URL.RawQuery)
	query := desk.RejectedQuery{Topic: q.Get("topic"), Reason: q.Get("reason"), Offset: q.offset()}
	found, err := v.desk.Rejected(v.Context(), query)
	if err != nil {
		return err
	}
	return v.show("rejected", rejectedPage{found, query, q.pager("/rejected", len(found.Records), int(found.Count))})
}
