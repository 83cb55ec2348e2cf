package settings

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tieout/tieout/consumer"
)

// Cluster returns how to reach Kafka.
func (s Settings) Cluster() (consumer.Cluster, error) {
	cluster := consumer.Cluster{Brokers: strings.Fields(strings.ReplaceAll(s.KafkaBrokers, ",", " "))}
	if len(cluster.Brokers) == 0 {
		return cluster, errors.New("TIEOUT_KAFKA_BROKERS is not set: set it to your brokers, such as kafka-1:9092,kafka-2:9092")
	}
	allLocal := true
	for _, broker := range cluster.Brokers {
		if strings.ContainsAny(broker, "/@") {
			return cluster, errors.New("TIEOUT_KAFKA_BROKERS holds a URL: give each broker as host:port")
		}
		host, _, _ := net.SplitHostPort(broker)
		address, _ := netip.ParseAddr(host)
		allLocal = allLocal && (address.IsLoopback() || host == "localhost")
	}

	var err error
	if cluster.TLS, err = s.kafkaTLS(); err != nil {
		return cluster, err
	}
	if cluster.SASL, err = s.kafkaSASL(); err != nil {
		return cluster, err
	}
	if cluster.SASL != nil && cluster.SASL.Name() == "PLAIN" && cluster.TLS == nil && s.KafkaTLS == "" && !allLocal {
		return cluster, errors.New("SASL PLAIN would send the password unencrypted: set TIEOUT_KAFKA_TLS to true, or to false if that is meant")
	}
	return cluster, nil
}

func (s Settings) kafkaTLS() (*tls.Config, error) {
	implied := s.KafkaCAFile+s.KafkaCertFile+s.KafkaKeyFile+s.KafkaServerName != ""
	on := implied
	if s.KafkaTLS != "" {
		var err error
		if on, err = strconv.ParseBool(s.KafkaTLS); err != nil {
			return nil, fmt.Errorf("TIEOUT_KAFKA_TLS is %q: set it to true or false", s.KafkaTLS)
		}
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

func (s Settings) kafkaSASL() (sasl.Mechanism, error) {
	user, password := s.KafkaSASLUser, s.KafkaSASLPassword
	if s.KafkaSASLMechanism+user+password == "" {
		return nil, nil
	}
	if user == "" || password == "" {
		return nil, errors.New("SASL needs both TIEOUT_KAFKA_SASL_USER and TIEOUT_KAFKA_SASL_PASSWORD")
	}
	switch strings.ToUpper(s.KafkaSASLMechanism) {
	case "PLAIN":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case "SCRAM-SHA-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, fmt.Errorf("TIEOUT_KAFKA_SASL_MECHANISM is %q: set it to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512", s.KafkaSASLMechanism)
}

// AdviseOnKafka adds the settings that mend a failure to connect.
func AdviseOnKafka(err error) error {
	switch {
	case errors.Is(err, consumer.ErrSignIn):
		return fmt.Errorf("%w: check TIEOUT_KAFKA_SASL_MECHANISM, _USER and _PASSWORD", err)
	case errors.Is(err, consumer.ErrCertificate):
		return fmt.Errorf("%w: check TIEOUT_KAFKA_TLS_CA_FILE and TIEOUT_KAFKA_TLS_SERVER_NAME", err)
	case errors.Is(err, consumer.ErrNoAnswer):
		return fmt.Errorf("%w: check that TIEOUT_KAFKA_BROKERS, TIEOUT_KAFKA_TLS, the client certificate and TIEOUT_KAFKA_SASL_MECHANISM, _USER and _PASSWORD match the listener", err)
	case errors.Is(err, consumer.ErrUnreachable):
		return fmt.Errorf("%w: check TIEOUT_KAFKA_BROKERS", err)
	}
	return err
}
