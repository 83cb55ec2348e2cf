package desk_test

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

func TestFiltersPickFindingsAndTotalsCountAPaymentOnce(t *testing.T) {
	const hostile = `' OR 1=1 -- ? $1 {x:String} \`
	o := newOffice(t, "")
	o.send(slices.Concat(doubleCharge("double"), doubleCharge("closed"), []string{
		event("double", 3, `"outcome":"reference_conflict"`),
		event(hostile, 0, `"outcome":"timeout"`),
		strings.NewReplacer("USD", "JPY", "100.00", "700", "acme", "Other").Replace(event("yen", 0, `"outcome":"timeout"`)),
	})...)
	o.decide(resolving("test", "closed"))

	list := func(query string) (desk.Page, error) {
		filter, err := url.ParseQuery(query)
		testbed.Check(t, err)
		return o.Findings(t.Context(), desk.Query{Filter: desk.Filter(filter), Sort: "amount"})
	}
	for query, want := range map[string][]string{
		"":                             {"yen", "double", "double", hostile},
		"status=Resolved":              {"closed"},
		"status=cleared":               nil,
		"resolved_as=test":             {"closed"},
		"status=all&severity=critical": {"closed", "double"},
		"kind=duplicate_charge,+Reference_Reused": {"double", "double"},
		"provider=OTHER":                         {"yen"},
		"currency=jpy&min_amount=700":            {"yen"},
		"currency=USD&max_amount=99.99":          nil,
		"older_than=1d":                          nil,
		"newer_than=1h&text=YEN&assignee=nobody": {"yen"},
		"reference=" + url.QueryEscape(hostile):  {hostile},
		"text=" + url.QueryEscape(`$1 {x`):       {hostile},
	} {
		page, err := list(query)
		testbed.Check(t, err)
		var got []string
		for _, f := range page.Findings {
			got = append(got, f.Reference)
		}
		if testbed.SameLines(t, "the findings for "+query, got, want); page.Count != uint64(len(want)) {
			t.Errorf("%s counts %d", query, page.Count)
		}
	}

	totals := []desk.Total{{Currency: "JPY", Amount: "700", Count: 1}, {Currency: "USD", Amount: "200.00", Count: 3}}
	page, err := list("")
	testbed.Check(t, err)
	preview, err := o.Decide(t.Context(), desk.Request{Verb: "resolve", Reason: "test", Filter: desk.Filter{"status": {"open"}}, Preview: true})
	testbed.Check(t, err)
	if !slices.Equal(page.AtRisk, totals) || !slices.Equal(preview.AtRisk, totals) || page.Findings[0].Reference != "yen" {
		t.Errorf("the page is %+v, and the preview's totals %v", page, preview.AtRisk)
	}

	for query, says := range map[string]string{
		"kind=duplicate":                "choose from duplicate_charge",
		"provider=":                     "provider is empty",
		"kind=,":                        "kind is empty",
		"min_amount=5":                  "never compared",
		"currency=USD&min_amount=1,000": "such as 1250.50",
		"older_than=week":               "such as 90m",
		strings.Repeat("id=1&", 1001):   "at most 1,000 values",
	} {
		if _, err := list(query); !errors.Is(err, desk.ErrInvalid) || !strings.Contains(err.Error(), says) {
			t.Errorf("%.40s gave %v", query, err)
		}
	}
}

func TestEachPayeeOfAnOrderCountsInATotal(t *testing.T) {
	o := newOffice(t, "")
	payout := func(reference string) string {
		return event(reference, 0, `"operation":"payout","outcome":"succeeded","order_id":"O","counterparty":"`+reference[:1]+`"`)
	}
	o.send(payout("x1"), payout("x2"), payout("y1"), payout("y2"))
	page, err := o.Findings(t.Context(), desk.Query{})
	testbed.Check(t, err)
	testbed.SameLines(t, "the view", testbed.Rows(t, o.DB, "SELECT toString(amount_at_risk) FROM total_exposure"), []string{"200"})
	sums, err := o.DB.SumAtRisk(t.Context(), 0, nil)
	testbed.Check(t, err)
	if !slices.ContainsFunc(sums, func(e reconcile.Exposure) bool { return e.Amount == 200 }) {
		t.Errorf("the gauges have %v", sums)
	}
	outcome := o.decide(desk.Request{Verb: "resolve", Reason: "written_off", Note: "gone", Filter: desk.Filter{"order_id": {"O"}}})
	if want := []desk.Total{{Currency: "USD", Amount: "200.00", Count: 2}}; !slices.Equal(page.AtRisk, want) || !slices.Equal(outcome.AtRisk, want) {
		t.Errorf("the page has %v, and the write-off %v", page.AtRisk, outcome.AtRisk)
	}
	day := testbed.Rows(t, o.DB, "SELECT toString(toDate(max(at))) FROM decisions")[0]
	if listed := o.report(day).WriteOffs; len(listed) != 2 || listed[0].Amount != "100.00" || listed[1].Amount != "100.00" {
		t.Errorf("the report lists %+v", listed)
	}
}

func TestAResolvedFindingRaisesNoAlert(t *testing.T) {
	o := newOffice(t, "")
	o.send(slices.Concat(doubleCharge("A"), doubleCharge("B"))...)
	o.decide(resolving("refunded", "A"))
	counts, err := o.DB.CountFindings(t.Context(), 0, nil)
	testbed.Check(t, err)
	if len(counts) != 1 || counts[0].Count != 1 {
		t.Errorf("the gauges count %+v", counts)
	}
}
