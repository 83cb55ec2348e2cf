package access_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
)

const (
	readerSecret, resolverSecret = "reader-0123456789abcdefgh", "resolver-0123456789abcdef"
	someTokens                   = "support:reader:" + readerSecret + ", finance@example.com:resolver:" + resolverSecret
)

// site is a guard before pages that say who is asking.
type site struct {
	t    *testing.T
	url  string
	log  string
	late atomic.Int64

	handler atomic.Pointer[http.ServeMux]
}

func newSite(t *testing.T) *site {
	s := &site{t: t, log: filepath.Join(t.TempDir(), "log")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.handler.Load().ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// run puts another replica at the site's address.
func (s *site) run(given settings.Settings, localUser string) *site {
	s.t.Helper()
	file, err := os.OpenFile(s.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	testbed.Check(s.t, err)
	s.t.Cleanup(func() { _ = file.Close() })
	config, err := given.Access(slog.New(slog.NewTextHandler(file, nil)))
	testbed.Check(s.t, err)
	config.LocalUser, config.Now = localUser, func() time.Time { return time.Now().Add(time.Duration(s.late.Load())) }

	guard, mux := access.New(config), http.NewServeMux()
	who := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, access.From(r.Context())) })
	mux.Handle("/v1/", guard.API(who, func(w http.ResponseWriter, _ *http.Request, status int, message string) {
		http.Error(w, message, status)
	}))
	mux.Handle("/metrics", guard.Unpublished(who))
	mux.Handle("/", guard.Console(who, func(w http.ResponseWriter, _ *http.Request, page access.SignIn) {
		w.WriteHeader(page.Status)
		fmt.Fprintf(w, "sign in: %+v", page)
	}))
	s.handler.Store(mux)
	return s
}

func (s *site) logged() string {
	content, _ := os.ReadFile(s.log)
	return string(content)
}

// browser keeps cookies, and follows no redirect by itself.
type browser struct {
	*site
	http.Client
}

func (s *site) browser() *browser {
	jar, _ := cookiejar.New(nil)
	return &browser{s, http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

type reply struct {
	t *testing.T
	*http.Response
	body string
}

// send takes a path of the site or a whole address, and headers as "Name: value".
func (b *browser) send(method, address string, form url.Values, headers ...string) reply {
	b.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = b.url + address
	}
	request, err := http.NewRequestWithContext(b.t.Context(), method, address, strings.NewReader(form.Encode()))
	testbed.Check(b.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			request.Host = value
		} else {
			request.Header.Set(name, value)
		}
	}
	response, err := b.Do(request)
	testbed.Check(b.t, err)
	defer response.Body.Close() //nolint:errcheck // it was only read
	body, err := io.ReadAll(response.Body)
	testbed.Check(b.t, err)
	return reply{b.t, response, string(body)}
}

func (b *browser) get(address string, headers ...string) reply {
	b.t.Helper()
	return b.send(http.MethodGet, address, nil, headers...)
}

func (b *browser) signIn(secret, next string, headers ...string) reply {
	b.t.Helper()
	return b.send(http.MethodPost, access.SignInPath, url.Values{"token": {secret}, "next": {next}}, headers...)
}

func (r reply) want(status int, mention string) reply {
	r.t.Helper()
	if r.StatusCode != status || !strings.Contains(r.body, mention) {
		r.t.Errorf("%s %s gave %d %q, want %d and %q", r.Request.Method, r.Request.URL.Path, r.StatusCode, r.body, status, mention)
	}
	return r
}

func (r reply) location() string { return r.Header.Get("Location") }

func (r reply) wantLedTo(path string) {
	r.t.Helper()
	if r.StatusCode != http.StatusSeeOther || r.location() != path {
		r.t.Errorf("%s gave %d to %q, want to be led to %q: %s", r.Request.URL.Path, r.StatusCode, r.location(), path, r.body)
	}
}

func bearer(secret string) string { return "Authorization: Bearer " + secret }
