package desk

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// Batch is a row of the batches view. Days are written as 2027-01-31.
type Batch struct {
	// ID names it in a MatchRequest.
	ID        string `json:"id"`
	Provider  string `json:"provider"`
	Account   string `json:"account"`
	Merchant  string `json:"merchant"`
	Name      string `json:"batch"`
	Day       string `json:"day"`
	Due       string `json:"due"`
	Lines     int64  `json:"lines"`
	Net       Amount `json:"net"`
	Payout    Amount `json:"payout"`
	Deposited Amount `json:"deposited"`
	Currency  string `json:"currency"`
	State     string `json:"state"`

	tieLinks
	// deposits are ids, and carriedInto a key.
	deposits, suggested []string
	hint, carriedInto   string
	owed                decimal.Decimal
}

// Deposit is a bank entry: a row of the deposits view, or one whose State is unlisted.
type Deposit struct {
	// ID names it in a MatchRequest.
	ID          string `json:"id"`
	Provider    string `json:"provider"`
	Account     string `json:"account"`
	BankAccount string `json:"bank_account"`
	Day         string `json:"day"`
	Amount      Amount `json:"amount"`
	Currency    string `json:"currency"`
	Description string `json:"description"`
	State       string `json:"state"`

	tieLinks
	bookedAt reconcile.Time
}

type tieLinks struct {
	// key is a batch's Key, or a deposit's Entry.
	key, matchedBy, hand string
	unexplained          decimal.Decimal
}

// Tie is batches beside the deposits that pay them. One side is empty while they are unmatched.
type Tie struct {
	Batches  []Batch   `json:"batches"`
	Deposits []Deposit `json:"deposits"`
	// Day is the earliest of theirs, and State that of the first batch that is not deposited, or else of the first batch or deposit.
	Day   string `json:"day"`
	State string `json:"state"`
	// Difference is Deposited less Payouts, so it is negative if the bank is short.
	Payouts    Amount `json:"payouts"`
	Deposited  Amount `json:"deposited"`
	Difference Amount `json:"difference"`
	Currency   string `json:"currency"`
	MatchedBy  string `json:"matched_by,omitempty"`
	// HandMatch is the id of the match by hand that ties them.
	HandMatch string `json:"hand_match,omitempty"`
}

// Suggestion is a match that a person may find to be right.
type Suggestion struct {
	ID  string `json:"id"`
	Why string `json:"why"`
	Tie Tie    `json:"tie"`
}

// The states that only a TieQuery has.
const (
	// StateOpen is any that a person should look at: missing, mismatched or unknown.
	StateOpen = "open"
	// StateUnlisted is that of a bank entry which seems to concern no provider. Only this state picks them.
	StateUnlisted = "unlisted"
	// stateGone is that of something which a match by hand names, and which is no longer there.
	stateGone = "gone"
)

// TieStates lists what a TieQuery may ask for.
var TieStates = []string{
	StateOpen, string(reconcile.Missing), string(reconcile.Mismatched), string(reconcile.Unknown), string(reconcile.InTransit), string(reconcile.AwaitingReport),
	string(reconcile.Deposited), string(reconcile.CarriedForward), string(reconcile.Unchecked), string(reconcile.Suggested), StateUnlisted,
}

// TieQuery picks the ties of which a batch or deposit meets each field that is given.
type TieQuery struct {
	Provider, Account, Currency, State string
	// From and Until are days, and both count.
	From, Until string
	// Text is part of a batch's name, an id, a description or an amount.
	Text string
	// A Limit of 0 is PageSize.
	Offset, Limit int
}

// TiePage is some of the ties that a query picks, the newest first.
type TiePage struct {
	Ties  []Tie `json:"ties"`
	Count int   `json:"count"`
	// Suggestions and Matches are the newest MostPerPage that the query picks, whatever its State and Offset.
	Suggestions []Suggestion `json:"suggestions"`
	Matches     []HandMatch  `json:"matches"`
}

// Ties returns batches beside deposits.
func (d *Desk) Ties(ctx context.Context, q TieQuery) (TiePage, error) {
	page := TiePage{Ties: []Tie{}, Suggestions: []Suggestion{}, Matches: []HandMatch{}}
	if err := q.check(); err != nil {
		return page, err
	}
	sheet, err := d.readTies(ctx)
	if err != nil {
		return page, err
	}
	ties := sheet.ties()
	if q.State == StateUnlisted {
		ties = nil
		err = d.eachUnlisted(ctx, sheet, func(e Deposit) {
			if t := tieOf(nil, []Deposit{e}); q.picks(t) {
				ties = append(ties, t)
			}
		})
	}
	ties = slices.DeleteFunc(ties, func(t Tie) bool { return !q.picks(t) })
	slices.SortFunc(ties, newestFirst)
	page.Count, ties = len(ties), ties[min(q.Offset, len(ties)):]
	page.Ties = append(page.Ties, ties[:min(q.Limit, len(ties))]...)

	q.State = ""
	for _, s := range sheet.suggestions() {
		if q.picks(s.Tie) && len(page.Suggestions) < MostPerPage {
			page.Suggestions = append(page.Suggestions, s)
		}
	}
	for _, m := range slices.Backward(sheet.matches) {
		if shown := sheet.show(m); q.picks(shown.Tie) && len(page.Matches) < MostPerPage {
			page.Matches = append(page.Matches, shown)
		}
	}
	return page, err
}

func (q *TieQuery) check() error {
	q.State, q.Text, q.Limit = strings.ToLower(q.State), strings.ToLower(strings.TrimSpace(q.Text)), cmp.Or(q.Limit, PageSize)
	for _, day := range []string{q.From, q.Until} {
		if _, err := time.Parse(time.DateOnly, day); day != "" && err != nil {
			return Refusal(ErrInvalid, "%s is not a day such as 2027-01-31", decode.Quote(day))
		}
	}
	switch {
	case q.State != "" && !slices.Contains(TieStates, q.State):
		return Refusal(ErrInvalid, "state is %s: choose from %s", decode.Quote(q.State), strings.Join(TieStates, ", "))
	case q.Limit < 0 || q.Limit > MostPerPage || q.Offset < 0:
		return Refusal(ErrInvalid, "limit and offset cannot be negative, and a page has at most %d ties", MostPerPage)
	}
	return nil
}

func (q *TieQuery) picks(t Tie) bool {
	meets := func(provider, account, state, day string, texts ...string) bool {
		isOpen := state == string(reconcile.Missing) || state == string(reconcile.Mismatched) || state == string(reconcile.Unknown)
		return strings.EqualFold(cmp.Or(q.Provider, provider), provider) && cmp.Or(q.Account, account) == account &&
			(cmp.Or(q.State, state) == state || q.State == StateOpen && isOpen) && day >= q.From && day <= cmp.Or(q.Until, day) &&
			slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), q.Text) })
	}
	return strings.EqualFold(cmp.Or(q.Currency, t.Currency), t.Currency) &&
		(slices.ContainsFunc(t.Batches, func(b Batch) bool {
			return meets(b.Provider, b.Account, b.State, b.Day, b.Name, b.ID, string(b.Payout))
		}) || slices.ContainsFunc(t.Deposits, func(e Deposit) bool {
			return meets(e.Provider, e.Account, e.State, e.Day, e.ID, e.Description, string(e.Amount))
		}))
}

func newestFirst(a, b Tie) int {
	return cmp.Or(strings.Compare(b.Day, a.Day), slices.Compare(b.names(), a.names()))
}

func (t Tie) names() (names []string) {
	for _, b := range t.Batches {
		names = append(names, b.key)
	}
	for _, e := range t.Deposits {
		names = append(names, e.key)
	}
	return names
}

// tieOf needs at least one batch or deposit.
func tieOf(batches []Batch, deposits []Deposit) Tie {
	t := Tie{Batches: append([]Batch{}, batches...), Deposits: append([]Deposit{}, deposits...)}
	var payouts, deposited decimal.Decimal
	for _, b := range batches {
		if t.State == "" || t.State == string(reconcile.Deposited) {
			t.State = b.State
		}
		payouts, t.Currency, t.Day = payouts.Add(b.Payout.Decimal()), b.Currency, min(cmp.Or(t.Day, b.Day), b.Day)
	}
	for _, e := range deposits {
		deposited, t.Currency, t.Day, t.State = deposited.Add(e.Amount.Decimal()), e.Currency, min(cmp.Or(t.Day, e.Day), e.Day), cmp.Or(t.State, e.State)
	}
	t.Payouts, t.Deposited, t.Difference = amountOf(payouts, t.Currency), amountOf(deposited, t.Currency), amountOf(deposited.Sub(payouts), t.Currency)
	return t
}

// tieSheet is every batch and deposit, by day, and the matches by hand.
type tieSheet struct {
	batches  []Batch
	deposits []Deposit
	matches  []reconcile.HandMatch
	// tiedUntil is a time before which the rows have everything.
	tiedUntil time.Time
	// batchAt and depositAt give places by key, and depositOf by id.
	batchAt, depositAt, depositOf map[string]int
}

func (d *Desk) readTies(ctx context.Context) (*tieSheet, error) {
	mark, err := d.DB.TieMark(ctx)
	if err != nil {
		return nil, err
	}
	s := &tieSheet{tiedUntil: mark.Until, batchAt: map[string]int{}, depositAt: map[string]int{}, depositOf: map[string]int{}}
	var (
		b                      Batch
		e                      Deposit
		isDeposit              bool
		net, payout, deposited decimal.Decimal
	)
	err = d.DB.Query(ctx, `SELECT is_deposit, id, key, provider, account, merchant, name, bank_account, description, currency, toString(day), toString(due),
			lines, net, payout, deposited, state, matched_by, matches, hand_match, suggested, hint, owed, carried_into, booked_at, to_unexplained
		FROM tie_state_rows ORDER BY day, provider, account, merchant, length(name), name, currency`, nil, []any{
		&isDeposit, &b.ID, &b.key, &b.Provider, &b.Account, &b.Merchant, &b.Name, &e.BankAccount, &e.Description, &b.Currency, &b.Day, &b.Due,
		&b.Lines, &net, &payout, &deposited, &b.State, &b.matchedBy, &b.deposits, &b.hand, &b.suggested, &b.hint, &b.owed, &b.carriedInto, (*int64)(&e.bookedAt), &b.unexplained,
	}, func() error {
		b.Net, b.Payout, b.Deposited = amountOf(net, b.Currency), amountOf(payout, b.Currency), amountOf(deposited, b.Currency)
		if isDeposit {
			e.ID, e.Provider, e.Account, e.Day, e.Amount, e.Currency, e.State, e.tieLinks = b.ID, b.Provider, b.Account, b.Day, b.Deposited, b.Currency, b.State, b.tieLinks
			s.depositAt[e.key], s.depositOf[e.ID], s.deposits = len(s.deposits), len(s.deposits), append(s.deposits, e)
		} else {
			s.batchAt[b.key], s.batches = len(s.batches), append(s.batches, b)
		}
		b = Batch{}
		return nil
	})
	if err == nil {
		s.matches, err = d.handMatches(ctx)
	}
	return s, err
}

func (d *Desk) handMatches(ctx context.Context) ([]reconcile.HandMatch, error) {
	decisions, err := d.DB.Decisions(ctx, reconcile.VerbMatch, reconcile.VerbUnmatch)
	return reconcile.HandMatches(decisions), err
}

// eachUnlisted reads every bank entry.
func (d *Desk) eachUnlisted(ctx context.Context, sheet *tieSheet, found func(Deposit)) (err error) {
	for e := range reconcile.BankEntries(d.Policy, d.DB.Movements(ctx, &err)(reconcile.SubjectBank)) {
		if _, isListed := sheet.depositAt[e.Entry]; !isListed {
			found(Deposit{
				ID: e.ID, Provider: e.Sender, BankAccount: e.BankAccount, Day: e.Day.String(), Amount: Amount(e.Decimal()), Currency: e.Currency.String(),
				Description: e.Text, State: StateUnlisted, tieLinks: tieLinks{key: e.Entry},
			})
		}
	}
	return err
}

// grouped gathers the batches that name the same deposits, beside those. One that names none is alone.
func (s *tieSheet) grouped(named func(Batch) []string) (ties []Tie) {
	var groups [][]Batch
	at := map[string]int{}
	for _, b := range s.batches {
		first := b.key
		if ids := named(b); len(ids) > 0 {
			first = ids[0]
		}
		if _, isKnown := at[first]; !isKnown {
			at[first], groups = len(groups), append(groups, nil)
		}
		groups[at[first]] = append(groups[at[first]], b)
	}
	for _, batches := range groups {
		var deposits []Deposit
		for _, id := range named(batches[0]) {
			if i, isThere := s.depositOf[id]; isThere {
				deposits = append(deposits, s.deposits[i])
			}
		}
		ties = append(ties, tieOf(batches, deposits))
	}
	return ties
}

func (s *tieSheet) ties() []Tie {
	ties := s.grouped(func(b Batch) []string { return b.deposits })
	for i := range ties {
		ties[i].MatchedBy, ties[i].HandMatch = ties[i].Batches[0].matchedBy, ties[i].Batches[0].hand
	}
	for _, e := range s.deposits {
		if e.matchedBy == "" {
			ties = append(ties, tieOf(nil, []Deposit{e}))
		}
	}
	return ties
}

var hints = map[reconcile.Hint]string{
	reconcile.HintNear:         "The provider's deposit is within a tenth of the payout.",
	reconcile.HintSum:          "The provider's deposit is the sum of these payouts, or a little less.",
	reconcile.HintEqualAmounts: "Several payouts or deposits have this amount. These are paired in order of date.",
	reconcile.HintLate:         "The entry names no provider, and has just the payout's amount after it was due.",
}

// suggestions leaves out those that a person has decided on since the tie-out last ran.
func (s *tieSheet) suggestions() (all []Suggestion) {
	for _, t := range s.grouped(func(b Batch) []string { return b.suggested }) {
		if len(t.Deposits) > 0 && clashOf(handMatchOf(t, false), s.matches) == nil {
			all = append(all, Suggestion{fmt.Sprintf("s%.5x", sha256.Sum256(fmt.Append(nil, t.names()))), hints[reconcile.Hint(t.Batches[0].hint)], t})
		}
	}
	slices.SortFunc(all, func(a, b Suggestion) int { return newestFirst(a.Tie, b.Tie) })
	return all
}
