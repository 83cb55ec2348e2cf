package desk

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
)

// MatchRequest matches batches and deposits by hand.
type MatchRequest struct {
	// Batches are ids, or names that only one batch has. Deposits are ids, with or without their day.
	Batches  []string `json:"batches,omitempty"`
	Deposits []string `json:"deposits,omitempty"`
	// Suggestion is the id of one, in place of both. It then needs no note.
	Suggestion string `json:"suggestion,omitempty"`
	// Apart says the opposite: that no rule may match these batches with these deposits, or suggest it.
	Apart bool   `json:"apart,omitempty"`
	Note  string `json:"note,omitempty"`
	// Preview records nothing.
	Preview bool `json:"preview,omitempty"`
	// Expect, if given, is the Digest of what the person saw.
	Expect string `json:"expect,omitempty"`
}

// MatchOutcome is what a MatchRequest did, or would do.
type MatchOutcome struct {
	Recorded bool `json:"recorded"`
	// ID is that of the match, once it is recorded.
	ID  string `json:"id,omitempty"`
	Tie Tie    `json:"tie"`
	// Replaces has the rules' own matches that it breaks up.
	Replaces []Tie  `json:"replaces"`
	Digest   string `json:"digest"`
}

// UnmatchRequest undoes a match by hand.
type UnmatchRequest struct {
	ID   string `json:"id"`
	Note string `json:"note,omitempty"`
}

// HandMatch is a match by hand that has not been undone.
type HandMatch struct {
	ID string `json:"id"`
	// State is applied; pending, until the tie-out has run; dormant, while something that it names is gone,
	// as with a withdrawn file; overruled, if an earlier one has some of it; or apart, if it keeps them apart.
	State string `json:"state"`
	reconcile.Author
	At   time.Time `json:"at"`
	Note string    `json:"note"`
	// Tie has what is gone as the person saw it.
	Tie Tie `json:"tie"`
}

// MostPerMatch is how many batches and deposits one match takes.
const MostPerMatch = 500

// Match ties batches to deposits, whatever the rules find. The views follow within seconds.
func (d *Desk) Match(ctx context.Context, r MatchRequest) (MatchOutcome, error) {
	decision, err := d.newDecision(reconcile.VerbMatch, r.Note)
	if err != nil {
		return MatchOutcome{}, err
	}
	sheet, err := d.readTies(ctx)
	if err != nil {
		return MatchOutcome{}, err
	}
	tie, why, err := d.tieFor(ctx, sheet, r)
	if err != nil {
		return MatchOutcome{}, err
	}
	match := handMatchOf(tie, r.Apart)
	if other := clashOf(match, sheet.matches); other != nil {
		return MatchOutcome{}, Refusal(ErrConflict, "%s has already decided on some of these, in match %s: undo that first", other.Decision.Name, other.Decision.About)
	}
	outcome := MatchOutcome{Tie: tie, Replaces: []Tie{}}
	decision.Body, _ = json.Marshal(match) // it holds only texts
	seen := slices.Clone(decision.Body)
	for _, t := range sheet.ties() {
		if t.MatchedBy != "" && clashOf(match, []reconcile.HandMatch{handMatchOf(t, false)}) != nil {
			outcome.Replaces, seen = append(outcome.Replaces, t), fmt.Appendln(seen, t.names())
		}
	}
	outcome.Digest = fmt.Sprintf("%.12x", sha256.Sum256(seen))

	switch decision.Note = cmp.Or(decision.Note, why); {
	case r.Preview:
		return outcome, nil
	case decision.Note == "":
		return MatchOutcome{}, Refusal(ErrInvalid, "a match needs a note that says why, unless it accepts a suggestion")
	case r.Expect != "" && r.Expect != outcome.Digest:
		return MatchOutcome{}, Refusal(ErrConflict, "the batches or deposits have changed since you looked, so nothing was recorded: look again")
	}
	decision.About = reconcile.MatchPrefix + decision.ID()[:12]
	if err := d.recordMatch(ctx, decision, match); err != nil {
		return MatchOutcome{}, err
	}
	outcome.Recorded, outcome.ID = true, decision.About
	return outcome, nil
}

// recordMatch takes the match back if another has been stored meanwhile, whose author may have been told that it stands.
func (d *Desk) recordMatch(ctx context.Context, decision reconcile.Decision, match reconcile.HandMatch) error {
	if err := d.Record(ctx, []reconcile.Decision{decision}); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	matches, err := d.handMatches(ctx)
	if err != nil {
		return fmt.Errorf("match %s is recorded, but: %w", decision.About, err)
	}
	others := slices.DeleteFunc(matches, func(m reconcile.HandMatch) bool { return m.Decision.About == decision.About })
	if other := clashOf(match, others); other != nil {
		_, err := d.Unmatch(ctx, UnmatchRequest{decision.About, "Match " + other.Decision.About + " was made at the same moment."})
		return cmp.Or(err, Refusal(ErrConflict, "%s decided on some of these at the same moment, in match %s, so yours is undone: look again", other.Decision.Name, other.Decision.About))
	}
	return nil
}

// Unmatch undoes a match by hand, and returns it as it stood.
func (d *Desk) Unmatch(ctx context.Context, r UnmatchRequest) (HandMatch, error) {
	decision, err := d.newDecision(reconcile.VerbUnmatch, r.Note)
	if err != nil {
		return HandMatch{}, err
	}
	sheet, err := d.readTies(ctx)
	if err != nil {
		return HandMatch{}, err
	}
	decision.About = strings.ToLower(strings.TrimSpace(r.ID))
	i := slices.IndexFunc(sheet.matches, func(m reconcile.HandMatch) bool { return m.Decision.About == decision.About })
	if i < 0 {
		return HandMatch{}, Refusal(ErrNotFound, "there is no match %s, or it is undone already: tieout match lists them", decode.Quote(r.ID))
	}
	return sheet.show(sheet.matches[i]), d.Record(ctx, []reconcile.Decision{decision})
}

// tieFor returns what a request names, and why if that was suggested.
func (d *Desk) tieFor(ctx context.Context, sheet *tieSheet, r MatchRequest) (_ Tie, why string, err error) {
	switch named := len(r.Batches) + len(r.Deposits); {
	case r.Suggestion != "" && named == 0:
		return sheet.suggested(r.Suggestion, r.Apart)
	case r.Suggestion != "", len(r.Batches) == 0, len(r.Deposits) == 0:
		return Tie{}, "", Refusal(ErrInvalid, "name at least one batch and one deposit, or else a suggestion")
	case named > MostPerMatch:
		return Tie{}, "", Refusal(ErrInvalid, "a match takes at most %d batches and deposits", MostPerMatch)
	}
	deposits, err := d.depositsNamed(ctx, sheet, r.Deposits)
	if err != nil {
		return Tie{}, "", err
	}
	batches, err := sheet.batchesNamed(r.Batches)
	if err != nil {
		return Tie{}, "", err
	}
	first := batches[0]
	for i, b := range batches {
		if b.Currency != first.Currency || b.Provider != first.Provider {
			return Tie{}, "", Refusal(ErrInvalid, "%s and %s differ in currency or provider, so they cannot be in one match", first.describe(), b.describe())
		}
		if b.State == string(reconcile.CarriedForward) { // matched, it is carried no further
			batches[i].Payout = amountOf(b.owed, b.Currency)
		}
	}
	for _, e := range deposits {
		if e.Currency != first.Currency {
			return Tie{}, "", Refusal(ErrInvalid, "deposit %s is in %s and batch %s in %s: currencies are never mixed", e.ID, e.Currency, decode.Quote(first.Name), first.Currency)
		}
	}
	return tieOf(batches, deposits), "", nil
}

func (s *tieSheet) suggested(id string, rejected bool) (_ Tie, why string, err error) {
	for _, one := range s.suggestions() {
		if strings.EqualFold(one.ID, strings.TrimSpace(id)) && rejected {
			return one.Tie, "The suggestion is wrong.", nil
		} else if strings.EqualFold(one.ID, strings.TrimSpace(id)) {
			return one.Tie, one.Why, nil
		}
	}
	return Tie{}, "", Refusal(ErrNotFound, "there is no suggestion %s now: tieout match lists them", decode.Quote(id))
}

func (b Batch) describe() string {
	return fmt.Sprintf("%s (%s, %s, %s %s)", b.ID, reconcile.AccountID{Provider: b.Provider, Account: b.Account}, b.Day, b.Payout, b.Currency)
}

func (s *tieSheet) batchesNamed(names []string) ([]Batch, error) {
	return theOnes(s.batches, names, "batch", func(b Batch, name string) bool { return b.Name == name || b.ID == name }, Batch.describe)
}

// depositsNamed goes by an id's hash, since another policy may give it another day.
func (d *Desk) depositsNamed(ctx context.Context, sheet *tieSheet, names []string) ([]Deposit, error) {
	isNamed := func(e Deposit, name string) bool { return hashIn(e.ID) == hashIn(name) }
	known := slices.Clone(sheet.deposits)
	unlisted := map[string]bool{}
	for _, name := range names {
		if !slices.ContainsFunc(known, func(e Deposit) bool { return isNamed(e, name) }) {
			unlisted[hashIn(name)] = true
		}
	}
	if len(unlisted) > 0 {
		err := d.eachUnlisted(ctx, sheet, func(e Deposit) {
			if unlisted[hashIn(e.ID)] {
				known = append(known, e)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return theOnes(known, names, "deposit", isNamed, func(e Deposit) string { return e.ID })
}

func hashIn(id string) string {
	return strings.ToLower(strings.TrimSpace(id[strings.LastIndexByte(id, '/')+1:]))
}

// theOnes returns, each once and in their own order, the one thing that each name means.
func theOnes[T any](all []T, names []string, what string, isNamed func(T, string) bool, describe func(T) string) (found []T, err error) {
	var places []int
	for _, name := range names {
		var meant []string
		for i := range all {
			if isNamed(all[i], name) {
				places, meant = append(places, i), append(meant, describe(all[i]))
			}
		}
		if len(meant) == 0 {
			return nil, Refusal(ErrNotFound, "there is no %s %s: tieout match --list shows them", what, decode.Quote(name))
		} else if len(meant) > 1 {
			return nil, Refusal(ErrInvalid, "more than one %s is called %s, so give its id: %s", what, decode.Quote(name), words.Listed(meant))
		}
	}
	slices.Sort(places)
	for _, i := range slices.Compact(places) {
		found = append(found, all[i])
	}
	return found, nil
}

func handMatchOf(t Tie, apart bool) reconcile.HandMatch {
	m := reconcile.HandMatch{Apart: apart, Currency: t.Currency}
	for _, b := range t.Batches {
		m.Batches = append(m.Batches, reconcile.HandBatch{Provider: b.Provider, Account: b.Account, Merchant: b.Merchant, Name: b.Name, Day: b.Day, Payout: string(b.Payout)})
	}
	for _, e := range t.Deposits {
		m.Deposits = append(m.Deposits, reconcile.HandDeposit{Entry: e.key, ID: e.ID, Day: e.Day, Amount: string(e.Amount)})
	}
	return m
}

// clashOf returns the first of the others that claims something of a match, or says of one of its pairs that they are apart.
func clashOf(m reconcile.HandMatch, others []reconcile.HandMatch) *reconcile.HandMatch {
	for i := range others {
		other := &others[i]
		sharesBatch := slices.ContainsFunc(m.Batches, func(b reconcile.HandBatch) bool {
			return slices.ContainsFunc(other.Batches, func(o reconcile.HandBatch) bool { return b.Name == o.Name && m.KeyOf(b) == other.KeyOf(o) })
		})
		sharesDeposit := slices.ContainsFunc(m.Deposits, func(e reconcile.HandDeposit) bool {
			return slices.ContainsFunc(other.Deposits, func(o reconcile.HandDeposit) bool { return e.Entry == o.Entry })
		})
		if sharesBatch && sharesDeposit || !m.Apart && !other.Apart && (sharesBatch || sharesDeposit) {
			return other
		}
	}
	return nil
}

// show tells how a match stands by the rows that the tie-out last wrote.
func (s *tieSheet) show(m reconcile.HandMatch) HandMatch {
	var (
		batches  []Batch
		deposits []Deposit
		hands    []string
	)
	for _, b := range m.Batches {
		seen := Batch{Provider: b.Provider, Account: b.Account, Merchant: b.Merchant, Name: b.Name, Day: b.Day, Payout: Amount(b.Payout), Currency: m.Currency, State: stateGone}
		if i, isThere := s.batchAt[string(m.KeyOf(b).Key())]; isThere {
			seen = s.batches[i]
		}
		batches, hands = append(batches, seen), append(hands, seen.hand)
	}
	for _, e := range m.Deposits {
		seen := Deposit{ID: e.ID, Day: e.Day, Amount: Amount(e.Amount), Currency: m.Currency, State: stateGone}
		if i, isThere := s.depositAt[e.Entry]; isThere {
			seen = s.deposits[i]
		} else if m.Apart || m.Decision.At.After(s.tiedUntil) {
			seen.State = StateUnlisted
		}
		deposits, hands = append(deposits, seen), append(hands, seen.hand)
	}
	shown := HandMatch{ID: m.Decision.About, State: "pending", Author: m.Decision.Author, At: m.Decision.At, Note: m.Decision.Note, Tie: tieOf(batches, deposits)}
	switch {
	case m.Apart:
		shown.State = "apart"
	case slices.Contains(hands, shown.ID):
		shown.State, shown.Tie.MatchedBy, shown.Tie.HandMatch = "applied", reconcile.MatchHand.String(), shown.ID
	case slices.ContainsFunc(batches, func(b Batch) bool { return b.State == stateGone }), slices.ContainsFunc(deposits, func(e Deposit) bool { return e.State == stateGone }):
		shown.State = "dormant"
	case slices.ContainsFunc(s.matches, func(other reconcile.HandMatch) bool { return slices.Contains(hands, other.Decision.About) }):
		shown.State = "overruled"
	}
	return shown
}
