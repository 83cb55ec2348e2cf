package pull_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/tieout/tieout/feeds/pull"
	"github.com/tieout/tieout/internal/testbed"
)

func TestAnUploadIsTakenOnlyOnceItStandsStill(t *testing.T) {
	from := testbed.StartSFTP(t)
	from.Put("whole", nil)
	var listings atomic.Int64
	from.Intercept(func(method, _ string) error {
		if method == "List" && listings.Add(1) <= 5 {
			from.Put("growing", []byte("12345")[:listings.Load()])
		}
		return nil
	})
	s := newService(t, from)
	s.start()
	s.awaitImported("whole=", "growing=12345")
}

func TestAClosedSubfolderOrALinkHidesNothingElse(t *testing.T) {
	from := testbed.StartSFTP(t)
	for _, name := range []string{"closed/a", "open/deep/b", ".store/c"} {
		from.Put(name, []byte("1"))
	}
	for link, target := range map[string]string{"linked": ".store/c", "loop": ".", "broken": "nowhere"} {
		testbed.Check(t, os.Symlink(target, filepath.Join(from.Dir, link)))
	}
	from.Intercept(func(_, path string) error {
		if strings.HasSuffix(path, "closed") {
			return sftp.ErrSSHFxPermissionDenied
		}
		return nil
	})
	s := newService(t, from)
	s.catchUp()
	s.wantImported("open/deep/b=1", "linked=1")
	s.wantLogged("the folder /outbox/closed: permission denied")
}

func TestAFileThatEndsBeforeItsListedSizeIsNotTaken(t *testing.T) {
	from := testbed.StartSFTP(t)
	from.Put("a", []byte("12345"))
	from.Intercept(func(method, _ string) error {
		if method == "Read" {
			return sftp.ErrSSHFxEOF
		}
		return nil
	})
	s := newService(t, from)
	s.catchUp()
	s.wantImported()
	s.wantLogged("the server sent 0 bytes of the 5 that it lists")
}

func TestAnyOfTheServersKeysMayBeTheHostKeyInEitherForm(t *testing.T) {
	from := testbed.StartSFTP(t)
	from.Put("a", nil)
	for _, key := range from.HostKeys {
		for _, written := range []string{ssh.FingerprintSHA256(key), string(ssh.MarshalAuthorizedKey(key))} {
			hostKey, err := pull.ParseHostKey(written)
			testbed.Check(t, err)
			s := newService(t, from)
			s.source.SFTP.HostKeys = []pull.HostKey{hostKey}
			s.catchUp()
			s.wantImported("a=")
		}
	}
}

func TestAServerWithAnotherKeyIsShownAndGetsNoCredentials(t *testing.T) {
	from, other := testbed.StartSFTP(t), testbed.StartSFTP(t)
	for _, hostKeys := range [][]pull.HostKey{nil, {{Fingerprint: ssh.FingerprintSHA256(other.HostKeys[0])}}} {
		s := newService(t, from)
		s.source.SFTP.HostKeys = hostKeys
		s.catchUp()
		s.wantLogged("is not the host_key: it offered " + ssh.FingerprintSHA256(from.HostKeys[0]))
		s.wantLogged(ssh.FingerprintSHA256(from.HostKeys[1]))
	}
	if from.Logins.Load() != 0 {
		t.Error("it was sent credentials")
	}
}

func TestAPrivateKeyLogsInWhereAWrongPasswordDoesNot(t *testing.T) {
	from := testbed.StartSFTP(t)
	from.Put("a", nil)
	s := newService(t, from)
	s.source.SFTP.Password = "hunter2"
	s.catchUp()
	s.wantImported()
	s.wantLogged("unable to authenticate")

	key, err := ssh.ParsePrivateKey([]byte(from.UserKey))
	testbed.Check(t, err)
	s.source.SFTP.Key = key
	s.catchUp()
	s.wantImported("a=")
}

func TestAPasswordThatTheServerQuotesIsMasked(t *testing.T) {
	from := testbed.StartSFTP(t)
	from.Intercept(func(string, string) error { return errors.New(from.Password + " has expired") })
	s := newService(t, from)
	s.catchUp()
	s.wantLogged("[secret] has expired")
}

func TestAServerThatNeverGreetsTimesOut(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Check(t, err)
	t.Cleanup(func() { _ = silent.Close() })
	s := newService(t, testbed.StartSFTP(t))
	s.source.SFTP.Address, s.source.Timeout = silent.Addr().String(), 200*time.Millisecond
	s.catchUp()
	s.wantLogged("did not answer in time")
}
