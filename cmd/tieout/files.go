package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/files"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/reconcile"
)

// fileFlags say how check and import read their files.
type fileFlags struct{ config, mapping, provider *string }

func (in *invocation) fileFlags() fileFlags {
	return fileFlags{
		in.flags.String("config", in.settings.Config, "the policy `file`"),
		in.flags.String("mapping", "", "read records through this mapping, or that of this topic or provider's webhook, by `name`"),
		in.flags.String("provider", "", "the provider `name` for events that have none"),
	}
}

// reader loads the policy, and returns a reader that has yet to be told what to do with what it reads.
func (f fileFlags) reader() (*files.Reader, error) {
	if !utf8.ValidString(*f.provider) || len(*f.provider) > reconcile.MaxTextBytes {
		return nil, fmt.Errorf("--provider must be UTF-8 text of at most %d bytes", reconcile.MaxTextBytes)
	}
	policy, err := policyfile.Load(*f.config, policyfile.ForFiles)
	var dialect consumer.Dialect
	if err == nil && *f.mapping != "" {
		dialect, err = policy.Dialect(*f.mapping)
	}
	options := files.Options{Mapping: dialect.Mapping, Provider: cmp.Or(strings.TrimSpace(*f.provider), dialect.Provider)}
	return &files.Reader{Policy: policy.Policy, ReferenceKeys: policy.ReferenceKeys, Options: options}, err
}

// readFiles reads the files in turn, once it is sure that all are there.
func (in *invocation) readFiles(reader *files.Reader, paths []string) error {
	for _, path := range paths {
		if info, err := os.Stat(path); path != "-" && err != nil {
			return fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
		} else if path != "-" && info.IsDir() {
			return fmt.Errorf("%s is a folder: name the files in it", path)
		}
	}
	for _, path := range paths {
		if _, err := readFile(reader, path); errors.Is(err, files.ErrEmpty) {
			fmt.Fprintf(in.stderr, "%s: %v\n", printable(path), err)
		} else if err != nil {
			return err
		}
	}
	if unfilled := reader.Unfilled(); len(unfilled) > 0 {
		fmt.Fprintf(in.stderr, "No record had a value for %s. A constant is written {value: ...}.\n", strings.Join(unfilled, ", "))
	}
	if reader.Filtered > 0 {
		fmt.Fprintf(in.stderr, "The mapping made no event of %s.\n", counted(reader.Filtered, "record"))
	}
	return nil
}

func readFile(reader *files.Reader, path string) (reconcile.Import, error) {
	file, size, err := openFile(path)
	if err != nil {
		return reconcile.Import{}, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	return reader.Read(path, file, size)
}

// openFile opens a path for reading at any offset. Standard input and pipes are copied to a temporary file.
func openFile(path string) (file *os.File, size int64, err error) {
	if path == "-" {
		return files.Spool(os.Stdin)
	}
	if file, err = os.Open(path); err != nil {
		return nil, 0, err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return file, info.Size(), nil
	}
	defer file.Close() //nolint:errcheck // it was only read
	return files.Spool(file)
}

func printRejected(w io.Writer, r reconcile.Rejected) {
	fmt.Fprintf(w, "%s:%d: %s\n", printable(r.Source), r.Offset, printable(r.Reason))
}
