package console

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/api"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/lane"
	"github.com/tieout/tieout/reconcile"
)

func TestFiguresAreNeverRoundedIntoAnUntruth(t *testing.T) {
	for _, c := range [][2]string{
		{grouped("999.999"), "999.999"},
		{grouped("-100000"), "−100,000"},
		{grouped("12345678901234567890.1234"), "12,345,678,901,234,567,890.1234"},
		{rate(999_999, 1_000_000), "99.99%"},
		{rate(1, 1_000_000), "0.01%"},
		{rate(7, 7), "100%"},
		{rate(0, 0), "–"},
	} {
		if got, want := c[0], c[1]; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatCannotBeSeenIsSpelledOut(t *testing.T) {
	for text, want := range map[string]string{
		"PAY\u00ad-1\u200d\u3164\U000e0041\u2028\x1b":  "PAY[U+00AD]-1[U+200D][U+3164][U+E0041][U+2028][U+001B]",
		"<b title=\"\u202e\">\u202e\n</b>":             "<b title=\"\u202e\">[U+202E]\n</b>",
		"\u0645\u06cc\u200c\u0631\u0648\u0645 ❤\ufe0f": "\u0645\u06cc\u200c\u0631\u0648\u0645 ❤\ufe0f",
	} {
		if got := spellOutHidden(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

type stalled struct {
	desk.Replica
	at reconcile.Time
}

func (s stalled) StoredUntil() reconcile.Time { return s.at }

func TestAPageSaysWhenTieoutIsBehind(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	for stored, want := range map[reconcile.Time]string{
		0: "has not caught up",
		reconcile.TimeOf(now.Add(-20 * time.Minute)): "20 min behind. What has arrived since 4 Jan 2027, 11:40:00 UTC",
		reconcile.TimeOf(now.Add(-10 * time.Second)): "",
	} {
		d := &desk.Desk{Policy: &reconcile.Policy{}, Now: func() time.Time { return now }, Replica: stalled{at: stored}}
		c, w := &console{Config{Lanes: api.Lanes{Queries: &lane.Lane{Desk: d}}}, parsePages(clock{d})}, httptest.NewRecorder()
		v := c.visit(w, httptest.NewRequestWithContext(t.Context(), "GET", "/", nil))
		v.caller.Name = "analyst"
		if err := v.show("queue", queuePage{}); err != nil {
			t.Fatal(err)
		}
		if page := w.Body.String(); !strings.Contains(page, want) || strings.Contains(page, "banner warning") != (want != "") {
			t.Errorf("stored until %s, the page should say %q: %s", stored, want, page)
		}
	}
}
