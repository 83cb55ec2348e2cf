package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"path"
	"strings"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// SFTP is a folder on an SFTP server.
type SFTP struct {
	// Address is host:port.
	Address, User, Path string
	// Some servers want both Password and Key.
	Password Secret
	Key      ssh.Signer
	// HostKeys are those that the server may have. With none, no server is trusted.
	HostKeys []HostKey
	// StillFor is how long a file's size and time must not change before it is read.
	StillFor time.Duration
}

// maxDepth ends the descent on a server that shows a loop of links as folders.
const maxDepth = 16

type sftpFolder struct {
	*SFTP
	timeout time.Duration
	// strangeTypes are those of the server's keys that have not matched, and so are asked for last.
	strangeTypes map[string]bool

	conn   net.Conn
	client *sftp.Client
	// open stays open between blocks, since some servers count each opening as a download.
	open *sftp.File
}

// bounded runs do, and closes conn if ctx ends or the timeout passes first. Nothing else interrupts SSH.
func bounded(ctx context.Context, conn net.Conn, timeout time.Duration, do func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err := do()
	if !stop() {
		return context.Cause(ctx)
	}
	return err
}

func (f *sftpFolder) connect(ctx context.Context) error {
	conn, server, err := f.logIn(ctx)
	if err != nil {
		return err
	}
	f.conn = conn
	return bounded(ctx, conn, f.timeout, func() (err error) {
		if f.client, err = sftp.NewClient(server); err != nil {
			return fmt.Errorf("starting SFTP: %w", err)
		}
		return nil
	})
}

func (f *sftpFolder) hangUp() {
	if f.conn != nil {
		_ = f.conn.Close()
	}
	f.conn, f.client, f.open = nil, nil, nil
}

// request runs do on a connection, which it drops after any error but an orderly refusal.
func (f *sftpFolder) request(ctx context.Context, do func() error) (err error) {
	if f.client == nil {
		err = f.connect(ctx)
	}
	if err == nil {
		err = bounded(ctx, f.conn, f.timeout, do)
	}
	if err == nil {
		return nil
	}
	if !refused(err) && !errors.Is(err, errChanged) {
		f.hangUp()
	}
	if password := string(f.Password); password != "" && strings.Contains(err.Error(), password) {
		return errors.New(strings.ReplaceAll(err.Error(), password, mask))
	}
	return err
}

func refused(err error) bool {
	_, isStatus := errors.AsType[*sftp.StatusError](err)
	return isStatus || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

func (f *sftpFolder) pathOf(name string) string { return path.Join(cmp.Or(f.Path, "."), name) }

func (f *sftpFolder) stat(ctx context.Context, name string) (info fs.FileInfo, err error) {
	err = f.request(ctx, func() (err error) {
		info, err = f.client.Stat(f.pathOf(name))
		return err
	})
	return info, err
}

func (f *sftpFolder) ping(ctx context.Context) error {
	if _, err := f.stat(ctx, ""); f.client == nil {
		return err
	}
	return nil
}

func (f *sftpFolder) list(ctx context.Context, found func(File)) error {
	// A subfolder that is closed to us must not hide the others.
	var firstRefusal error
	for folders, listed := []string{""}, 0; len(folders) > 0; folders = folders[1:] {
		entries, err := f.entries(ctx, folders[0])
		if err != nil && f.client == nil {
			return err
		}
		firstRefusal = cmp.Or(firstRefusal, err)
		if listed += len(entries); listed > maxListed {
			return errTooMany
		}
		for _, entry := range entries {
			name := path.Join(folders[0], entry.Name())
			if entry.IsDir() && !passedOver(entry.Name()) {
				folders = append(folders, name)
			}
			// A link to a file is followed. One to a folder could loop.
			if entry.Mode()&fs.ModeSymlink != 0 {
				if entry, err = f.stat(ctx, name); f.client == nil {
					return err
				} else if err != nil {
					continue
				}
			}
			if entry.Mode().IsRegular() {
				found(File{Name: name, Size: entry.Size(), Version: sizeAndTime(entry.Size(), entry.ModTime()), modified: entry.ModTime()})
			}
		}
	}
	return firstRefusal
}

func (f *sftpFolder) entries(ctx context.Context, folder string) (entries []fs.FileInfo, err error) {
	if strings.Count(folder, "/") >= maxDepth {
		return nil, fmt.Errorf("the folder %s is more than %d deep", f.pathOf(folder), maxDepth)
	}
	err = f.request(ctx, func() (err error) {
		if entries, err = f.client.ReadDir(f.pathOf(folder)); err != nil {
			return fmt.Errorf("the folder %s: %w", f.pathOf(folder), err)
		}
		return nil
	})
	return entries, err
}

func (f *sftpFolder) read(ctx context.Context, file File, block []byte, offset int64) error {
	return f.request(ctx, func() (err error) {
		if f.open == nil {
			if f.open, err = f.client.Open(f.pathOf(file.Name)); err != nil {
				return err
			}
		}
		// The library takes a short answer for the end of the file, so this asks again for the rest.
		n := 0
		for more := 1; more > 0 && n < len(block) && (err == nil || errors.Is(err, io.EOF)); n += more {
			more, err = f.open.ReadAt(block[n:], offset+int64(n))
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		now, err := f.client.Stat(f.pathOf(file.Name))
		switch {
		case err != nil:
			return err
		case sizeAndTime(now.Size(), now.ModTime()) != file.Version:
			return errChanged
		case n < len(block):
			return fmt.Errorf("the server sent %d bytes of the %d that it lists", offset+int64(n), file.Size)
		}
		return nil
	})
}

func (f *sftpFolder) release(ctx context.Context) {
	if f.open != nil {
		_ = f.request(ctx, f.open.Close)
		f.open = nil
	}
}
