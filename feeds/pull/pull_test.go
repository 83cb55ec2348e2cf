package pull_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/testbed"
)

func TestFinishedFilesAreTakenOldestFirstBeforeCatchingUp(t *testing.T) {
	onBoth(t, func(t *testing.T, from server) {
		for _, name := range []string{"z.csv", ".a.csv", "2027/01/año 1+2%.csv", "b.csv.part", "c.TMP", "d.filepart", ".old/e.csv", "~$f.xlsx", "a.csv"} {
			from.Put(name, []byte("x"))
		}
		from.Put("empty.csv", nil)
		s := newService(t, from)
		s.catchUp()
		s.wantImported("z.csv=x", "2027/01/año 1+2%.csv=x", "a.csv=x", "empty.csv=")
		if !slices.Equal(s.caughtUp, []int{4}) || s.metric("files_total") != 4 || s.metric("errors_total") != 0 {
			t.Errorf("caught up after %v files, counted %v, and logged:\n%s", s.caughtUp, s.metric("files_total"), s.logged())
		}
	})
}

func TestAGlobIsForTheLastPartOfANameUnlessItHasASlash(t *testing.T) {
	from := testbed.StartS3(t)
	for _, name := range []string{"a.csv", "eu/b.csv", "eu/c.pdf"} {
		from.Put(name, nil)
	}
	for glob, want := range map[string][]string{"*.csv": {"a.csv=", "eu/b.csv="}, "eu/*": {"eu/b.csv=", "eu/c.pdf="}} {
		s := newService(t, from)
		s.source.Match = glob
		s.catchUp()
		s.wantImported(want...)
	}
}

func TestAListingOfSeveralPagesIsReadToItsEnd(t *testing.T) {
	onBoth(t, func(t *testing.T, from server) {
		for i := range 1100 {
			from.Put(fmt.Sprintf("%04d", i), nil)
		}
		s := newService(t, from)
		if s.catchUp(); len(s.saved) != 1100 {
			t.Errorf("took %d files", len(s.saved))
		}
	})
}

func TestOnlyNewAndReplacedFilesAreRead(t *testing.T) {
	onBoth(t, func(t *testing.T, from server) {
		from.Put("a", []byte("1"))
		from.Put("b", []byte("1"))
		s := newService(t, from)
		stop := s.start()
		s.awaitImported("a=1", "b=1")
		from.Put("a", []byte("2"))
		s.awaitImported("a=1", "b=1", "a=2")
		if s.catchUps() != 1 || s.metric("last_listed_timestamp_seconds") == 0 {
			t.Errorf("caught up %d times, and listed at %v", s.catchUps(), s.metric("last_listed_timestamp_seconds"))
		}
		if stop(); s.metric("last_listed_timestamp_seconds") != 0 {
			t.Error("a source that is no longer pulled still has a time")
		}

		from.Put("c", []byte("1"))
		s.restart()
		s.catchUp()
		s.wantImported("a=1", "b=1", "a=2", "c=1")
	})
}

func TestAFileWantedAgainWaitsForARestart(t *testing.T) {
	from := testbed.StartS3(t)
	from.Put("a", []byte("1"))
	s := newService(t, from)
	s.read = func(name string, content *io.SectionReader) (bool, error) {
		_, err := s.note(name, content)
		return true, err
	}
	s.catchUp()
	s.catchUp()
	s.wantImported("a=1")
	s.restart()
	s.catchUp()
	s.wantImported("a=1", "a=1")
}

func TestAFailingFileIsTriedAgainAndBlocksNoOther(t *testing.T) {
	onBoth(t, func(t *testing.T, from server) {
		from.Put("bad", nil)
		from.Put("good", nil)
		s := newService(t, from)
		var mended atomic.Bool
		s.read = func(name string, content *io.SectionReader) (bool, error) {
			if name == "bad" && !mended.Load() {
				return false, errors.New("not now")
			}
			return s.note(name, content)
		}
		s.start()
		s.awaitErrors(3)
		s.wantImported("good=")
		if s.catchUps() != 1 || strings.Count(s.logged(), "not now") != 1 {
			t.Errorf("caught up %d times, and logged:\n%s", s.catchUps(), s.logged())
		}
		mended.Store(true)
		s.awaitImported("good=", "bad=")
	})
}

func TestAnOutageOfTheStoreLosesAndRepeatsNothing(t *testing.T) {
	from := testbed.StartS3(t)
	from.Put("a", nil)
	s, down := newService(t, from), errors.New("down")
	s.read = func(name string, content *io.SectionReader) (bool, error) {
		s.setStoreErr(down)
		return s.note(name, content)
	}
	s.setStoreErr(down)
	s.start()
	s.awaitErrors(2)
	if s.wantImported(); s.catchUps() != 0 {
		t.Error("caught up without a look at the source")
	}
	s.setStoreErr(nil)
	s.awaitImported("a=")
	s.awaitErrors(s.metric("errors_total") + 3)
	s.setStoreErr(nil)
	testbed.Await(t, "the save", func() bool { return locked(s, func() bool { return s.saved["a"] != "" }) })
	s.wantImported("a=")
}

// hang makes a server sit on each request whose path has a suffix. It reports whether one has come.
func hang(t *testing.T, from server, suffix string) (hung func() bool) {
	var reached atomic.Bool
	wait := func(path string) {
		if strings.HasSuffix(path, suffix) {
			reached.Store(true)
			<-t.Context().Done()
		}
	}
	switch from := from.(type) {
	case *testbed.S3:
		from.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			wait(r.URL.Path)
			next.ServeHTTP(w, r)
		})
	case *testbed.SFTP:
		from.Intercept(func(_, path string) error {
			wait(path)
			return nil
		})
	}
	return reached.Load
}

func TestAHungListingTimesOutAndCountsAsCaughtUp(t *testing.T) {
	onBoth(t, func(t *testing.T, from server) {
		hang(t, from, "")
		s := newService(t, from)
		s.source.Timeout = 200 * time.Millisecond
		s.catchUp()
		s.wantLogged(`doing=listing error="the server did not answer in time"`)
	})
}

func TestAHungFileTimesOutAndBlocksNoOther(t *testing.T) {
	onBoth(t, func(t *testing.T, from server) {
		from.Put("slow", []byte("1"))
		from.Put("next", []byte("1"))
		hang(t, from, "slow")
		s := newService(t, from)
		s.source.Timeout = 500 * time.Millisecond
		s.start()
		s.awaitImported("next=1")
		if after := locked(s, func() []int { return s.caughtUp }); !slices.Equal(after, []int{0}) {
			t.Errorf("caught up after %v files", after)
		}
	})
}

func TestARunEndsWithItsContextThoughTheServerHangs(t *testing.T) {
	for _, suffix := range []string{"", "slow"} {
		onBoth(t, func(t *testing.T, from server) {
			from.Put("slow", []byte("1"))
			hung := hang(t, from, suffix)
			s := newService(t, from)
			s.source.Timeout = 24 * time.Hour
			stop := s.start()
			testbed.Await(t, "a request", hung)
			if stop(); s.catchUps() != 0 || s.metric("errors_total") != 0 {
				t.Errorf("caught up %d times, and logged:\n%s", s.catchUps(), s.logged())
			}
		})
	}
}
