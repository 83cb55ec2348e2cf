package desk

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

// Finding is a row of the findings view.
type Finding struct {
	ID               string             `json:"id"`
	Kind             string             `json:"kind"`
	Provider         string             `json:"provider"`
	Account          string             `json:"account"`
	Operation        string             `json:"operation"`
	Reference        string             `json:"reference"`
	OrderID          string             `json:"order_id"`
	Status           string             `json:"status"`
	Severity         reconcile.Severity `json:"severity"`
	Action           string             `json:"action"`
	AtRisk           Amount             `json:"amount_at_risk"`
	Currency         string             `json:"currency"`
	Expected         Amount             `json:"expected,omitempty"`
	ExpectedCurrency string             `json:"expected_currency,omitempty"`
	Actual           Amount             `json:"actual,omitempty"`
	ActualCurrency   string             `json:"actual_currency,omitempty"`
	Summary          string             `json:"summary"`
	OpenedAt         time.Time          `json:"opened_at"`
	ClearedAt        *time.Time         `json:"cleared_at,omitempty"`
	Assignee         string             `json:"assignee,omitempty"`
	Reason           reconcile.Reason   `json:"reason,omitempty"`
	Note             string             `json:"note,omitempty"`
	ResolvedBy       string             `json:"resolved_by,omitempty"`
	ResolvedAt       *time.Time         `json:"resolved_at,omitempty"`
	// ProposedBy has asked for a write-off, which another person must approve.
	ProposedBy string `json:"proposed_by,omitempty"`
	// Reopened means that it was resolved once, and a person or new evidence has undone that.
	Reopened bool `json:"reopened,omitempty"`

	key               reconcile.Key
	causes            uint32
	grewAt, decidedAt time.Time
}

// Sort is an order of findings.
type Sort string

// Sorts lists the orders. The first is the usual one: the most urgent, then the oldest.
var Sorts = []Sort{"urgency", "oldest", "newest", "amount"}

func (s Sort) sql() (string, error) {
	switch cmp.Or(s, Sorts[0]) {
	case "urgency":
		return " ORDER BY indexOf(['critical', 'warning', 'info'], severity), opened_at, id", nil
	case "oldest":
		return " ORDER BY opened_at, id", nil
	case "newest":
		return " ORDER BY opened_at DESC, id", nil
	case "amount":
		return " ORDER BY currency, amount_at_risk DESC, id", nil
	}
	return "", Refusal(ErrInvalid, "sort is %s: choose from urgency, oldest, newest, amount", decode.Quote(string(s)))
}

// Query asks for findings.
type Query struct {
	Filter Filter
	Sort   Sort
	// A Limit of 0 is PageSize for a page, and no limit for EachFinding.
	Offset, Limit int
}

// PageSize is how many findings a page has unless it is told, and MostPerPage how many it can have.
const (
	PageSize    = 50
	MostPerPage = 1000
)

// Page is some of the findings that a filter picks.
type Page struct {
	Findings []Finding `json:"findings"`
	// Count and AtRisk are of all that it picks. AtRisk counts each payment once, at its largest finding.
	Count  uint64  `json:"count"`
	AtRisk []Total `json:"at_risk"`
}

// Findings returns a page of findings.
func (d *Desk) Findings(ctx context.Context, q Query) (Page, error) {
	page := Page{Findings: []Finding{}}
	if q.Limit = cmp.Or(q.Limit, PageSize); q.Limit > MostPerPage {
		return page, Refusal(ErrInvalid, "limit is %d: a page has at most %d findings", q.Limit, MostPerPage)
	}
	picked, err := d.conditionOf(q.Filter, "open")
	if err != nil {
		return page, err
	}
	var both errgroup.Group
	both.Go(func() error {
		return d.EachFinding(ctx, q, func(f Finding) error {
			page.Findings = append(page.Findings, f)
			return nil
		})
	})
	both.Go(func() (err error) {
		page.Count, page.AtRisk, err = d.sumFindings(ctx, picked)
		return err
	})
	err = both.Wait()
	return page, err
}

// EachFinding calls found with every finding that a query picks.
func (d *Desk) EachFinding(ctx context.Context, q Query, found func(Finding) error) error {
	picked, err := d.conditionOf(q.Filter, "open")
	order, orderErr := q.Sort.sql()
	if err := cmp.Or(err, orderErr); err != nil {
		return err
	}
	if q.Limit < 0 || q.Offset < 0 {
		return Refusal(ErrInvalid, "limit and offset cannot be negative")
	}
	return d.eachFinding(ctx, condition{picked.sql + order + " LIMIT ? OFFSET ?", append(picked.args, cmp.Or(q.Limit, 1<<40), q.Offset)}, found)
}

func (d *Desk) eachFinding(ctx context.Context, picked condition, found func(Finding) error) error {
	var row findingRow
	return d.DB.Query(ctx, "SELECT "+findingColumns+", key, causes, grew_at, decided_at FROM finding_state_rows WHERE "+picked.sql, picked.args,
		append(row.columns(), (*string)(&row.key), &row.causes, &row.grewAt, &row.decidedAt), func() error { return found(row.take()) })
}

// findingColumns are those that every view of findings has.
const findingColumns = `id, kind, provider, account, operation, reference, order_id, status, severity, action, amount_at_risk, currency,
	expected, expected_currency, actual, actual_currency, summary, opened_at, cleared_at,
	assignee, reason, note, resolved_by, resolved_at, proposed_by, reopened`

// findingRow is what they are scanned into.
type findingRow struct {
	Finding
	atRisk           decimal.Decimal
	expected, actual *decimal.Decimal
}

func (r *findingRow) columns() []any {
	return []any{
		&r.ID, &r.Kind, &r.Provider, &r.Account, &r.Operation, &r.Reference, &r.OrderID, &r.Status, (*string)(&r.Severity), &r.Action, &r.atRisk, &r.Currency,
		&r.expected, &r.ExpectedCurrency, &r.actual, &r.ActualCurrency, &r.Summary, &r.OpenedAt, &r.ClearedAt,
		&r.Assignee, (*string)(&r.Reason), &r.Note, &r.ResolvedBy, &r.ResolvedAt, &r.ProposedBy, &r.Reopened,
	}
}

// take empties the row, since scanning a NULL may leave the last value in place.
func (r *findingRow) take() Finding {
	f := r.Finding
	f.AtRisk, f.Expected, f.Actual = amountOf(r.atRisk, f.Currency), amountOrNone(r.expected, f.ExpectedCurrency), amountOrNone(r.actual, f.ActualCurrency)
	*r = findingRow{}
	return f
}

func (d *Desk) sumFindings(ctx context.Context, picked condition) (count uint64, totals []Total, err error) {
	return d.sumFindingsOf(ctx, condition{"finding_state_rows WHERE " + picked.sql, picked.args})
}

func (d *Desk) sumFindingsOf(ctx context.Context, from condition) (count uint64, totals []Total, err error) {
	var (
		total  Total
		amount decimal.Decimal
	)
	totals = []Total{}
	err = d.DB.Query(ctx, `SELECT currency, sum(largest), sum(counted) FROM (
			SELECT currency, max(amount_at_risk) AS largest, count() AS counted FROM `+from.sql+`
			GROUP BY `+sink.EachPayment+`
		) GROUP BY currency ORDER BY currency`, from.args, []any{&total.Currency, &amount, &total.Count}, func() error {
		total.Amount = amountOf(amount, total.Currency)
		count, totals = count+total.Count, append(totals, total)
		return nil
	})
	return count, totals, err
}

// Note is a decision about a finding, as its history shows it.
type Note struct {
	Verb reconcile.Verb `json:"verb"`
	reconcile.Author
	At       time.Time        `json:"at"`
	Reason   reconcile.Reason `json:"reason,omitempty"`
	Note     string           `json:"note,omitempty"`
	Assignee string           `json:"assignee,omitempty"`
	// AtRisk is what the finding stood at.
	AtRisk   Amount `json:"amount_at_risk"`
	Currency string `json:"currency"`
}

// Dossier is a finding with all that people have said of it, oldest first.
type Dossier struct {
	Finding
	Decisions []Note `json:"decisions"`
	// Digest is what a Request about this finding alone may Expect.
	Digest string `json:"digest"`
}

// Finding returns the finding with an id.
func (d *Desk) Finding(ctx context.Context, id string) (Dossier, error) {
	dossier := Dossier{Decisions: []Note{}}
	err := d.eachFinding(ctx, condition{"id = ?", []any{strings.ToLower(strings.TrimSpace(id))}}, func(f Finding) error {
		dossier.Finding, dossier.Digest = f, Digest(f)
		return nil
	})
	if err != nil || dossier.ID == "" {
		return dossier, cmp.Or(err, noSuchFinding(id))
	}
	var (
		n      Note
		atRisk *decimal.Decimal
	)
	err = d.DB.Query(ctx, "SELECT verb, author, via, at, reason, note, assignee, amount_at_risk, currency FROM decisions WHERE about = ? ORDER BY at", []any{dossier.ID},
		[]any{(*string)(&n.Verb), &n.Name, &n.Via, &n.At, (*string)(&n.Reason), &n.Note, &n.Assignee, &atRisk, &n.Currency}, func() error {
			n.AtRisk = amountOrNone(atRisk, n.Currency)
			dossier.Decisions = append(dossier.Decisions, n)
			return nil
		})
	return dossier, err
}

func noSuchFinding(id string) error {
	return Refusal(ErrNotFound, "there is no finding %s: tieout findings lists their ids", decode.Quote(id))
}
