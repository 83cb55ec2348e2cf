package desk

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/balance"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

// everWrittenOff gives the ids of those findings.
const everWrittenOff = "(SELECT about FROM decision_rows WHERE verb = 'resolve' AND reason = 'written_off')"

// turn is a state of a finding that has been written off at some time.
type turn struct {
	Finding
	at        time.Time
	inBalance decimal.Decimal
	// isNew means that a person has just written it off.
	isNew bool
}

func (t *turn) isWrittenOff() bool {
	return t.Status == "resolved" && t.Reason == reconcile.ReasonWrittenOff
}

func (r *reporting) readWriteOffs(ctx context.Context) error {
	turns, err := r.readTurns(ctx)
	if err != nil || len(turns) == 0 {
		return err
	}
	decisions, decisionsErr := r.readWriteOffDecisions(ctx)
	breaks, breaksErr := r.readBreaks(ctx)
	expired, expiredErr := r.readExpired(ctx, turns)
	if err := cmp.Or(decisionsErr, breaksErr, expiredErr); err != nil {
		return err
	}
	// standing holds each finding's write-off that is in force.
	losses, standing := map[payment]balance.Losses{}, map[string]*turn{}
	for i := range turns {
		t := &turns[i]
		var loss balance.Loss
		if t.isWrittenOff() {
			loss = balance.Loss{AtRisk: minorOf(t.AtRisk.Decimal(), t.Currency), InBalance: minorOf(t.inBalance, t.Currency)}
		}
		if t.isNew {
			standing[t.ID] = t
		}
		written := standing[t.ID]
		if written == nil || expired[t.ID] && t.Status == "cleared" {
			continue
		}
		p := paymentOf(written.Finding)
		if losses[p] == nil {
			losses[p] = balance.Losses{}
		}
		change := losses[p].Set(t.ID, loss)
		if !t.isNew {
			change = change.Undone()
		}
		if day := r.dayOf(t.at); t.isNew || change != (balance.Loss{}) {
			key, source := r.breakOf(written, breaks)
			if !change.InBalance.IsZero() {
				r.known.WriteOffs = append(r.known.WriteOffs, balance.WriteOff{Key: key, Day: day, Recovery: !t.isNew, Amount: change.InBalance, Of: source, Forgotten: expired[t.ID]})
			}
			if r.Has(day) {
				r.writeOffs = append(r.writeOffs, listed(t, written, key, change, decisions[t.ID]))
			}
		}
	}
	return nil
}

// readTurns returns them oldest first. The log is a moment behind, so each finding's present state is its last.
func (r *reporting) readTurns(ctx context.Context) (turns []turn, err error) {
	var (
		row  findingRow
		t    turn
		last turn
	)
	err = r.DB.Query(ctx, "SELECT "+findingColumns+`, in_balance, changed_at, max(key) OVER (PARTITION BY id) FROM (
			SELECT `+findingColumns+`, in_balance, changed_at, '' AS key, version FROM finding_change_rows FINAL WHERE id IN `+everWrittenOff+`
			UNION ALL
			SELECT `+findingColumns+`, in_balance, ifNull(cleared_at, toDateTime64(greatest(judged_at, decided_at), 3, 'UTC')), key, bitNot(toUInt64(0))
			FROM finding_state_rows WHERE id IN `+everWrittenOff+`
		) ORDER BY id, version`, nil, append(row.columns(), &t.inBalance, &t.at, (*string)(&row.key)), func() error {
		if t.Finding = row.take(); t.ID != last.ID {
			last = turn{}
		}
		if t.key == "" || !t.isWrittenOff() && !last.isWrittenOff() {
			return nil // retention has taken the finding, or nothing is written off
		}
		if t.isNew = t.isWrittenOff() && (!last.isWrittenOff() || !last.ResolvedAt.Equal(*t.ResolvedAt)); t.isNew {
			t.at = *t.ResolvedAt
		}
		if t.at.Before(last.at) {
			t.at = last.at
		}
		turns, last = append(turns, t), t
		return nil
	})
	slices.SortStableFunc(turns, func(a, b turn) int { return a.at.Compare(b.at) })
	return turns, err
}

func (r *reporting) readWriteOffDecisions(ctx context.Context) (map[string][]Note, error) {
	var (
		id string
		n  Note
	)
	decisions := map[string][]Note{}
	return decisions, r.DB.Query(ctx, "SELECT about, verb, author, toDateTime64(at, 3, 'UTC'), note FROM decisions WHERE verb IN ('propose', 'resolve', 'reopen') AND about IN "+everWrittenOff+" ORDER BY at",
		nil, []any{&id, (*string)(&n.Verb), &n.Name, &n.At, &n.Note}, func() error {
			decisions[id] = append(decisions[id], n)
			return nil
		})
}

// readBreaks finds which day's breaks hold the money of each payment that is written off. It leaves out the order's id.
func (r *reporting) readBreaks(ctx context.Context) (map[payment]balance.Source, error) {
	var (
		p         payment
		isOverdue bool
		day       int32
	)
	breaks := map[payment]balance.Source{}
	return breaks, r.DB.Query(ctx, `SELECT provider, account, toString(operation), reference, currency, toBool(measure = 'overdue'), `+sink.CompanyDay+` FROM posting_rows
		WHERE measure IN ('overdue', 'unexplained') AND reference IN (SELECT reference FROM finding_rows WHERE in_balance != 0 AND id IN `+everWrittenOff+`)`,
		[]any{r.report.Zone}, []any{&p.provider, &p.account, &p.operation, &p.reference, &p.currency, &isOverdue, &day}, func() error {
			if breaks[p] = (balance.Source{Kind: balance.SettlementDifference, Day: reconcile.Date(day)}); isOverdue {
				breaks[p] = balance.Source{Kind: balance.MissingSettlement, Day: reconcile.Date(day)}
			}
			return nil
		})
}

// readExpired finds the findings that cleared only because their batch or deposit grew too old to be tied out.
func (r *reporting) readExpired(ctx context.Context, turns []turn) (map[string]bool, error) {
	expired := map[string]bool{}
	if r.tied.Retention == 0 {
		return expired, nil
	}
	var (
		key string
		day int32
	)
	days := map[reconcile.Key]reconcile.Date{}
	err := r.DB.Query(ctx, "SELECT key, toInt32(day) FROM tie_rows FINAL WHERE digest = 0", nil, []any{&key, &day}, func() error {
		days[reconcile.Key(key)] = reconcile.Date(day)
		return nil
	})
	for _, t := range turns {
		tiedFrom, wholeFrom := (&reconcile.Policy{Retention: r.tied.Retention}).Horizon(reconcile.TimeOf(t.at))
		day, isGone := days[t.key.OfBatch()]
		if t.Kind == reconcile.UnknownDeposit.String() {
			day, isGone, tiedFrom = dateOf(t.Reference[:len(time.DateOnly)]), true, wholeFrom
		}
		expired[t.ID] = t.Status == "cleared" && isGone && day < tiedFrom
	}
	return expired, err
}

func (r *reporting) breakOf(t *turn, breaks map[payment]balance.Source) (balance.Key, balance.Source) {
	key := balance.Key{Provider: t.Provider, Account: t.Account, Currency: t.Currency}
	switch t.Kind {
	case reconcile.MissingDeposit.String():
		return key, balance.Source{Kind: balance.MissingDeposit, ID: string(t.key)}
	case reconcile.DepositMismatch.String():
		return key, balance.Source{Kind: balance.DepositMismatch, ID: string(t.key.OfBatch())}
	case reconcile.UnknownDeposit.String():
		if i, isThere := r.sheet.depositOf[t.Reference]; isThere {
			key.Provider, key.Account = r.sheet.deposits[i].Provider, r.sheet.deposits[i].Account
		}
		return key, balance.Source{Kind: balance.UnknownDeposit, ID: t.Reference}
	}
	p := paymentOf(t.Finding)
	p.orderID = ""
	return key, breaks[p]
}

// listed describes a turn of the write-off that began with written.
func listed(t, written *turn, key balance.Key, change balance.Loss, decisions []Note) WriteOff {
	w := WriteOff{
		Recovery: !t.isNew, At: t.at, FindingID: t.ID, Kind: t.Kind, Provider: key.Provider, Account: key.Account, Reference: cmp.Or(t.Reference, t.OrderID),
		Amount: majorOf(change.AtRisk, key.Currency), InBalance: majorOf(change.InBalance, key.Currency), Currency: key.Currency,
	}
	i := slices.IndexFunc(decisions, func(n Note) bool { return n.Verb == reconcile.VerbResolve && n.At.Equal(*written.ResolvedAt) })
	switch {
	case t.isNew:
		if w.By, w.Note = t.ResolvedBy, t.Note; i > 0 && decisions[i-1].Verb == reconcile.VerbPropose {
			w.ProposedBy = decisions[i-1].Name
		}
	case t.Status == "cleared":
		w.Note = "The finding cleared."
	case t.isWrittenOff():
		w.Note = "The finding's amount changed."
	case i+1 < len(decisions) && decisions[i+1].Verb == reconcile.VerbReopen && !decisions[i+1].At.After(t.at):
		w.By, w.Note = decisions[i+1].Name, cmp.Or(decisions[i+1].Note, "The finding was reopened.")
	default:
		w.Note = "New evidence opened the finding again."
	}
	return w
}
