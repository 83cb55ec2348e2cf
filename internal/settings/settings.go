// Package settings reads a deployment's settings from the environment.
package settings

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strconv"
	"strings"

	"github.com/kelseyhightower/envconfig"

	"github.com/tieout/tieout/consumer"
)

// Settings holds each variable as it was written. They are parsed where they
// are used, so that an error can name the fix and never quotes a secret.
type Settings struct {
	KafkaBrokers       string `envconfig:"TIEOUT_KAFKA_BROKERS"`
	KafkaTLS           string `envconfig:"TIEOUT_KAFKA_TLS"`
	KafkaCAFile        string `envconfig:"TIEOUT_KAFKA_TLS_CA_FILE"`
	KafkaCertFile      string `envconfig:"TIEOUT_KAFKA_TLS_CERT_FILE"`
	KafkaKeyFile       string `envconfig:"TIEOUT_KAFKA_TLS_KEY_FILE"`
	KafkaServerName    string `envconfig:"TIEOUT_KAFKA_TLS_SERVER_NAME"`
	KafkaSASLMechanism string `envconfig:"TIEOUT_KAFKA_SASL_MECHANISM"`
	KafkaSASLUser      string `envconfig:"TIEOUT_KAFKA_SASL_USER"`
	KafkaSASLPassword  string `envconfig:"TIEOUT_KAFKA_SASL_PASSWORD"`

	ClickHouseDSN      string `envconfig:"TIEOUT_CLICKHOUSE_DSN"`
	ClickHouseCAFile   string `envconfig:"TIEOUT_CLICKHOUSE_TLS_CA_FILE"`
	ClickHouseCertFile string `envconfig:"TIEOUT_CLICKHOUSE_TLS_CERT_FILE"`
	ClickHouseKeyFile  string `envconfig:"TIEOUT_CLICKHOUSE_TLS_KEY_FILE"`

	SchemaRegistryURL      string `envconfig:"TIEOUT_SCHEMA_REGISTRY_URL"`
	SchemaRegistryUser     string `envconfig:"TIEOUT_SCHEMA_REGISTRY_USER"`
	SchemaRegistryPassword string `envconfig:"TIEOUT_SCHEMA_REGISTRY_PASSWORD"`
	SchemaRegistryCAFile   string `envconfig:"TIEOUT_SCHEMA_REGISTRY_TLS_CA_FILE"`

	AttemptsTopic   string `envconfig:"TIEOUT_ATTEMPTS_TOPIC"`
	FeedTopic       string `envconfig:"TIEOUT_FEED_TOPIC"`
	Group           string `envconfig:"TIEOUT_GROUP"`
	FactsPartitions string `envconfig:"TIEOUT_FACTS_PARTITIONS"`

	Config    string `envconfig:"TIEOUT_CONFIG"`
	HTTPAddr  string `envconfig:"TIEOUT_HTTP_ADDR"`
	CacheMiB  string `envconfig:"TIEOUT_CACHE_MIB"`
	LogLevel  string `envconfig:"TIEOUT_LOG_LEVEL"`
	LogFormat string `envconfig:"TIEOUT_LOG_FORMAT"`
}

// DefaultNames are the topics and group of a deployment that names none.
var DefaultNames = consumer.Names{Attempts: "payment-attempts", Feed: "provider-feed", Group: "tieout"}

// FromEnvironment reads the settings. A variable that is empty counts as not set.
func FromEnvironment() (Settings, error) {
	var s Settings
	err := envconfig.Process("", &s)
	return s, err
}

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,240}$`)

// Names returns the topics, with those that the policy adds, and the group.
func (s Settings) Names(more ...string) (consumer.Names, error) {
	names := consumer.Names{
		Attempts: cmp.Or(s.AttemptsTopic, DefaultNames.Attempts),
		Feed:     cmp.Or(s.FeedTopic, DefaultNames.Feed),
		Group:    cmp.Or(s.Group, DefaultNames.Group),
		More:     more,
	}
	given := [][2]string{{"TIEOUT_ATTEMPTS_TOPIC", names.Attempts}, {"TIEOUT_FEED_TOPIC", names.Feed}, {"TIEOUT_GROUP", names.Group}}
	for _, topic := range more {
		given = append(given, [2]string{"a topic in the policy", topic})
	}
	for _, v := range given {
		if !topicName.MatchString(v[1]) {
			return names, fmt.Errorf("%s is %q: use up to 240 letters, digits, dots, dashes and underscores", v[0], v[1])
		}
		if v[1] == names.Facts() {
			return names, fmt.Errorf("%s is %q, which is Tieout's own topic: name another, or change TIEOUT_GROUP", v[0], v[1])
		}
	}
	return names, nil
}

// NewFactsPartitions returns the partition count that a new facts topic gets.
func (s Settings) NewFactsPartitions() (int32, error) {
	count, err := number("TIEOUT_FACTS_PARTITIONS", cmp.Or(s.FactsPartitions, "12"), 1024)
	return int32(count), err
}

// CacheBytes returns the size of the cache of cases.
func (s Settings) CacheBytes() (int, error) {
	mebibytes, err := number("TIEOUT_CACHE_MIB", cmp.Or(s.CacheMiB, "256"), 1<<20)
	return mebibytes << 20, err
}

func number(variable, text string, most int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("%s is %q: set it to a whole number from 1 to %d", variable, text, most)
	}
	return n, nil
}

// Logger returns the logger that the settings describe.
func (s Settings) Logger(w io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(cmp.Or(s.LogLevel, "info"))) != nil {
		return nil, fmt.Errorf("TIEOUT_LOG_LEVEL is %q: set it to debug, info, warn or error", s.LogLevel)
	}
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: hidingInErrors(s.Secrets())}
	switch strings.ToLower(s.LogFormat) {
	case "", "json":
		return slog.New(slog.NewJSONHandler(jsonLines{w}, options)), nil
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	}
	return nil, fmt.Errorf("TIEOUT_LOG_FORMAT is %q: set it to json or text", s.LogFormat)
}
