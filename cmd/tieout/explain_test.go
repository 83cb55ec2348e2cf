package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
)

func TestExplainFollowsAPaymentFromItsSourcesToTheBank(t *testing.T) {
	const (
		policy  = "providers: {acme: {bank_text: [ACME PAY]}}"
		columns = "type,provider,provider_id,batch,line,amount,fee,net,currency,at\n"
	)
	d := newDeployment(t)
	setEnvironment(t, append(d.Environment(), "TIEOUT_CONFIG="+writeFile(t, "policy.yaml", policy))...)
	running := d.start(policy, 0)
	succeeds := func(args ...string) string {
		t.Helper()
		got := tieout(args...)
		if got.code != exitClean {
			t.Fatalf("%s gave %+v", args, got)
		}
		return got.stdout
	}
	wrong := writeFile(t, "wrong.csv", "type,provider,reference,amount,currency,at\nsettlement,acme,R1,1.00,USD,2026-11-03\n")
	d.send(d.Names.Attempts, `{"provider":"acme","reference":"R1","order_id":"\u001b[2J\nOK","provider_id":"ch_1","outcome":"succeeded","amount":100,"currency":"USD","at":"2026-11-02T10:00:00Z"}`)
	succeeds("import", "../../docs/example.jsonl", wrong,
		writeFile(t, "report.csv", columns+"settlement,acme,ch_1,B1,1,100.00,3.00,97.00,USD,2026-11-10\nsettlement,acme,ch_3,B1,2,50.00,1.00,49.00,USD,2026-11-10\n"),
		writeFile(t, "bank.csv", "date,amount,currency,description\n2026-11-02,-900.00,USD,Rent\n2026-11-05,49.00,USD,ACME PAY B9\n2026-11-11,140.00,USD,ACME PAY B1\n"))
	d.await("SELECT count() FROM imports WHERE state = 'imported'", "4")
	succeeds("import", "--withdraw", wrong)
	running.rest()
	d.want("SELECT reference, kind FROM open_findings WHERE reference IN ('R1', 'ch_3', 'B1')", "ch_3 unknown_reference", "B1 deposit_mismatch")
	deposit := d.rows("SELECT id FROM deposits WHERE amount = 140")[0]

	for text, want := range map[string][]string{
		"R1": {
			"Charged once: 100.00 USD.", `order "\x1b[2J\nOK"`, "from topic " + d.Names.Attempts + ", partition ",
			"wrong.csv, row 2, which was withdrawn", "fee 3.00 USD, net 97.00 USD", "report.csv, row 2, matched by provider id",
			"Batch B1 of acme was paid out, and the bank shows another amount: 146.00 USD", "for batch B1, matched by reference: 140.00 USD, deposit " + deposit,
		},
		"ch_1":  {"Charged once", "== payment R1 at acme"},
		"ch_3":  {"Not in our books: ", "report.csv, row 3", "Evidence: #1"},
		"B1":    {"Deposit differs: ", "Evidence: #1, #2", "To do: Take it up with the provider"},
		deposit: {"for batch B1"},
		d.rows("SELECT id FROM open_findings WHERE reference = 'B1'")[0]: {"Deposit differs: ", "Batch B1 of acme"},
	} {
		got := succeeds("explain", text)
		for _, part := range want {
			if !strings.Contains(got, part) || strings.Contains(got, "\x1b") {
				t.Errorf("explain %s lacks %q, or has an escape:\n%s", text, part, got)
			}
		}
	}

	var e desk.Explanation
	testbed.Check(t, json.Unmarshal([]byte(succeeds("explain", "--format", "json", "ORD-7")), &e))
	if len(e.Stories) != 2 || e.Stories[0].Charged != desk.ChargedTwice || e.Stories[0].NamedBy != "order_id" {
		t.Errorf("as JSON: %+v", e)
	}
	tieout("explain", "R2").wantOneLine(t, `"R2"`, "does not show that nothing was charged")
	tieout("explain", "R1", "--format", "xml").wantOneLine(t, "text or json")

	varying := regexp.MustCompile(`.{19} opened|\.\./\.\./docs/`)
	want := varying.ReplaceAllString("$ tieout explain PAY-1\n"+succeeds("explain", "PAY-1"), "")
	if got := codeBlocks(readDoc(t, "docs/explain.md"), "console")[0]; varying.ReplaceAllString(got, "") != want {
		t.Errorf("the docs show:\n%s\nand it prints:\n%s", got, want)
	}
}
