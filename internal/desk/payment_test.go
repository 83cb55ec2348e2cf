package desk_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/feeds/status"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

func denied(reference, says string) []string {
	return []string{event(reference, 0, `"outcome":"timeout"`+says), event(reference, 9, `"status":"not_found"`+says)}
}

func happensNow(reference, says string) string {
	return event(reference, int(time.Since(anHourAgo).Seconds()), says)
}

func atAcme(reference string) desk.PaymentQuery {
	return desk.PaymentQuery{Provider: "acme", Reference: reference}
}

// awaitAdvice allows for a busy machine, on which any answer may be that Tieout is behind.
func awaitAdvice(t *testing.T, d *desk.Desk, q desk.PaymentQuery, want reconcile.Ground) (p desk.Payment) {
	t.Helper()
	testbed.Await(t, fmt.Sprintf("%s for %s", want, q.Reference), func() bool {
		var err error
		p, err = d.Payment(t.Context(), q)
		testbed.Check(t, err)
		if p.Retry.Ground != want && p.Retry.Advice != reconcile.AdviceWait {
			t.Fatalf("%s: got %+v, want %s", q.Reference, p.Retry.Counsel, want)
		}
		return p.Retry.Ground == want
	})
	return p
}

// twoReplicas share one partition, so that one of them has none.
func twoReplicas(t *testing.T, policy string) (*office, []*desk.Desk) {
	t.Parallel()
	o := &office{Deployment: testbed.NewDeployment(servers.KafkaAddr, servers.NewDSN()), t: t}
	testbed.Check(t, o.CreateInputs(t.Context(), 1, 1))
	settings := o.Settings()
	settings.FactsPartitions = "1"
	var desks []*desk.Desk
	for range 2 {
		replica, _ := testbed.RunService(t, settings, policy, 0)
		o.Desk = replica.Desk().As(reconcile.Author{Name: "analyst-1", Via: "token"})
		desks = append(desks, o.Desk)
	}
	return o, desks
}

func TestNoRetryIsAdvisedByTheStateBeforeWhatWasJustPublished(t *testing.T) {
	o, desks := twoReplicas(t, "")
	for i := range 6 {
		reference, order := fmt.Sprint("R", i), fmt.Sprintf(`,"order_id":"O%d"`, i)
		news := []struct {
			event string
			want  reconcile.Ground
		}{
			{happensNow(reference, `"outcome":"sent"`), reconcile.GroundInFlight},
			{charge(reference, i), reconcile.GroundAlreadyPaid},
			{happensNow("other"+reference, `"outcome":"succeeded"`+order), reconcile.GroundOrderPaid},
		}[i%3]
		d := desks[i%2]
		o.produce(o.Names.Feed, denied(reference, order)...)
		asked := d.Now()
		p := awaitAdvice(t, d, atAcme(reference), reconcile.GroundNotAtProvider)
		if r := p.Retry; p.State != "safe_to_retry" || p.Amount != "100.00" || r.AsOf.Before(asked.Truncate(time.Millisecond)) || !r.ProviderHeardAt.Equal(anHourAgo.Add(9*time.Second)) {
			t.Errorf("asked at %s, and got %+v", asked, p)
		}
		o.produce(o.Names.Attempts, news.event)
		awaitAdvice(t, d, atAcme(reference), news.want)
	}
}

func TestNoRetryIsAdvisedFromADatabaseThatHasGoneBack(t *testing.T) {
	o := newOffice(t, "")
	o.produce(o.Names.Feed, denied("R1", "")...)
	awaitAdvice(t, o.Desk, atAcme("R1"), reconcile.GroundNotAtProvider)
	o.awaitRest()
	testbed.Check(t, o.DB.Exec(t.Context(), "CREATE TABLE backup ENGINE = Memory AS SELECT * FROM case_rows"))
	o.send(charge("R1", 1))
	testbed.Check(t, o.DB.Exec(t.Context(), "TRUNCATE TABLE case_rows"))
	testbed.Check(t, o.DB.Exec(t.Context(), "INSERT INTO case_rows SELECT * FROM backup"))
	if p, err := o.Payment(t.Context(), atAcme("R1")); err != nil || p.Retry.Advice == reconcile.AdviceRetry {
		t.Errorf("got %+v, %v", p.Retry.Counsel, err)
	}
}

func TestInDoubtTheAdviceIsToWait(t *testing.T) {
	o := newOffice(t, "")
	o.send(append(denied("R1", ""), event("R2", 0, `"outcome":"timeout"`))...)
	awaitAdvice(t, o.Desk, atAcme("R1"), reconcile.GroundNotAtProvider)
	awaitAdvice(t, o.Desk, atAcme("r1"), reconcile.GroundNotHeardOf)
	awaitAdvice(t, o.Desk, desk.PaymentQuery{Provider: " ACME", Reference: "R1", Operation: "payout"}, reconcile.GroundNotHeardOf)

	o.decide(resolving("test", "R2"))
	if p := awaitAdvice(t, o.Desk, atAcme("R2"), reconcile.GroundAwaitingProvider); len(p.Findings) != 1 || p.Findings[0].Status != "resolved" {
		t.Errorf("the findings are %+v", p.Findings)
	}

	direct := *o.Desk
	direct.Replica = nil
	if p := awaitAdvice(t, &direct, atAcme("R1"), reconcile.GroundUnproven); p.Retry.AsOf != nil {
		t.Errorf("with no replica it is as of %s", p.Retry.AsOf)
	}
	away := *o.Desk
	away.DB = testbed.OpenDB(t, o.DSN)
	testbed.Check(t, away.DB.Close())
	awaitAdvice(t, &away, atAcme("R1"), reconcile.GroundUnavailable)

	// An open transaction is input that cannot be read yet.
	provider, err := kgo.NewClient(kgo.SeedBrokers(servers.KafkaAddr), kgo.TransactionalID(testbed.UniqueName()), kgo.TransactionTimeout(testbed.Patience))
	testbed.Check(t, err)
	defer provider.Close()
	testbed.Check(t, provider.BeginTransaction())
	testbed.Check(t, provider.ProduceSync(t.Context(), &kgo.Record{Topic: o.Names.Feed, Value: []byte(charge("R1", 1))}).FirstErr())
	awaitAdvice(t, o.Desk, atAcme("R1"), reconcile.GroundBehind)
	awaitAdvice(t, o.Desk, atAcme("R2"), reconcile.GroundBehind)
	testbed.Check(t, provider.EndTransaction(t.Context(), kgo.TryCommit))
	awaitAdvice(t, o.Desk, atAcme("R1"), reconcile.GroundAlreadyPaid)

	for _, q := range []desk.PaymentQuery{atAcme(" "), atAcme("a\xffb"), atAcme(strings.Repeat("x", 1025)), {Reference: "R1"}, {Provider: "acme", Reference: "R1", Operation: "gift"}} {
		if _, err := o.Payment(t.Context(), q); !errors.Is(err, desk.ErrInvalid) {
			t.Errorf("%.40q gave %v", q.Reference, err)
		}
	}
}

// wantBehind asks in both ways. A check waits for a proof, so it cannot be answered from just before the trouble began.
func wantBehind(t *testing.T, d *desk.Desk, q desk.PaymentQuery) {
	t.Helper()
	var asking sync.WaitGroup
	asking.Go(func() {
		if c, err := d.Check(t.Context(), q); err != nil || c.Retry.Ground != reconcile.GroundBehind || c.Call.Result != status.NotAsked {
			t.Errorf("a check of %s gave %+v, %v", q.Reference, c, err)
		}
	})
	if p, err := d.Payment(t.Context(), q); err != nil || p.Retry.Ground != reconcile.GroundBehind {
		t.Errorf("%s gave %+v, %v", q.Reference, p.Retry, err)
	}
	asking.Wait()
}

func TestTheAdviceIsToWaitWhileATopicHasAGap(t *testing.T) {
	o := newOffice(t, "")
	o.produce(o.Names.Feed, denied("R1", "")...)
	awaitAdvice(t, o.Desk, atAcme("R1"), reconcile.GroundNotAtProvider)
	o.stop()

	o.produce(o.Names.Feed, charge("R1", 1))
	client, err := o.Cluster.Client()
	testbed.Check(t, err)
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(t.Context(), o.Names.Feed)
	testbed.Check(t, err)
	_, err = kadm.NewClient(client).DeleteRecords(t.Context(), ends.Offsets())
	testbed.Check(t, err)

	o.start()
	testbed.Await(t, "the topic to be stopped", func() bool {
		metrics, _ := traffic.Scrape(t.Context(), o.addr)
		return metrics["tieout_topic_stopped"] == 1
	})
	wantBehind(t, o.Desk, atAcme("R1"))
}

func TestEveryReplicaAdvisesWaitingWhileOneCannotStoreWhatItHasRead(t *testing.T) {
	o, desks := twoReplicas(t, "")
	o.produce(o.Names.Feed, denied("R1", "")...)
	for _, d := range desks {
		awaitAdvice(t, d, atAcme("R1"), reconcile.GroundNotAtProvider)
	}
	testbed.Check(t, o.DB.Exec(t.Context(), "ALTER TABLE case_rows ADD CONSTRAINT stalled CHECK version = 0"))
	o.produce(o.Names.Feed, charge("R1", 1))
	var asking sync.WaitGroup
	for _, d := range desks {
		asking.Go(func() { wantBehind(t, d, atAcme("R1")) })
	}
	asking.Wait()
	testbed.Check(t, o.DB.Exec(t.Context(), "ALTER TABLE case_rows DROP CONSTRAINT stalled"))
	awaitAdvice(t, o.Desk, atAcme("R1"), reconcile.GroundAlreadyPaid)
}

func TestAnAccountThatIsLeftOutIsNeverGuessed(t *testing.T) {
	o := newOffice(t, "providers: {acme: {account: main}}")
	inShop := `,"account":"shop"`
	o.send(denied("only", inShop)...)
	if p := awaitAdvice(t, o.Desk, atAcme("only"), reconcile.GroundNotAtProvider); p.Account != "shop" {
		t.Errorf("the provider's only account is taken to be %q", p.Account)
	}

	o.send(append(denied("both", ""), append(denied("usual", ""), event("both", 0, `"outcome":"succeeded"`+inShop))...)...)
	awaitAdvice(t, o.Desk, atAcme("usual"), reconcile.GroundNotAtProvider)
	for reference, want := range map[string]string{"only": "[shop]", "both": "[main shop]"} {
		if p := awaitAdvice(t, o.Desk, atAcme(reference), reconcile.GroundAccountNeeded); fmt.Sprint(p.Accounts) != want || p.Amount != "" {
			t.Errorf("%s: got %+v", reference, p)
		}
	}
	for account, want := range map[string]reconcile.Ground{"main": reconcile.GroundNotAtProvider, "shop": reconcile.GroundAlreadyPaid, "other": reconcile.GroundNotHeardOf} {
		awaitAdvice(t, o.Desk, desk.PaymentQuery{Provider: "acme", Reference: "both", Account: &account}, want)
	}
}

// lookups plays a provider that answers by the reference's first word.
func lookups(t *testing.T) (policy string, calls func(reference string) int) {
	var (
		mu    sync.Mutex
		asked = map[string]int{}
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reference := strings.TrimPrefix(r.URL.Path, "/")
		mu.Lock()
		asked[reference]++
		mu.Unlock()
		switch word, _, _ := strings.Cut(reference, "-"); word {
		case "absent":
			w.WriteHeader(http.StatusNotFound)
		case "down":
			w.WriteHeader(http.StatusInternalServerError)
		default:
			_, _ = io.WriteString(w, `{"state":"`+word+`"}`)
		}
	}))
	t.Cleanup(server.Close)
	policy = fmt.Sprintf(`providers: {acme: {status: {url: %q, ladder: [1000h], rate: 100, request: {path: "/{reference}"},
		not_found: $http_status == 404, mapping: {status: {from: state, values: {paid: succeeded, open: pending}}}}}}`, server.URL)
	return strings.ReplaceAll(policy, "\t", " "), func(reference string) int {
		mu.Lock()
		defer mu.Unlock()
		return asked[reference]
	}
}

// awaitCheck repeats a check that found Tieout behind, as a busy machine can make it.
func awaitCheck(t *testing.T, d *desk.Desk, q desk.PaymentQuery) (c desk.Checked) {
	t.Helper()
	testbed.Await(t, "a check of "+q.Reference, func() bool {
		var err error
		c, err = d.Check(t.Context(), q)
		testbed.Check(t, err)
		return c.Call.Result != status.NotAsked || c.Retry.Ground == reconcile.GroundNotHeardOf
	})
	return c
}

func TestAnyReplicaAsksTheProviderNow(t *testing.T) {
	policy, calls := lookups(t)
	o, desks := twoReplicas(t, policy)
	for i, want := range []struct {
		reference string
		result    status.Result
		ground    reconcile.Ground
	}{
		{"paid-1", status.Answered, reconcile.GroundAlreadyPaid},
		{"paid-2", status.Answered, reconcile.GroundAlreadyPaid},
		{"open", status.Answered, reconcile.GroundPending},
		{"absent-too-soon", status.Answered, reconcile.GroundAwaitingProvider},
		{"nonsense", status.Unusable, reconcile.GroundAwaitingProvider},
		{"down", status.Failed, reconcile.GroundAwaitingProvider},
	} {
		o.produce(o.Names.Attempts, event(want.reference, 0, `"outcome":"timeout"`))
		c := awaitCheck(t, desks[i%2], atAcme(want.reference))
		if c.Call.Result != want.result || c.Retry.Ground != want.ground && c.Retry.Ground != reconcile.GroundBehind || calls(want.reference) != 1 {
			t.Errorf("%s: got %+v and %+v from %d calls", want.reference, c.Call, c.Retry.Counsel, calls(want.reference))
		}
	}

	// With no rung to wait for, a call that never reported back is asked about after grace.
	o.produce(o.Names.Attempts, event("absent", 0, `"outcome":"sent"`))
	awaitAdvice(t, o.Desk, atAcme("absent"), reconcile.GroundNotAtProvider)
	awaitCheck(t, o.Desk, atAcme("absent"))
	if p := awaitAdvice(t, o.Desk, atAcme("absent"), reconcile.GroundNotAtProvider); calls("absent") != 2 || p.Retry.NextCheckAt == nil {
		t.Errorf("got %+v from %d calls", p.Retry, calls("absent"))
	}

	began := time.Now()
	for i := range 4 {
		awaitCheck(t, desks[i%2], atAcme("open"))
	}
	if most := 2 + int(time.Since(began)/reconcile.FirstRequestPause); calls("open") > most {
		t.Errorf("checks in a row made %d calls in %s", calls("open"), time.Since(began))
	}

	o.produce(o.Names.Attempts, event("paid-out", 0, `"outcome":"timeout","operation":"payout"`))
	for want, q := range map[status.Result]desk.PaymentQuery{status.NotAsked: atAcme("paid-mistyped"), status.NoClient: {Provider: "acme", Reference: "paid-out", Operation: "payout"}} {
		if c := awaitCheck(t, o.Desk, q); c.Call.Result != want || calls(q.Reference) != 0 {
			t.Errorf("%s: got %+v from %d calls", q.Reference, c.Call, calls(q.Reference))
		}
	}
	if _, err := o.As(reconcile.Author{}).Check(t.Context(), atAcme("paid-1")); !errors.Is(err, desk.ErrForbidden) {
		t.Errorf("a reader got %v", err)
	}
	o.want("SELECT reference, state, parked FROM payments", "paid-1 collected false", "paid-2 collected false", "open pending false", "absent safe_to_retry false",
		"absent-too-soon unknown false", "nonsense unknown false", "down unknown false", "paid-out unknown false")
}

func TestTheDocsListEveryReasonAndResult(t *testing.T) {
	doc, err := os.ReadFile("../../docs/retry-advice.md")
	testbed.Check(t, err)
	var got, want []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\|(?: `(retry_same_reference|do_not_retry|wait)` \\|)?").FindAllStringSubmatch(string(doc), -1) {
		if _, isResult := desk.Calls[status.Result(row[1])]; isResult || row[2] != "" {
			got = append(got, strings.TrimSpace(row[1]+" "+row[2]))
		}
	}
	for _, c := range reconcile.Counsels {
		want = append(want, fmt.Sprint(c.Ground, " ", c.Advice))
	}
	for result := range desk.Calls {
		want = append(want, string(result))
	}
	testbed.SameLines(t, "the tables", got, want)
}
