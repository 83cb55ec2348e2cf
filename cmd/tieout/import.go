package main

import (
	"bufio"
	"context"
	"fmt"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/reconcile"
)

func importFiles(in *invocation) error {
	source := in.fileFlags()
	dryRun := in.flags.Bool("dry-run", false, "print the events as JSON Lines instead of publishing them")
	paths, err := in.parseFlags()
	if err != nil {
		return err
	}
	reader, err := source.reader()
	if err != nil {
		return err
	}

	out := bufio.NewWriterSize(in.stdout, 64<<10)
	send := func(e *reconcile.Event) error {
		_, err := out.Write(append(decode.Encode(out.AvailableBuffer(), e), '\n'))
		return err
	}
	finish, done := out.Flush, "Read"
	if !*dryRun {
		ctx := context.Background() // an import that is cut short can simply be run again
		publisher, err := in.openPublisher(ctx)
		if err != nil {
			return err
		}
		defer publisher.Close()
		send = func(e *reconcile.Event) error { return publisher.Publish(ctx, e) }
		finish, done = func() error { return publisher.Flush(ctx) }, "Published"
	}

	rejected := 0
	reader.Event = func(e *reconcile.Event) error { tightenHeapWhenLarge(reader); return send(e) }
	reader.Rejected = func(r reconcile.Rejected) { rejected++; printRejected(in.stderr, r) }
	err = in.readFiles(reader, paths)
	if err == nil {
		err = finish()
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(in.stderr, "%s %s; %s could not be read.\n", done, counted(reader.Events, "event"), counted(reader.Unread, "line"))
	if rejected > 0 {
		return errNotClean
	}
	return nil
}

func (in *invocation) openPublisher(ctx context.Context) (*consumer.Publisher, error) {
	cluster, err := in.settings.Cluster()
	if err != nil {
		return nil, err
	}
	names, err := in.settings.Names()
	if err != nil {
		return nil, err
	}
	publisher, err := consumer.NewPublisher(ctx, cluster, names)
	if err != nil {
		return nil, settings.AdviseOnKafka(err)
	}
	if err := service.EnsureInputTopics(ctx, publisher.Client(), names); err != nil {
		publisher.Close()
		return nil, err
	}
	return publisher, nil
}
