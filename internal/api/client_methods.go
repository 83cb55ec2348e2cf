package api

import (
	"context"

	"github.com/tieout/tieout/internal/desk"
)

// Payment says where a payment stands.
func (c *Client) Payment(ctx context.Context, q desk.PaymentQuery) (desk.Payment, error) {
	return getPayment.call(ctx, c, q)
}

// Check has the provider asked about a payment.
func (c *Client) Check(ctx context.Context, q desk.PaymentQuery) (desk.Checked, error) {
	return checkPayment.call(ctx, c, q)
}

// Explain tells the story of all that a text names.
func (c *Client) Explain(ctx context.Context, s desk.Search) (desk.Explanation, error) {
	return explain.call(ctx, c, s)
}

// Findings returns a page of findings.
func (c *Client) Findings(ctx context.Context, q desk.Query) (desk.Page, error) {
	return listFindings.call(ctx, c, q)
}

// EachFinding calls found with every finding that a query picks.
func (c *Client) EachFinding(ctx context.Context, q desk.Query, found func(desk.Finding) error) error {
	return exportFindings.each(ctx, c, q, found)
}

// Finding returns the finding with an id.
func (c *Client) Finding(ctx context.Context, id string) (desk.Dossier, error) {
	return getFinding.call(ctx, c, id)
}

// Decide resolves, reopens, assigns or comments on findings.
func (c *Client) Decide(ctx context.Context, r desk.Request) (desk.Outcome, error) {
	return decide.call(ctx, c, r)
}

// Ties returns batches beside deposits.
func (c *Client) Ties(ctx context.Context, q desk.TieQuery) (desk.TiePage, error) {
	return listTies.call(ctx, c, q)
}

// Match ties batches to deposits.
func (c *Client) Match(ctx context.Context, r desk.MatchRequest) (desk.MatchOutcome, error) {
	return match.call(ctx, c, r)
}

// Unmatch undoes a match by hand.
func (c *Client) Unmatch(ctx context.Context, r desk.UnmatchRequest) (desk.HandMatch, error) {
	return unmatch.call(ctx, c, r)
}

// Report returns a period's report.
func (c *Client) Report(ctx context.Context, q desk.ReportQuery) (desk.Report, error) {
	return getReport.call(ctx, c, q)
}

// Sign stores a period's report.
func (c *Client) Sign(ctx context.Context, r desk.SignRequest) (desk.Report, error) {
	return sign.call(ctx, c, r)
}
