//go:build browser

package console_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tieout/tieout/internal/testbed"
)

// browser is Chromium, watched for whatever a page should never cause.
type browser struct {
	t   *testing.T
	ctx context.Context

	mu       sync.Mutex
	mishaps  []string
	requests int
}

func newBrowser(t *testing.T, origin string) *browser {
	path, err := exec.LookPath("chromium")
	testbed.Check(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	// The usual options turn background networking off, and the sandbox too for root alone.
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-back-forward-cache", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	b := &browser{t: t, ctx: ctx}
	testbed.Check(t, chromedp.Listen(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if b.requests++; !strings.HasPrefix(e.Request.URL, origin+"/") && !strings.HasPrefix(e.Request.URL, "data:") {
				b.mishaps = append(b.mishaps, "a request to "+e.Request.URL)
			}
		case *log.EventEntryAdded: // such as a breach of the content security policy
			if e.Entry.Level == log.EntryLevelError {
				b.mishaps = append(b.mishaps, e.Entry.Text+" "+e.Entry.URL)
			}
		case *runtime.EventExceptionThrown:
			b.mishaps = append(b.mishaps, fmt.Sprint("an exception: ", e.ExceptionDetails.Exception.Description))
		case *cdppage.EventJavascriptDialogOpening:
			b.mishaps = append(b.mishaps, "a dialog: "+e.Message)
		}
	}))
	return b
}

func (b *browser) takeMishaps() (mishaps []string, requests int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	mishaps, b.mishaps = b.mishaps, nil
	return mishaps, b.requests
}

func (b *browser) load(status int64, action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, action)
	testbed.Check(b.t, err)
	if response.Status != status {
		b.t.Fatalf("%s: got status %d, want %d", response.URL, response.Status, status)
	}
}

// typing gives each letter with its key's going down, as a keyboard does, so that a page which takes the key stops the letter.
func typing(keys string, held ...kb.Modifier) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		for _, key := range keys {
			events := kb.Encode(key)
			down, up := events[0], events[len(events)-1]
			down.Text = events[1].Text
			for _, modifier := range held {
				down.Modifiers |= int64(modifier)
			}
			for _, event := range []*input.DispatchKeyEventParams{down, up} {
				if _, err := cdp.Call(ctx, target, input.DispatchKeyEvent, *event); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (b *browser) keys(keys string) {
	b.t.Helper()
	testbed.Check(b.t, chromedp.Do(b.ctx, typing(keys)))
}

// leaveBy types keys of which the last leads to another page.
func (b *browser) leaveBy(keys string, held ...kb.Modifier) {
	b.t.Helper()
	b.load(http.StatusOK, typing(keys, held...))
}

func value[T any](b *browser, expression string) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	testbed.Check(b.t, err)
	return result
}

func (b *browser) shows(selector string, texts ...string) {
	b.t.Helper()
	shown := value[string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText).join(" ").replace(/\s+/g, " ")`, selector))
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.t.Fatalf("%s does not show %q: %s", selector, text, shown)
		}
	}
}

func (b *browser) awaitAutofocus() {
	b.t.Helper()
	testbed.Await(b.t, "the focus", func() bool { return value[bool](b, "document.activeElement.autofocus") })
}

func TestInChromium(t *testing.T) {
	s := newSite(t, "")
	s.send(append(doubleCharge("PAY-1"), event("PAY-2", 0, `"outcome":"succeeded"`), charge("PAY-2", 1))...)
	s.plantHostile()
	id := s.rows("SELECT id FROM open_findings WHERE assignee != ''")[0]
	b := newBrowser(t, s.url)

	t.Log("A double charge is found, read and resolved, by keyboard alone.")
	b.load(http.StatusOK, chromedp.Navigate(s.url))
	b.awaitAutofocus()
	b.leaveBy(tokenOf("analyst-2") + kb.Enter)
	b.shows(".risk", "1,250.50 USD")
	b.keys("?")
	b.shows(":popover-open", "Select the row")
	b.keys(kb.Escape)
	b.leaveBy("gf")
	b.leaveBy("fPAY-" + kb.Enter)
	b.shows(".strip", "1 finding")
	b.leaveBy("j" + kb.Enter)
	b.shows("h1", "Charged twice: refund 1,250.50 USD")
	b.shows(".side-books", "We booked it as paid")
	b.shows(".side-provider.evidence", "ch_PAY-1_1", "ch_PAY-1_2", "Topic "+s.Names.Feed)
	b.shows(".advice", "Do not retry")
	b.keys("r2" + kb.Tab + "Refunded just now, ticket 812")
	b.leaveBy(kb.Enter, kb.ModifierCtrl)
	b.shows("[role=status]", "Resolved PAY-1")
	s.want("SELECT status, reason, note, resolved_by FROM findings WHERE reference = 'PAY-1'", "resolved refunded Refunded just now, ticket 812 analyst-2")
	s.want("SELECT author, via FROM decisions WHERE verb = 'resolve'", "analyst-2 token")
	b.leaveBy("/ch_PAY-2_1" + kb.Enter)
	b.shows("h1", "Charged once")

	t.Log("Rows are selected by keyboard.")
	b.leaveBy("gf")
	b.keys("jxjjx")
	b.shows("[data-selected]", "2 selected")
	b.leaveBy("c")
	b.shows("h1", "Comment on 2 findings")
	preview := value[string](b, "location.pathname + location.search")

	t.Log("Going back, a tick stays with its finding, and not with its place in the list.")
	picked, err := url.Parse(preview)
	testbed.Check(t, err)
	gone, kept := picked.Query()["id"][0], picked.Query()["id"][1]
	s.signIn("analyst-1").open("/findings/"+gone).press("Resolve", "reason", "timing").is(http.StatusOK)
	value[bool](b, `history.back(); true`)
	testbed.Await(t, "the list", func() bool {
		isBack, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`/\d selected/.test(document.querySelector("[data-selected]")?.innerText)`))
		return isBack
	})
	if ticked := value[string](b, `[...document.querySelectorAll("[name=id]:checked")].map(box => box.value).join()`); ticked != kept {
		t.Errorf("%s are ticked, want only %s", ticked, kept)
	}
	s.signIn("analyst-1").open("/findings/" + gone).press("Reopen").is(http.StatusOK)

	b.leaveBy("a")
	b.awaitAutofocus()
	b.keys("treasury")
	b.leaveBy(kb.Enter)
	b.shows("[role=status]", "to treasury.")

	t.Log("Hostile text stays text on every page, and makes none wider than its window.")
	long := url.QueryEscape(hostileReferences[len(hostileReferences)-1])
	toSee := []string{
		preview, "/", "/findings?reference=" + long, "/findings/" + id, "/search?q=" + long,
		"/deposits", get(s.signIn("analyst-1").open("/deposits").first("a", "Match…"), "href"), "/rejected", "/report?period=" + time.Now().UTC().Format(time.DateOnly),
	}
	for _, address := range toSee {
		b.load(http.StatusOK, chromedp.Navigate(s.url+address))
		value[bool](b, `document.querySelectorAll("details").forEach(d => d.open = true); true`)
		if value[bool](b, `Boolean(document.getElementById("injected")) || document.body.textContent.includes("\u202e")`) {
			t.Errorf("%s has markup or a control from an event", address)
		}
		b.shows("main", markup)
		for _, width := range []int64{1280, 390} {
			testbed.Check(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 800)))
			if got := value[int64](b, "document.documentElement.scrollWidth"); got > width {
				t.Errorf("%s is %d pixels wide in a window of %d", address, got, width)
			}
		}
	}
	if mishaps, requests := b.takeMishaps(); len(mishaps) > 0 || requests < len(toSee) {
		t.Errorf("%d requests were seen, and: %q", requests, mishaps)
	}

	t.Log("The policy is in force, and a breach of it would have been seen.")
	if value[bool](b, `document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = true"})); Boolean(window.ran)`) {
		t.Error("an inline script ran")
	}
	testbed.Await(t, "the browser's complaint", func() bool {
		mishaps, _ := b.takeMishaps()
		return strings.Contains(fmt.Sprint(mishaps), "Content Security Policy")
	})

	t.Log("Another origin's form is refused, though the browser sends the session with it.")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method="post" action="%s/decide"><input name="verb" value="resolve"><input name="reason" value="test"><input name="id" value="%s"><button>Go</button></form>`, s.url, id)
	}))
	defer other.Close()
	b.load(http.StatusOK, chromedp.Navigate(other.URL))
	b.load(http.StatusForbidden, chromedp.Click(chromedp.CSS("button")))
	b.shows("body", "another site")
	s.want("SELECT count() FROM decisions WHERE reason = 'test'", "0")
}
