package console_test

import (
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/tieout/tieout/internal/testbed"
)

// page is what a browser with no script would show.
type page struct {
	t      *testing.T
	client *http.Client
	url    *url.URL
	status int
	root   *html.Node
}

func (s *site) stranger() page {
	jar, _ := cookiejar.New(nil)
	home, _ := url.Parse(s.url)
	return page{t: s.t, client: &http.Client{Jar: jar}, url: home}
}

func (s *site) signIn(name string) page {
	s.t.Helper()
	return s.stranger().open("/").press("Sign in", "token", tokenOf(name)).is(http.StatusOK)
}

func (p page) resolve(address string) *url.URL {
	p.t.Helper()
	target, err := p.url.Parse(address)
	testbed.Check(p.t, err)
	return target
}

func (p page) open(address string) page {
	p.t.Helper()
	return p.load(p.client.Get(p.resolve(address).String()))
}

func (p page) post(address string, form url.Values) page {
	p.t.Helper()
	return p.load(p.client.PostForm(p.resolve(address).String(), form))
}

func (p page) load(response *http.Response, err error) page {
	p.t.Helper()
	testbed.Check(p.t, err)
	defer response.Body.Close() //nolint:errcheck // it is only read
	p.url, p.status = response.Request.URL, response.StatusCode
	p.root, err = html.Parse(response.Body)
	testbed.Check(p.t, err)
	return p
}

func elements(within *html.Node, tags ...string) (found []*html.Node) {
	for n := range within.Descendants() {
		if n.Type == html.ElementNode && (tags == nil || slices.Contains(tags, n.Data)) {
			found = append(found, n)
		}
	}
	return found
}

func attribute(n *html.Node, name string) (value string, has bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func get(n *html.Node, name string) string {
	value, _ := attribute(n, name)
	return value
}

func textOf(within *html.Node) string {
	var text strings.Builder
	for n := range within.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		} else if n.Data == "td" || n.Data == "th" || n.Data == "dd" || n.Data == "li" {
			text.WriteString(" ")
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func (p page) first(tag, saying string) *html.Node {
	p.t.Helper()
	for _, n := range elements(p.root, tag) {
		if strings.HasPrefix(textOf(n), saying) {
			return n
		}
	}
	p.t.Fatalf("%s has no %s that says %q: %s", p.url, tag, saying, textOf(p.root))
	return nil
}

func (p page) follow(saying string) page {
	p.t.Helper()
	return p.open(get(p.first("a", saying), "href"))
}

// press sends a button's form. Each name and value that follows fills in a field, or ticks a box.
func (p page) press(saying string, filled ...string) page {
	p.t.Helper()
	button := p.first("button", saying)
	form := button
	for form.Data != "form" {
		form = form.Parent
	}
	wanted, sent := url.Values{}, url.Values{}
	for pair := range slices.Chunk(filled, 2) {
		wanted.Add(pair[0], pair[1])
	}
	for _, field := range append(elements(form, "input", "textarea", "select"), button) {
		name, value := get(field, "name"), cmp.Or(get(field, "value"), chosenIn(field))
		_, isTicked := attribute(field, "checked")
		switch kind := get(field, "type"); {
		case name == "":
		case kind == "checkbox" || kind == "radio":
			if slices.Contains(wanted[name], value) || isTicked && !wanted.Has(name) {
				sent.Add(name, value)
			}
		case kind != "hidden" && wanted.Has(name):
			sent.Add(name, wanted.Get(name))
		default:
			sent.Add(name, value)
		}
	}
	for name, values := range wanted {
		if len(sent[name]) != len(values) {
			p.t.Fatalf("the form of %q on %s cannot take %s=%q", saying, p.url, name, values)
		}
	}
	if get(form, "method") == "post" {
		return p.post(get(form, "action"), sent)
	}
	return p.open(get(form, "action") + "?" + sent.Encode())
}

func chosenIn(field *html.Node) string {
	for _, option := range elements(field, "option") {
		if _, isChosen := attribute(option, "selected"); isChosen {
			return get(option, "value")
		}
	}
	if field.Data == "textarea" {
		return textOf(field)
	}
	return ""
}

func (p page) is(status int) page {
	p.t.Helper()
	if p.status != status {
		p.t.Fatalf("%s: got status %d, want %d: %s", p.url, p.status, status, textOf(p.root))
	}
	return p
}

func (p page) says(texts ...string) page {
	p.t.Helper()
	for _, text := range texts {
		if all := textOf(p.root); !strings.Contains(all, text) {
			p.t.Errorf("%s does not say %q: %s", p.url, text, all)
		}
	}
	return p
}

// comesToSay loads a page again until it has what the service works out in the background.
func (p page) comesToSay(text string) page {
	p.t.Helper()
	testbed.Await(p.t, text, func() bool {
		if strings.Contains(textOf(p.root), text) {
			return true
		}
		p = p.open(p.url.String()).is(http.StatusOK)
		return false
	})
	return p
}

func (p page) lacks(texts ...string) page {
	p.t.Helper()
	for _, text := range texts {
		if all := textOf(p.root); strings.Contains(all, text) {
			p.t.Errorf("%s says %q: %s", p.url, text, all)
		}
	}
	return p
}

// boxes returns the values of a page's boxes with a name.
func (p page) boxes(name string) (values []string) {
	for _, input := range elements(p.root, "input") {
		if get(input, "type") == "checkbox" && get(input, "name") == name {
			values = append(values, get(input, "value"))
		}
	}
	return values
}
