package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/api"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/spreadsheet"
	"github.com/tieout/tieout/reconcile"
)

var reportFormats = map[string]func(desk.Report, io.Writer) error{
	"table": reportAsTable,
	"csv":   spreadsheet.WriteReport,
	"json": func(r desk.Report, out io.Writer) error {
		_, err := out.Write(api.Line(r))
		return err
	},
}

func showReport(in *invocation) error {
	day := in.flags.String("day", "", "a `day` such as 2027-01-31, yesterday or today")
	month := in.flags.String("month", "", "a `month` such as 2027-01, last or this")
	format := in.flags.String("format", "table", "table, csv or json")
	sign := in.flags.Bool("sign", false, "store the report, so that it never changes")
	digest := in.flags.String("digest", "", "sign without asking, if the report is still the one with this `digest`")
	note := in.flags.String("note", "", "the `text` that is kept with the signature")
	yes := in.flags.Bool("yes", false, "sign without asking")
	if _, err := in.parseFlags(); err != nil {
		return err
	}
	period := cmp.Or(*day, map[string]string{"last": desk.LastMonth, "this": desk.ThisMonth}[*month], *month)
	isMonth := len(period) == len("2027-01") || period == desk.LastMonth || period == desk.ThisMonth
	write, isKnown := reportFormats[strings.ToLower(*format)]
	switch {
	case (*day == "") == (*month == ""), isMonth != (*month != ""):
		return errors.New("give either a --day such as 2027-01-31, or a --month such as 2027-01")
	case !isKnown:
		return fmt.Errorf("--format is %q: choose table, csv or json", *format)
	case !*sign && in.gave("digest", "note", "yes"):
		return errors.New("--digest, --note and --yes are for --sign")
	}

	ctx, cancel := untilStopped()
	defer cancel()
	d, err := in.openDesk()
	if err != nil {
		return err
	}
	if !in.gave("digest") {
		seen, err := d.Report(ctx, desk.ReportQuery{Period: period})
		switch {
		case err != nil:
			return err
		case !*sign:
			return write(seen, in.stdout)
		case seen.CannotSign != "":
			return errors.New(seen.CannotSign)
		case !*yes && seen.Signature == nil:
			cancel() // so that Ctrl-C ends the wait for an answer
			_ = reportAsTable(seen, in.stderr)
			fmt.Fprintln(in.stderr, "A signature cannot be taken back.")
			if err := in.confirm(os.Stdin); err != nil {
				return err
			}
		}
		period, *digest = seen.Period, seen.Digest
	}
	signed, err := d.Sign(context.WithoutCancel(ctx), desk.SignRequest{Period: period, Expect: *digest, Note: *note})
	if err != nil {
		return err
	}
	return write(signed, in.stdout)
}

func reportAsTable(r desk.Report, out io.Writer) error {
	fmt.Fprintln(out, printable(fmt.Sprintf("Report of %s, with days in %s.", r.Period, r.Zone)))
	for _, b := range r.Balances {
		writeBalance(out, b)
	}
	if len(r.Balances) == 0 {
		fmt.Fprint(out, "\nNo money moved, and none is owed.\n")
	}

	rows := [][]string{{"WRITTEN OFF (UTC)", "FINDING", "PROVIDER", "REFERENCE", "AMOUNT", "OF THE BALANCE", "BY", "PROPOSED BY", "NOTE"}}
	for _, w := range r.WriteOffs {
		kind := w.Kind
		if w.Recovery {
			kind = "recovery of " + kind
		}
		rows = append(rows, []string{
			w.At.UTC().Format(time.DateTime), kind, reconcile.AccountID{Provider: w.Provider, Account: w.Account}.String(), w.Reference,
			string(w.Amount) + " " + w.Currency, string(w.InBalance), w.By, w.ProposedBy, w.Note,
		})
	}
	writeSection(out, rows, "AMOUNT", "OF THE BALANCE")

	const shown = 20
	rows = [][]string{{"OPEN AT THE END", "FINDING", "PROVIDER", "REFERENCE", "AT RISK", "OPENED (UTC)"}}
	for _, f := range r.OpenFindings[:min(len(r.OpenFindings), shown)] {
		rows = append(rows, []string{
			f.ID, f.Kind, reconcile.AccountID{Provider: f.Provider, Account: f.Account}.String(), cmp.Or(f.Reference, f.OrderID),
			string(f.AtRisk) + " " + f.Currency, f.OpenedAt.UTC().Format(time.DateTime),
		})
	}
	if writeSection(out, rows, "AT RISK"); len(r.OpenFindings) > shown {
		fmt.Fprintln(out, "... and more, which --format csv or json lists.")
	}

	rows = [][]string{{"MISSING", "OF", "DETAIL"}}
	for _, m := range r.MissingFiles {
		rows = append(rows, []string{m.Kind, m.Name, m.Detail})
	}
	writeSection(out, rows)

	fmt.Fprintln(out)
	summarise(out, "Open at the end: "+counted(len(r.OpenFindings)+r.LeftOut.OpenFindings, "finding"), ", at risk: ", totalsInWords(r.OpenAtRisk))
	for _, remark := range r.Remarks() {
		fmt.Fprintln(out, printable(remark))
	}
	status := "Not signed."
	if s := r.Signature; s != nil {
		status = strings.TrimSuffix(fmt.Sprintf("Signed by %s at %s UTC. %s", s.Name, s.At.UTC().Format(time.DateTime), s.Note), " ")
	} else if r.CannotSign != "" {
		status = "It cannot be signed: " + r.CannotSign + "."
	}
	_, err := fmt.Fprintf(out, "%s\nDigest: %s\n", printable(status), printable(r.Digest))
	return err
}

func writeSection(out io.Writer, rows [][]string, alignRight ...string) {
	if len(rows) > 1 {
		fmt.Fprintln(out)
		writeTable(out, rows, alignRight...)
	}
}

func writeBalance(out io.Writer, b desk.Balance) {
	inWords := strings.NewReplacer("write_offs", "write-offs", "_", " ").Replace
	rows := [][]string{{reconcile.AccountID{Provider: b.Provider, Account: b.Account}.String(), b.Currency, "", ""}}
	lines := b.Lines()
	for i, line := range lines {
		isPrior := line.Name == "prior_periods" && b.PriorMovements != nil
		if i == 0 || i == len(lines)-1 || isPrior || !line.Amount.Decimal().IsZero() {
			rows = append(rows, []string{inWords(line.Name), string(line.Amount), "", ""})
		}
		for _, prior := range b.PriorLines() {
			if isPrior {
				rows = append(rows, []string{"  " + inWords(prior.Name), string(prior.Amount), "", ""})
			}
		}
	}
	for _, p := range b.Parts {
		row := []string{"  " + inWords(p.Kind), string(p.Amount), "", p.Reference}
		if p.Since != "" {
			row[2] = fmt.Sprintf("since %s, %s", p.Since, counted(p.Age, "day"))
		}
		if p.Count > 1 {
			row[3] = strconv.Itoa(p.Count) + " together"
		}
		rows = append(rows, row)
	}
	writeSection(out, rows, b.Currency)
}
