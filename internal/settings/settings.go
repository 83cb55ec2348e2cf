// Package settings reads a deployment's settings from the environment.
package settings

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kelseyhightower/envconfig"

	"github.com/tieout/tieout/consumer"
)

// defaults holds what each variable is when it is not set.
var defaults = func() (s Settings) {
	for field, value := range reflect.ValueOf(&s).Elem().Fields() {
		value.SetString(field.Tag.Get("unset"))
	}
	return s
}()

// DefaultNames are the topics and group of a deployment that names none.
var DefaultNames = consumer.Names{Attempts: defaults.AttemptsTopic, Feed: defaults.FeedTopic, Group: defaults.Group}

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

		DecisionsTopic: s.DecisionsTopic,
		FindingsTopic:  s.FindingsTopic,
	}
	given := [][2]string{{"TIEOUT_ATTEMPTS_TOPIC", names.Attempts}, {"TIEOUT_FEED_TOPIC", names.Feed}, {"TIEOUT_GROUP", names.Group}}
	for _, topic := range more {
		given = append(given, [2]string{"a topic in the policy", topic})
	}
	if s.DecisionsTopic != "" {
		given = append(given, [2]string{"TIEOUT_DECISIONS_TOPIC", s.DecisionsTopic})
	}
	if s.FindingsTopic != "" {
		given = append(given, [2]string{"TIEOUT_FINDINGS_TOPIC", s.FindingsTopic})
	}
	for _, v := range given {
		if !topicName.MatchString(v[1]) {
			return names, fmt.Errorf("%s is %q: use up to 240 letters, digits, dots, dashes and underscores", v[0], v[1])
		}
		if v[1] == names.Facts() {
			return names, fmt.Errorf("%s is %q, which is Tieout's own topic: name another, or change TIEOUT_GROUP", v[0], v[1])
		}
	}
	taken := append(names.Inputs(), names.Facts())
	for _, own := range [][2]string{{"TIEOUT_DECISIONS_TOPIC", names.Decisions()}, {"TIEOUT_FINDINGS_TOPIC", names.Findings()}} {
		if slices.Contains(taken, own[1]) {
			return names, fmt.Errorf("%s comes to %q, which is a topic with another use: name one of its own", own[0], own[1])
		}
		taken = append(taken, own[1])
	}
	return names, nil
}

// NewFactsPartitions returns the partition count that a new facts topic gets.
func (s Settings) NewFactsPartitions() (int32, error) {
	count, err := number("TIEOUT_FACTS_PARTITIONS", cmp.Or(s.FactsPartitions, defaults.FactsPartitions), 1024)
	return int32(count), err
}

// ListenAddr returns where the probes and metrics are served.
func (s Settings) ListenAddr() string { return cmp.Or(s.HTTPAddr, defaults.HTTPAddr) }

func list(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func truth(variable, text string, ifUnset bool) (bool, error) {
	if text == "" {
		return ifUnset, nil
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("%s is %q: set it to true or false", variable, text)
	}
	return on, nil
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
	if level.UnmarshalText([]byte(cmp.Or(s.LogLevel, defaults.LogLevel))) != nil {
		return nil, fmt.Errorf("TIEOUT_LOG_LEVEL is %q: set it to debug, info, warn or error", s.LogLevel)
	}
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: hidingInErrors(s.Secrets())}
	switch strings.ToLower(cmp.Or(s.LogFormat, defaults.LogFormat)) {
	case "json":
		return slog.New(slog.NewJSONHandler(jsonLines{w}, options)), nil
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	}
	return nil, fmt.Errorf("TIEOUT_LOG_FORMAT is %q: set it to json or text", s.LogFormat)
}
