package desk

import "context"

// Service is what the commands need of a Desk, which the API's client offers too.
type Service interface {
	Findings(context.Context, Query) (Page, error)
	EachFinding(context.Context, Query, func(Finding) error) error
	Finding(ctx context.Context, id string) (Dossier, error)
	Decide(context.Context, Request) (Outcome, error)
}
