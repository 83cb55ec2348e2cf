package desk

import "context"

// Service is what the commands need of a Desk, which the API's client offers too.
type Service interface {
	Payment(context.Context, PaymentQuery) (Payment, error)
	Check(context.Context, PaymentQuery) (Checked, error)
	Explain(context.Context, Search) (Explanation, error)

	Findings(context.Context, Query) (Page, error)
	EachFinding(context.Context, Query, func(Finding) error) error
	Finding(ctx context.Context, id string) (Dossier, error)
	Decide(context.Context, Request) (Outcome, error)

	Ties(context.Context, TieQuery) (TiePage, error)
	Match(context.Context, MatchRequest) (MatchOutcome, error)
	Unmatch(context.Context, UnmatchRequest) (HandMatch, error)
	Report(context.Context, ReportQuery) (Report, error)
	Sign(context.Context, SignRequest) (Report, error)
}
