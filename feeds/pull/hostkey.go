package pull

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// HostKey identifies an SFTP server.
type HostKey struct {
	Fingerprint string
	// Type is empty where only the fingerprint is known.
	Type string
}

var errUntrusted = errors.New("the server's key is not the host_key")

// keyTypes is in OpenSSH's order, so that the first fingerprint shown is the one that people know.
var keyTypes = []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSA}

// ParseHostKey reads a SHA256 fingerprint, a public key line, or a line of known_hosts.
func ParseHostKey(text string) (HostKey, error) {
	if digest, ok := strings.CutPrefix(strings.TrimRight(strings.TrimSpace(text), "="), "SHA256:"); ok {
		if raw, err := base64.RawStdEncoding.DecodeString(digest); err == nil && len(raw) == sha256.Size {
			return HostKey{Fingerprint: "SHA256:" + digest}, nil
		}
	} else if key, _, _, rest, err := ssh.ParseAuthorizedKey([]byte(text)); err == nil && len(rest) == 0 && slices.Contains(keyTypes, key.Type()) {
		return HostKey{Fingerprint: ssh.FingerprintSHA256(key), Type: key.Type()}, nil
	}
	return HostKey{}, errors.New("must be one fingerprint that starts with SHA256:, or one public key line such as ssh-ed25519 AAAA")
}

// OfferedHostKey describes the key that a server shows. It sends no credentials.
func OfferedHostKey(ctx context.Context, address string, timeout time.Duration) (string, error) {
	var offered string
	_, _, err := dialSSH(ctx, address, timeout, &ssh.ClientConfig{
		HostKeyAlgorithms: algorithmsFor(keyTypes),
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			offered = describe(key)
			return errUntrusted
		},
	})
	if !errors.Is(err, errUntrusted) {
		return "", err
	}
	return offered, nil
}

func describe(key ssh.PublicKey) string { return ssh.FingerprintSHA256(key) + " (" + key.Type() + ")" }

func algorithmsFor(types []string) []string {
	var algorithms []string
	for _, keyType := range types {
		if keyType == ssh.KeyAlgoRSA {
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		algorithms = append(algorithms, keyType)
	}
	return algorithms
}
