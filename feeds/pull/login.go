package pull

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

// logIn connects to a server that has one of the host keys. A server shows one key
// on each connection, and a fingerprint does not say which to ask for, so it may take several.
func (f *sftpFolder) logIn(ctx context.Context) (net.Conn, *ssh.Client, error) {
	var offered []string
	for types := f.hostKeyTypes(); len(types) > 0; {
		var (
			stranger ssh.PublicKey
			trusted  atomic.Bool // the callback runs again whenever session keys are renewed
		)
		conn, client, err := dialSSH(ctx, f.Address, f.timeout, &ssh.ClientConfig{
			User: f.User, Auth: f.authMethods(), HostKeyAlgorithms: algorithmsFor(types),
			HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
				if !slices.ContainsFunc(f.HostKeys, func(h HostKey) bool { return h.Fingerprint == ssh.FingerprintSHA256(key) }) {
					stranger = key
					return errUntrusted
				}
				trusted.Store(true)
				return nil
			},
		})
		if trusted.Load() || stranger == nil && offered == nil {
			return conn, client, err
		}
		// The server has no other key, or has tired of being asked.
		if stranger == nil || !slices.Contains(types, stranger.Type()) {
			break
		}
		offered = append(offered, describe(stranger))
		f.strangeTypes[stranger.Type()] = true
		types = slices.DeleteFunc(types, func(keyType string) bool { return keyType == stranger.Type() })
	}
	return nil, nil, fmt.Errorf("%w: it offered %s", errUntrusted, strings.Join(offered, ", "))
}

// hostKeyTypes has the likeliest first.
func (f *sftpFolder) hostKeyTypes() []string {
	rank := func(keyType string) int {
		switch {
		case slices.ContainsFunc(f.HostKeys, func(h HostKey) bool { return h.Type == keyType }):
			return 0
		case f.strangeTypes[keyType]:
			return 2
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(keyTypes), func(a, b string) int { return rank(a) - rank(b) })
}

func (f *sftpFolder) authMethods() []ssh.AuthMethod {
	var methods []ssh.AuthMethod
	if f.Key != nil {
		methods = append(methods, ssh.PublicKeys(f.Key))
	}
	if password := string(f.Password); password != "" {
		// Many servers take a password only as the answer to a prompt.
		answer := func(_, _ string, prompts []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{password}, len(prompts)), nil
		}
		methods = append(methods, ssh.Password(password), ssh.KeyboardInteractive(answer))
	}
	return methods
}

func dialSSH(ctx context.Context, address string, timeout time.Duration, config *ssh.ClientConfig) (net.Conn, *ssh.Client, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, nil, err
	}
	var client *ssh.Client
	err = bounded(ctx, conn, timeout, func() error {
		secured, channels, requests, err := ssh.NewClientConn(conn, address, config)
		if err == nil {
			client = ssh.NewClient(secured, channels, requests)
		}
		return err
	})
	if err != nil {
		_ = conn.Close()
		return nil, nil, err
	}
	return conn, client, nil
}
