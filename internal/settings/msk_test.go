package settings_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
)

// The test's AWS gives each key id this secret, and this session token if the key is temporary.
func secretOf(id string) string { return "hunter2-" + id }
func tokenOf(id string) string  { return "hunter2/session+" + id }

// signatureOf signs a request to connect, as the README of AWS's aws-msk-iam-auth describes.
func signatureOf(fields map[string]string, id, scope string) string {
	query := url.Values{"Action": {"kafka-cluster:Connect"}}
	for _, name := range []string{"Algorithm", "Credential", "Date", "Expires", "Security-Token", "SignedHeaders"} {
		if value := fields["x-amz-"+strings.ToLower(name)]; value != "" {
			query.Set("X-Amz-"+name, value)
		}
	}
	request := fmt.Appendf(nil, "GET\n/\n%s\nhost:%s\n\nhost\n%x", query.Encode(), fields["host"], sha256.Sum256(nil))
	key := []byte("AWS4" + secretOf(id))
	for _, part := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", fields["x-amz-date"], scope, sha256.Sum256(request))) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return hex.EncodeToString(key)
}

// msk returns the settings for a broker in eu-west-1, and the id of the key that last signed in to it.
func msk(t *testing.T) (s settings.Settings, last func() string) {
	var seen atomic.Pointer[string]
	broker := brokerThatChecks(t, "AWS_MSK_IAM", func(message []byte) (string, error) {
		var fields map[string]string
		err := json.Unmarshal(message, &fields)
		id, scope, _ := strings.Cut(fields["x-amz-credential"], "/")
		if err != nil || !strings.HasSuffix(scope, "/eu-west-1/kafka-cluster/aws4_request") || fields["x-amz-signature"] != signatureOf(fields, id, scope) ||
			strings.HasPrefix(id, "temporary") && fields["x-amz-security-token"] != tokenOf(id) {
			return "", errDenied
		}
		seen.Store(&id)
		return `{"version": "2020_10_22", "request-id": "1"}`, nil
	})
	return settings.Settings{KafkaBrokers: broker, KafkaSASLMechanism: "AWS_MSK_IAM"}, func() string { return *seen.Load() }
}

func TestMSKTakesKeysFromTheEnvironment(t *testing.T) {
	s, last := msk(t)
	for id, token := range map[string]string{"lasting": "", "temporary": tokenOf("temporary")} {
		onlyEnvironment(t, "AWS_REGION=eu-west-1", "AWS_ACCESS_KEY_ID="+id, "AWS_SECRET_ACCESS_KEY="+secretOf(id), "AWS_SESSION_TOKEN="+token)
		if testbed.Check(t, signIn(t, clusterOf(t, s))); last() != id {
			t.Errorf("%s signed in, want %s", last(), id)
		}
	}
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter3")
	wantRefusal(t, signIn(t, clusterOf(t, s)), "cannot sign in to Kafka", "AWS role")
}

func TestMSKRenewsAWebIdentityUnderOneSessionName(t *testing.T) {
	s, last := msk(t)
	var (
		mu        sync.Mutex
		exchanges []string
	)
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, expiry := r.FormValue("WebIdentityToken"), time.Now().Add(time.Hour)
		switch token {
		case "hunter2":
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, `<ErrorResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><Error><Code>AccessDenied</Code><Message>hunter2</Message></Error></ErrorResponse>`)
			return
		case "old":
			expiry = time.Now().Add(-time.Second)
		}
		mu.Lock()
		defer mu.Unlock()
		exchanges = append(exchanges, token+" "+r.FormValue("RoleArn")+" "+r.FormValue("RoleSessionName"))
		id := "temporary-" + token
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult><Credentials>
			<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken><Expiration>%s</Expiration>
			</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, id, secretOf(id), tokenOf(id), expiry.Format(time.RFC3339))
	}))
	defer sts.Close()
	file := newFile(t, "hunter2")
	onlyEnvironment(t, "AWS_REGION=eu-west-1", "AWS_WEB_IDENTITY_TOKEN_FILE="+file, "AWS_ROLE_ARN=reconciler", "AWS_ENDPOINT_URL_STS="+sts.URL)
	cluster := clusterOf(t, s)
	wantRefusal(t, signIn(t, cluster), "cannot get credentials for Kafka", "AccessDenied")

	for _, step := range []struct{ token, key string }{{"old", "old"}, {"new", "new"}, {"unneeded", "new"}} {
		writeTo(t, file, step.token)
		if testbed.Check(t, signIn(t, cluster)); last() != "temporary-"+step.key {
			t.Errorf("with the %s token, %s signed in", step.token, last())
		}
	}
	mu.Lock()
	defer mu.Unlock()
	testbed.SameLines(t, "the exchanges", slices.Compact(exchanges), []string{"old reconciler tieout", "new reconciler tieout"})
}

// The agent's address is given in full, so the library turns to no address of its own.
func TestMSKAsksThePodIdentityAgentOnlyWhenToldTo(t *testing.T) {
	s, last := msk(t)
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := "temporary-" + r.Header.Get("Authorization")
		fmt.Fprintf(w, `{"AccessKeyId": %q, "SecretAccessKey": %q, "Token": %q, "Expiration": %q}`,
			id, secretOf(id), tokenOf(id), time.Now().Add(time.Hour).Format(time.RFC3339))
	}))
	defer agent.Close()
	onlyEnvironment(t, "AWS_REGION=eu-west-1", "AWS_CONTAINER_CREDENTIALS_FULL_URI="+agent.URL, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE="+newFile(t, "pod"))
	_, err := s.Cluster()
	wantRefusal(t, err, "TIEOUT_KAFKA_AWS_INSTANCE_ROLE=true")

	s.AWSInstanceRole = "true"
	if testbed.Check(t, signIn(t, clusterOf(t, s))); last() != "temporary-pod" {
		t.Errorf("%s signed in", last())
	}
}
