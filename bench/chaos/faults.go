package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"syscall"
	"time"

	"github.com/tieout/tieout/internal/health"
)

// A fault strikes, and returns once it has undone what the service cannot.
type fault struct {
	name string
	// Faults of one lane take turns. Those of different lanes overlap.
	lane string
	// weight is its share of a hundred faults.
	weight int
	strike func(context.Context, *rig, *rand.Rand) error
}

// errMissed means that there was nothing to strike.
var errMissed = errors.New("missed")

var faults = []fault{
	{"kill -9 a replica", "replicas", 7, killReplica},
	{"scale the replicas", "replicas", 11, scaleReplicas},
	{"skew a replica's clock", "clocks", 6, skewReplica},
	{"freeze a replica", "freezes", 4, freezeReplica},
	{"kill -9 a broker", "brokers", 2, killBroker},
	{"kill -9 every broker", "brokers", 1, killEveryBroker},
	{"kill -9 ClickHouse", "clickhouse", 5, killClickHouse},
	{"fill ClickHouse's disk", "clickhouse", 4, fillDisk},
	{"lose an insert's acknowledgement", "acknowledgements", 18, loseAcknowledgement},
	{"cut connections to ClickHouse", "network", 14, cutClickHouse},
	{"cut connections to a broker", "network", 13, cutBroker},
	{"abort a poisoned transaction", "transactions", 13, abortTransaction},
	{"add an input partition", "topics", 2, addPartition},
}

func killReplica(ctx context.Context, r *rig, random *rand.Rand) error {
	return r.fleet.borrow(ctx, random, func(victim *replica) *replica {
		r.fleet.kill(victim)
		return nil
	})
}

func scaleReplicas(ctx context.Context, r *rig, random *rand.Rand) error {
	const most = 4
	r.fleet.scale(1 + (r.fleet.size()+random.IntN(most-1))%most)
	health.Sleep(ctx, time.Second) // or the next could undo it unseen
	return nil
}

func skewReplica(ctx context.Context, r *rig, random *rand.Rand) error {
	var startErr error
	err := r.fleet.borrow(ctx, random, func(old *replica) (skewed *replica) {
		r.fleet.stop(old)
		if skewed, startErr = r.fleet.start(ctx, between(random, time.Second, time.Minute)); startErr != nil {
			return nil
		}
		return skewed
	})
	return errors.Join(err, startErr)
}

// freezeReplica outlasts the session of 8 seconds, so that it wakes as a former owner.
func freezeReplica(ctx context.Context, r *rig, random *rand.Rand) error {
	return r.fleet.borrow(ctx, random, func(victim *replica) *replica {
		victim.Signal(syscall.SIGSTOP)
		health.Sleep(ctx, between(random, 10*time.Second, 20*time.Second))
		victim.Signal(syscall.SIGCONT)
		return victim
	})
}

func killBroker(ctx context.Context, r *rig, random *rand.Rand) error {
	victim := r.kafka.brokers[random.IntN(brokerCount)]
	r.kafka.kill(victim)
	health.Sleep(ctx, between(random, 0, 8*time.Second))
	return r.kafka.start(ctx, victim)
}

func killEveryBroker(ctx context.Context, r *rig, _ *rand.Rand) error {
	r.kafka.kill(r.kafka.brokers...)
	return r.kafka.start(ctx, r.kafka.brokers...)
}

func killClickHouse(ctx context.Context, r *rig, random *rand.Rand) error {
	return r.clickHouse.killedDuring(ctx, func() { health.Sleep(ctx, between(random, 0, 3*time.Second)) })
}

func fillDisk(ctx context.Context, r *rig, random *rand.Rand) error {
	return r.clickHouse.fullDuring(ctx, func() { health.Sleep(ctx, between(random, time.Second, 4*time.Second)) })
}

func loseAcknowledgement(ctx context.Context, r *rig, random *rand.Rand) error {
	// A step makes several inserts, and any of them should be hit.
	stolen, giveUp := r.clickHouse.proxy.stealAcknowledgement(random.IntN(5))
	defer giveUp()
	select {
	case <-stolen:
		return nil
	case <-time.After(15 * time.Second):
		return errMissed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func cutClickHouse(ctx context.Context, r *rig, _ *rand.Rand) error {
	return cut(ctx, r.clickHouse.proxy)
}

func cutBroker(ctx context.Context, r *rig, random *rand.Rand) error {
	return cut(ctx, r.kafka.brokers[random.IntN(brokerCount)].proxy)
}

func cut(ctx context.Context, p *proxy) error {
	return await(ctx, "a connection to cut", func() bool { return p.cut() > 0 })
}

func abortTransaction(ctx context.Context, r *rig, random *rand.Rand) error {
	return r.feed.abortPoison(ctx, "poison", func() error {
		health.Sleep(ctx, between(random, 0, time.Second))
		return nil
	})
}

func addPartition(ctx context.Context, r *rig, random *rand.Rand) error {
	topic := r.Names.Inputs()[random.IntN(2)]
	return retry(ctx, "adding a partition", func() error {
		added, err := r.kafka.admin.CreatePartitions(ctx, 1, topic)
		return errors.Join(err, added.Error())
	})
}
