package api

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/reconcile"
)

const specificationPath, paymentsPath = Prefix + "openapi.yaml", Prefix + "payments"

// After a change to a route or to one of its types: go test ./internal/api -run OpenAPI -update
//
//go:embed openapi.yaml
var specification []byte

var routes = []route{
	getPayment.route, checkPayment.route, explain.route,
	listFindings.route, exportFindings.route, getFinding.route, decide.route,
	listTies.route, match.route, unmatch.route, getReport.route, sign.route,
	getOverview.route, listRejected.route,
	getCaller.route, constant(route{name: "getSpecification", request: "GET " + specificationPath, summary: "This file"}, "application/yaml", specification),
}

var usualPage = fmt.Sprintf("%d unless given, and at most %d", desk.PageSize, desk.MostPerPage)

var (
	getPayment = asking(route{
		name: "getPayment", request: "GET /v1/payments/{provider}/{reference}", lane: forAdvice,
		summary: "Where a payment stands, and whether it may be sent again",
	}, (*desk.Desk).Payment, paymentParameters)

	checkPayment = asking(route{
		name: "checkPayment", request: "POST /v1/payments/{provider}/{reference}/check", lane: forChecks, role: access.Checker,
		summary: "Ask the provider about a payment now, and then say where it stands",
	}, (*desk.Desk).Check, paymentParameters)

	explain = asking(route{
		name: "explain", request: "GET /v1/explanation", summary: "The story of all that a text names",
	}, (*desk.Desk).Explain, func(s *desk.Search) []parameter {
		return []parameter{
			text(&s.Text, "text", "a reference, an order id, a provider's id, a UTR, a finding's id, a batch or a deposit's id"),
			text(&s.Provider, "provider", "only this provider's"), text(&s.Account, "account", "only this account's"),
		}
	})

	listFindings = asking(route{
		name: "listFindings", request: "GET /v1/findings", summary: "A page of findings, with the count and the money of all that the filter picks",
	}, (*desk.Desk).Findings, findingsParameters(usualPage))

	exportFindings = streaming(route{
		name: "exportFindings", request: "GET /v1/findings.jsonl", summary: "Every finding that the filter picks, one on each line",
	}, (*desk.Desk).EachFinding, findingsParameters("all unless given"))

	getFinding = asking(route{
		name: "getFinding", request: "GET /v1/findings/{id}", summary: "A finding, with all that people have said of it",
	}, (*desk.Desk).Finding, func(id *string) []parameter { return []parameter{text(id, "id", "the finding's id")} })

	decide = deciding(route{
		name: "decide", request: "POST /v1/decisions", summary: "Resolve, reopen, assign or comment on findings, or preview that",
	}, (*desk.Desk).Decide)

	listTies = asking(route{
		name: "listTies", request: "GET /v1/ties", summary: "Batches beside deposits, with suggestions and matches by hand",
	}, (*desk.Desk).Ties, func(q *desk.TieQuery) []parameter {
		return append([]parameter{
			text(&q.Provider, "provider", "the provider's name"), text(&q.Account, "account", "our account at the provider"), text(&q.Currency, "currency", "such as USD"),
			text(&q.State, "state", "open is any that a person should look at", desk.TieStates...),
			text(&q.From, "from", "the first day, such as 2027-01-31"), text(&q.Until, "until", "the last day"),
			text(&q.Text, "text", "part of a batch's name, an id, a description or an amount"),
		}, paging(&q.Offset, &q.Limit, usualPage)...)
	})

	match = deciding(route{
		name: "match", request: "POST /v1/matches", summary: "Match batches and deposits by hand, keep them apart, or preview that",
	}, (*desk.Desk).Match)

	unmatch = deciding(route{name: "unmatch", request: "POST /v1/matches/undo", summary: "Undo a match by hand"}, (*desk.Desk).Unmatch)

	getReport = asking(route{
		name: "getReport", request: "GET /v1/reports/{period}", lane: forExports, summary: "A period's report: as it was signed, or else as things stand",
	}, (*desk.Desk).Report, func(q *desk.ReportQuery) []parameter {
		return []parameter{text(&q.Period, "period", "a day such as 2027-01-31, or a month such as 2027-01")}
	})

	sign = deciding(route{name: "sign", request: "POST /v1/signatures", lane: forExports, summary: "Sign the report that you saw"}, (*desk.Desk).Sign)

	getOverview = asking(route{
		name: "getOverview", request: "GET /v1/overview", summary: "Money at risk, ageing, the match rate, providers' health and files",
	}, (*desk.Desk).Overview, func(days *int) []parameter {
		return []parameter{number(days, "days", fmt.Sprintf("how far back it goes: %d unless given, and at most %d", desk.OverviewDays, desk.MostOverviewDays))}
	})

	listRejected = asking(route{
		name: "listRejected", request: "GET /v1/rejected", summary: "Records that could not be read, with their payloads for a resolver",
	}, (*desk.Desk).Rejected, func(q *desk.RejectedQuery) []parameter {
		return append([]parameter{text(&q.Topic, "topic", "where they came from"), text(&q.Reason, "reason", "a group's reason")}, paging(&q.Offset, &q.Limit, usualPage)...)
	})

	getCaller = asking(route{
		name: "getCaller", request: "GET /v1/me", lane: forAdvice, summary: "Who the caller is taken for",
	}, func(_ *desk.Desk, ctx context.Context, _ struct{}) (access.Caller, error) {
		return access.From(ctx), nil
	}, func(*struct{}) []parameter { return nil })
)

func paymentParameters(q *desk.PaymentQuery) []parameter {
	return []parameter{
		text(&q.Provider, "provider", "the provider's name"), text(&q.Reference, "reference", "the reference that you sent it, percent-encoded"),
		optional(&q.Account, "account", "our account at the provider, which is needed only where it has several"),
		text(&q.Operation, "operation", "the direction, which is payment unless given", reconcile.Operations...),
	}
}

func findingsParameters(usualLimit string) func(*desk.Query) []parameter {
	return func(q *desk.Query) (parameters []parameter) {
		if q.Filter == nil {
			q.Filter = desk.Filter{}
		}
		for _, c := range desk.Criteria {
			parameters = append(parameters, criterion(q.Filter, c))
		}
		return append(append(parameters, text(&q.Sort, "sort", "the order, which is urgency unless given", desk.Sorts...)), paging(&q.Offset, &q.Limit, usualLimit)...)
	}
}
