package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/api"
	"github.com/tieout/tieout/internal/desk"
)

func TestTheClientTakesNothingElseForAnAnswer(t *testing.T) {
	const token = "a-token-that-must-not-show"
	for mention, answer := range map[string]http.HandlerFunc{
		"answered 200, and not as Tieout": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"answered 302":                    func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) },
		"check TIEOUT_API_TOKEN": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprintf(`{"error":%q}`, r.Header.Get("Authorization")), http.StatusUnauthorized)
		},
		"cut short": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/x-ndjson")
			fmt.Fprintln(w, `{"id":"1"}`)
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		},
	} {
		server := httptest.NewServer(answer)
		err := api.NewClient(server.URL, token, nil).EachFinding(t.Context(), desk.Query{}, func(desk.Finding) error { return nil })
		if server.Close(); err == nil || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want %q", err, mention)
		}
	}
}
