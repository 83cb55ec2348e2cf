//go:build deploy

package settings_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
)

// A session ends with its token, and the broker then drops a connection that has not signed in again.
const tokenLife = 4 * time.Second

func apacheKafka(t *testing.T) string {
	t.Parallel()
	addr := os.Getenv("TIEOUT_TEST_KAFKA_OAUTH")
	if addr == "" {
		t.Fatal("run this test under scripts/apache-kafka")
	}
	return addr
}

func unsignedToken(subject, scope string, life time.Duration) string {
	part := base64.RawURLEncoding.EncodeToString
	return part([]byte(`{"alg": "none"}`)) + "." +
		part(fmt.Appendf(nil, `{"sub": %q, "scope": %q, "exp": %d}`, subject, scope, time.Now().Add(life).Unix())) + "."
}

// workThroughSessions writes records and reads them back until several tokens have expired.
func workThroughSessions(t *testing.T, s settings.Settings, beforeEach func()) {
	topic := testbed.UniqueName()
	client, err := clusterOf(t, s).Connect(t.Context(), kgo.DefaultProduceTopic(topic), kgo.RecordDeliveryTimeout(testbed.Patience),
		kgo.FetchMaxWait(100*time.Millisecond))
	testbed.Check(t, err)
	defer client.Close()
	_, err = consumer.CreateTopic(t.Context(), client, topic, 1, nil)
	testbed.Check(t, err)
	client.AddConsumeTopics(topic)

	for end := time.Now().Add(5 * tokenLife / 2); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		beforeEach()
		testbed.Check(t, client.ProduceSync(t.Context(), kgo.StringRecord("event")).FirstErr())
		fetches := client.PollFetches(t.Context())
		testbed.Check(t, fetches.Err())
	}
}

func TestApacheKafkaTakesGrantedTokensAsTheyExpire(t *testing.T) {
	s := identityProvider(t, apacheKafka(t), func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"access_token": %q, "expires_in": %.0f}`, unsignedToken("tieout", r.PostFormValue("scope"), tokenLife), tokenLife.Seconds())
	})
	s.OAuthScopes = "other"
	wantRefusal(t, signIn(t, clusterOf(t, s)), "cannot sign in to Kafka", "insufficient_scope")
	s.OAuthScopes, s.OAuthExtensions = "kafka", "logicalCluster=lkc-1"
	workThroughSessions(t, s, func() {})
}

func TestApacheKafkaTakesATokenFileAsItRotates(t *testing.T) {
	s := settings.Settings{KafkaBrokers: apacheKafka(t), KafkaSASLMechanism: "OAUTHBEARER", OAuthTokenFile: newFile(t, unsignedToken("tieout", "kafka", -time.Minute))}
	wantRefusal(t, signIn(t, clusterOf(t, s)), "cannot sign in to Kafka", "invalid_token")
	writeTo(t, s.OAuthTokenFile, unsignedToken("tieout", "kafka", 2*tokenLife))
	workThroughSessions(t, s, func() { writeTo(t, s.OAuthTokenFile, unsignedToken("tieout", "kafka", tokenLife)) })
}

// EKS Pod Identity names each session anew. A broker refuses that on an old connection, and takes it on a new one.
func TestApacheKafkaTakesANewPrincipalOnANewConnection(t *testing.T) {
	s := settings.Settings{KafkaBrokers: apacheKafka(t), KafkaSASLMechanism: "OAUTHBEARER", OAuthTokenFile: newFile(t, unsignedToken("first", "kafka", tokenLife))}
	workThroughSessions(t, s, func() { writeTo(t, s.OAuthTokenFile, unsignedToken("second", "kafka", tokenLife)) })
}
