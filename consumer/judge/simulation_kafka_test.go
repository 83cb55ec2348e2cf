package judge_test

import (
	"slices"

	"github.com/tieout/tieout/reconcile"
)

const inputPartitions, factsPartitions = 2, 3

type offsets [factsPartitions]int

// kafka is the topics, with what intake, the judges' group and the prover know of them.
type kafka struct {
	inputs          [inputPartitions][]*reconcile.Event
	intakeCommitted offsets

	facts     [factsPartitions][]logged
	committed offsets
	echoes    [factsPartitions]echo

	pending, proven []proof
}

type logged struct {
	at      reconcile.Time
	message string
}

// echo goes with a commit, and counts the owner's steps whose forwards went as far as each hop.
type echo struct {
	owner int
	steps [reconcile.MaxHops]int
}

// proof follows the prover in the consumer package, stage for stage.
type proof struct {
	at     reconcile.Time
	stage  int
	target offsets
	echoes [factsPartitions]echo
}

const provenStage = 1 + reconcile.MaxHops

func partitionOf(key reconcile.Key) int32 { return reconcile.PartitionOf(key.Hash(), factsPartitions) }

func (k *kafka) produce(key reconcile.Key, message []byte, now reconcile.Time) {
	log := &k.facts[partitionOf(key)]
	*log = append(*log, logged{now, string(message)})
}

func (k *kafka) inputEnds() (ends offsets) {
	for p, log := range k.inputs {
		ends[p] = len(log)
	}
	return ends
}

func (k *kafka) factEnds() (ends offsets) {
	for p, log := range k.facts {
		ends[p] = len(log)
	}
	return ends
}

var everyPartition = []int32{0, 1, 2}

func (o offsets) reach(target offsets, partitions []int32) bool {
	return !slices.ContainsFunc(partitions, func(p int32) bool { return o[p] < target[p] })
}

// intake moves events to the facts topic. Without its commit, it moves them again next time.
func (k *kafka) intake(partition, most int, commits bool, now reconcile.Time) {
	unread := k.inputs[partition][k.intakeCommitted[partition]:]
	for _, e := range unread[:min(most, len(unread))] {
		key := e.AppendKey(nil)
		if k.produce(reconcile.Key(key), reconcile.AppendEvent(nil, key, &e.Fact), now); commits {
			k.intakeCommitted[partition]++
		}
	}
}

func (k *kafka) prove(now reconcile.Time) {
	k.pending = append(k.pending, proof{at: now, target: k.inputEnds(), echoes: k.echoes})
	for i := range k.pending {
		k.advance(&k.pending[i])
	}
	for len(k.pending) > 0 && k.pending[0].stage == provenStage {
		k.proven, k.pending = append(k.proven, k.pending[0]), k.pending[1:]
	}
}

func (k *kafka) advance(pr *proof) {
	if pr.stage == 0 && k.intakeCommitted.reach(pr.target, everyPartition) {
		pr.stage, pr.target = 1, k.factEnds()
	}
	for pr.stage > 0 && pr.stage < provenStage && k.committed.reach(pr.target, everyPartition) {
		if k.echoedSince(pr) {
			pr.stage, pr.target = pr.stage+1, k.factEnds()
		} else {
			pr.stage = provenStage
		}
	}
}

func (k *kafka) echoedSince(pr *proof) bool {
	for p, now := range k.echoes {
		if then := pr.echoes[p]; now.owner != then.owner || now.steps[pr.stage-1] != then.steps[pr.stage-1] {
			return true
		}
	}
	return false
}

// provenAt returns the newest proof that holds for one who has read some partitions this far.
func (k *kafka) provenAt(read offsets, partitions []int32) proof {
	for _, pr := range slices.Backward(k.proven) {
		if read.reach(pr.target, partitions) {
			return pr
		}
	}
	return proof{}
}
