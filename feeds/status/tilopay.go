package status

import (
	"context"
	"net/http"
	"strings"

	"github.com/tieout/tieout/feeds/call"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/reconcile"
)

// TilopaySettings name one Tilopay merchant account.
type TilopaySettings struct {
	URL, User, Password, Key string
	// TestMode believes rows that Tilopay marks as tests, in which no money moved.
	TestMode bool
}

// Tilopay looks payments up with Tilopay's consult call.
type Tilopay struct {
	api      *call.API
	consult  call.Request
	testMode bool
}

// NewTilopay returns a client that logs in when it is first used.
func NewTilopay(s TilopaySettings) *Tilopay {
	login := call.Request{Path: "/api/v1/login", Body: map[string]any{"apiuser": s.User, "password": s.Password}}
	return &Tilopay{
		api: call.New(call.Settings{URL: s.URL, Login: call.NewLogin(login), Secrets: []string{s.Password, s.Key, s.User}}),
		consult: call.Request{
			Path: "/api/v1/consult", Headers: map[string]string{"Authorization": "bearer {token}"},
			Body: map[string]any{"key": s.Key, "orderNumber": "{reference}"},
		},
		testMode: s.TestMode,
	}
}

// Lookup implements Client.
func (t *Tilopay) Lookup(ctx context.Context, q Question) ([]reconcile.Fact, error) {
	// How Tilopay refuses an expired token is not published, so any error retires the token.
	answer, err := t.api.Do(ctx, t.consult, call.Values{"reference": q.Reference}, isTilopayError)
	if err != nil {
		return nil, err
	}
	if isTilopayError(answer) {
		return nil, answer.Refusal()
	}
	statuses, err := readTilopayRows(mapping.Member(answer.Body, "response").([]mapping.Value), q.Reference, t.testMode)
	return statuses, answer.RedactError(err)
}

// isTilopayError sees through errors that come with HTTP 200. An answer with no
// rows will be read as "not charged", so that must be said in just the known way.
func isTilopayError(a call.Answer) bool {
	rows, hasRows := mapping.Member(a.Body, "response").([]mapping.Value)
	if !hasRows || mapping.TextAt(a.Body, "error") != "" {
		return true
	}
	served := a.Status == http.StatusOK && mapping.TextAt(a.Body, "type") == "200"
	switch message := strings.ToLower(mapping.TextAt(a.Body, "message")); {
	case len(rows) > 0, message == "", message == "success":
		return !served
	case message == "does not exist":
		return !served && a.Status != http.StatusNotFound
	}
	return true
}
