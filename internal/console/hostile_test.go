package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	markup = `"'><img id=injected src=x onerror=alert(1)></textarea><script>alert(1)</script>`
	// reversed would be drawn as gpj.exe, and take what follows with it.
	reversed, reversedShown = "\u202eexe.jpg", "[U+202E]exe.jpg"
)

var hostileReferences = []string{markup + reversed, "..", "../../sign-out?a=1&b=#c%2F", "javascript:alert(1)", strings.Repeat("W", 1000)}

// plantHostile puts such text wherever an outsider's or a colleague's can get.
func (s *site) plantHostile() {
	s.t.Helper()
	text, day := markup+reversed+strings.Repeat("w", 100), anHourAgo.AddDate(0, 0, -20).Format(time.DateOnly)
	of := fmt.Sprintf(`"provider":%q,"account":%q,"currency":"EUR"`, text, text)
	events := []string{
		fmt.Sprintf(`{"type":"statement","account":%q,"currency":"EUR","at":%q}`, text, anHourAgo.AddDate(0, 0, -30).Format(time.DateOnly)),
		fmt.Sprintf(`{"type":"batch",%s,"batch":%q,"amount":"100.00","at":%q}`, of, text, day),
		fmt.Sprintf(`{"type":"bank",%s,"description":%q,"amount":"95.00","at":%q}`, of, text, day),
		"A payload: " + text,
	}
	for i, reference := range hostileReferences {
		about := fmt.Sprintf(`%s,"reference":%q,"amount":"9.00","at":%q`, of, reference, anHourAgo.Format(time.RFC3339))
		events = append(events, fmt.Sprintf(`{%s,"outcome":"succeeded","order_id":%q,"counterparty":%q}`, about, text, text))
		for n := range 2 {
			events = append(events, fmt.Sprintf(`{%s,"status":"succeeded","provider_id":"%d%d%s}`, about, i, n, fmt.Sprintf("%q", text)[1:]))
		}
	}
	s.send(events...)
	s.await("SELECT count() FROM open_findings WHERE kind = 'missing_deposit'", "1")
	queue := s.signIn("analyst-1").open("/findings?currency=EUR")
	queue.press("Assign", "id", queue.boxes("id")[0]).press("Assign", "assignee", text, "note", text).is(http.StatusOK)
}

// crawl opens every page that links lead to, though only a few of those that filter one list.
func crawl(start page, visit func(page)) {
	seen, perPath := map[string]bool{}, map[string]int{}
	for todo := []*url.URL{start.url}; len(todo) > 0; todo = todo[1:] {
		p := start.open(todo[0].String())
		visit(p)
		for _, link := range elements(p.root, "a") {
			target := p.resolve(get(link, "href"))
			if target.Fragment = ""; target.Scheme != start.url.Scheme || target.Host != start.url.Host {
				p.t.Errorf("%s links to %s", p.url, target)
			} else if !seen[target.String()] && perPath[target.Path] < visitsTo(target.Path) {
				seen[target.String()], perPath[target.Path], todo = true, perPath[target.Path]+1, append(todo, target)
			}
		}
	}
}

func visitsTo(path string) int {
	switch {
	case path == "/payment" || path == "/findings":
		return 12
	case strings.HasPrefix(path, "/findings/"), path == "/", strings.HasSuffix(path, ".csv"):
		return 1
	}
	return 3
}

func TestHostileTextStaysTextAndEveryLinkLeadsSomewhere(t *testing.T) {
	s := newSite(t, "")
	s.plantHostile()
	var shownOn, references []string
	crawl(s.signIn("analyst-1"), func(p page) {
		if p.is(http.StatusOK); strings.HasSuffix(p.url.Path, ".csv") {
			return
		}
		p.lacks(reversed)
		for _, n := range elements(p.root) {
			_, hasStyle := attribute(n, "style")
			if get(n, "id") == "injected" || hasStyle || n.Data == "script" && n.FirstChild != nil {
				t.Errorf("%s has the element %s %v", p.url, n.Data, n.Attr)
			}
		}
		if strings.Contains(textOf(p.root), markup+reversedShown) {
			shownOn = append(shownOn, strings.Split(p.url.Path, "/")[1])
		}
		references = append(references, p.url.Query().Get("reference"))
	})
	for _, name := range []string{"", "findings", "payment", "search", "deposits", "match", "rejected", "report"} {
		if !slices.Contains(shownOn, name) {
			t.Errorf("/%s never showed the text", name)
		}
	}
	for _, reference := range hostileReferences {
		if !slices.Contains(references, reference) {
			t.Errorf("no link led to the payment %q", reference)
		}
	}
	s.signIn("auditor").open("/rejected").says("1 record", "Only resolvers see").lacks("A payload")
	s.signIn("analyst-2").open("/rejected").says("A payload")
}
