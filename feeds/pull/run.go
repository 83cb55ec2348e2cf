package pull

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tieout/tieout/internal/health"
)

// run is the state of one call of Run.
type run struct {
	puller        *Puller
	source        *Source
	remote        remote
	log           *slog.Logger
	files, errors prometheus.Counter
	caughtUp      func()

	// pulled has versions by name, and unsaved those of them that the store does not have yet.
	pulled, unsaved map[string]string
	// failing has each failing task's last error.
	failing      map[task]string
	listedBefore bool
}

// task is something that can keep failing, and should be logged only when its error is new.
type task struct{ doing, file string }

var (
	loading = task{doing: "loading what was pulled"}
	saving  = task{doing: "saving what was pulled"}
	listing = task{doing: "listing"}
)

func reading(name string) task { return task{"reading", name} }

func (r *run) report(ctx context.Context, t task, err error) {
	log := r.log.With("doing", t.doing)
	if t.file != "" {
		log = log.With("file", t.file)
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		if r.errors.Inc(); r.failing[t] != err.Error() {
			log.Warn("a source is failing", "error", err)
		}
		r.failing[t] = err.Error()
	case r.failing[t] != "":
		delete(r.failing, t)
		log.Info("a source works again")
	}
}

func (r *run) load(ctx context.Context) error {
	pulled, err := r.puller.Pulled(ctx, r.source.Name)
	maps.Copy(r.pulled, pulled)
	r.report(ctx, loading, err)
	return err
}

func (r *run) save(ctx context.Context) {
	for name, version := range r.unsaved {
		err := r.puller.SavePulled(ctx, r.source.Name, name, version)
		if r.report(ctx, saving, err); err != nil {
			return
		}
		delete(r.unsaved, name)
	}
}

// pass takes the files that are waiting, oldest first.
func (r *run) pass(ctx context.Context) {
	defer r.remote.hangUp()
	r.save(ctx)
	waiting := r.waiting(ctx)
	if r.source.SFTP != nil && len(waiting) > 0 {
		// SFTP shows a file from its first byte on, where S3 shows only whole ones.
		r.remote.hangUp()
		if !health.Sleep(ctx, r.source.SFTP.StillFor) {
			return
		}
		before := waiting
		waiting = r.waiting(ctx)
		maps.DeleteFunc(waiting, func(name string, file File) bool { return before[name].Version != file.Version })
	}
	for _, file := range slices.SortedFunc(maps.Values(waiting), oldestFirst) {
		err := r.take(ctx, file)
		if r.report(ctx, reading(file.Name), err); ctx.Err() != nil {
			return
		}
		if errors.Is(err, errTimeout) {
			r.caughtUp() // every other file may take as long to fail
		}
		if err != nil && r.remote.ping(ctx) != nil {
			return
		}
	}
}

func oldestFirst(a, b File) int {
	return cmp.Or(a.modified.Compare(b.modified), cmp.Compare(a.Name, b.Name))
}

// waiting lists the files that are new or replaced, by name.
func (r *run) waiting(ctx context.Context) map[string]File {
	waiting, all, wanted := map[string]File{}, 0, 0
	err := r.remote.list(ctx, func(file File) {
		if all++; !r.source.wants(file.Name) {
			return
		}
		if wanted++; r.pulled[file.Name] != file.Version && !r.puller.remembers(r.source.Name, file) {
			waiting[file.Name] = file
		}
	})
	if r.report(ctx, listing, err); err != nil {
		return waiting
	}
	r.puller.listed.WithLabelValues(r.source.Name).SetToCurrentTime()
	if !r.listedBefore {
		// A wrong prefix or glob is no error, and shows only here.
		r.log.Info("listed a source", "files", all, "matching", wanted, "new", len(waiting))
		r.listedBefore = true
	}
	maps.DeleteFunc(r.failing, func(t task, _ string) bool {
		_, stillThere := waiting[t.file]
		return t.file != "" && !stillThere
	})
	return waiting
}

func (r *run) take(ctx context.Context, file File) error {
	content := &content{ctx: ctx, remote: r.remote, file: file}
	again, err := r.puller.Import(ctx, r.source, file.Name, content, file.Size)
	r.remote.release(ctx)
	// A parser may have taken a failed fetch for a broken file.
	if err := cmp.Or(content.failed(), err); err != nil {
		return err
	}
	if r.files.Inc(); again {
		r.puller.rememberUntilRestart(r.source.Name, file)
		return nil
	}
	r.pulled[file.Name], r.unsaved[file.Name] = file.Version, file.Version
	r.save(ctx)
	return nil
}
