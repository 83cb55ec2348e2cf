package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/reconcile"
)

func resolve(in *invocation) error {
	r := &desk.Request{Verb: reconcile.VerbResolve}
	in.flags.StringVar((*string)(&r.Reason), "reason", "", "`why`: timing, refunded, booked, provider_corrected, written_off or test")
	return in.decide(r, "reason")
}

func reopen(in *invocation) error { return in.decide(&desk.Request{Verb: reconcile.VerbReopen}) }

func assign(in *invocation) error {
	r := &desk.Request{Verb: reconcile.VerbAssign}
	in.flags.StringVar(&r.Assignee, "to", "", "a `name`, me or nobody")
	return in.decide(r, "to")
}

func comment(in *invocation) error {
	return in.decide(&desk.Request{Verb: reconcile.VerbComment}, "note")
}

// decide acts at once on ids. On a filter it first shows what it would do.
func (in *invocation) decide(r *desk.Request, required ...string) error {
	r.Filter = in.filterFlags()
	in.flags.StringVar(&r.Note, "note", "", "the `text` that is kept with the decision")
	yes := in.flags.Bool("yes", false, "act on a filter without asking")
	dryRun := in.flags.Bool("dry-run", false, "show what would be done, and record nothing")
	ids, err := in.parseFlags()
	if err != nil {
		return err
	}
	for _, name := range required {
		if f := in.flags.Lookup(name); f.Value.String() == "" {
			return fmt.Errorf("%s needs --%s (%s)", in.name, name, strings.ReplaceAll(f.Usage, "`", ""))
		}
	}
	ids = append(ids, r.Filter["id"]...)
	if delete(r.Filter, "id"); r.Filter.IsEmpty() == (len(ids) == 0) {
		return fmt.Errorf("name findings either by their ids or by filter flags: see tieout %s --help", in.name)
	}
	if len(ids) > 0 {
		r.Filter["id"] = ids
	}

	ctx, cancel := untilStopped()
	defer cancel()
	d, err := in.openDesk()
	if err != nil {
		return err
	}
	r.Preview = *dryRun || len(ids) == 0
	outcome, err := d.Decide(ctx, *r)
	if err != nil {
		return err
	}
	if r.Preview {
		writeFindings(in.stdout, outcome.Findings[:min(len(outcome.Findings), 10)], outcome.Count)
	}
	writeOutcome(in.stdout, *r, outcome)
	if len(ids) > 0 {
		return in.explainSkipped(ctx, d, *r, outcome)
	}
	if *dryRun || outcome.Count == 0 {
		return nil
	}
	if !*yes {
		cancel() // so that Ctrl-C ends the wait for an answer
		if err := in.confirm(os.Stdin); err != nil {
			return err
		}
	}
	r.Preview, r.Expect = false, outcome.Digest
	if outcome, err = d.Decide(context.WithoutCancel(ctx), *r); err == nil {
		writeOutcome(in.stdout, *r, outcome)
	}
	return err
}

func (in *invocation) confirm(keyboard *os.File) error {
	if !term.IsTerminal(int(keyboard.Fd())) {
		return errors.New("nothing was recorded: there is no terminal to ask on, so add --yes")
	}
	fmt.Fprint(in.stderr, "Go ahead? [y/N] ")
	answer, err := bufio.NewReader(keyboard).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); err != nil || answer != "y" && answer != "yes" {
		fmt.Fprintln(in.stderr, "Nothing was recorded.")
		return errNotClean
	}
	return nil
}

func writeOutcome(out io.Writer, r desk.Request, o desk.Outcome) {
	verbs := map[reconcile.Verb][2]string{
		reconcile.VerbResolve: {"Resolved", "Would resolve"}, reconcile.VerbReopen: {"Reopened", "Would reopen"},
		reconcile.VerbAssign: {"Assigned", "Would assign"}, reconcile.VerbComment: {"Commented on", "Would comment on"},
	}[r.Verb]
	did, proposed := verbs[0], "Proposed"
	if r.Preview {
		did, proposed = verbs[1], "Would propose"
	}
	var parts []string
	if acted := o.Count - o.Proposed; acted > 0 {
		what := did + " " + counted(acted, "finding")
		if r.Reason != "" {
			what += " as " + printable(string(r.Reason))
		} else if r.Assignee != "" {
			what += " to " + printable(r.Assignee)
		}
		parts = append(parts, what)
	}
	if o.Proposed > 0 {
		parts = append(parts, proposed+" writing off "+counted(o.Proposed, "finding"))
	}
	summarise(out, cmp.Or(strings.Join(parts, ". "), "There is nothing to do"), ", at risk: ", totalsInWords(o.AtRisk))
	if o.Proposed > 0 {
		fmt.Fprintln(out, "A proposed write-off stays open until another person resolves it as written_off too.")
	}
	if o.Skipped > 0 {
		fmt.Fprintf(out, "Skipped %s that this does not apply to.\n", counted(o.Skipped, "finding"))
	}
}

// explainSkipped says how each finding stands that was named and not acted on.
func (in *invocation) explainSkipped(ctx context.Context, d desk.Service, r desk.Request, o desk.Outcome) error {
	if o.Skipped == 0 {
		return nil
	}
	if len(o.Findings) < o.Count { // the rest cannot be told apart
		return errNotClean
	}
	page, err := d.Findings(ctx, desk.Query{Filter: r.Filter, Limit: desk.MostPerPage})
	for _, f := range page.Findings {
		if !slices.ContainsFunc(o.Findings, func(acted desk.Finding) bool { return acted.ID == f.ID }) {
			fmt.Fprintf(in.stdout, "  %s: %s\n", printable(f.ID), printable(standingOf(f)))
		}
	}
	return cmp.Or(err, errNotClean)
}
