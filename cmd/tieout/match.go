package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/api"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/reconcile"
)

func match(in *invocation) error {
	var (
		r desk.MatchRequest
		q desk.TieQuery
	)
	in.flags.Func("batch", "a batch's `name` or id; may be repeated", func(name string) error { r.Batches = append(r.Batches, name); return nil })
	in.flags.Func("deposit", "a deposit's `id`; may be repeated", func(id string) error { r.Deposits = append(r.Deposits, id); return nil })
	in.flags.StringVar(&r.Suggestion, "accept", "", "match as the suggestion with this `id` says")
	reject := in.flags.String("reject", "", "keep apart what the suggestion with this `id` pairs")
	in.flags.BoolVar(&r.Apart, "apart", false, "say that the deposits do not pay the batches, whatever a rule finds")
	undo := in.flags.String("undo", "", "take back the match with this `id`")
	in.flags.StringVar(&r.Note, "note", "", "the `text` that says why")
	yes := in.flags.Bool("yes", false, "match without asking")
	dryRun := in.flags.Bool("dry-run", false, "show what would be matched, and record nothing")
	list := in.flags.Bool("list", false, "list batches beside their deposits, the newest first")
	in.flags.StringVar(&q.State, "state", "", "list only those in this `state`: "+strings.Join(desk.TieStates, ", "))
	in.flags.StringVar(&q.Provider, "provider", "", "list only this `provider`'s")
	in.flags.StringVar(&q.Account, "account", "", "list only this `account`'s")
	in.flags.StringVar(&q.Currency, "currency", "", "list only those in this `currency`")
	in.flags.StringVar(&q.From, "from", "", "list from this `day`")
	in.flags.StringVar(&q.Until, "until", "", "list up to this `day`")
	in.flags.StringVar(&q.Text, "text", "", "list only those with this `text` in a name, id, description or amount")
	in.flags.IntVar(&q.Limit, "limit", desk.PageSize, "list so `many` at most")
	format := in.flags.String("format", "table", "of a list: table or json")
	if _, err := in.parseFlags(); err != nil {
		return err
	}
	switch matches := in.gave("batch", "deposit", "apart"); {
	case *format != "table" && *format != "json":
		return fmt.Errorf("--format is %q: choose table or json", *format)
	case !atMostOne(matches, in.gave("accept"), in.gave("reject"), in.gave("undo"), in.gave("list", "state", "provider", "account", "currency", "from", "until", "text", "limit", "format")):
		return errors.New("list, match, accept, reject or undo, but only one of them: see tieout match --help")
	case in.gave("undo") && *dryRun:
		return errors.New("--undo has no --dry-run: tieout match shows what a match holds")
	}

	ctx, cancel := untilStopped()
	defer cancel()
	d, err := in.openDesk()
	switch {
	case err != nil:
		return err
	case in.gave("undo"):
		undone, err := d.Unmatch(ctx, desk.UnmatchRequest{ID: *undo, Note: r.Note})
		if err == nil {
			writeTies(in.stdout, nil, []desk.Tie{undone.Tie}, nil)
			fmt.Fprintf(in.stdout, "Undid match %s. The rules apply to these again.\n", printable(undone.ID))
		}
		return err
	case !in.gave("batch", "deposit", "apart", "accept", "reject"):
		return listTies(ctx, d, q, *list || q.State != "", *format == "json", in.stdout)
	}

	r.Suggestion, r.Apart, r.Preview = cmp.Or(r.Suggestion, *reject), r.Apart || in.gave("reject"), true
	outcome, err := d.Match(ctx, r)
	if err != nil {
		return err
	}
	if writeMatch(in.stdout, r, outcome); *dryRun {
		return nil
	}
	if r.Note == "" && r.Suggestion == "" {
		return errors.New("nothing was recorded: say why with --note")
	}
	if cancel(); !*yes { // so that Ctrl-C ends the wait for an answer
		if err := in.confirm(os.Stdin); err != nil {
			return err
		}
	}
	r.Preview, r.Expect = false, outcome.Digest
	if outcome, err = d.Match(context.WithoutCancel(ctx), r); err == nil {
		fmt.Fprintf(in.stdout, "Recorded as %s. The findings follow within seconds, and tieout match --undo %[1]s takes it back.\n", printable(outcome.ID))
	}
	return err
}

// gave reports whether any of the flags is on the command line.
func (in *invocation) gave(names ...string) (given bool) {
	in.flags.Visit(func(f *flag.Flag) { given = given || slices.Contains(names, f.Name) })
	return given
}

func atMostOne(conditions ...bool) bool {
	return !slices.Contains(conditions[slices.Index(conditions, true)+1:], true)
}

func writeMatch(out io.Writer, r desk.MatchRequest, o desk.MatchOutcome) {
	t := o.Tie
	writeTies(out, nil, []desk.Tie{t}, nil)
	both := fmt.Sprintf("%s of %s %s and %s of %s %[3]s", counted(len(t.Batches), "payout"), t.Payouts, t.Currency, counted(len(t.Deposits), "deposit"), t.Deposited)
	switch difference := t.Difference.Decimal(); {
	case r.Apart:
		both = "This keeps apart " + both + "."
	case difference.IsZero():
		both = "This matches " + both + ". They agree."
	default:
		both = fmt.Sprintf("This matches %s. The difference of %s %s opens a deposit_mismatch.", both, t.Difference, t.Currency)
	}
	fmt.Fprintln(out, printable(both))
	for _, e := range t.Deposits {
		if provider := t.Batches[0].Provider; !r.Apart && cmp.Or(e.Provider, provider) != provider {
			fmt.Fprintln(out, printable(fmt.Sprintf("Deposit %s seems to be from %s, not %s.", e.ID, e.Provider, provider)))
		}
	}
	if len(o.Replaces) > 0 {
		fmt.Fprint(out, "\nIt breaks up what the rules have matched:\n")
		writeTies(out, []string{"MATCHED BY"}, o.Replaces, func(i int) []string { return []string{o.Replaces[i].MatchedBy} })
	}
}

func listTies(ctx context.Context, d desk.Service, q desk.TieQuery, all, asJSON bool, out io.Writer) error {
	page, err := d.Ties(ctx, q)
	switch {
	case err != nil:
	case asJSON:
		_, err = out.Write(api.Line(page))
	case all:
		writeTies(out, []string{"STATE", "MATCHED BY"}, page.Ties, func(i int) []string { return []string{page.Ties[i].State, page.Ties[i].MatchedBy} })
		fmt.Fprintf(out, "That is %s of %s.\n", thousands(len(page.Ties)), thousands(page.Count))
	default:
		writeSuggestions(out, page.Suggestions[:min(len(page.Suggestions), q.Limit)])
		writeHandMatches(out, page.Matches[:min(len(page.Matches), q.Limit)])
		fmt.Fprintf(out, "%s, and %s made by hand. --accept takes a suggestion, and --state open lists all that is amiss.\n",
			counted(len(page.Suggestions), "suggestion"), thousands(len(page.Matches)))
	}
	return err
}

func writeSuggestions(out io.Writer, suggestions []desk.Suggestion) {
	ties := make([]desk.Tie, len(suggestions))
	for i, s := range suggestions {
		ties[i] = s.Tie
	}
	writeTies(out, []string{"SUGGESTION", "WHY"}, ties, func(i int) []string { return []string{suggestions[i].ID, suggestions[i].Why} })
}

func writeHandMatches(out io.Writer, matches []desk.HandMatch) {
	ties := make([]desk.Tie, len(matches))
	for i, m := range matches {
		ties[i] = m.Tie
	}
	writeTies(out, []string{"MATCH", "STATE", "BY", "WHEN (UTC)", "NOTE"}, ties, func(i int) []string {
		m := matches[i]
		return []string{m.ID, m.State, m.Name, m.At.UTC().Format(time.DateTime), m.Note}
	})
}

// writeTies sets batches beside deposits, a pair to a row. The first row of each tie has the further columns too.
func writeTies(out io.Writer, further []string, ties []desk.Tie, cells func(i int) []string) {
	if len(ties) == 0 {
		return
	}
	rows := [][]string{append([]string{"PROVIDER", "BATCH", "DAY", "PAYOUT", "DEPOSIT", "AMOUNT", "DIFFERENCE"}, further...)}
	for i, t := range ties {
		for n := range max(len(t.Batches), len(t.Deposits)) {
			row := make([]string, len(rows[0]))
			if n < len(t.Deposits) {
				e := t.Deposits[n]
				row[0], row[4], row[5] = reconcile.AccountID{Provider: e.Provider, Account: e.Account}.String(), e.ID, string(e.Amount)+" "+t.Currency
			}
			if n < len(t.Batches) {
				b := t.Batches[n]
				row[0], row[1], row[2], row[3] = reconcile.AccountID{Provider: b.Provider, Account: b.Account}.String(), b.Name, b.Day, string(b.Payout)+" "+t.Currency
			}
			if n == 0 && len(t.Batches) > 0 && len(t.Deposits) > 0 {
				row[6] = string(t.Difference)
			}
			if n == 0 && cells != nil {
				copy(row[7:], cells(i))
			}
			rows = append(rows, row)
		}
	}
	writeTable(out, rows, "PAYOUT", "AMOUNT", "DIFFERENCE")
	fmt.Fprintln(out)
}
