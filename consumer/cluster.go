// Package consumer moves events through Kafka: from the users' topics to
// Tieout's own, from there to the judge, and on to commits and the proven clock.
package consumer

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
)

// Cluster says how to reach Kafka.
type Cluster struct {
	Brokers []string
	// TLS and SASL are nil where they are not used.
	TLS  *tls.Config
	SASL sasl.Mechanism
}

// Client returns a client of the cluster.
func (c Cluster) Client(options ...kgo.Opt) (*kgo.Client, error) {
	base := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...),
		kgo.ClientID("tieout"),
		kgo.DisableClientMetrics(),
		kgo.DialTimeout(5 * time.Second),
		// A partition added to an input holds the clock until intake finds it.
		kgo.MetadataMaxAge(15 * time.Second),
		kgo.MetadataMinAge(time.Second),
		// Repeats and reordering change nothing, and without idempotence a write can be given up at shutdown.
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.DisableIdempotentWrite(),
		kgo.MaxProduceRequestsInflightPerBroker(4),
		kgo.ProducerBatchCompression(kgo.SnappyCompression()),
	}
	if c.TLS != nil {
		base = append(base, kgo.DialTLSConfig(c.TLS))
	}
	if c.SASL != nil {
		base = append(base, kgo.SASL(c.SASL))
	}
	return kgo.NewClient(append(base, options...)...)
}

// Reasons for which Connect fails, each mended by other settings.
var (
	ErrUnreachable = errors.New("cannot reach Kafka")
	ErrSignIn      = errors.New("cannot sign in to Kafka")
	ErrCertificate = errors.New("cannot trust Kafka's certificate")
	ErrNoAnswer    = errors.New("no answer from Kafka")
)

// ErrCredentials is what a SASL mechanism wraps when it has nothing to sign in with. Its error says what to change.
var ErrCredentials = errors.New("cannot get credentials for Kafka")

// Connect returns a client that has been answered by the cluster.
func (c Cluster) Connect(ctx context.Context, options ...kgo.Opt) (*kgo.Client, error) {
	client, err := c.Client(options...)
	if err == nil {
		pingCtx, cancel := context.WithTimeout(ctx, 6*time.Second)
		defer cancel()
		if err = client.Ping(pingCtx); err == nil {
			return client, nil
		}
		client.Close()
	}

	if errors.Is(err, ErrCredentials) {
		return nil, err
	}
	reason := ErrNoAnswer
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, failed := errors.AsType[*net.OpError](err)
	switch {
	case untrusted:
		reason = ErrCertificate
	case errors.Is(err, kerr.SaslAuthenticationFailed), errors.Is(err, kerr.UnsupportedSaslMechanism), errors.Is(err, kerr.IllegalSaslState):
		reason = ErrSignIn
	case client == nil, failed && network.Op == "dial":
		reason = ErrUnreachable
	}
	return nil, fmt.Errorf("%w at %s (%v)", reason, strings.Join(c.Brokers, ","), err) //nolint:errorlint // only the reason is for programs
}
