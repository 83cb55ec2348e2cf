package settings_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/embedded"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
)

// brokerThatChecks adds a mechanism to the embedded broker, which knows only those with passwords.
func brokerThatChecks(t *testing.T, mechanism string, check func(message []byte) (answer string, err error)) string {
	t.Helper()
	kafka, err := embedded.StartKafka(embedded.KafkaOptions{})
	testbed.Check(t, err)
	t.Cleanup(kafka.Close)
	kafka.ControlKey(kmsg.SASLHandshake.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		kafka.KeepControl()
		response := request.ResponseKind().(*kmsg.SASLHandshakeResponse)
		if request.(*kmsg.SASLHandshakeRequest).Mechanism != mechanism {
			response.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		}
		return response, nil, true
	})
	kafka.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		kafka.KeepControl()
		response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		answer, err := check(request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes)
		if response.SASLAuthBytes = []byte(answer); err != nil {
			response.ErrorCode, response.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new(err.Error())
		}
		return response, nil, true
	})
	return kafka.Addr()
}

var errDenied = errors.New("access denied")

func clusterOf(t *testing.T, s settings.Settings) consumer.Cluster {
	t.Helper()
	cluster, err := s.Cluster()
	testbed.Check(t, err)
	return cluster
}

// signIn makes a new connection, and returns the error that a user would see.
func signIn(t *testing.T, cluster consumer.Cluster) error {
	client, err := cluster.Connect(t.Context())
	if err == nil {
		client.Close()
	}
	return settings.AdviseOnKafka(err)
}

// wantRefusal also checks that no secret is shown. Every secret in these tests has "hunter" in it.
func wantRefusal(t *testing.T, err error, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if err == nil || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v, want an error with %q and no secret", err, mention)
		}
	}
}

func writeTo(t *testing.T, path, content string) string {
	t.Helper()
	// As Kubernetes does it, so that no reader sees half a file.
	testbed.Check(t, errors.Join(os.WriteFile(path+".new", []byte(content), 0o600), os.Rename(path+".new", path)))
	return path
}

func newFile(t *testing.T, content string) string {
	t.Helper()
	return writeTo(t, filepath.Join(t.TempDir(), "file"), content)
}

// onlyEnvironment leaves none of a developer's own settings or AWS credentials.
func onlyEnvironment(t *testing.T, entries ...string) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") || testbed.IsSetting(entry) {
			t.Setenv(name, "")
		}
	}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

// None of these connects to anything.
func TestSignInSettingsThatCannotWorkAreRefused(t *testing.T) {
	const (
		bearer = "TIEOUT_KAFKA_SASL_MECHANISM=OAUTHBEARER "
		client = bearer + "TIEOUT_KAFKA_SASL_USER=id TIEOUT_KAFKA_SASL_PASSWORD=hunter2 "
		file   = bearer + "TIEOUT_KAFKA_OAUTH_TOKEN_FILE=token "
		msk    = "TIEOUT_KAFKA_SASL_MECHANISM=aws_msk_iam "
		keys   = msk + "AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=hunter2 "
		remote = "TIEOUT_KAFKA_BROKERS=kafka.invalid:9092"
	)
	for environment, mention := range map[string]string{
		bearer: "OAUTHBEARER needs",
		client: "OAUTHBEARER needs",
		client + "TIEOUT_KAFKA_OAUTH_TOKEN_URL=http://login.invalid/token":                               "must be an https address",
		client + "TIEOUT_KAFKA_OAUTH_TOKEN_URL=https://id:hunter2@login.invalid":                         "no user in it",
		client + "TIEOUT_KAFKA_OAUTH_TOKEN_URL=https://login.invalid TIEOUT_KAFKA_OAUTH_CA_FILE=missing": "TIEOUT_KAFKA_OAUTH_CA_FILE",
		client + "TIEOUT_KAFKA_OAUTH_TOKEN_FILE=token":                                                   "remove one or the other",
		file + "TIEOUT_KAFKA_OAUTH_EXTENSIONS=cluster":                                                   "must be pairs",
		file + "TIEOUT_KAFKA_OAUTH_EXTENSIONS=a=b,auth=hunter2":                                          "must be pairs",
		file + "TIEOUT_KAFKA_OAUTH_EXTENSIONS=a=b\x01auth=c":                                             "must be pairs",
		file + remote:                         "unencrypted",
		keys + remote:                         "unencrypted",
		"TIEOUT_KAFKA_OAUTH_TOKEN_FILE=token": "to OAUTHBEARER",
		"TIEOUT_KAFKA_AWS_INSTANCE_ROLE=true": "to AWS_MSK_IAM",
		msk:                                   "AWS_MSK_IAM needs",
		msk + "AWS_ACCESS_KEY_ID=id":          "AWS_MSK_IAM needs",
		msk + "TIEOUT_KAFKA_AWS_INSTANCE_ROLE=please":                                                       "true or false",
		msk + "AWS_WEB_IDENTITY_TOKEN_FILE=token AWS_ROLE_ARN=role AWS_ENDPOINT_URL_STS=http://sts.invalid": "AWS_ENDPOINT_URL_STS must be",
		keys + "TIEOUT_KAFKA_SASL_USER=id":                                                                  "remove TIEOUT_KAFKA_SASL_USER",
	} {
		onlyEnvironment(t, strings.Fields("TIEOUT_KAFKA_BROKERS=127.0.0.1:9092 "+environment)...)
		s, err := settings.FromEnvironment()
		testbed.Check(t, err)
		_, err = s.Cluster()
		wantRefusal(t, err, mention)
	}
}
