package consumer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/feeds/files"
	"github.com/tieout/tieout/reconcile"
)

// FileID names a file by its content.
func FileID(content io.ReaderAt, size int64) (string, error) {
	hash := sha256.New()
	_, err := io.CopyBuffer(hash, io.NewSectionReader(content, 0, size), make([]byte, 1<<20))
	return hex.EncodeToString(hash.Sum(nil)[:FileIDLength/2]), err
}

// FileIDLength is the number of hexadecimal digits in a file's id.
const FileIDLength = 16

// destination takes the events of one file, between word of its start and of its end.
type destination interface {
	announce(context.Context, reconcile.Import) error
	add(context.Context, *reconcile.Event) error
	flush(context.Context) error
}

// upload is one import of one file.
type upload struct {
	reconcile.Import
	content io.ReaderAt
	size    int64
}

// run publishes the file. If the file itself is at fault, that is recorded too, and returned as unreadable.
func (u *upload) run(ctx context.Context, reader *files.Reader, to destination, pace *pacer, isBroken func(error) bool) (unreadable, err error) {
	if err := to.announce(ctx, u.Import); err != nil {
		return nil, err
	}
	reader.Event = func(e *reconcile.Event) error {
		if !e.Type.TakesBack() {
			e.Imported = reconcile.Imported{File: u.ID, Row: e.Origin.Offset, At: u.At}
		}
		if err = to.add(ctx, e); err == nil {
			err = pace.count(ctx, to.flush)
		}
		return err
	}
	read, unreadable := reader.Read(u.Name, u.content, u.size)
	if err != nil || isBroken(unreadable) {
		return nil, errors.Join(err, unreadable)
	}
	if unreadable != nil {
		read.Error = unreadable.Error()
	}
	read.ID, read.Name, read.At, read.Finished = u.ID, u.Name, u.At, true
	u.Import = read
	if err := to.flush(ctx); err != nil {
		return unreadable, err
	}
	return unreadable, to.announce(ctx, read)
}

// importHeader holds an Import. It rides on a file's first and last event, so that the topics hold nothing but events.
const importHeader = "tieout-import"

// Import publishes a file, marked so that it can be withdrawn. It replaces the reader's Event.
func (p *Publisher) Import(ctx context.Context, reader *files.Reader, name string, content io.ReaderAt, size int64) (reconcile.Import, error) {
	id, err := FileID(content, size)
	if err != nil {
		return reconcile.Import{}, err
	}
	u := upload{reconcile.Import{ID: id, Name: name, At: reconcile.FromMilli(time.Now().UnixMilli())}, content, size}
	unreadable, err := u.run(ctx, reader, &topicDestination{Publisher: p}, newPacer(kadm.NewClient(p.client), p.names), func(error) bool { return false })
	return u.Import, errors.Join(err, unreadable)
}

// topicDestination keeps the latest event back, since it may be the last.
type topicDestination struct {
	*Publisher
	start []byte
	held  *kgo.Record
}

func (d *topicDestination) announce(ctx context.Context, i reconcile.Import) error {
	summary, err := json.Marshal(i)
	if !i.Finished || d.held == nil {
		d.start = summary
		return err
	}
	d.held.Headers = append(d.held.Headers, kgo.RecordHeader{Key: importHeader, Value: summary})
	d.client.Produce(ctx, d.held, d.acknowledge)
	return d.Flush(ctx)
}

func (d *topicDestination) add(ctx context.Context, e *reconcile.Event) error {
	next := d.record(e)
	if d.held == nil {
		next.Headers = append(next.Headers, kgo.RecordHeader{Key: importHeader, Value: d.start})
	} else {
		d.client.Produce(ctx, d.held, d.acknowledge)
	}
	d.held = next
	return d.err()
}

func (d *topicDestination) flush(ctx context.Context) error { return d.Flush(ctx) }
