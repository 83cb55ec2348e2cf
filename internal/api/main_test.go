package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/tieout/tieout/internal/api"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
)

var servers testbed.Servers

func TestMain(m *testing.M) { os.Exit(servers.Run(m)) }

// site is a running service, behind a proxy that holds every answer to the OpenAPI file.
type site struct {
	testbed.Deployment
	*service.Service
	t    *testing.T
	url  string
	file *openapi3.T
	// succeeded has the ids of the operations that have.
	succeeded sync.Map
}

func tokenOf(role string) string { return role + strings.Repeat("0", 24) }

func newSite(t *testing.T, policy string) *site {
	t.Helper()
	t.Parallel()
	s := &site{Deployment: testbed.NewDeployment(servers.KafkaAddr, servers.NewDSN()), t: t}
	testbed.Check(t, s.CreateInputs(t.Context(), 1, 1))
	settings := s.Settings()
	for _, role := range []string{"reader", "checker", "resolver"} {
		settings.AccessTokens += fmt.Sprintf("a-%s:%[1]s:%s,", role, tokenOf(role))
	}
	s.Service, _ = testbed.RunService(t, settings, policy, 0)

	var err error
	s.file, err = openapi3.NewLoader().LoadFromFile("openapi.yaml")
	testbed.Check(t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "http", s.Addr(), r.In.URL.RawQuery
			sent, _ := io.ReadAll(r.In.Body)
			r.Out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(sent)), nil }
			if len(sent) > 0 {
				r.Out.Body, _ = r.Out.GetBody()
			}
		},
		ModifyResponse: func(r *http.Response) error {
			if err := s.validate(r); err != nil {
				t.Errorf("%s %s gave %d, against the OpenAPI file: %v", r.Request.Method, r.Request.URL, r.StatusCode, err)
			}
			return nil
		},
	})
	t.Cleanup(proxy.Close)
	s.url = proxy.URL
	return s
}

func (s *site) operationFor(r *http.Request) *openapi3.Operation {
	for path, item := range s.file.Paths.Map() {
		pattern := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.Replace(path, "{reference}", ".*", 1), "[^/]+")
		if operation := item.GetOperation(r.Method); operation != nil && regexp.MustCompile("(?s)^"+pattern+"$").MatchString(r.URL.Path) {
			return operation
		}
	}
	return nil
}

func (s *site) validate(r *http.Response) error {
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	operation := s.operationFor(r.Request)
	switch {
	case err != nil:
		return err
	case operation == nil && r.StatusCode >= http.StatusBadRequest:
		return fits(s.file.Components.Schemas["Problem"], body)
	case operation == nil || operation.Responses.Status(r.StatusCode) == nil:
		return fmt.Errorf("it has no such answer: %s", body)
	}
	media := operation.Responses.Status(r.StatusCode).Value.Content[r.Header.Get("Content-Type")]
	if media == nil {
		return fmt.Errorf("it has no %s there", r.Header.Get("Content-Type"))
	}
	for line := range bytes.Lines(body) {
		if err == nil && media.Schema != nil {
			err = fits(media.Schema, line)
		}
	}
	if err != nil || r.StatusCode != http.StatusOK {
		return err
	}
	s.succeeded.Store(operation.OperationID, true)
	for name := range r.Request.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("it has no parameter %s", name)
		}
	}
	if operation.RequestBody == nil {
		return nil
	}
	sent, _ := r.Request.GetBody()
	body, _ = io.ReadAll(sent)
	return fits(operation.RequestBody.Value.Content["application/json"].Schema, body)
}

func fits(schema *openapi3.SchemaRef, text []byte) error {
	var value map[string]any
	if err := json.Unmarshal(text, &value); err != nil {
		return err
	}
	return schema.Value.VisitJSON(value, openapi3.EnableFormatValidation())
}

func (s *site) as(role string) *api.Client { return api.NewClient(s.url, tokenOf(role), nil) }

type reply struct {
	t       *testing.T
	request string
	status  int
	body    string
}

// do takes a method and a path, which it sends as it is. A body is JSON, unless a media type follows it.
func (s *site) do(role, request string, body ...string) reply {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(append(body, "")[0]))
	testbed.Check(s.t, err)
	r.Header.Set("Authorization", "Bearer "+tokenOf(role))
	if len(body) > 0 {
		r.Header.Set("Content-Type", append(body, "application/json")[1])
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	testbed.Check(s.t, err)
	defer response.Body.Close() //nolint:errcheck // it was only read
	content, err := io.ReadAll(response.Body)
	testbed.Check(s.t, err)
	return reply{s.t, request, response.StatusCode, string(content)}
}

func (r reply) want(status int, mentions ...string) {
	r.t.Helper()
	for _, mention := range append(mentions, "") {
		if r.status != status || !strings.Contains(r.body, mention) {
			r.t.Errorf("%s gave %d %.1000s, want %d and %s", r.request, r.status, r.body, status, mention)
			return
		}
	}
}

func paymentPath(provider, reference string) string {
	return "/v1/payments/" + provider + "/" + url.PathEscape(reference)
}

// send returns once the events are judged.
func (s *site) send(events ...string) {
	s.t.Helper()
	s.Produce(s.t, s.Names.Feed, events...)
	_, err := traffic.AwaitRest(s.t.Context(), 0, s.Addr())
	testbed.Check(s.t, err)
}

func event(provider, reference, says string) string {
	quoted, _ := json.Marshal(reference)
	return fmt.Sprintf(`{"provider":%q,"reference":%s,"at":%q,"amount":"40.00","currency":"USD",%s}`, provider, quoted, time.Now().Add(-time.Hour).Format(time.RFC3339), says)
}

func doubleCharge(reference string) []string {
	charge := func(n int) string {
		return event("acme", reference, fmt.Sprintf(`"status":"succeeded","provider_id":"%d-%x"`, n, reference))
	}
	return []string{event("acme", reference, `"outcome":"succeeded"`), charge(1), charge(2)}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		testbed.Check(t, err)
		return value
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}
