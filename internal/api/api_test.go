package api_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/files"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

const waits = `"retry":{"advice":"wait"`

func TestEveryOperationAnswersAsTheFileSays(t *testing.T) {
	providers := traffic.StartProviders()
	t.Cleanup(providers.Close)
	providers.Tilopay.Charge("PAID", "40.00", "USD")
	s := newSite(t, providers.Policy("rate: 200"))
	s.importShop()
	s.send(append(doubleCharge("TWICE"), event("tilopay", "PAID", `"outcome":"timeout"`), event("tilopay", "LOST", `"outcome":"timeout"`), "no event")...)

	s.advise()
	s.decide()
	s.sign()
	s.match()
	s.do("reader", "GET /v1/overview?days=7").want(http.StatusOK, `"days":7`, "CHF")
	s.do("resolver", "GET /v1/rejected?limit=1").want(http.StatusOK, `"payload":"no event"`)
	for _, role := range []string{"reader", "checker"} {
		got := s.do(role, "GET /v1/rejected")
		got.want(http.StatusOK, `"count":1`)
		same(t, "showing a payload to a "+role, strings.Contains(got.body, "no event"), false)
	}
	s.do("checker", "GET /v1/me").want(http.StatusOK, `{"name":"a-checker","via":"token","role":"checker"}`)
	same(t, "the file that is served", s.do("reader", "GET /v1/openapi.yaml").body, string(must(os.ReadFile("openapi.yaml"))(t)))

	guide := string(must(os.ReadFile("../../docs/api.md"))(t))
	for path, item := range s.file.Paths.Map() {
		for method, operation := range item.Operations() {
			if _, has := s.succeeded.Load(operation.OperationID); !has {
				t.Errorf("%s was not exercised", operation.OperationID)
			}
			if !strings.Contains(guide, "`"+method+" "+path+"`") {
				t.Errorf("docs/api.md leaves out %s %s", method, path)
			}
			request := method + " " + strings.NewReplacer("{", "", "}", "").Replace(path)
			s.do("stranger", request).want(http.StatusUnauthorized)
			s.do("resolver", request+"?author=x").want(http.StatusBadRequest, "no parameter")
			if method != http.MethodGet {
				s.do("reader", request, "{}").want(http.StatusForbidden)
			}
			if operation.RequestBody != nil {
				s.do("checker", request, "{}").want(http.StatusForbidden, "needs resolver")
				s.do("resolver", request, `{"author":"someone else"}`).want(http.StatusBadRequest, "unknown field")
				s.do("resolver", request, "{}", "text/plain").want(http.StatusUnsupportedMediaType)
			}
		}
	}
	metrics := must(traffic.Scrape(t.Context(), s.Addr()))(t)
	if metrics["tieout_http_requests_total"] < 50 {
		t.Errorf("the metrics count %v requests", metrics["tieout_http_requests_total"])
	}
}

func (s *site) importShop() {
	t := s.t
	publisher := must(consumer.NewPublisher(t.Context(), s.Cluster, s.Names))(t)
	defer publisher.Close()
	reader := files.Reader{Policy: s.Desk().Policy, Rejected: func(r reconcile.Rejected) { t.Error(r.Reason) }}
	for _, file := range (traffic.Shop{Seed: 1, Batches: 8, PaymentsPerBatch: 50, Now: time.Now()}).Files() {
		var content bytes.Buffer
		testbed.Check(t, file.Write(&content))
		must(publisher.Import(t.Context(), &reader, file.Name, bytes.NewReader(content.Bytes()), int64(content.Len())))(t)
	}
}

func (s *site) advise() {
	t, ctx := s.t, s.t.Context()
	for reference, want := range map[string]reconcile.Advice{"PAID": reconcile.AdviceDoNotRetry, "LOST": reconcile.AdviceRetry} {
		q := desk.PaymentQuery{Provider: "tilopay", Reference: reference}
		testbed.Await(t, reference+" to be "+string(want), func() bool { return must(s.as("reader").Payment(ctx, q))(t).Retry.Advice == want })
		if checked := must(s.as("checker").Check(ctx, q))(t); checked.Reference != reference || checked.Call.Summary == "" {
			t.Errorf("the check gave %+v", checked)
		}
	}
	s.do("reader", "GET /v1/payments/tilopay/LOST?operation=refund").want(http.StatusOK, waits)
	s.do("reader", "GET /v1/payments/tilopay/LOST?account=another").want(http.StatusOK, waits)
	s.do("checker", "POST /v1/payments/acme/TWICE/check", "{}").want(http.StatusOK, `"result":"`, "duplicate_charge")

	for _, text := range []string{"TWICE", "LOST"} {
		same(t, "the story's reference", must(s.as("reader").Explain(ctx, desk.Search{Text: text}))(t).Stories[0].Payment.Reference, text)
	}
	_, err := s.as("reader").Explain(ctx, desk.Search{Text: "TWICE", Provider: "tilopay"})
	same(t, "not finding it at another provider", errors.Is(err, desk.ErrNotFound), true)
}

func (s *site) decide() {
	t, ctx, resolver := s.t, s.t.Context(), s.as("resolver")
	var all []desk.Finding
	testbed.Check(t, s.as("reader").EachFinding(ctx, desk.Query{Filter: desk.Filter{"provider": {"adyen", "acme"}}, Sort: "amount"}, func(f desk.Finding) error {
		all = append(all, f)
		must(s.as("reader").Explain(ctx, desk.Search{Text: f.ID}))(t)
		return nil
	}))
	page := must(s.as("reader").Findings(ctx, desk.Query{Filter: desk.Filter{"provider": {"adyen", "acme"}}, Sort: "amount", Offset: 2, Limit: 1}))(t)
	same(t, "the page", fmt.Sprint(page.Count, len(page.Findings), page.Findings[0].ID), fmt.Sprint(len(all), 1, all[2].ID))

	r := desk.Request{Verb: "resolve", Reason: "refunded", Note: "gave it back", Filter: desk.Filter{"reference": {"TWICE"}}, Preview: true}
	preview := must(resolver.Decide(ctx, r))(t)
	r.Preview, r.Expect = false, "stale"
	_, err := resolver.Decide(ctx, r)
	same(t, "a conflict", errors.Is(err, desk.ErrConflict), true)
	r.Expect = preview.Digest
	same(t, "being recorded", must(resolver.Decide(ctx, r))(t).Recorded, true)
	same(t, "the status", must(s.as("reader").Finding(ctx, preview.Findings[0].ID))(t).Status, "resolved")
	testbed.SameLines(t, "the decisions", testbed.Rows(t, s.DB, "SELECT author, via, verb, note FROM decisions"), []string{"a-resolver token resolve gave it back"})
}

func (s *site) match() {
	t, ctx, resolver := s.t, s.t.Context(), s.as("resolver")
	must(s.as("reader").Ties(ctx, desk.TieQuery{}))(t)
	missing := must(s.as("reader").Ties(ctx, desk.TieQuery{State: "missing", Provider: "adyen"}))(t).Ties[0].Batches[0]
	unknown := must(s.as("reader").Ties(ctx, desk.TieQuery{State: "unknown"}))(t).Ties[0].Deposits[0]
	made := must(resolver.Match(ctx, desk.MatchRequest{Batches: []string{missing.ID}, Deposits: []string{unknown.ID}, Note: "the bank confirmed it"}))(t)
	same(t, "the match's author", must(s.as("reader").Ties(ctx, desk.TieQuery{}))(t).Matches[0].Name, "a-resolver")
	same(t, "the match that was undone", must(resolver.Unmatch(ctx, desk.UnmatchRequest{ID: made.ID}))(t).ID, made.ID)
}

func (s *site) sign() {
	t, ctx := s.t, s.t.Context()
	period := time.Now().AddDate(0, 0, -3).Format(time.DateOnly)
	must(s.as("reader").Report(ctx, desk.ReportQuery{Period: time.Now().Format("2006-01")}))(t)
	report := must(s.as("reader").Report(ctx, desk.ReportQuery{Period: period}))(t)
	signed := must(s.as("resolver").Sign(ctx, desk.SignRequest{Period: period, Expect: report.Digest}))(t)
	same(t, "the signer", signed.Signature.Name, "a-resolver")
}

func TestAnyReferenceOrNoteStaysItself(t *testing.T) {
	s := newSite(t, "")
	references := []string{
		"a/b", "a//b", "a/../b", "a%2Fb", "b", ".", "..", "/", "a/check", "100%", "a+b c", "a?b=c#d", "{reference}", "naïve/請求/🧾",
		"=1+1');-- \\ ? $1 {b:String}\r\nX-Added: 1\x1b[2J\u009b\u202e<script>",
	}
	var events []string
	for _, reference := range references {
		events = append(events, doubleCharge(reference)...)
	}
	s.send(events...)
	for _, reference := range references {
		q := desk.PaymentQuery{Provider: "acme", Reference: reference}
		p := must(s.as("reader").Payment(t.Context(), q))(t)
		if len(p.Findings) != 1 || p.Findings[0].Reference != reference {
			t.Fatalf("%q gave %+v", reference, p)
		}
		same(t, "the reference that was checked", must(s.as("checker").Check(t.Context(), q))(t).Reference, reference)
		page := must(s.as("reader").Findings(t.Context(), desk.Query{Filter: desk.Filter{"reference": {reference}}}))(t)
		same(t, "the findings of "+reference, fmt.Sprint(page.Count, page.Findings[0].ID), fmt.Sprint(1, p.Findings[0].ID))
	}
	for _, unescaped := range []string{"a/b", "a//b", "a/../b", "a/check"} {
		s.do("reader", "GET /v1/payments/acme/"+unescaped).want(http.StatusOK, `"reference":"`+unescaped+`"`, "duplicate_charge")
	}
	s.do("reader", "GET /v1/payments/acme%2Fa/b").want(http.StatusOK, `"provider":"acme/a"`, "not_heard_of")

	hostile := references[len(references)-1]
	id := must(s.as("reader").Payment(t.Context(), desk.PaymentQuery{Provider: "acme", Reference: hostile}))(t).Findings[0].ID
	must(s.as("resolver").Decide(t.Context(), desk.Request{Verb: "assign", Assignee: hostile, Note: hostile, Filter: desk.Filter{"id": {id}}}))(t)
	note := must(s.as("reader").Finding(t.Context(), id))(t).Decisions[0]
	same(t, "the assignee", note.Assignee, hostile)
	same(t, "the note", note.Note, strings.ReplaceAll(hostile, "\r", ""))
	for _, path := range []string{"/v1/findings/" + id, "/v1/findings.jsonl", paymentPath("acme", hostile), "/v1/findings/%1B%C2%9B%3C"} {
		if body := s.do("reader", "GET "+path).body; strings.ContainsAny(body, "\x1b\u009b\u202e\r<") {
			t.Errorf("%s gave %q", path, body)
		}
	}
}

func TestAFailureSaysWhatIsWrongAndAdvisesWaiting(t *testing.T) {
	s := newSite(t, "")
	s.send(doubleCharge("R1")...)
	s.do("reader", "GET /v1/payments/acme/unheard-of").want(http.StatusOK, waits)
	s.do("stranger", "GET /v1/payments/acme/R1").want(http.StatusUnauthorized, waits)
	s.do("reader", "POST /v1/payments/acme/R1/check").want(http.StatusForbidden, waits, "needs checker")
	s.do("checker", "POST /v1/payments/acme/R1").want(http.StatusMethodNotAllowed, waits)
	s.do("checker", "POST /v1/payments/acme/R1/check", `{"account":"eu"}`).want(http.StatusBadRequest, waits, "unknown field")
	s.do("reader", "GET /v1/payments/acme").want(http.StatusNotFound, waits)
	for _, rest := range []string{"", "%FF", strings.Repeat("x", 5000), "R1?operation=gift", "R1?acount=eu", "R1?reference=R2", "R1?account=a&account=b", "R1?a;b"} {
		s.do("reader", "GET /v1/payments/acme/"+rest).want(http.StatusBadRequest, waits)
	}
	for query, mention := range map[string]string{
		"limit=-1": "whole number", "limit=1001": "at most", "sort=size": "choose from", "kind=x": "choose from", "reference=": "would pick everything", "min_amount=1": "currency",
	} {
		s.do("reader", "GET /v1/findings?"+query).want(http.StatusBadRequest, mention)
	}
	s.do("reader", "GET /v1/findings.jsonl?kind=x").want(http.StatusBadRequest, "choose from")
	s.do("reader", "GET /v1/findings/none").want(http.StatusNotFound, "no finding")
	s.do("reader", "GET /v1/finding").want(http.StatusNotFound, "openapi.yaml")
	for body, mention := range map[string]string{
		"": "one JSON object", "{}{}": "one JSON object", "{\"note\":\"\xff\"}": "UTF-8", `{"filter":{"id":"x"}}`: "filter", "null": "the verb",
		`{"verb":"resolve","reason":"test","filter":{"provider":["acme"]}}`: "preview first",
	} {
		s.do("resolver", "POST /v1/decisions", body).want(http.StatusBadRequest, mention)
	}
	s.do("resolver", "POST /v1/decisions", `{"note":"`+strings.Repeat("x", 1<<20)+`"}`).want(http.StatusRequestEntityTooLarge)

	testbed.Check(t, s.DB.Exec(t.Context(), "RENAME TABLE finding_state_rows TO elsewhere"))
	for _, path := range []string{"/v1/findings", "/v1/findings.jsonl"} {
		failed := s.do("reader", "GET "+path)
		failed.want(http.StatusServiceUnavailable, "the service's log")
		same(t, "quoting the server", strings.Contains(failed.body, "finding_state_rows"), false)
	}
	if got := s.do("reader", "GET /v1/payments/acme/R1"); !strings.Contains(got.body, waits) {
		t.Errorf("with no findings to read, the answer is %s", got.body)
	}
}

func TestStalledExportsAndQueriesHoldUpNoAdvice(t *testing.T) {
	s := newSite(t, "")
	s.send(doubleCharge("R1")...)
	// Each has its turn once it is asked for its body, which it never sends.
	for _, path := range slices.Concat(slices.Repeat([]string{"/v1/findings.jsonl"}, 2), slices.Repeat([]string{"/v1/findings"}, 4)) {
		conn := must(net.Dial("tcp", s.Addr()))(t)
		t.Cleanup(func() { _ = conn.Close() })
		fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n", path, tokenOf("reader"))
		same(t, "the answer", must(bufio.NewReader(conn).ReadString('\n'))(t), "HTTP/1.1 100 Continue\r\n")
	}
	s.do("reader", "GET /v1/findings.jsonl").want(http.StatusServiceUnavailable, "try again")
	s.do("reader", "GET /v1/payments/acme/R1").want(http.StatusOK, "duplicate_charge")
}
