package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tieout/tieout/feeds/registry"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
)

func (e *exam) checkRegistry(ctx context.Context, n *notes) *registry.Registry {
	schemas, err := e.settings.SchemaRegistry(ctx)
	if err != nil {
		n.refuse(err)
	} else if schemas != nil {
		n.ok("the schema registry answered")
	}
	return schemas
}

func (e *exam) startSamples(r *round, k kafka) {
	if e.policy.Policy == nil {
		return
	}
	for _, topic := range e.pipeline.Names.Inputs() {
		if k.exists(topic) && !topicRights(k.topics[topic]).lack(kmsg.ACLOperationRead) {
			r.start(inRecords, "reading topic "+topic, func(ctx context.Context, n *notes) { e.sampleTopic(ctx, n, topic) })
		} else {
			e.sample.markPartial()
			e.notes(inRecords).skip("topic %s cannot be sampled: see under Kafka", topic)
		}
	}
}

func (e *exam) sampleTopic(ctx context.Context, n *notes, topic string) {
	s, err := e.pipeline.Sample(ctx, topic, e.Sample, e.sample.add)
	if !s.IsWhole {
		e.sample.markPartial()
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		n.add(Warning, "raise --timeout, or lower --sample", "time ran out after %s of topic %s", words.Counted(s.Records, "record"), topic)
	case err != nil:
		n.add(Failure, "mend what is reported under Kafka, or see the brokers' logs", "topic %s cannot be read: %v", topic, err)
	case s.Records == 0:
		n.note("topic %s is empty", topic)
	}
	if s.Records == 0 {
		return
	}

	decoded, which := s.Records-s.Filtered-len(s.Rejected), "newest "
	if s.IsWhole {
		which = ""
	}
	says := fmt.Sprintf("topic %s: %s of its %s%s gave events", topic, words.Thousands(decoded), which, words.Counted(s.Records, "record"))
	if s.Filtered > 0 {
		says += ", and its mapping left out " + words.Thousands(s.Filtered)
	}
	fix := "mend the producer, or give the topic a mapping under topics in the policy"
	if e.policy.Topics[topic].Mapping != nil {
		fix = "mend the topic's mapping: tieout check --mapping " + topic + " FILE tries it on records in a file"
	}
	reportDecoding(n, says, fix, decoded, s.Rejected)
	if len(s.Unfilled) > 0 && decoded > 0 {
		n.add(Warning, "check the spelling of those paths in the mapping", "topic %s: no record has a value for %s", topic, words.Listed(s.Unfilled))
	}
}

// particular matches what differs between two rejects of one cause.
var particular = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\d+`)

// reportDecoding fails a source of which most is rejected, and gives the commonest reasons.
func reportDecoding(n *notes, says, fix string, decoded int, rejected []reconcile.Rejected) {
	switch {
	case len(rejected) > decoded:
		n.add(Failure, fix, "%s", says)
	case len(rejected) > 0, decoded == 0:
		n.add(Warning, fix, "%s", says)
	default:
		n.ok("%s", says)
	}
	byCause := map[string][]reconcile.Rejected{}
	for _, r := range rejected {
		cause := particular.ReplaceAllString(r.Reason, "")
		byCause[cause] = append(byCause[cause], r)
	}
	commonest := slices.SortedFunc(maps.Keys(byCause), func(a, b string) int { return cmp.Or(len(byCause[b])-len(byCause[a]), cmp.Compare(a, b)) })
	for _, cause := range commonest[:min(len(commonest), 3)] {
		first, where := byCause[cause][0], ""
		if first.Source != "" {
			where = fmt.Sprintf(", such as partition %d offset %d", first.Partition, first.Offset)
		}
		n.note("%s rejected%s: %v", words.Thousands(len(byCause[cause])), where, errors.New(first.Reason))
	}
}
