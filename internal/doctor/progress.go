package doctor

import (
	"context"

	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/words"
)

// checkProgress reports whether the database holds this deployment's history.
func (e *exam) checkProgress(ctx context.Context, n *notes, k kafka, s store) bool {
	if k.client == nil || !s.isKnown {
		n.skip("it needs both Kafka and the tables")
		return false
	}
	names := e.pipeline.Names
	pairing, err := service.ReadPairing(ctx, k.client, s.db, names)
	switch {
	case isDenied(err):
		n.skip("it needs the missing ACLs")
		return false
	case err != nil:
		n.refuse(err)
		return false
	case !pairing.KnowsTopic:
		n.note("the service has not run as %s, and will read each topic from its beginning", names.Group)
		return false
	}
	if replicas := k.members[names.JudgeGroup()]; replicas == 0 {
		n.note("no replica is running")
	} else if n.ok("%s running", words.Counted(replicas, "replica")); replicas > int(pairing.Partitions) {
		n.add(Warning, "run fewer", "only %d of them can judge, since topic %s has no more partitions", pairing.Partitions, names.Facts())
	}

	e.pipeline.Store = s.db
	gaps, unread, err := e.pipeline.Backlog(ctx, k.client)
	if isDenied(err) {
		n.skip("the search for gaps needs the missing ACLs")
	} else if err != nil {
		n.add(Failure, "mend what is reported above", "the topics cannot be searched for gaps: %v", err)
	}
	for _, gap := range gaps {
		n.add(Failure, "", "%s", gap)
	}
	if err == nil && len(gaps) == 0 {
		var input int64
		for _, topic := range names.Inputs() {
			input += unread[topic]
		}
		n.ok("no record was deleted before it was read, and the service is %s behind its input", words.Counted(int(input), "record"))
	}

	var rejected uint64
	err = s.db.Query(ctx, "SELECT count() FROM rejected", nil, []any{&rejected}, func() error { return nil })
	if err == nil && rejected > 0 {
		n.add(Warning, "see their reasons, mend the mapping or the producer, and run tieout replay", "the rejected view holds %s", words.Counted(int(rejected), "record"))
	}
	return true
}
