package settings

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/access"
)

// Cluster returns how to reach Kafka.
func (s Settings) Cluster() (consumer.Cluster, error) {
	cluster := consumer.Cluster{Brokers: list(s.KafkaBrokers)}
	if len(cluster.Brokers) == 0 {
		return cluster, errors.New("TIEOUT_KAFKA_BROKERS is not set: set it to your brokers, such as kafka-1:9092,kafka-2:9092")
	}
	allLocal := true
	for _, broker := range cluster.Brokers {
		if strings.ContainsAny(broker, "/@") {
			return cluster, errors.New("TIEOUT_KAFKA_BROKERS holds a URL: give each broker as host:port")
		}
		host, _, _ := net.SplitHostPort(broker)
		allLocal = allLocal && access.IsLoopback(host)
	}

	var err error
	if cluster.TLS, err = s.kafkaTLS(); err != nil {
		return cluster, err
	}
	if cluster.SASL, err = s.kafkaSASL(); err != nil {
		return cluster, err
	}
	if cluster.SASL != nil && !strings.HasPrefix(cluster.SASL.Name(), "SCRAM") && cluster.TLS == nil && s.KafkaTLS == "" && !allLocal {
		return cluster, fmt.Errorf("SASL %s would send the credentials unencrypted: set TIEOUT_KAFKA_TLS to true, or to false if that is meant", cluster.SASL.Name())
	}
	return cluster, nil
}

func (s Settings) kafkaTLS() (*tls.Config, error) {
	implied := s.KafkaCAFile+s.KafkaCertFile+s.KafkaKeyFile+s.KafkaServerName != ""
	on, err := truth("TIEOUT_KAFKA_TLS", s.KafkaTLS, implied)
	if err != nil {
		return nil, err
	}
	if !on && implied {
		return nil, errors.New("TIEOUT_KAFKA_TLS is false, yet other TIEOUT_KAFKA_TLS_ settings are given: remove one or the other")
	}
	if !on {
		return nil, nil
	}
	config, err := loadTLS("TIEOUT_KAFKA_TLS", s.KafkaCAFile, s.KafkaCertFile, s.KafkaKeyFile)
	if err == nil {
		config.ServerName = s.KafkaServerName
	}
	return config, err
}

// credentialsTimeout is for a token service. It is shorter than the first connection's, so that the error names the right server.
const credentialsTimeout = 5 * time.Second

func (s Settings) kafkaSASL() (sasl.Mechanism, error) {
	mechanism, user, password := strings.ToUpper(s.KafkaSASLMechanism), s.KafkaSASLUser, s.KafkaSASLPassword
	switch {
	case mechanism != "OAUTHBEARER" && s.OAuthTokenURL+s.OAuthTokenFile+s.OAuthScopes+s.OAuthAudience+s.OAuthExtensions+s.OAuthCAFile != "":
		return nil, errors.New("TIEOUT_KAFKA_OAUTH_ settings are given: set TIEOUT_KAFKA_SASL_MECHANISM to OAUTHBEARER, or remove them")
	case mechanism != "AWS_MSK_IAM" && s.AWSInstanceRole != "":
		return nil, errors.New("TIEOUT_KAFKA_AWS_INSTANCE_ROLE is given: set TIEOUT_KAFKA_SASL_MECHANISM to AWS_MSK_IAM, or remove it")
	case mechanism+user+password == "":
		return nil, nil
	}

	var withPassword sasl.Mechanism
	switch mechanism {
	case "OAUTHBEARER":
		return s.oauthBearer()
	case "AWS_MSK_IAM":
		return s.mskIAM()
	case "PLAIN":
		withPassword = plain.Auth{User: user, Pass: password}.AsMechanism()
	case "SCRAM-SHA-256":
		withPassword = scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		withPassword = scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	default:
		return nil, fmt.Errorf("TIEOUT_KAFKA_SASL_MECHANISM is %q: set it to PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM", s.KafkaSASLMechanism)
	}
	if user == "" || password == "" {
		return nil, errors.New("SASL needs both TIEOUT_KAFKA_SASL_USER and TIEOUT_KAFKA_SASL_PASSWORD")
	}
	return withPassword, nil
}

// AdviseOnKafka adds the settings that mend a failure to connect.
func AdviseOnKafka(err error) error {
	switch {
	case errors.Is(err, consumer.ErrSignIn):
		return fmt.Errorf("%w: check TIEOUT_KAFKA_SASL_MECHANISM, and _USER and _PASSWORD, or the token or AWS role", err)
	case errors.Is(err, consumer.ErrCertificate):
		return fmt.Errorf("%w: check TIEOUT_KAFKA_TLS_CA_FILE and TIEOUT_KAFKA_TLS_SERVER_NAME", err)
	case errors.Is(err, consumer.ErrNoAnswer):
		return fmt.Errorf("%w: check that TIEOUT_KAFKA_BROKERS, TIEOUT_KAFKA_TLS, the client certificate and TIEOUT_KAFKA_SASL_MECHANISM, _USER and _PASSWORD match the listener", err)
	case errors.Is(err, consumer.ErrUnreachable):
		return fmt.Errorf("%w: check TIEOUT_KAFKA_BROKERS", err)
	}
	return err
}
