package desk_test

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

// analyst is a user who has nothing but the role.
type analyst struct {
	driver.Conn
	t *testing.T
}

// newAnalystsOffice has an engine of its own, which takes roles only from its configuration, and just parses the statements. Its service has yet to start.
func newAnalystsOffice(t *testing.T, policy string) (*office, func(database string) analyst) {
	statements, grants := sink.AnalystRole("analysts", "our-books"), ""
	for _, statement := range statements[1:] {
		grants += "<query>" + regexp.MustCompile(` (TO|FROM) analysts$`).ReplaceAllString(statement, "") + "</query>"
	}
	engine := testbed.OwnClickHouse(t, map[string]string{"users.d/analysts.xml": `<clickhouse>
		<roles><analysts><grants>` + grants + `</grants></analysts></roles>
		<users><reader><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><grants><query>GRANT analysts</query></grants></reader></users>
	</clickhouse>`})
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Check(t, err)
	t.Cleanup(func() { _ = relay.Close() })
	go testbed.Relay(relay, engine.Addr())
	dsn := strings.Replace(engine.DSN("our-books"), engine.Addr(), relay.Addr().String(), 1)

	admin := testbed.OpenDB(t, dsn)
	for _, statement := range statements {
		testbed.Rows(t, admin, "SELECT formatQuery($$"+statement+"$$)")
	}
	o := &office{Deployment: testbed.NewDeployment(servers.KafkaAddr, dsn), t: t, policy: policy}
	testbed.Check(t, o.CreateInputs(t.Context(), 1, 1))
	return o, func(database string) analyst {
		conn, err := clickhouse.Open(&clickhouse.Options{Addr: []string{relay.Addr().String()}, Auth: clickhouse.Auth{Database: database, Username: "reader"}})
		testbed.Check(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return analyst{conn, t}
	}
}

// ask returns a query's rows, in its own order.
func (a analyst) ask(query string) (answer string, err error) {
	rows, err := a.Query(a.t.Context(), `SELECT replaceAll(formatRow('TSVRaw', *), '\t', ' ') FROM (`+query+")")
	if err != nil {
		return "", err
	}
	defer rows.Close() //nolint:errcheck // Err has the fault
	for row := ""; rows.Next(); answer += row {
		testbed.Check(a.t, rows.Scan(&row))
	}
	return strings.TrimSpace(answer), rows.Err()
}

// plantFaults lets a service run 40 days ago, and again today.
func (o *office) plantFaults() {
	paid := func(reference, more string) []string {
		return []string{event(reference, 0, `"outcome":"succeeded"`+more), event(reference, 1, `"status":"succeeded","provider_id":"id_`+reference+`"`)}
	}
	line := func(reference string) string {
		return event(reference, 9, `"type":"settlement","provider_id":"id_`+reference+`","batch":"B1","fee":"3.00"`)
	}
	o.shift = -40 * 24 * time.Hour
	o.start()
	o.send(daysAgo(55, slices.Concat(paid("slow", ""), paid("lost", ""), paid("slower", ""))...)...)
	o.send(daysAgo(54, slices.Concat(paid("fine", ""), []string{
		line("fine"), event("", 10, `"type":"statement","account":"bank"`), event("", 10, `"type":"batch","batch":"B1","amount":"97.00"`),
	})...)...)
	o.send(daysAgo(40, event("old", 0, `"outcome":"timeout"`), event("heals", 0, `"outcome":"timeout"`))...)
	o.awaitChanges(6)
	o.decide(resolving("timing", "slow"))
	o.decide(resolving("written_off", "lost"))
	o.awaitChanges(8)
	o.stop()

	o.shift = 0
	o.start()
	o.send(slices.Concat(paid("PAY-2", `,"order_id":"ORD-7"`), []string{
		event("PAY-1", 0, `"outcome":"timeout","order_id":"ORD-7"`), charge("PAY-1", 1), event("heals", 0, `"outcome":"failed"`), event("heals", 1, `"status":"failed"`),
		`{"provider":"other","reference":"EU-1","outcome":"succeeded","amount":"5.00","currency":"EUR"}`, `{"card_holder":"A Stranger"}`,
	})...)
	o.awaitChanges(11)
	o.decide(desk.Request{Verb: reconcile.VerbAssign, Filter: desk.Filter{"reference": {"PAY-1"}}, Assignee: "me"})
	imported := func(number int64, problems ...string) reconcile.Import {
		name := fmt.Sprint("report-", number)
		return reconcile.Import{
			ID: name, Name: name, At: reconcile.TimeOf(anHourAgo.Add(time.Duration(number) * time.Second)), Finished: true,
			Numbers: []reconcile.Numbered{{Series: "acme", Number: number}}, Rejected: int64(len(problems)), Problems: problems,
		}
	}
	testbed.Check(o.t, o.DB.SaveImports(o.t.Context(), []reconcile.Import{imported(1), imported(2, "row 7 has no amount"), imported(4)}))
	o.awaitChanges(12)
	files := o.overview().Files
	wantPrinted(o.t, "the files", []string{fmt.Sprint(files.Imported, files.WithProblems), files.Troubled[0].Name, files.Troubled[1].Name}, "[3 2 report-4 report-2]")
}

// answers are those of the cookbook's questions, in order. A * is a date or time, or something else that differs by the day.
var answers = []string{
	"acme  * 3 300 USD",
	"report-2 imported 1 ['row 7 has no amount'] []\nreport-4 imported 0 [] ['acme: 3']",
	"acme B1 missing 97 97 USD",
	"USD acme orphaned_timeout 2 200\nUSD  duplicate_order 1 100\nUSD acme missing_settlement 1 100\nUSD acme missing_deposit 1 97",
	"duplicate_order refund  ORD-7 100 USD \norphaned_timeout book_payment PAY-1 ORD-7 100 USD analyst-1",
	"under 1 day USD 2 200\nover 30 days USD 3 297",
	"duplicate_order open  100 USD An order of 100.00 USD was paid by 2 payments, for 200.00 USD in all.",
	"* attempt timeout 100  *-feed/0/*\n* status succeeded 100 ch_1 *-feed/0/*\n* finding opened 100 * tieout\n* finding opened 100 * tieout\n* decision assign 100 analyst-1 analyst-1\n* finding changed 100 orphaned_timeout: * tieout",
	"missing_deposit acme B1 97 USD\nmissing_settlement acme slower 100 USD\norphaned_timeout acme heals 100 USD\norphaned_timeout acme old 100 USD",
	"timing missing_settlement slow 100 USD analyst-1 see ticket 7",
	"acme missing_settlement lost 100 USD analyst-1 see ticket 7",
	"acme USD 600 3 200 397\nother EUR 5 0 5 0",
	"acme 8 1 37.5\nother 1 0 100",
	"acme 33.33 1 1 1 0\nother 0 0 0 0 0",
	"missing_settlement resolved 2 0 0\norphaned_timeout cleared 1 40 40",
}

func TestAnAnalystCanAnswerTheCookbookAndNoMore(t *testing.T) {
	t.Parallel()
	o, connect := newAnalystsOffice(t, "providers: {acme: {settles_in: 2}}")
	o.plantFaults()
	a := connect("our-books")

	page, err := os.ReadFile("../../docs/cookbook.md")
	testbed.Check(t, err)
	recipes := regexp.MustCompile("(?s)### (.*?)\n.*?```sql\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(recipes) != len(answers) {
		t.Fatalf("the cookbook has %d questions", len(recipes))
	}
	for i, recipe := range recipes {
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(answers[i]), `\*`, `[^\n]*?`) + "$")
		if got, err := a.ask(recipe[2]); err != nil || !want.MatchString(got) {
			t.Errorf("%s The answer is, with error %v:\n%s", recipe[1], err, got)
		}
	}

	o.want("SELECT splitByChar(':', detail)[1] FROM timeline_of(reference = 'PAY-2') WHERE type = 'finding'", "duplicate_order")

	// Another database is the current one, as it is for most tools.
	elsewhere := connect("default")
	arguments := map[string]string{"events_of": "(reference = 'PAY-1')", "timeline_of": "(reference = 'PAY-1')", "open_findings_at": "(at = '2100-01-01')"}
	for _, view := range testbed.Rows(t, o.DB, "SELECT name FROM system.tables WHERE database = currentDatabase() AND NOT endsWith(name, '_rows') AND name != 'rejected'") {
		if _, err := elsewhere.ask("SELECT * FROM `our-books`." + view + arguments[view]); err != nil {
			t.Errorf("%s: %v", view, err)
		}
	}
	if got, err := a.ask("SELECT topic, offset, rejected_at, reason FROM rejected"); err != nil || !strings.HasPrefix(got, o.Names.Feed) {
		t.Errorf("the rejected records are %q, with error %v", got, err)
	}
	o.want("SELECT count() FROM rejected WHERE payload LIKE '%Stranger%'", "1")
	for _, statement := range []string{
		"SELECT payload FROM rejected", "SELECT * FROM rejected_rows", "SELECT count() FROM rejected WHERE payload LIKE '%Stranger%'",
		"SELECT payload.size FROM rejected_rows", "SELECT payload FROM merge('^rejected')",
		"INSERT INTO decision_rows (about) SELECT 'x'", "TRUNCATE TABLE finding_rows", "ALTER TABLE decision_rows DELETE WHERE 1",
		"CREATE VIEW mine AS SELECT 1", "DROP VIEW findings", "GRANT SELECT ON *.* TO reader",
	} {
		if err := a.Exec(t.Context(), statement); err == nil || !strings.Contains(err.Error(), "Not enough privileges") {
			t.Errorf("%s gives %v", statement, err)
		}
	}
}
