package consumer

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tieout/tieout/feeds/files"
	"github.com/tieout/tieout/feeds/pull"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

// importPulled publishes a file from a bucket or folder. One with problems is read again after a restart, when its settings may be mended.
func (p *Pipeline) importPulled(ctx context.Context, source *pull.Source, name string, content io.ReaderAt, size int64) (again bool, err error) {
	id, err := FileID(content, size)
	if err != nil {
		return false, err
	}
	// A copy under another name must not bring a withdrawn file back.
	state, hadProblems, err := p.Store.ImportState(ctx, id)
	if err != nil || state == "withdrawn" || state == "imported" && !hadProblems {
		return false, err
	}
	to := &factsDestination{delivery: p.newDelivery()}
	reader := files.Reader{Policy: p.Policy, ReferenceKeys: p.ReferenceKeys, Options: source.Options, Rejected: to.reject}
	u := upload{reconcile.Import{ID: id, Name: source.Name + ":" + name, At: reconcile.FromMilli(time.Now().UnixMilli())}, content, size}
	unreadable, err := u.run(ctx, &reader, to, newPacer(kadm.NewClient(p.producer), p.Names), func(err error) bool { return errors.Is(err, pull.ErrUnavailable) })
	if again = unreadable != nil || len(u.Problems) > 0; err == nil && again {
		p.Log.Warn("a file has problems: see the imports view", "file", u.Name, "id", id)
	} else if err == nil {
		p.Log.Info("imported", "file", u.Name, "id", id, "rows", u.Rows)
	}
	return again, err
}

// factsDestination skips the input topics, which the service may have no right to write to.
type factsDestination struct {
	*delivery
}

func (d *factsDestination) announce(ctx context.Context, i reconcile.Import) error {
	d.imports = append(d.imports, i)
	return d.flush(ctx)
}

func (d *factsDestination) add(_ context.Context, e *reconcile.Event) error {
	e.Origin = reconcile.Origin{Source: reconcile.SourceFile}
	d.delivery.add(e)
	return nil
}

// reject keeps the first of a file's rejects. The imports view counts them all.
func (d *factsDestination) reject(r reconcile.Rejected) {
	if r.Source = "file:" + r.Source; len(d.rejected) < pacedEvents {
		d.delivery.reject(r)
	}
}

func (p *Pipeline) openSources() {
	p.caughtUp = map[string]chan struct{}{}
	for _, source := range p.Sources {
		p.caughtUp[source.Name] = make(chan struct{}, 1)
	}
	p.puller = pull.New(pull.Config{
		Import: p.importPulled, Pulled: p.Store.Pulled, SavePulled: p.Store.SavePulled, Log: p.Log, Registry: p.Registry,
		CaughtUp: func(source *pull.Source) { p.caughtUp[source.Name] <- struct{}{} },
	})
}

func sourceAccount(source *pull.Source) reconcile.AccountID {
	return reconcile.AccountID{Provider: reconcile.SourceFile, Account: source.Name}
}

// runSource holds the proven clock until the files that were waiting are read: they are unread input too.
func (p *Pipeline) runSource(ctx context.Context, source pull.Source) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		p.puller.Run(ctx, source)
	}()
	select {
	case <-p.caughtUp[source.Name]:
	case <-ctx.Done():
	}
	const vouchEvery = 10 * time.Second
	for store := (patientStore{p.Store, p.Health}); ctx.Err() == nil; health.Sleep(ctx, vouchEvery) {
		_ = store.SaveFeedPosition(ctx, sourceAccount(&source), reconcile.FeedPosition{VouchedUntil: p.Clock.Now().Add(2 * vouchEvery)})
	}
	<-done
	select {
	case <-p.caughtUp[source.Name]: // word of this run must not count for the next
	default:
	}
}
