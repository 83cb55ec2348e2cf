package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/reconcile"
)

func importFiles(in *invocation) error {
	source := in.fileFlags()
	dryRun := in.flags.Bool("dry-run", false, "print the events as JSON Lines instead of publishing them")
	withdraw := in.flags.Bool("withdraw", false, "take back what the files brought; a file's id from the imports view will do in its place")
	paths, err := in.parseFlags()
	if err != nil {
		return err
	}
	if *withdraw {
		return in.withdraw(paths, *dryRun)
	}
	reader, err := source.reader()
	if err != nil {
		return err
	}

	out := bufio.NewWriterSize(in.stdout, 64<<10)
	reader.Event = func(e *reconcile.Event) error {
		_, err := out.Write(append(decode.EscapeControls(decode.Encode(out.AvailableBuffer(), e)), '\n'))
		return err
	}
	read, done := reader.Read, "Read"
	if !*dryRun {
		ctx := context.Background() // an import that is cut short can simply be run again
		publisher, err := in.openPublisher(ctx)
		if err != nil {
			return err
		}
		defer publisher.Close()
		done, read = "Published", func(name string, content io.ReaderAt, size int64) (reconcile.Import, error) {
			return publisher.Import(ctx, reader, name, content, size)
		}
	}

	rejected := 0
	reader.Progress = func(_, _ int64) { tightenHeapWhenLarge(reader) }
	reader.Rejected = func(r reconcile.Rejected) { rejected++; printRejected(in.stderr, r) }
	if err := cmp.Or(in.readFiles(reader, paths, read), out.Flush()); err != nil {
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
