package testbed

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// S3 is a server on loopback with one bucket. It checks the access key but not
// the signature, and fails the test if it is asked for anything but to read.
type S3 struct {
	URL, Bucket, Prefix, Region, AccessKey, SecretKey string

	t           testing.TB
	interceptor atomic.Pointer[S3Interceptor]

	putting sync.Mutex
	objects *s3mem.Backend
	clock   gofakes3.TimeSourceAdvancer
}

// S3Interceptor answers a request in the server's place, or passes it on to next.
type S3Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// StartS3 starts a server, which stops when the test ends.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	s := &S3{
		Bucket: "reports", Prefix: "outbox/", Region: "eu-west-1", AccessKey: rand.Text(), SecretKey: rand.Text(),
		t: t, clock: gofakes3.FixedTimeSource(time.Now()),
	}
	s.objects = s3mem.New(s3mem.WithTimeSource(s.clock))
	Check(t, s.objects.CreateBucket(s.Bucket))
	next := gofakes3.New(s.objects, gofakes3.WithTimeSkewLimit(0)).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch intercept := s.interceptor.Load(); {
		case r.Method != http.MethodGet:
			t.Errorf("the bucket was sent %s %s", r.Method, r.URL)
		case !strings.Contains(r.Header.Get("Authorization"), "Credential="+s.AccessKey+"/"):
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, "<Error><Code>InvalidAccessKeyId</Code></Error>")
		case intercept != nil && *intercept != nil:
			(*intercept)(w, r, next)
		default:
			next.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// YAML gives the line of a source that names this server.
func (s *S3) YAML() string {
	return fmt.Sprintf("s3: {endpoint: %q, bucket: %s, prefix: %q, region: %s, access_key: %q, secret_key: %q}",
		s.URL, s.Bucket, s.Prefix, s.Region, s.AccessKey, s.SecretKey)
}

// Put adds or replaces a file under the prefix. Each is newer than the one before.
func (s *S3) Put(name string, content []byte) {
	s.putting.Lock()
	defer s.putting.Unlock()
	s.clock.Advance(time.Second)
	headers := map[string]string{"Last-Modified": s.clock.Now().UTC().Format(http.TimeFormat)}
	if _, err := s.objects.PutObject(s.Bucket, s.Prefix+name, headers, bytes.NewReader(content), int64(len(content)), nil); err != nil {
		s.t.Error(err)
	}
}

// Intercept puts a fault in the way of requests. Nil takes it away.
func (s *S3) Intercept(intercept S3Interceptor) { s.interceptor.Store(&intercept) }
