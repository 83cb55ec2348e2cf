package testbed

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pkg/sftp"
)

// sftpFiles answers an SFTP server's requests from its folder on disk.
type sftpFiles struct{ *SFTP }

func (f sftpFiles) intercept(method, path string) error {
	if intercept := f.interceptor.Load(); intercept != nil && *intercept != nil {
		return (*intercept)(method, path)
	}
	return nil
}

func (f sftpFiles) Filecmd(r *sftp.Request) error {
	f.t.Errorf("the folder was sent %s %s", r.Method, r.Filepath)
	return sftp.ErrSSHFxPermissionDenied
}

func (f sftpFiles) Filewrite(r *sftp.Request) (io.WriterAt, error) { return nil, f.Filecmd(r) }

func (f sftpFiles) Fileread(r *sftp.Request) (io.ReaderAt, error) {
	if err := f.intercept(r.Method, r.Filepath); err != nil {
		return nil, err
	}
	file, err := os.Open(filepath.Join(f.root, r.Filepath))
	if err != nil {
		return nil, err
	}
	return sftpFile{file, f, r.Filepath}, nil
}

type sftpFile struct {
	*os.File
	files sftpFiles
	path  string
}

func (f sftpFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.files.intercept("Read", f.path); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, offset)
}

func (f sftpFiles) Filelist(r *sftp.Request) (sftp.ListerAt, error) {
	if err := f.intercept(r.Method, r.Filepath); err != nil {
		return nil, err
	}
	onDisk := filepath.Join(f.root, r.Filepath)
	if r.Method != "List" {
		info, err := os.Stat(onDisk)
		return sftpListing{info}, err
	}
	folder, err := os.Open(onDisk)
	if err != nil {
		return nil, err
	}
	defer folder.Close() //nolint:errcheck // it was only read
	infos, err := folder.Readdir(0)
	return sftpListing(infos), err
}

type sftpListing []fs.FileInfo

func (l sftpListing) ListAt(page []fs.FileInfo, offset int64) (int, error) {
	if offset >= int64(len(l)) {
		return 0, io.EOF
	}
	return copy(page, l[offset:]), nil
}
