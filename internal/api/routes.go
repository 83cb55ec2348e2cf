package api

import (
	"cmp"
	_ "embed"
	"maps"

	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/desk"
)

const specificationPath = Prefix + "openapi.yaml"

//go:embed openapi.yaml
var specification []byte

// routes are tried in order. After a change here or to a type: go test ./internal/api -run OpenAPI -update
var routes = []route{
	answering("listFindings", "GET /v1/findings", "A page of findings, with the count and the money of all that the filter picks",
		func(c *call) (desk.Page, error) {
			q, err := c.findingsQuery()
			if err != nil {
				return desk.Page{}, err
			}
			return c.desk.Findings(c.Context(), q)
		}, findingsParameters("50 unless given, and at most 1000")...),
	streaming("exportFindings", "GET /v1/findings.jsonl", "Every finding that the filter picks, one on each line",
		func(c *call, found func(desk.Finding) error) error {
			q, err := c.findingsQuery()
			if err != nil {
				return err
			}
			return c.desk.EachFinding(c.Context(), q, found)
		}, findingsParameters("all unless given")...),
	answering("getFinding", "GET /v1/findings/{id}", "A finding, with all that people have said of it",
		func(c *call) (desk.Dossier, error) { return c.desk.Finding(c.Context(), c.PathValue("id")) }),
	deciding("decide", "POST /v1/decisions", "Resolve, reopen, assign or comment on findings, or preview that",
		func(c *call, r desk.Request) (desk.Outcome, error) { return c.desk.Decide(c.Context(), r) }),

	answering("getCaller", "GET /v1/me", "Who the caller is taken for",
		func(c *call) (access.Caller, error) { return access.From(c.Context()), nil }).in(forAdvice),
	constant("getSpecification", "GET "+specificationPath, "This file", "application/yaml", specification),
}

func findingsParameters(limit string) (parameters []parameter) {
	for _, c := range desk.Criteria {
		parameters = append(parameters, parameter{name: c.Name, help: c.Help, choices: c.Choices, repeats: true})
	}
	sort := parameter{name: "sort", help: "the order, which is the first unless given"}
	for _, s := range desk.Sorts {
		sort.choices = append(sort.choices, string(s))
	}
	return append(parameters, sort, parameter{name: "limit", help: limit, isNumber: true}, parameter{name: "offset", help: "how many to pass over", isNumber: true})
}

func (c *call) findingsQuery() (desk.Query, error) {
	limit, limitErr := c.number("limit")
	offset, offsetErr := c.number("offset")
	filter := maps.Clone(c.query)
	maps.DeleteFunc(filter, func(name string, _ []string) bool { return name == "sort" || name == "limit" || name == "offset" })
	return desk.Query{Filter: desk.Filter(filter), Sort: desk.Sort(c.query.Get("sort")), Limit: limit, Offset: offset}, cmp.Or(limitErr, offsetErr)
}
