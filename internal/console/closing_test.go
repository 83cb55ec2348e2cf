package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/traffic"
)

func TestMatchingWritingOffAndSigning(t *testing.T) {
	s := newSite(t, "write_offs_need_approval: true\n")
	day := anHourAgo.UTC().AddDate(0, 0, -20)
	entry := func(daysLater int, says string) string {
		return fmt.Sprintf(`{"currency":"USD","at":%q,%s}`, day.AddDate(0, 0, daysLater).Format(time.DateOnly), says)
	}
	s.send(append(doubleCharge("PAY-1"),
		entry(-10, `"type":"statement","account":"main"`),
		entry(0, `"type":"batch","provider":"acme","batch":"near","amount":"2000.00"`),
		entry(1, `"type":"bank","provider":"acme","account":"main","amount":"1975.00"`),
		entry(0, `"type":"batch","provider":"acme","batch":"far","amount":"500.00"`),
		entry(1, `"type":"bank","account":"main","amount":"77.00"`))...)
	s.await("SELECT count() FROM open_findings WHERE kind = 'missing_deposit'", "2")
	first, second, reader := s.signIn("analyst-1"), s.signIn("analyst-2"), s.signIn("auditor")

	reader.open("/deposits?text=2,000.00&page=7").says("batch near").lacks("batch far").follow("Payout not in the bank: open").
		follow("Batch near").says("1–1 of 1")
	first.open("/match?suggestion=gone").says("Payouts against the bank")

	// A suggestion is accepted, and that is undone.
	reader.follow("Deposits").says("Suggested matches", "−25.00 USD").lacks("Match…")
	first.follow("Deposits").follow("Match…").says("The two sides differ").press("Match them").says("Matched.")
	s.await("SELECT matched_by FROM batches WHERE batch = 'near'", "hand")
	first.follow("Deposits").says("Decided by hand", "analyst-1").press("Undo this decision", "note", "Wrong pair").says("Undone.").lacks("Decided by hand")

	// A batch stays selected while its deposit is looked for on another page.
	batch := first.open("/deposits?text=far")
	others := batch.press("Match…", "batch", batch.boxes("batch")[0]).says("Selected", "batch near").follow("other bank entries").says("77.00 USD")
	others.press("Match…", "deposit", others.boxes("deposit")[0]).says("−423.00 USD").
		press("Match them").is(http.StatusBadRequest).says("needs a note").press("Match them", "note", "Paid in part").says("Paid in part")
	s.await("SELECT deposited FROM batches WHERE batch = 'far'", "77")

	// It takes two to write off.
	first.open("/findings?reference=PAY-1").follow("Charged twice").press("Resolve", "reason", "written_off", "note", "Too small").says("another person must approve")
	proposed := second.open("/").follow("1 to approve")
	proposed.press("Resolve", "id", proposed.boxes("id")[0]).says("Write-off proposed", "approves each")
	proposed.press("Turn down", "id", proposed.boxes("id")[0]).says("Reopen 1 finding")
	proposal := second.open("/").follow("1 to approve").follow("Charged twice").says("analyst-1 has proposed a write-off")
	proposal.press("Resolve", "reason", "written_off", "note", "Agreed").says("Resolved PAY-1")
	first.open("/report?period=" + time.Now().UTC().Format(time.DateOnly)).comesToSay("analyst-2, proposed by analyst-1").says("has not ended").lacks("Sign as")

	// Only what was read is signed.
	address := "/report?period=" + day.AddDate(0, 0, 1).Format(time.DateOnly)
	reader.open(address).says("Not signed").lacks("Sign as")
	draft := first.open(address).comesToSay("−2,052.00").comesToSay("Sign as")
	draft.follow("Export CSV").says("deposits", "-2052.00")
	s.send(entry(1, `"type":"bank","provider":"acme","account":"main","amount":"11.00"`))
	first.open(address).comesToSay("−2,063.00")
	draft.press("Sign as", "note", "Checked").is(http.StatusConflict).says("2,063.00").press("Sign as").is(http.StatusOK).says("Signed by analyst-1", "Checked").lacks("Sign as")
	s.send(entry(1, `"type":"bank","provider":"acme","account":"main","amount":"3.00"`))
	reader.open(address).follow("→").comesToSay("after its own period was signed").says("−2,066.00")
	reader.open(address).says("−2,063.00").lacks("−2,066.00")
	reader.open("/report?period=soon").is(http.StatusBadRequest).says("give a day such as")
}

func TestTheOverviewLeadsToALateReportsFindings(t *testing.T) {
	s := newSite(t, "providers: {acme: {settles_in: 1}}\n")
	paid := func(reference string) string {
		return fmt.Sprintf(`{"provider":"acme","reference":%q,"outcome":"succeeded","amount":"700.25","currency":"EUR","at":%q}`, reference, anHourAgo.AddDate(0, 0, -15).Format(time.RFC3339))
	}
	s.send(paid("PAY-1"), paid("PAY-2"))
	overview := s.signIn("auditor").comesToSay("Match rate0%").comesToSay("Not arrived").says("Late reports1")
	overview.follow("1,400.50 EUR").says("2 findings", "Not settled")
	overview.follow("Under 1 day").says("2 findings")

	// A payout that is short of its lines is open, though it is in the bank.
	of := fmt.Sprintf(`"provider":"other","currency":"USD","at":%q`, anHourAgo.AddDate(0, 0, -15).Format(time.DateOnly))
	s.send(`{"type":"settlement","reference":"PAY-3","batch":"1","amount":"50.00",`+of+`}`, `{"type":"batch","batch":"1","amount":"45.00",`+of+`}`,
		`{"type":"bank","account":"main","amount":"45.00",`+of+`}`)
	overview.follow("Deposits").comesToSay("Other open findings").says("5.00 USD").lacks("No payout or deposit is open").
		follow("Deposited").says("Deposit differs: open")
}

func TestAskingTheProviderNow(t *testing.T) {
	providers := traffic.StartProviders()
	t.Cleanup(providers.Close)
	s := newSite(t, "company_zone: Asia/Kolkata\n"+providers.Policy("rate: 200"))
	const reference = "PAY-1"
	s.send(append(doubleCharge("PAY-2"), fmt.Sprintf(`{"provider":"tilopay","reference":%q,"outcome":"failed","amount":"5.00","currency":"USD"}`, reference))...)

	support := s.signIn("support")
	inKolkata := anHourAgo.UTC().Add(5*time.Hour + 30*time.Minute).Format("2 Jan 200615:04:05")
	support.open("/search?q=PAY-2").says("Charged twice", "Time, Asia/Kolkata", inKolkata).lacks("Ask the provider now")
	s.send(event("REF-1", 5, `"operation":"refund","original_reference":"PAY-2","outcome":"sent"`))
	support.open("/findings?kind=duplicate_charge").follow("Charged twice").says("Do not refund yet").lacks("refund 1,250.50", "Refund the amount at risk")
	support.open("/search?q=PAY-3").is(http.StatusNotFound).says("does not show that nothing was charged")
	reader := s.signIn("auditor").open("/search?q=" + reference).says("Not charged").lacks("Ask the provider now")
	reader.post("/check", url.Values{"provider": {"tilopay"}, "reference": {reference}}).is(http.StatusForbidden)
	before := providers.Tilopay.TotalLookups()
	support.open("/search?q="+reference).press("Ask the provider now").says("The provider answered.", "Tieout asked the provider on request")
	if asked := providers.Tilopay.TotalLookups() - before; asked != 1 {
		t.Errorf("the provider was asked %d times, want once", asked)
	}
}
