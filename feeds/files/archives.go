package files

import (
	"archive/zip"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// The limits on one file, with all that it holds.
const (
	maxUnpackedBytes = 16 << 30
	// maxSpooledBytes is for a zip or XLSX inside another file, which is unpacked to a temporary file.
	maxSpooledBytes = 1 << 30
	maxMembers      = 10_000
	maxIndexBytes   = maxMembers << 10
	maxDepth        = 3
)

var (
	errTooLarge = fmt.Errorf("it unpacks to over the limit of %d GiB", maxUnpackedBytes>>30)
	errTooMany  = fmt.Errorf("it holds over the limit of %d files and sheets", maxMembers)
	errTooDeep  = fmt.Errorf("it is packed over the limit of %d times", maxDepth)
)

func (f *reading) readGzip(s source) error {
	return f.readPacked(s.name, s.depth, func() (io.Reader, error) {
		packed, err := s.open()
		if err != nil {
			return nil, err
		}
		return gzip.NewReader(packed)
	})
}

func (f *reading) readPacked(name string, depth int, open func() (io.Reader, error)) error {
	if depth == maxDepth {
		return errTooDeep
	}
	var farthest int64
	return f.read(source{name: name, depth: depth + 1, open: func() (io.Reader, error) {
		content, err := open()
		return &unpacker{from: content, farthest: &farthest, total: &f.unpacked}, damaged(err)
	}})
}

// unpacker counts each unpacked byte once, however often the content is opened.
type unpacker struct {
	from            io.Reader
	offset          int64
	farthest, total *int64
}

func (u *unpacker) Read(b []byte) (int, error) {
	n, err := u.from.Read(b)
	if u.offset += int64(n); u.offset > *u.farthest {
		*u.total, *u.farthest = *u.total+u.offset-*u.farthest, u.offset
	}
	if *u.total > maxUnpackedBytes {
		return n, errTooLarge
	}
	return n, damaged(err)
}

var errDamaged = errors.New("the archive is damaged or cut short")

func damaged(err error) error {
	if err == nil || err == io.EOF || errors.Is(err, errDamaged) || errors.Is(err, errTooLarge) { //nolint:errorlint // only a bare EOF is the end
		return err
	}
	return fmt.Errorf("%w (%s)", errDamaged, err.Error())
}

func (f *reading) readZip(s source) error {
	if s.direct == nil {
		return f.readSpooled(s)
	}
	content := &rationed{s.direct, maxIndexBytes}
	archive, err := zip.NewReader(content, s.direct.Size())
	content.left = math.MaxInt64
	switch {
	case errors.Is(err, errTooMany):
		return err
	case err != nil && !errors.Is(err, zip.ErrInsecurePath): // nothing is written under a member's name
		return damaged(err)
	case f.unpacked+declaredSize(archive) > maxUnpackedBytes:
		return errTooLarge
	case table.IsWorkbook(archive):
		return f.readWorkbook(s.name, archive)
	case slices.ContainsFunc(archive.File, isOfOtherDocument):
		return unknownFormatError("this is an office document that is not XLSX: save it as XLSX or CSV")
	}
	return f.readMembers(s, slices.DeleteFunc(archive.File, isClutter))
}

// rationed stops the reading of a zip's index, which is held in memory before its members can be counted.
type rationed struct {
	from io.ReaderAt
	left int64
}

func (r *rationed) ReadAt(b []byte, offset int64) (int, error) {
	if r.left -= int64(len(b)); r.left < 0 {
		return 0, errTooMany
	}
	return r.from.ReadAt(b, offset)
}

// declaredSize can be believed: a member that runs past its size is damaged.
func declaredSize(archive *zip.Reader) (size int64) {
	for _, member := range archive.File {
		size += int64(min(member.UncompressedSize64, maxUnpackedBytes+1))
	}
	return size
}

func (f *reading) readSpooled(s source) error {
	content, err := s.open()
	if err != nil {
		return err
	}
	file, size, err := Spool(io.LimitReader(content, maxSpooledBytes+1))
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it is temporary
	if size > maxSpooledBytes {
		return fmt.Errorf("a zip or XLSX inside another file is over the limit of %d GiB: unpack it first", maxSpooledBytes>>30)
	}
	return f.readZip(whole(s.name, file, size, s.depth))
}

func isOfOtherDocument(member *zip.File) bool {
	return member.Name == "[Content_Types].xml" || member.Name == "META-INF/manifest.xml" || member.Name == "Index/Document.iwa"
}

// isClutter knows what file managers and spreadsheets leave in a folder.
func isClutter(member *zip.File) bool {
	name := strings.ToLower(strings.ReplaceAll(member.Name, `\`, "/"))
	base := path.Base(name)
	return strings.HasSuffix(name, "/") || strings.Contains("/"+name, "/__macosx/") ||
		strings.HasPrefix(base, ".") || strings.HasPrefix(base, "~$") || base == "thumbs.db" || base == "desktop.ini"
}

func (f *reading) countMembers(more int) error {
	if f.members += more; f.members > maxMembers {
		return errTooMany
	}
	return nil
}

// readMembers reports a member in no known format, such as a PDF copy, and goes on.
func (f *reading) readMembers(s source, members []*zip.File) error {
	if err := f.countMembers(len(members)); err != nil {
		return err
	}
	var unread []fileError
	for _, member := range members {
		name := s.name + "/" + strings.ToValidUTF8(member.Name[:min(len(member.Name), 256)], "?")
		if member.Flags&1 != 0 {
			return inFile(name, errors.New("it has a password: unpack it first"))
		}
		err := f.readPacked(name, s.depth, func() (io.Reader, error) { return member.Open() })
		if isUnknownFormat(err) || errors.Is(err, ErrEmpty) {
			named, _ := errors.AsType[fileError](err)
			unread = append(unread, named)
		} else if err = cmp.Or(err, f.stopped); err != nil {
			return err
		}
	}
	switch {
	case len(members) == 0:
		return ErrEmpty
	case len(unread) == len(members):
		return unread[0]
	}
	for _, member := range unread {
		f.problem(reconcile.Origin{Source: member.name}, member.err.Error())
	}
	return nil
}
