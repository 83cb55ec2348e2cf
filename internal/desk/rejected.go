package desk

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// RejectedQuery asks for rejected records. An empty Topic or Reason picks all.
type RejectedQuery struct {
	Topic, Reason string
	// A Limit of 0 is PageSize.
	Offset, Limit int
}

// Reject is a record that could not be read.
type Reject struct {
	Topic      string    `json:"topic"`
	Partition  int32     `json:"partition"`
	Offset     int64     `json:"offset"`
	RejectedAt time.Time `json:"rejected_at"`
	Reason     string    `json:"reason"`
	// Payload is left out for someone who only reads.
	Payload string `json:"payload,omitempty"`
}

// RejectGroup counts the records of one topic that were rejected for one reason.
type RejectGroup struct {
	Topic string `json:"topic"`
	// Reason has an ellipsis for each value that the records' own reasons quote. It is what a RejectedQuery takes.
	Reason string    `json:"reason"`
	Count  uint64    `json:"count"`
	Latest time.Time `json:"latest"`
}

// RejectedPage is some of the last 30 days' rejected records, the newest first.
type RejectedPage struct {
	Records []Reject `json:"records"`
	// Count is of all that the query picks. Groups are the largest among all records, whatever it picks.
	Count  uint64        `json:"count"`
	Groups []RejectGroup `json:"groups"`
	// HasPayloads says whether this person is shown them.
	HasPayloads bool `json:"has_payloads"`
}

const (
	mostRejectGroups = 100
	generalReason    = `replaceRegexpAll(reason, '"([^"\\\\]|\\\\.)*"', '"…"')`
)

// Rejected returns a page of rejected records.
func (d *Desk) Rejected(ctx context.Context, q RejectedQuery) (RejectedPage, error) {
	page := RejectedPage{Records: []Reject{}, Groups: []RejectGroup{}, HasPayloads: d.author.Name != ""}
	if q.Limit < 0 || q.Offset < 0 || q.Limit > MostPerPage {
		return page, Refusal(ErrInvalid, "limit must be from 0 to %d, and offset cannot be negative", MostPerPage)
	}
	if len(q.Topic)+len(q.Reason) > 64<<10 {
		return page, Refusal(ErrInvalid, "topic and reason take at most 64 KiB")
	}
	const picked = " FROM rejected WHERE (? = '' OR topic = ?) AND (? = '' OR " + generalReason + " = ?)"
	args, payload := []any{q.Topic, q.Topic, q.Reason, q.Reason}, "''"
	if page.HasPayloads {
		payload = "payload"
	}
	var all errgroup.Group
	all.Go(func() error {
		var r Reject
		return d.DB.Query(ctx, "SELECT topic, partition, offset, rejected_at, reason, "+payload+picked+" ORDER BY rejected_at DESC, topic, partition, offset DESC LIMIT ? OFFSET ?",
			append(slices.Clip(args), cmp.Or(q.Limit, PageSize), q.Offset),
			[]any{&r.Topic, &r.Partition, &r.Offset, &r.RejectedAt, &r.Reason, &r.Payload}, collect(&page.Records, &r))
	})
	all.Go(func() error {
		return d.DB.Query(ctx, "SELECT count()"+picked, args, []any{&page.Count}, func() error { return nil })
	})
	all.Go(func() error {
		var g RejectGroup
		return d.DB.Query(ctx, "SELECT topic, "+generalReason+" AS general, count(), max(rejected_at) FROM rejected GROUP BY topic, general ORDER BY count() DESC, topic, general LIMIT ?",
			[]any{mostRejectGroups}, []any{&g.Topic, &g.Reason, &g.Count, &g.Latest}, collect(&page.Groups, &g))
	})
	err := all.Wait()
	return page, err
}

// collect adds each scanned row to a list.
func collect[Row any](list *[]Row, scanned *Row) func() error {
	return func() error {
		*list = append(*list, *scanned)
		return nil
	}
}
