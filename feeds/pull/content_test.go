package pull_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tieout/tieout/feeds/pull"
	"github.com/tieout/tieout/internal/testbed"
)

const block = 4 << 20

func noise(seed byte, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return content
}

func TestContentCanBeReadAnywhereFromSeveralGoroutines(t *testing.T) {
	want := noise(1, 5*block+123)
	onBoth(t, func(t *testing.T, from server) {
		from.Put("a.zip", want)
		s := newService(t, from)
		s.read = func(_ string, section *io.SectionReader) (bool, error) {
			content, _, _ := section.Outer()
			var readers sync.WaitGroup
			for range 2 {
				readers.Go(func() {
					for _, offset := range []int{len(want) - 10, 0, 3*block - 500, block - 1, 4*block + 7, len(want), 5, len(want) - 1000} {
						got, rest := make([]byte, 1000), want[offset:]
						n, err := content.ReadAt(got, int64(offset))
						if !bytes.Equal(got[:n], rest[:min(len(rest), 1000)]) || errors.Is(err, io.EOF) != (len(rest) < 1000) {
							t.Errorf("at %d: %d bytes, %v", offset, n, err)
						}
					}
				})
			}
			readers.Wait()
			return false, nil
		}
		if s.catchUp(); len(s.saved) != 1 {
			t.Error(s.logged())
		}
	})
}

func TestSmallReadsInOrderTakeOneRequestForEachBlock(t *testing.T) {
	from := testbed.StartS3(t)
	from.Put("a", noise(1, 2*block+1))
	var requests atomic.Int64
	from.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Range") != "" && r.Header.Get("If-Match") != "" {
			requests.Add(1)
		}
		next.ServeHTTP(w, r)
	})
	s := newService(t, from)
	s.read = func(_ string, content *io.SectionReader) (bool, error) {
		_, err := io.Copy(io.Discard, content)
		return false, err
	}
	if s.catchUp(); requests.Load() != 3 {
		t.Errorf("%d requests", requests.Load())
	}
}

func TestAFileThatChangesWhileItIsReadIsUnavailableAndThenReadAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, from server) {
		from.Put("a", noise(1, block+1))
		s, replacement := newService(t, from), noise(2, block+1)
		s.read = func(_ string, content *io.SectionReader) (bool, error) {
			_, first := content.ReadAt(make([]byte, 1), 0)
			from.Put("a", replacement)
			if _, second := content.ReadAt(make([]byte, 1), block); first != nil || !errors.Is(second, pull.ErrUnavailable) {
				t.Errorf("got %v, then %v", first, second)
			}
			return false, nil // as a parser that blames the file would
		}
		if s.catchUp(); len(s.saved) != 0 {
			t.Error("half a file counts as pulled")
		}
		s.wantLogged("changed while it was read")
		s.read = s.note
		if s.catchUp(); len(s.imported) != 1 || s.imported[0] != "a="+string(replacement) {
			t.Error("the replacement was not read")
		}
	})
}

func TestABadAnswerIsUnavailableAndNeverTheEndOfTheFile(t *testing.T) {
	for name, fault := range map[string]testbed.S3Interceptor{
		"a dropped connection": func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) },
		"no body": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(headersOnly{w}, r)
		},
		"the wrong range": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			r.Header.Del("Range")
			next.ServeHTTP(w, r)
		},
	} {
		t.Run(name, func(t *testing.T) {
			from := testbed.StartS3(t)
			from.Put("a", noise(1, block+1))
			s := newService(t, from)
			var err error
			s.read = func(_ string, content *io.SectionReader) (bool, error) {
				from.Intercept(fault)
				defer from.Intercept(nil)
				_, err = content.ReadAt(make([]byte, 1), block)
				return false, err
			}
			if s.catchUp(); !errors.Is(err, pull.ErrUnavailable) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("got %v", err)
			}
		})
	}
}

type headersOnly struct{ http.ResponseWriter }

func (headersOnly) Write(body []byte) (int, error) { return len(body), nil }
