package testbed

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// SFTP is a server on loopback with one folder. It fails the test if it is asked for anything but to read.
type SFTP struct {
	Address, User, Password, Path string
	// UserKey is a private key in PEM that logs in as well as the password does.
	UserKey string
	// HostKeys has an Ed25519 key, then an ECDSA one.
	HostKeys []ssh.PublicKey
	// Dir is where the folder's files are on disk.
	Dir string
	// Logins counts the passwords and keys that were tried.
	Logins atomic.Int64

	t           testing.TB
	root        string
	puts        atomic.Int64
	interceptor atomic.Pointer[SFTPInterceptor]
}

// SFTPInterceptor is called before each List, Stat, Get or Read of a path. Its error is the server's answer.
type SFTPInterceptor func(method, path string) error

// StartSFTP starts a server, which stops when the test ends.
func StartSFTP(t testing.TB) *SFTP {
	t.Helper()
	s := &SFTP{User: "tieout", Password: rand.Text(), Path: "/outbox", t: t, root: t.TempDir()}
	s.Dir = filepath.Join(s.root, s.Path)
	Check(t, os.Mkdir(s.Dir, 0o700))
	config := s.makeKeys()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	s.Address = listener.Addr().String()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go s.serve(conn, config)
		}
	}()
	return s
}

// YAML gives the line of a source that names this server.
func (s *SFTP) YAML() string {
	return fmt.Sprintf("sftp: {address: %q, user: %s, password: %q, path: %s, host_key: %q, still_for: 20ms}",
		s.Address, s.User, s.Password, s.Path, ssh.FingerprintSHA256(s.HostKeys[0]))
}

// Put adds or replaces a file in the folder, all at once. Each is newer than the one before.
func (s *SFTP) Put(name string, content []byte) {
	count := s.puts.Add(1)
	draft, target, modified := filepath.Join(s.root, fmt.Sprint(count)), filepath.Join(s.Dir, name), time.Unix(1_700_000_000+count, 0)
	if err := errors.Join(
		os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(draft, content, 0o600),
		os.Chtimes(draft, modified, modified), os.Rename(draft, target),
	); err != nil {
		s.t.Error(err)
	}
}

// Intercept puts a fault in the way of requests. Nil takes it away.
func (s *SFTP) Intercept(intercept SFTPInterceptor) { s.interceptor.Store(&intercept) }

func (s *SFTP) makeKeys() *ssh.ServerConfig {
	_, userKey, err := ed25519.GenerateKey(nil)
	Check(s.t, err)
	user, err := ssh.NewSignerFromKey(userKey)
	Check(s.t, err)
	block, err := ssh.MarshalPrivateKey(userKey, "")
	Check(s.t, err)
	s.UserKey = string(pem.EncodeToMemory(block))

	admit := func(meta ssh.ConnMetadata, proven bool) (*ssh.Permissions, error) {
		if s.Logins.Add(1); !proven || meta.User() != s.User {
			return nil, errors.New("refused")
		}
		return &ssh.Permissions{}, nil
	}
	config := &ssh.ServerConfig{
		PasswordCallback: func(meta ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return admit(meta, string(password) == s.Password)
		},
		PublicKeyCallback: func(meta ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return admit(meta, bytes.Equal(key.Marshal(), user.PublicKey().Marshal()))
		},
	}
	addHostKey := func(signer ssh.Signer, err error) {
		Check(s.t, err)
		config.AddHostKey(signer)
		s.HostKeys = append(s.HostKeys, signer.PublicKey())
	}
	_, first, err := ed25519.GenerateKey(nil)
	Check(s.t, err)
	second, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(s.t, err)
	addHostKey(ssh.NewSignerFromKey(first))
	addHostKey(ssh.NewSignerFromKey(second))
	return config
}

func (s *SFTP) serve(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close() //nolint:errcheck // the client has gone
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		channel, requests, err := opening.Accept()
		if err != nil {
			return
		}
		go func() {
			for request := range requests {
				_ = request.Reply(request.Type == "subsystem", nil)
			}
		}()
		files := sftpFiles{s}
		_ = sftp.NewRequestServer(channel, sftp.Handlers{FileGet: files, FilePut: files, FileCmd: files, FileList: files}).Serve()
		_ = channel.Close()
	}
}
