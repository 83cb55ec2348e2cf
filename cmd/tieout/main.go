// Tieout reconciles payment attempts with what providers say and settle.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/embedded"
	"github.com/tieout/tieout/internal/settings"
)

// invocation is one run of one command.
type invocation struct {
	command
	args     []string
	flags    *flag.FlagSet
	settings settings.Settings
	stdout   io.Writer
	stderr   io.Writer
	// atEnd and secrets are those of the desk, once it is open.
	atEnd   []io.Closer
	secrets decode.Secrets
}

type command struct {
	name, arguments, purpose string
	run                      func(*invocation) error
}

var commands = []command{
	{"demo", "[--keep]", "Play traffic with planted faults through the real service, and show what it finds", demo},
	{"local", "--data DIR", "Run the service on embedded Kafka and ClickHouse, for your own events", local},
	{"run", "", "Run the service, as the TIEOUT_ environment variables say", run},
	{"doctor", "[--sample N] [--timeout D] [--format table|jsonl]", "Examine a deployment, with the service's settings, and say how to fix what is wrong", examine},
	{"check", "[--config F] [--mapping M] [--provider P] [--at TIME] [--format table|csv|jsonl] FILE...", "Apply the rules to events, reports and bank statements, with no servers", check},
	{"import", "[--config F] [--mapping M] [--provider P] [--dry-run] [--withdraw] FILE...", "Publish events, reports and bank statements to Kafka", importFiles},
	{"findings", "[FILTERS] [--sort S] [--limit N] [--format table|csv|jsonl] [ID...]", "List findings, or show what people have decided about some", listFindings},
	{"explain", "[--provider P] [--account A] [--format text|json] REFERENCE...", "Tell the story of a payment, by its reference, order, provider's id, UTR or finding", explain},
	{"resolve", "--reason R [--note N] [--dry-run] [FILTERS [--yes]] [ID...]", "Close findings, and say why", resolve},
	{"reopen", "[--note N] [--dry-run] [FILTERS [--yes]] [ID...]", "Open resolved findings again", reopen},
	{"assign", "--to NAME [--note N] [--dry-run] [FILTERS [--yes]] [ID...]", "Give findings to someone", assign},
	{"comment", "--note N [--dry-run] [FILTERS [--yes]] [ID...]", "Add a note to findings", comment},
	{"match", "[--list] [FILTERS] | (--batch B --deposit D [--apart] --note N | --accept ID | --reject ID) [--dry-run] [--yes] | --undo ID", "Match batches and deposits by hand, or list what is suggested", match},
	{"report", "(--day D | --month M) [--format table|csv|json] [--sign [--note N] [--yes | --digest D]]", "Roll each provider's balance through a day or a month, and sign it", showReport},
	{"replay", "[--topic T]", "Read the rejected records again, once their mapping is mended", replay},
	{"accept-gap", "TOPIC...", "Read on in a topic that lost records before they were read", acceptGap},
	{"erase", "COUNTERPARTY...", "Remove a counterparty's personal data, and keep its amounts", erase},
	{"analyst-role", "[--database D] [--role R]", "Print the SQL that makes a read-only ClickHouse role for analysts", printAnalystRole},
	{"version", "", "Print the version", printVersion},
}

// errNotClean ends a command that did its work and has already shown what is wrong.
var errNotClean = errors.New("not clean")

const (
	exitClean = iota
	exitNotClean
	exitCouldNotRun
)

func main() {
	embedded.ServeIfChild()
	os.Exit(dispatch(os.Args[1:], os.Stdout, os.Stderr))
}

func dispatch(args []string, stdout, stderr io.Writer) int {
	s, err := settings.FromEnvironment()
	if err != nil {
		return exitFor(err, stderr)
	}
	return dispatchWith(s, args, stdout, stderr)
}

func dispatchWith(s settings.Settings, args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		usage(stderr)
		return exitCouldNotRun
	}
	switch args[0] {
	case "help", "-h", "-help", "--help":
		if len(args) == 1 {
			usage(stdout)
			return exitClean
		}
		args = []string{args[1], "--help"}
	case "--version":
		args = []string{"version"}
	}

	for _, c := range commands {
		if c.name == args[0] {
			in := invocation{command: c, args: args[1:], flags: flag.NewFlagSet(c.name, flag.ContinueOnError), settings: s, stdout: stdout, stderr: stderr}
			return exitFor(in.execute(), stderr)
		}
	}
	return exitFor(fmt.Errorf("there is no command %q: see tieout help", args[0]), stderr)
}

func (in *invocation) execute() error {
	err := in.run(in)
	for _, opened := range in.atEnd {
		_ = opened.Close() // nothing is left to flush
	}
	if len(in.secrets) > 0 {
		return in.secrets.HideIn(err)
	}
	return err
}

func exitFor(err error, stderr io.Writer) int {
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
		return exitClean
	case errors.Is(err, errNotClean):
		return exitNotClean
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	fmt.Fprintln(stderr, "tieout:", oneLine(err.Error()))
	return exitCouldNotRun
}

func usage(w io.Writer) {
	fmt.Fprint(w, "Tieout finds duplicate charges, orphaned timeouts and settlement mismatches.\n\nUsage: tieout COMMAND [--help]\n\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %-13s %s\n", c.name, c.purpose)
	}
}

// parseFlags reads the flags, wherever they stand, and returns the files named among them.
func (in *invocation) parseFlags() (files []string, err error) {
	in.flags.SetOutput(io.Discard)
	for rest := in.args; len(rest) > 0; {
		if err := in.flags.Parse(rest); errors.Is(err, flag.ErrHelp) {
			fmt.Fprintf(in.stdout, "%s.\n\nUsage: tieout %s %s\n\n", in.purpose, in.name, in.arguments)
			in.flags.SetOutput(in.stdout)
			in.flags.PrintDefaults()
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%w: see tieout %s --help", err, in.name)
		}
		if rest = in.flags.Args(); len(rest) > 0 {
			files, rest = append(files, rest[0]), rest[1:]
		}
	}
	switch takesFiles := strings.HasSuffix(in.arguments, "..."); {
	case takesFiles && len(files) == 0 && !strings.HasSuffix(in.arguments, "FILE..."):
		return nil, fmt.Errorf("name a %s: see tieout %s --help", strings.ToLower(strings.TrimSuffix(in.arguments, "...")), in.name)
	case takesFiles && len(files) == 0:
		return nil, fmt.Errorf("name a file, or - for standard input: see tieout %s --help", in.name)
	case !takesFiles && len(files) > 0 && !strings.HasSuffix(in.arguments, "...]"):
		return nil, fmt.Errorf("%s takes no argument %q: see tieout %[1]s --help", in.name, files[0])
	}
	return files, nil
}

// untilStopped ends at SIGINT or SIGTERM. A second signal ends the process at once.
func untilStopped() (context.Context, context.CancelFunc) {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, cancel)
	return ctx, cancel
}
