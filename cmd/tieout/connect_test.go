package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/testbed"
)

// certificate is self-signed, so it serves as authority, server and client.
type certificate struct {
	certFile, keyFile string
	// server demands the same certificate of its clients.
	server *tls.Config
}

func newCertificate(t *testing.T) certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testbed.Check(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	testbed.Check(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	testbed.Check(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certPEM)
	return certificate{
		writeFile(t, "cert.pem", string(certPEM)),
		writeFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))),
		&tls.Config{
			Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
			ClientCAs:    trusted, ClientAuth: tls.RequireAndVerifyClientCert,
		},
	}
}

// behindTLS returns a TLS address for the embedded ClickHouse, which has none of its own.
func behindTLS(t *testing.T, config *tls.Config) string {
	t.Helper()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", config)
	testbed.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go testbed.Relay(listener, bed.ClickHouse.Addr())
	return listener.Addr().String()
}

func setEnvironment(t *testing.T, entries ...string) {
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

const kafkaPassword = "kafka-secret"

// securedDeployment has mutual TLS on both servers and SASL on Kafka. It returns the database's plain DSN too.
func securedDeployment(t *testing.T, mechanism string) (environment []string, dsn string) {
	t.Helper()
	c := newCertificate(t)
	kafka := ownKafka(t, kfake.TLS(c.server), kfake.EnableSASL(), kfake.Superuser(mechanism, "tieout", kafkaPassword))
	dsn = bed.NewDSN()
	return []string{
		"TIEOUT_HTTP_ADDR=127.0.0.1:0", "TIEOUT_KAFKA_BROKERS=" + kafka.Addr(),
		"TIEOUT_KAFKA_TLS_CA_FILE=" + c.certFile, "TIEOUT_KAFKA_TLS_CERT_FILE=" + c.certFile, "TIEOUT_KAFKA_TLS_KEY_FILE=" + c.keyFile,
		"TIEOUT_KAFKA_SASL_MECHANISM=" + mechanism, "TIEOUT_KAFKA_SASL_USER=tieout", "TIEOUT_KAFKA_SASL_PASSWORD=" + kafkaPassword,
		"TIEOUT_CLICKHOUSE_DSN=" + dsn[:strings.Index(dsn, "@")+1] + behindTLS(t, c.server) + dsn[strings.LastIndex(dsn, "/"):] + "?secure=true",
		"TIEOUT_CLICKHOUSE_TLS_CA_FILE=" + c.certFile, "TIEOUT_CLICKHOUSE_TLS_CERT_FILE=" + c.certFile, "TIEOUT_CLICKHOUSE_TLS_KEY_FILE=" + c.keyFile,
	}, dsn
}

func TestImportAndRunOverTLSAndSASL(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			environment, dsn := securedDeployment(t, mechanism)
			setEnvironment(t, environment...)
			file := writeFile(t, "events.jsonl", event("acme", "R1", timedOut, hourAgo)+"\n"+event("acme", "R1", confirmed, hourAgo))
			if got := tieout("import", file); got.code != exitClean {
				t.Fatalf("import gave %+v", got)
			}

			process, d := spawn(t, environment, "run"), &deployment{t: t, Deployment: testbed.Deployment{DSN: dsn}}
			d.await("SELECT reference, action FROM open_findings", "R1 book_payment")
			d.want("SELECT type, topic FROM events", "attempt payment-attempts", "status provider-feed")
			testbed.Check(t, process.Stop())
		})
	}
}

func TestAWrongSettingGetsOneLineThatNamesIt(t *testing.T) {
	environment, _ := securedDeployment(t, "SCRAM-SHA-256")
	stranger := newCertificate(t)
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Check(t, err)
	testbed.Check(t, closed.Close())
	nowhere := closed.Addr().String()

	for _, c := range []struct{ change, mention string }{
		{"TIEOUT_KAFKA_BROKERS=", "TIEOUT_KAFKA_BROKERS is not set"},
		{"TIEOUT_KAFKA_BROKERS=" + nowhere, "cannot reach Kafka at " + nowhere},
		{"TIEOUT_KAFKA_BROKERS=SSL://" + nowhere, "host:port"},
		{"TIEOUT_KAFKA_BROKERS=" + bed.KafkaAddr, "TIEOUT_KAFKA_TLS,"},
		{"TIEOUT_KAFKA_TLS=maybe", "true or false"},
		{"TIEOUT_KAFKA_TLS_CA_FILE=" + stranger.certFile, "check TIEOUT_KAFKA_TLS_CA_FILE"},
		{"TIEOUT_KAFKA_TLS_CA_FILE=" + stranger.keyFile, "holds no PEM certificate"},
		{"TIEOUT_KAFKA_TLS_KEY_FILE=", "TIEOUT_KAFKA_TLS_KEY_FILE"},
		{"TIEOUT_KAFKA_TLS_CERT_FILE= TIEOUT_KAFKA_TLS_KEY_FILE=", "client certificate"},
		{"TIEOUT_KAFKA_TLS_CA_FILE= TIEOUT_KAFKA_TLS_CERT_FILE= TIEOUT_KAFKA_TLS_KEY_FILE=", "TIEOUT_KAFKA_TLS,"},
		{"TIEOUT_KAFKA_SASL_PASSWORD=" + kafkaPassword + "-not", "_PASSWORD"},
		{"TIEOUT_KAFKA_SASL_MECHANISM=GSSAPI", "SCRAM-SHA-512"},
		{"TIEOUT_KAFKA_SASL_MECHANISM= TIEOUT_KAFKA_SASL_USER= TIEOUT_KAFKA_SASL_PASSWORD=", "TIEOUT_KAFKA_SASL_MECHANISM"},
		{"TIEOUT_DECISIONS_TOPIC=missing", "change TIEOUT_DECISIONS_TOPIC"},
		{"TIEOUT_DECISIONS_TOPIC=same TIEOUT_FINDINGS_TOPIC=same", "TIEOUT_FINDINGS_TOPIC comes to"},
		{"TIEOUT_FEED_TOPIC=feed TIEOUT_ATTEMPTS_TOPIC=feed-decisions", "TIEOUT_DECISIONS_TOPIC comes to"},
		{"TIEOUT_ACCESS_TOKENS=a-secret", "name:role:secret"},
		{"TIEOUT_CLICKHOUSE_DSN=", "TIEOUT_CLICKHOUSE_DSN is not set"},
		{"TIEOUT_CLICKHOUSE_DSN=clickhouse://user:a-secret%@" + nowhere, "is not a ClickHouse DSN"},
		{"TIEOUT_CLICKHOUSE_DSN=clickhouse://user:a-secret@" + nowhere, "check TIEOUT_CLICKHOUSE_DSN"},
		{"TIEOUT_CLICKHOUSE_TLS_CA_FILE=" + stranger.certFile, "check TIEOUT_CLICKHOUSE_TLS_CA_FILE"},
		{"TIEOUT_CLICKHOUSE_TLS_CA_FILE= TIEOUT_CLICKHOUSE_TLS_CERT_FILE= TIEOUT_CLICKHOUSE_TLS_KEY_FILE= TIEOUT_CLICKHOUSE_DSN=" +
			strings.Replace(bed.NewDSN(), "@", "@"+nowhere+",", 1), "several hosts"},
		{"TIEOUT_SCHEMA_REGISTRY_URL=http://" + nowhere, "check TIEOUT_SCHEMA_REGISTRY_URL"},
		{"TIEOUT_HTTP_ADDR=" + bed.ClickHouse.Addr(), "change TIEOUT_HTTP_ADDR"},
		{"TIEOUT_WEBHOOK_ADDR=" + bed.ClickHouse.Addr(), "change TIEOUT_WEBHOOK_ADDR"},
		{"TIEOUT_FEED_TOPIC=provider-fed", "topic provider-fed does not exist"},
		{"TIEOUT_GROUP=a/b", "TIEOUT_GROUP"},
		{"TIEOUT_CACHE_MIB=1GB", "TIEOUT_CACHE_MIB"},
		{"TIEOUT_LOG_LEVEL=loud", "TIEOUT_LOG_LEVEL"},
		{"TIEOUT_CONFIG=" + writeFile(t, "policy.yaml", "defaults:\n  grce: 1m"), "policy.yaml:2: defaults.grce: unknown key"},
	} {
		t.Run(c.mention, func(t *testing.T) {
			setEnvironment(t, append(environment, strings.Fields(c.change)...)...)
			got := tieout("run")
			if got.wantOneLine(t, c.mention); strings.Contains(got.stderr, "-secret") || strings.Contains(got.stderr, bed.ClickHouse.Password) {
				t.Errorf("a password is shown: %s", got.stderr)
			}
		})
	}
}

func TestTheServiceRefusesTopicsAndTablesThatDoNotBelongTogether(t *testing.T) {
	d := newDeployment(t)
	d.send(d.Names.Attempts, event("acme", "R1", booked, time.Now()))
	r := d.start("", 0)
	r.rest()
	r.stop()

	neighbour := newDeployment(t)
	neighbour.start("", 0).stop()
	for _, dsn := range []string{bed.NewDSN(), neighbour.DSN} {
		setEnvironment(t, append(d.Environment(), "TIEOUT_CLICKHOUSE_DSN="+dsn)...)
		tieout("run").wantOneLine(t, "another database", "TIEOUT_GROUP")
	}

	setEnvironment(t, d.Environment()...)
	_, err := kadm.NewClient(d.producer).CreatePartitions(t.Context(), 1, d.Names.Facts())
	testbed.Check(t, err)
	testbed.Await(t, "the new partition", func() bool {
		partitions, err := consumer.Partitions(t.Context(), d.client(), d.Names.Facts())
		return err == nil && partitions == 5
	})
	tieout("run").wantOneLine(t, "has 5 partitions", "filled from 4")

	// As the message says, a new group mends it.
	d.Names.Group = testbed.UniqueName()
	d.start("", 0).rest()
	d.want("SELECT count() FROM events", "1")
}
