package policyfile

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/crypto/ssh"

	"github.com/tieout/tieout/feeds/pull"
)

var sftpKeys = []string{"address", "user", "password", "key_file", "private_key", "passphrase", "path", "host_key", "still_for"}

func readSFTP(n node, keys map[string]node) *pull.SFTP {
	sftp := &pull.SFTP{User: required(n, keys, "user", verbatim), StillFor: 30 * time.Second}
	// A refused address may have a password in it.
	if readSecret(keys["address"], &sftp.Address, sshAddress); sftp.Address == "" {
		n.fail("needs address")
	}
	read(keys["path"], &sftp.Path, verbatim)
	read(keys["still_for"], &sftp.StillFor, positiveDuration)

	var password, passphrase string
	readSecret(keys["password"], &password, verbatim)
	readSecret(keys["passphrase"], &passphrase, verbatim)
	if !keys["key_file"].absent() && !keys["private_key"].absent() {
		n.fail("has both key_file and private_key: keep one")
	}
	readSecret(keys["private_key"], &sftp.Key, privateKey(passphrase))
	readSecret(keys["key_file"], &sftp.Key, privateKeyIn(passphrase))
	if sftp.Password = pull.Secret(password); password == "" && sftp.Key == nil {
		n.fail("needs password, key_file or private_key")
	}

	if written := keys["host_key"]; !written.absent() && written.yaml.Kind == yaml.SequenceNode {
		sftp.HostKeys = readList(written, pull.ParseHostKey)
	} else if !written.absent() {
		sftp.HostKeys = make([]pull.HostKey, 1)
		readSecret(written, &sftp.HostKeys[0], pull.ParseHostKey) // a private key may be put here by mistake
	}
	if len(sftp.HostKeys) == 0 && n.err == nil {
		failForHostKey(n, sftp.Address)
	}
	return sftp
}

// failForHostKey is the only place where reading a policy calls a server.
func failForHostKey(n node, address string) {
	offered, err := pull.OfferedHostKey(context.Background(), address, 10*time.Second)
	if err != nil {
		n.fail("needs host_key, and the server could not be asked for its own: %v", err)
		return
	}
	n.fail("needs host_key: the server offered %s, which you should check with its owner", offered)
}

func sshAddress(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), "22"
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" || strings.ContainsAny(host, "/@ ") {
		return "", mustBe("a host, or host:port")
	}
	return net.JoinHostPort(host, port), nil
}

func privateKey(passphrase string) func(string) (ssh.Signer, error) {
	return func(text string) (ssh.Signer, error) {
		key, err := ssh.ParsePrivateKey([]byte(text))
		if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
			if key, err = ssh.ParsePrivateKeyWithPassphrase([]byte(text), []byte(passphrase)); err != nil {
				return nil, errors.New("is encrypted, and passphrase is missing or wrong")
			}
		}
		if err != nil {
			return nil, mustBe("a private key in OpenSSH or PEM form")
		}
		return key, nil
	}
}

func privateKeyIn(passphrase string) func(string) (ssh.Signer, error) {
	return func(path string) (ssh.Signer, error) {
		content, err := os.ReadFile(path)
		if err != nil {
			// The path is left out, since the key itself may have been put in its place.
			return nil, fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
		}
		return privateKey(passphrase)(string(content))
	}
}
