package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/reconcile"
)

// besideService connects as the service does, without joining it. It may run in a replica's own container.
func (in *invocation) besideService(work func(context.Context, *service.Service) error) error {
	policy, err := policyfile.Load(in.settings.Config, policyfile.ForService)
	if err != nil {
		return err
	}
	ctx, cancel := untilStopped()
	defer cancel()
	in.settings.HTTPAddr, in.settings.LogLevel = "127.0.0.1:0", "error"
	s, err := in.openService(ctx, policy)
	if err != nil {
		return err
	}
	defer s.Close()
	return work(ctx, s)
}

func acceptGap(in *invocation) error {
	topics, err := in.parseFlags()
	if err != nil {
		return err
	}
	return in.besideService(func(ctx context.Context, s *service.Service) error {
		for _, topic := range topics {
			lost, err := s.AcceptGap(ctx, topic)
			if err != nil {
				return err
			}
			fmt.Fprintf(in.stdout, "%s will be read on: %s. Payments with events among those may get false findings.\n", topic, lost)
		}
		return nil
	})
}

func replay(in *invocation) error {
	topic := in.flags.String("topic", "", "only the rejects with this `name` in the rejected view's topic column")
	if _, err := in.parseFlags(); err != nil {
		return err
	}
	return in.besideService(func(ctx context.Context, s *service.Service) error {
		replayed, err := s.Replay(ctx, *topic)
		if err != nil {
			return err
		}
		fmt.Fprintf(in.stdout, "Read %s; %s still rejected, and %s cannot be had again.\n",
			counted(replayed.Read, "record"), thousands(replayed.StillRejected), thousands(replayed.Gone))
		if replayed.StillRejected+replayed.Gone > 0 {
			return errNotClean
		}
		return nil
	})
}

func erase(in *invocation) error {
	counterparties, err := in.parseFlags()
	if err != nil {
		return err
	}
	var events []reconcile.Event
	for _, counterparty := range counterparties {
		if counterparty = strings.TrimSpace(counterparty); counterparty == "" {
			return errors.New("a counterparty is empty")
		}
		events = append(events, reconcile.Event{Fact: reconcile.Erasure(counterparty, reconcile.TimeOf(time.Now()))})
	}
	if err := in.publish(events); err != nil {
		return err
	}
	for _, e := range events {
		fmt.Fprintf(in.stdout, "It will be known as %s. The erasures view says when that is done.\n", e.Imported.File)
	}
	return nil
}

func (in *invocation) publish(events []reconcile.Event) error {
	ctx := context.Background()
	publisher, err := in.openPublisher(ctx)
	if err != nil {
		return err
	}
	defer publisher.Close()
	for i := range events {
		err = cmp.Or(err, publisher.Publish(ctx, &events[i]))
	}
	return cmp.Or(err, publisher.Flush(ctx))
}
