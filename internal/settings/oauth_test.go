package settings_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
)

const clientSecret = "hunter2 &+=%/"

// identityProvider returns the settings of a client that it answers with grant. A stranger gets an echo of the request.
func identityProvider(t *testing.T, broker string, grant http.HandlerFunc) settings.Settings {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		echo, _ := httputil.DumpRequest(r, true)
		if id, secret, _ := r.BasicAuth(); id != "tieout" || secret != url.QueryEscape(clientSecret) || r.PostFormValue("grant_type") != "client_credentials" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error": "invalid_client", "error_description": %q}`, echo)
			return
		}
		grant(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return settings.Settings{
		KafkaBrokers: broker, KafkaSASLMechanism: "OAUTHBEARER", KafkaSASLUser: "tieout", KafkaSASLPassword: clientSecret, OAuthTokenURL: server.URL,
		OAuthCAFile: newFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))),
	}
}

// bearerBroker takes any token but one that says it is revoked, and shows the last message with | for its separators.
func bearerBroker(t *testing.T) (addr string, last func() string) {
	var seen atomic.Pointer[string]
	addr = brokerThatChecks(t, "OAUTHBEARER", func(message []byte) (string, error) {
		if seen.Store(new(strings.ReplaceAll(string(message), "\x01", "|"))); strings.Contains(string(message), "revoked") {
			return "", errDenied
		}
		return "", nil
	})
	return addr, func() string { return *seen.Load() }
}

func TestAGrantedTokenIsReusedUntilItNearsItsEnd(t *testing.T) {
	for expiry, wantRenewed := range map[string]bool{`, "expires_in": 3600`: false, `, "expires_in": 30`: true, ``: false} {
		broker, last := bearerBroker(t)
		var grants atomic.Int32
		s := identityProvider(t, broker, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"access_token": "%d/%s/%s"%s}`, grants.Add(1), r.PostFormValue("scope"), r.PostFormValue("audience"), expiry)
		})
		s.OAuthScopes, s.OAuthAudience, s.OAuthExtensions = "kafka, read", "brokers", "logicalCluster=lkc-1, identityPoolId=pool-1"
		cluster := clusterOf(t, s)
		testbed.Check(t, signIn(t, cluster))
		testbed.Check(t, signIn(t, cluster))

		want := fmt.Sprintf("n,,|auth=Bearer %d/kafka read/brokers|identityPoolId=pool-1|logicalCluster=lkc-1||", grants.Load())
		if renewed := grants.Load() > 1; last() != want || renewed != wantRenewed {
			t.Errorf("with %q there were %d grants, and the broker got %q", expiry, grants.Load(), last())
		}
	}
}

func TestAFailedGrantNamesTheTokenEndpointAndNoSecret(t *testing.T) {
	broker, _ := bearerBroker(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	good := identityProvider(t, broker, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case "/empty":
			fmt.Fprint(w, `{}`)
		}
	})
	closed := httptest.NewServer(nil)
	closed.Close()

	for mention, change := range map[string]func(*settings.Settings){
		`answered 401 "invalid_client"`: func(s *settings.Settings) { s.KafkaSASLPassword = "hunter3" },
		"unknown authority":             func(s *settings.Settings) { s.OAuthCAFile = "" },
		"connection refused":            func(s *settings.Settings) { s.OAuthTokenURL = closed.URL },
		"the token endpoint answered":   func(s *settings.Settings) { s.OAuthTokenURL += "/moved" },
		"check":                         func(s *settings.Settings) { s.OAuthTokenURL += "/empty" },
	} {
		s := good
		change(&s)
		wantRefusal(t, signIn(t, clusterOf(t, s)), "cannot get credentials for Kafka", mention, "TIEOUT_KAFKA_OAUTH_TOKEN_URL")
	}
}

func TestTheTokenFileIsReadAtEachSignIn(t *testing.T) {
	broker, last := bearerBroker(t)
	file := newFile(t, "")
	cluster := clusterOf(t, settings.Settings{KafkaBrokers: broker, KafkaSASLMechanism: "oauthbearer", OAuthTokenFile: file})
	for _, token := range []string{"first", "second"} {
		writeTo(t, file, token+"\n")
		if testbed.Check(t, signIn(t, cluster)); last() != "n,,|auth=Bearer "+token+"||" {
			t.Errorf("the broker got %q, want the %s token", last(), token)
		}
	}
	for content, mention := range map[string]string{"hunter2-revoked": "cannot sign in", "\n": "one token", "Bearer hunter2": "one token"} {
		writeTo(t, file, content)
		wantRefusal(t, signIn(t, cluster), mention)
	}
	testbed.Check(t, os.Remove(file))
	wantRefusal(t, signIn(t, cluster), "TIEOUT_KAFKA_OAUTH_TOKEN_FILE cannot be read")
}
