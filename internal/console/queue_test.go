package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestWorkingThroughTheQueue(t *testing.T) {
	s := newSite(t, "")
	var events []string
	for n := range 53 {
		events = append(events, doubleCharge(fmt.Sprintf("PAY-%02d", n))...)
	}
	s.send(events...)
	s.stranger().open("/findings").press("Sign in", "token", "wrong").is(http.StatusUnauthorized).says("That token is not known.")
	queue := s.signIn("analyst-1").open("/findings").says("53 findings", "66,276.50 USD", "1–50 of 53")
	queue.follow("Next").says("51–53 of 53")
	queue.open("/findings?page=9").says("51–53 of 53")

	// The filter is in the address, and a wrong one can be put right.
	filtered := queue.press("Filter", "text", "PAY-0", "severity", "critical").says("10 findings", "12,505.00 USD")
	if got, want := filtered.url.RawQuery, "severity=critical&text=PAY-0"; got != want {
		t.Errorf("got the query %s, want %s", got, want)
	}
	filtered.press("Filter", "min_amount", "5").is(http.StatusBadRequest).says("give one currency").follow("At least: 5").says("10 findings")
	if rows := strings.Count(textOf(filtered.follow("Export CSV").root), ",duplicate_charge,acme,,payment,PAY-"); rows != 10 {
		t.Errorf("the export has %d rows, want the filter's 10", rows)
	}
	filtered.press("Filter", "provider", "other").says("No findings meet this filter")

	// One at a time: resolving leads on to the next, and a change since the page was drawn is refused.
	ids := filtered.boxes("id")
	referenceOf := func(id string) string { return s.rows("SELECT reference FROM findings WHERE id = '" + id + "'")[0] }
	second := filtered.follow("Charged twice").says("1 of 10").press("Resolve", "reason", "refunded", "note", "Ticket 812").
		says("Resolved "+referenceOf(ids[0]), "1 of 9", referenceOf(ids[1]))
	second.press("Resolve", "reason", "written_off").is(http.StatusBadRequest).says("needs a note")
	s.send(charge(referenceOf(ids[1]), 3))
	again := second.press("Resolve", "reason", "booked", "note", "A long explanation").is(http.StatusConflict).says("have changed", "2,501.00 USD")
	s.want("SELECT author, via, reason, note FROM decisions", "analyst-1 token refunded Ticket 812")
	again.press("Resolve").follow("View it").says("resolved it as Booked", "A long explanation").press("Reopen").says("Reopened")

	// What was refunded already is not asked for again.
	s.send(charge(referenceOf(ids[0]), 3))
	reopened := queue.open("/findings/"+ids[0]).says("resolved this as Refunded, at 1,250.50 USD", "refund the rest").lacks("refund 2,501.00", "Refund the amount at risk")
	reopened.press("Resolve", "reason", "refunded").lacks("refund the rest")

	// A finding that leaves the queue by being taken still leads on.
	taken := queue.open("/findings/"+ids[5]+"?queue="+url.QueryEscape("assignee=nobody&text=PAY-0")).press("Assign", "assignee", "analyst-2").says("Not in this list now")
	taken.follow("Next").says(referenceOf(ids[6]))
	queue.open("/").follow("53").says("53 findings", "Newer than")

	// Many at a time: nothing is recorded but what the preview showed.
	filtered.press("Resolve").is(http.StatusBadRequest).says("Nothing is selected")
	filtered.press("Assign", "id", ids[2], "id", ids[3]).says("2,501.00 USD").press("Assign 2 findings").says("Assigned 2 findings").
		press("Filter", "assignee", "me").says("2 findings")
	preview := queue.press("Resolve", "all", "yes").says("first 50 of 52")
	s.send(doubleCharge("PAY-99")...)
	preview = preview.press("Resolve 52 findings", "reason", "test", "note", "Load test").is(http.StatusConflict)
	s.want("SELECT count() FROM open_findings", "53")

	// A reader is offered nothing, and can do nothing.
	reader := s.signIn("auditor").open("/findings").says("53 findings").lacks("Resolve…", "Assign…")
	reader.follow("Charged twice").lacks("Reason", "Comment")
	reader.post("/decide", url.Values{"verb": {"resolve"}, "reason": {"test"}, "id": {ids[2]}}).is(http.StatusForbidden)

	preview.press("Resolve 53 findings").says("Resolved 53 findings", "Nothing is open")
	s.want("SELECT count() FROM findings WHERE reason = 'test' AND note = 'Load test'", "53")

	// Nothing can reopen a finding that has cleared, so that is not offered.
	s.send(event("PAY-99", 5, `"status":"reversed","provider_id":"ch_PAY-99_2"`))
	queue.open("/findings?status=cleared").lacks("Resolve…", "Reopen…").follow("Charged twice").says("Cleared by later events").lacks("Reopen")
	queue.open("/findings/nonsense").is(http.StatusNotFound)
	queue.press("Sign out").open("/findings").says("Access token")
}
