package main

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/testbed"
)

type record struct {
	topic string
	value []byte
}

// producer writes transactions, and spreads each over all partitions.
type producer struct {
	testbed.Deployment
	name   string
	client *kgo.Client
}

// transact writes the records, calls whileOpen, and commits or aborts. After a failure
// it starts again, which ends the last transaction and may repeat its records.
func (p *producer) transact(ctx context.Context, records []record, end kgo.TransactionEndTry, whileOpen func() error) error {
	return retry(ctx, "a transaction", func() error {
		err := p.try(ctx, records, end, whileOpen)
		if err != nil {
			p.close()
		}
		return err
	})
}

func (p *producer) try(ctx context.Context, records []record, end kgo.TransactionEndTry, whileOpen func() error) (err error) {
	if p.client == nil {
		// Fresh metadata has it write to a new partition at once, before the service may know of it.
		p.client, err = kgo.NewClient(kgo.WithContext(ctx), kgo.SeedBrokers(p.Cluster.Brokers...), kgo.DisableClientMetrics(),
			kgo.TransactionalID(p.Names.Group+"-"+p.name), kgo.TransactionTimeout(10*time.Minute),
			kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.MetadataMinAge(100*time.Millisecond), kgo.MetadataMaxAge(250*time.Millisecond))
		if err != nil {
			return err
		}
	}
	if err := p.client.BeginTransaction(); err != nil {
		return err
	}
	fresh := make([]*kgo.Record, len(records))
	for i, r := range records {
		fresh[i] = &kgo.Record{Topic: r.topic, Value: r.value}
	}
	if err := p.client.ProduceSync(ctx, fresh...).FirstErr(); err != nil {
		return err
	}
	if err := whileOpen(); err != nil {
		return err
	}
	return p.client.EndTransaction(ctx, end)
}

func (p *producer) close() {
	if p.client != nil {
		p.client.Close()
		p.client = nil
	}
}
