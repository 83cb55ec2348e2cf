package main

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/api"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/reconcile"
)

func explain(in *invocation) error {
	var search desk.Search
	in.flags.StringVar(&search.Provider, "provider", "", "only the payments of this `provider`")
	in.flags.StringVar(&search.Account, "account", "", "only the payments of this `account`")
	format := in.flags.String("format", "text", "text or json")
	texts, err := in.parseFlags()
	if err != nil {
		return err
	}
	asJSON := strings.EqualFold(*format, "json")
	if !asJSON && !strings.EqualFold(*format, "text") {
		return fmt.Errorf("--format is %q: choose text or json", *format)
	}
	ctx, cancel := untilStopped()
	defer cancel()
	d, err := in.openDesk()
	for i := 0; i < len(texts) && err == nil; i++ {
		var e desk.Explanation
		search.Text = texts[i]
		if e, err = d.Explain(ctx, search); err != nil {
			break
		}
		out := bufio.NewWriter(in.stdout)
		if asJSON {
			_, _ = out.Write(api.Line(e)) // Flush has the error
		} else {
			fmt.Fprint(out, strings.Repeat("\n", 2*min(i, 1)))
			writeExplanation(out, e)
		}
		err = out.Flush()
	}
	return err
}

// say writes a line, in which any text may be a user's.
func say(out io.Writer, indent int, parts ...string) {
	fmt.Fprint(out, strings.Repeat("  ", indent))
	for _, part := range parts {
		fmt.Fprint(out, printable(part))
	}
	fmt.Fprintln(out)
}

func writeExplanation(out io.Writer, e desk.Explanation) {
	say(out, 0, e.Headline)
	for _, s := range e.Stories {
		fmt.Fprintln(out)
		writeStory(out, s, s.Headline != e.Headline)
	}
	if len(e.Stories) > 0 && len(e.Timeline)+len(e.Findings) > 0 {
		fmt.Fprintln(out, "\n== Also by that name, and of no payment")
	}
	writeTimeline(out, e.Timeline, 0)
	for _, f := range e.Findings {
		if writeExplained(out, f); f.Status == "open" {
			say(out, 1, "To do: ", f.ToDo)
		}
	}
	if len(e.Stories) > 0 {
		fmt.Fprintf(out, "\n%s\n", freshness(e.Stories[0].Payment.Retry))
	}
	if e.More {
		fmt.Fprintln(out, "More payments match than are shown: give a reference, --provider or --account.")
	}
}

func freshness(r desk.Retry) string {
	if r.AsOf == nil {
		return "This is what is stored. Whether Tieout has read all its input is not known."
	}
	return "Tieout has read all its input up to " + r.AsOf.UTC().Format(time.DateTime) + " UTC."
}

func writeStory(out io.Writer, s desk.Story, withHeadline bool) {
	p := s.Payment
	say(out, 0, "== ", nameOf(p.Brief), ifGiven(", order ", p.OrderID))
	if withHeadline {
		say(out, 0, s.Headline)
	}
	say(out, 0, desk.StateWords[p.State].Title, ": ", desk.StateWords[p.State].Text)
	writeTimeline(out, s.Timeline, s.StepsLeftOut)
	if len(s.Related) > 0 {
		fmt.Fprintln(out, "\nRelated")
	}
	for _, r := range s.Related {
		say(out, 1, desk.RelationWords[r.Relation], ": ", nameOf(r.Brief), ", ", strings.ToLower(desk.StateWords[r.State].Title))
	}
	for _, f := range s.Findings {
		writeExplained(out, f)
	}
	fmt.Fprintln(out, "\nWhat to do next")
	for _, next := range s.Next {
		say(out, 1, next)
	}
	if due := p.Retry.NextCheckAt; due != nil {
		say(out, 1, "Tieout's next status check is due at ", due.UTC().Format(time.DateTime), " UTC.")
	}
}

func nameOf(b desk.Brief) string {
	account := reconcile.AccountID{Provider: printable(b.Provider), Account: printable(b.Account)}
	return fmt.Sprintf("%s %s at %s%s", b.Operation, printable(b.Reference), account, ifGiven(" for ", money(b.Amount, b.Currency)))
}

func ifGiven(label, value string) string {
	if value == "" {
		return ""
	}
	return label + printable(value)
}

func money(amount desk.Amount, currency string) string {
	if amount == "" {
		return ""
	}
	return string(amount) + " " + currency
}

func writeTimeline(out io.Writer, steps []desk.Step, leftOut int) {
	if len(steps) == 0 {
		return
	}
	rows := [][]string{{"#", "WHEN (UTC)", "SIDE", "WHAT HAPPENED"}}
	for i, s := range steps {
		when := s.At.UTC().Format(time.DateTime)
		if s.DateOnly {
			when = s.At.UTC().Format(time.DateOnly)
		} else if s.Borrowed {
			when += " or before"
		}
		details := ifGiven(", ", money(s.Amount, s.Currency)) + ifGiven(", fee ", money(s.Fee, s.NetCurrency)) + ifGiven(", net ", money(s.Net, s.NetCurrency)) +
			ifGiven(", order ", s.OrderID) + ifGiven(", counterparty ", s.Counterparty) + ifGiven(", id ", s.ProviderID) + ifGiven(", UTR ", s.UTR) + ifGiven(", deposit ", s.Deposit)
		if s.Type != "batch" {
			details += ifGiven(", batch ", s.Batch)
		}
		rows = append(rows, []string{strconv.Itoa(i + 1), when, desk.SideWords[s.Side], printable(s.Summary) + strings.Replace(details, ",", ":", 1)})
		if s.Type != "check" {
			rows = append(rows, []string{"", "", "", "  from " + printable(s.Source.Summary)})
		}
	}
	fmt.Fprintln(out)
	writeTable(out, rows, "#")
	if leftOut > 0 {
		fmt.Fprintf(out, "Left out from the middle: %s, which the events view has.\n", counted(leftOut, "event"))
	}
}

func writeExplained(out io.Writer, f desk.Explained) {
	fmt.Fprintln(out)
	say(out, 0, f.Title, " (", f.Kind, ", finding ", f.ID, "): ", standingOf(f.Finding))
	say(out, 1, f.Summary)
	say(out, 1, "Rule: ", f.Rule)
	if len(f.Evidence) > 0 {
		numbers := make([]string, len(f.Evidence))
		for i, place := range f.Evidence {
			numbers[i] = "#" + strconv.Itoa(place+1)
		}
		say(out, 1, "Evidence: ", strings.Join(numbers, ", "))
	}
	say(out, 1, f.OpenedAt.UTC().Format(time.DateTime), " opened")
	for _, n := range f.Decisions {
		say(out, 1, n.At.UTC().Format(time.DateTime), " ", string(n.Verb), ifGiven(" as ", string(n.Reason)), ifGiven(" to ", n.Assignee), " by ", n.Name, ifGiven(": ", n.Note))
	}
	if f.ClearedAt != nil {
		say(out, 1, f.ClearedAt.UTC().Format(time.DateTime), " cleared by itself")
	}
}
