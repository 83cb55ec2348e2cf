package api

import (
	"context"
	"maps"
	"net/url"
	"strconv"

	"github.com/tieout/tieout/internal/desk"
)

// Findings returns a page of findings.
func (c *Client) Findings(ctx context.Context, q desk.Query) (desk.Page, error) {
	return get[desk.Page](ctx, c, "findings", findingsValues(q))
}

// EachFinding calls found with every finding that a query picks.
func (c *Client) EachFinding(ctx context.Context, q desk.Query, found func(desk.Finding) error) error {
	return each(ctx, c, "findings.jsonl", findingsValues(q), found)
}

func findingsValues(q desk.Query) url.Values {
	values := url.Values{"sort": {string(q.Sort)}, "limit": {strconv.Itoa(q.Limit)}, "offset": {strconv.Itoa(q.Offset)}}
	maps.Copy(values, q.Filter)
	return values
}

// Finding returns the finding with an id.
func (c *Client) Finding(ctx context.Context, id string) (desk.Dossier, error) {
	return get[desk.Dossier](ctx, c, "findings/"+url.PathEscape(id), nil)
}

// Decide resolves, reopens, assigns or comments on findings.
func (c *Client) Decide(ctx context.Context, r desk.Request) (desk.Outcome, error) {
	return post[desk.Outcome](ctx, c, "decisions", r)
}
