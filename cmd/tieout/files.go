package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/files"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/reconcile"
)

// fileFlags say how check and import read their files.
type fileFlags struct {
	config, mapping *string
	// options holds, by name, the flags that become files.Options.
	options map[string]*string
}

func (in *invocation) fileFlags() fileFlags {
	f := fileFlags{
		config:  in.flags.String("config", in.settings.Config, "the policy `file`"),
		mapping: in.flags.String("mapping", "", "read records through this mapping, or that of this topic or provider's webhook, by `name`"),
		options: map[string]*string{},
	}
	for name, usage := range map[string]string{
		"provider": "the provider `name` for events that have none",
		"account":  "the `name` of the provider account, or of the bank account, for events that have none",
		"currency": "the currency `code` for rows of a table that have none",
		"zone":     "the time `zone` of times with no offset, instead of the provider's",
		"dates":    "the `order` of a date such as 03/04/2027: dmy or mdy",
		"decimal":  "the decimal `mark` in a number such as 1,234: point or comma",
		"sheet":    "the `name` of the only sheet to read in a workbook",
	} {
		f.options[name] = in.flags.String(name, "", usage)
	}
	return f
}

// reader loads the policy, and returns a reader that has yet to be told what to do with what it reads.
func (f fileFlags) reader() (*files.Reader, error) {
	var options files.Options
	for _, name := range files.OptionNames {
		if text := *f.options[name]; text != "" {
			if err := options.Set(name, text); err != nil {
				return nil, fmt.Errorf("--%s %w", name, err)
			}
		}
	}
	policy, err := policyfile.Load(*f.config, policyfile.ForFiles)
	var dialect consumer.Dialect
	if err == nil && *f.mapping != "" {
		dialect, err = policy.Dialect(*f.mapping)
	}
	options.Mapping, options.Provider = dialect.Mapping, cmp.Or(options.Provider, dialect.Provider)
	return &files.Reader{Policy: policy.Policy, ReferenceKeys: policy.ReferenceKeys, Options: options, Progress: func(_, _ int64) {}}, err
}

// fileReading is a Reader's Read, or something that calls it.
type fileReading func(name string, content io.ReaderAt, size int64) (reconcile.Import, error)

// readFiles reads the files in turn, once it is sure that all are there.
func (in *invocation) readFiles(reader *files.Reader, paths []string, read fileReading) error {
	for _, path := range paths {
		if info, err := os.Stat(path); path != "-" && err != nil {
			return fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
		} else if path != "-" && info.IsDir() {
			return fmt.Errorf("%s is a folder: name the files in it", path)
		}
	}
	for _, path := range paths {
		if err := in.readFile(reader, path, read); errors.Is(err, files.ErrEmpty) {
			fmt.Fprintln(in.stderr, printable(err.Error()))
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

// readFile shows a progress bar, and then sums up a table or a statement.
func (in *invocation) readFile(reader *files.Reader, path string, read fileReading) error {
	file, size, err := openFile(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it was only read

	bar, rejected, progress := newProgressBar(in.stderr, path), reader.Rejected, reader.Progress
	defer func() { reader.Rejected, reader.Progress = rejected, progress }()
	reader.Progress = func(done, size int64) { bar.show(done, size); progress(done, size) }
	reader.Rejected = func(r reconcile.Rejected) { bar.clear(); rejected(r) }
	reader.Notice = func(text string) { bar.clear(); fmt.Fprintln(in.stderr, printable(text)) }

	result, err := read(path, file, size)
	if bar.clear(); err == nil && result.Format != files.FormatJSON {
		printSummary(in.stderr, result)
	}
	return err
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

// tightenHeapWhenLarge collects garbage sooner from the millionth event on, unless GOGC says when. What an import
// holds by then is counts with no pointers, which are cheap to collect around and would otherwise cost twice their size.
func tightenHeapWhenLarge(reader *files.Reader) {
	const large, growthPercent = 1_000_000, 30
	if reader.Events >= large && reader.Events < 2*large && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(growthPercent)
	}
}

func printSummary(w io.Writer, result reconcile.Import) {
	fmt.Fprintf(w, "%s: %s, %s read, %s rejected.\n",
		printable(result.Name), result.Format, counted(int(result.Rows), "row"), thousands(int(result.Rejected)))
	for _, t := range result.Totals {
		fmt.Fprintf(w, "  %s credits %s (%s), debits %s (%s)\n", t.Currency, t.Credits, thousands(int(t.CreditRows)), t.Debits, thousands(int(t.DebitRows)))
	}
}

func printRejected(w io.Writer, r reconcile.Rejected) {
	fmt.Fprintf(w, "%s:%d: %s\n", printable(r.Source), r.Offset, printable(r.Reason))
}
