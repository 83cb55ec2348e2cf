package pull

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/files"
)

// Source is a place where files arrive. Exactly one of S3 and SFTP is set.
type Source struct {
	Name string
	S3   *S3
	SFTP *SFTP
	// Match is a glob. With a slash it is for a file's whole name, and otherwise for its last part.
	Match   string
	Options files.Options
	// Every is the pause between passes, and Timeout bounds each request.
	Every, Timeout time.Duration
}

// File is a file as a source lists it.
type File struct {
	// Name is below the source's folder, with slashes between subfolders.
	Name string
	Size int64
	// Version changes when the content does: an ETag, or the size and modification time.
	Version string

	modified time.Time
}

// Secret is text that prints as a mask.
type Secret string

const mask = "[secret]"

func (Secret) String() string { return mask }

// GoString masks the text under %#v.
func (Secret) GoString() string { return mask }

// MarshalText masks the text in logs and JSON.
func (Secret) MarshalText() ([]byte, error) { return []byte(mask), nil }

var inProgress = []string{".part", ".partial", ".filepart", ".tmp"}

func (s *Source) wants(name string) bool {
	if slices.ContainsFunc(strings.Split(name, "/"), passedOver) {
		return false
	}
	if !strings.Contains(s.Match, "/") {
		name = path.Base(name)
	}
	matches, _ := path.Match(s.Match, name)
	return matches || s.Match == ""
}

// passedOver reports whether a file or folder is hidden, unfinished, or Excel's lock on another.
func passedOver(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || slices.Contains(inProgress, strings.ToLower(path.Ext(name)))
}
