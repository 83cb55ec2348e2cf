// Package call makes HTTP calls to a provider: templates, logins and limits.
package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
)

const (
	connectTimeout             = 10 * time.Second
	maxAnswerBytes             = 16 << 20
	defaultPause, longestPause = time.Second, 15 * time.Minute
)

// Settings describe one account's access to a provider.
type Settings struct {
	URL string
	// Login, if set, gets the {token} of other requests.
	Login *Login
	// Sign, if set, adds to each request's headers just before it is sent.
	Sign func(header http.Header, body []byte)
	// Secrets are kept out of errors, should the provider echo one.
	Secrets []string
}

// API calls one provider account.
type API struct {
	settings Settings
	http     *http.Client
	// session holds the one session, so that taking it is also the right to log in.
	session chan session
}

// New returns an API that logs in when it is first used.
func New(settings Settings) *API {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 256
	transport.DialContext = (&net.Dialer{Timeout: connectTimeout}).DialContext
	a := &API{settings: settings, session: make(chan session, 1), http: &http.Client{
		Transport: transport,
		// A redirect would carry the credentials elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	a.session <- session{}
	return a
}

// Answer is a provider's reply, with a status below 500.
type Answer struct {
	Status int
	// Body is nil if it is not JSON.
	Body mapping.Value

	secrets decode.Secrets
}

// OK reports whether the status is 2xx and the body is JSON.
func (a Answer) OK() bool { return a.Status/100 == 2 && a.Body != nil }

// Scope lets expressions read the body and $http_status.
func (a Answer) Scope() mapping.Scope {
	scope := mapping.NewScope(a.Body)
	scope.Set("$http_status", a.Status)
	return scope
}

// Refusal describes the answer as an error, in the provider's words but without secrets or card numbers.
func (a Answer) Refusal() error {
	at := func(path ...string) string { return mapping.TextAt(a.Body, path...) }
	words := cmp.Or(at("error"), at("error", "message"), at("description"), at("message"), at("result"))
	err := fmt.Errorf("HTTP %d: %q", a.Status, decode.Excerpt(a.Redact(words), 200))
	if a.Body == nil {
		err = fmt.Errorf("HTTP %d, and the answer is not JSON", a.Status)
	}
	if Unauthorised(a) || a.Status == http.StatusForbidden || blamesCredentials.MatchString(words) {
		return credentialsError{err}
	}
	return RefusalError{err, a.Status}
}

// RefusalError means that the provider turned a request down, and did not blame the credentials.
type RefusalError struct {
	error
	Status int
}

// Tilopay, for one, refuses credentials with HTTP 200.
var blamesCredentials = regexp.MustCompile(`(?i)unauthori[sz]ed|invalid[ _](api )?(key|client|credentials)`)

type credentialsError struct{ error }

// Failure is the metrics' word for an error: refused if the provider turned the credentials down, else error.
func Failure(err error) string {
	if _, refused := errors.AsType[credentialsError](err); refused {
		return "refused"
	}
	return "error"
}

// Redact takes the credentials out of a text that may quote the answer.
func (a Answer) Redact(text string) string { return a.secrets.Hide(text) }

// RedactError is Redact for an error, which may be nil.
func (a Answer) RedactError(err error) error { return a.secrets.HideIn(err) }

// SlowDownError means that the provider asked for a pause.
type SlowDownError struct {
	Status int
	For    time.Duration
}

func (e SlowDownError) Error() string {
	return fmt.Sprintf("HTTP %d: asked to wait %s", e.Status, e.For)
}

// Unauthorised is the usual sign that a token has expired.
func Unauthorised(a Answer) bool { return a.Status == http.StatusUnauthorized }

// Do sends a request. If refused says so of the answer to a token that had
// worked before, it logs in again and tries once more.
func (a *API) Do(ctx context.Context, request Request, values Values, refused func(Answer) bool) (Answer, error) {
	if a.settings.Login == nil {
		return a.send(ctx, request, values)
	}
	values = maps.Clone(values)
	for retired := ""; ; retired = values["token"] {
		token, isNew, err := a.token(ctx, retired)
		if err != nil {
			return Answer{}, fmt.Errorf("login: %w", err)
		}
		values["token"] = token
		answer, err := a.send(ctx, request, values)
		if err != nil || isNew || retired != "" || !refused(answer) {
			return answer, err
		}
	}
}

func (a *API) send(ctx context.Context, template Request, values Values) (Answer, error) {
	secrets := append(decode.Secrets{values["token"]}, a.settings.Secrets...)
	request, body, err := template.build(ctx, a.settings.URL, values)
	if err != nil {
		return Answer{}, withoutURL(err)
	}
	if a.settings.Sign != nil {
		a.settings.Sign(request.Header, body)
	}
	response, err := a.http.Do(request)
	if err != nil {
		return Answer{}, secrets.HideIn(withoutURL(err)) // it quotes an answer that is not HTTP
	}
	defer response.Body.Close() //nolint:errcheck // it has been read

	content, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	switch status, wait := response.StatusCode, response.Header.Get("Retry-After"); {
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError && wait != "":
		return Answer{}, SlowDownError{status, retryAfter(wait)}
	case status >= http.StatusInternalServerError:
		return Answer{}, fmt.Errorf("HTTP %d", status)
	case len(content) > maxAnswerBytes:
		return Answer{}, fmt.Errorf("the answer is over %d MiB", maxAnswerBytes>>20)
	case err != nil:
		return Answer{}, secrets.HideIn(err)
	}
	answer := Answer{Status: response.StatusCode, secrets: secrets}
	if answer.Body, err = mapping.ParseJSON(content); errors.Is(err, mapping.ErrTooManyValues) {
		return Answer{}, fmt.Errorf("the answer is too large: %w", mapping.ErrTooManyValues)
	}
	return answer, nil
}

// withoutURL drops the address from an error, since its query may hold a key.
func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

func retryAfter(header string) time.Duration {
	pause := defaultPause
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		pause = time.Duration(seconds) * time.Second
	} else if until, err := http.ParseTime(header); err == nil {
		pause = time.Until(until)
	}
	return min(pause, longestPause)
}
