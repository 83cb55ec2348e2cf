package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/sink"
)

// Input is a topic of the users'.
type Input struct {
	Topic string
	// Setting is where it is named.
	Setting string
	// IsDefault means that it is created if it is missing. One that is missing under
	// another name may be a typing error, which an empty topic would hide.
	IsDefault bool
}

// Inputs returns the users' topics, each once.
func Inputs(names consumer.Names) []Input {
	inputs := []Input{{names.Attempts, "TIEOUT_ATTEMPTS_TOPIC", names.Attempts == settings.DefaultNames.Attempts}}
	more := []Input{{names.Feed, "TIEOUT_FEED_TOPIC", names.Feed == settings.DefaultNames.Feed}}
	for _, topic := range names.More {
		more = append(more, Input{Topic: topic, Setting: "topics in the policy"})
	}
	for _, input := range more {
		if !slices.ContainsFunc(inputs, func(listed Input) bool { return listed.Topic == input.Topic }) {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// EnsureInputTopics creates an input topic that is missing under its default name.
func EnsureInputTopics(ctx context.Context, kafka *kgo.Client, names consumer.Names) error {
	for _, input := range Inputs(names) {
		err := input.ensure(ctx, kafka, func() error {
			_, err := consumer.CreateTopic(ctx, kafka, input.Topic, -1, nil)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (input Input) ensure(ctx context.Context, kafka *kgo.Client, create func() error) error {
	partitions, err := consumer.Partitions(ctx, kafka, input.Topic)
	if err == nil && partitions == 0 {
		if err = fmt.Errorf("topic %s does not exist", input.Topic); input.IsDefault {
			err = create()
		}
	}
	if err != nil {
		return fmt.Errorf("%w: create it and let Tieout use it, or change %s", err, input.Setting)
	}
	return nil
}

// AnalystsTopics returns the decisions topic and the findings topic.
func AnalystsTopics(names consumer.Names) (decisions, findings Input) {
	return Input{names.Decisions(), "TIEOUT_DECISIONS_TOPIC", names.DecisionsTopic == ""},
		Input{names.Findings(), "TIEOUT_FINDINGS_TOPIC", names.FindingsTopic == ""}
}

func ensureAnalystsTopics(ctx context.Context, kafka *kgo.Client, names consumer.Names) error {
	decisions, findings := AnalystsTopics(names)
	if err := decisions.ensure(ctx, kafka, func() error { return consumer.CreateDecisionsTopic(ctx, kafka, names) }); err != nil {
		return err
	}
	return findings.ensure(ctx, kafka, func() error { return consumer.CreateFindingsTopic(ctx, kafka, names) })
}

// Pairing is what the groups, the facts topic and the database know of each other.
type Pairing struct {
	sink.Installation
	// Partitions is the facts topic's count, or 0 if it does not exist.
	Partitions int32
}

// ReadPairing fails unless the three belong together. It changes nothing. db is nil if it has no tables yet.
func ReadPairing(ctx context.Context, kafka *kgo.Client, db *sink.DB, names consumer.Names) (p Pairing, err error) {
	// Progress is read first: a replica that starts beside this one records the topic before it commits.
	hasProgress, err := consumer.HasProgress(ctx, kafka, names)
	if err != nil {
		return p, fmt.Errorf("%w: let Tieout use groups that start with TIEOUT_GROUP", err)
	}
	if db != nil {
		if p.Installation, err = db.Installation(ctx, names.Facts()); err != nil {
			return p, err
		}
	}
	if hasProgress && !p.KnowsTopic {
		return p, fmt.Errorf("group %s has already read into another database, so this one would lack history: "+
			"point TIEOUT_CLICKHOUSE_DSN at that database, or set a new TIEOUT_GROUP to read from the beginning", names.IntakeGroup())
	}
	p.Partitions, err = consumer.Partitions(ctx, kafka, names.Facts())
	return p, p.check(names, err)
}

// check takes the outcome of asking for the facts topic.
func (p Pairing) check(names consumer.Names, err error) error {
	switch recorded := p.FactsPartitions; {
	case err != nil:
		return fmt.Errorf("%w: let Tieout create and use topics that start with TIEOUT_GROUP", err)
	case recorded != 0 && p.Partitions != 0 && recorded != p.Partitions:
		return fmt.Errorf("topic %s has %d partitions, and the database was filled from %d: set a new TIEOUT_GROUP, "+
			"which gets a topic of the right size and reads the input again", names.Facts(), p.Partitions, recorded)
	}
	return nil
}

// ensureFactsTopic returns the facts topic's partition count, once it is sure
// that the topic and the database belong together.
func ensureFactsTopic(ctx context.Context, kafka *kgo.Client, db *sink.DB, names consumer.Names, ifNew int32) (int32, error) {
	p, err := ReadPairing(ctx, kafka, db, names)
	if err == nil && p.Partitions == 0 {
		p.Partitions, err = consumer.CreateFactsTopic(ctx, kafka, names, cmp.Or(p.FactsPartitions, ifNew))
		err = p.check(names, err)
	}
	if err == nil && !p.KnowsTopic {
		err = db.Install(ctx, p.Partitions)
	}
	return p.Partitions, err
}
