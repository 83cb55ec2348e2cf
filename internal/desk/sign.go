package desk

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/tieout/tieout/internal/balance"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
)

// signedBody is the Body of a VerbSign.
type signedBody struct {
	Report   Report           `json:"report"`
	Snapshot balance.Snapshot `json:"snapshot"`
}

func (b signedBody) encode() []byte {
	encoded, _ := json.Marshal(b) // it holds only texts, numbers and times
	return encoded
}

type signature struct {
	signedBody
	id string
}

// Sign stores a period's report, which is then never worked out again.
func (d *Desk) Sign(ctx context.Context, request SignRequest) (Report, error) {
	decision, err := d.newDecision(reconcile.VerbSign, request.Note)
	if err != nil {
		return Report{}, err
	}
	if request.Expect == "" {
		return Report{}, Refusal(ErrInvalid, "signing needs the digest of the report that you saw, as expect")
	}
	r, err := d.startReport(ctx, request.Period)
	if err != nil {
		return Report{}, err
	}
	if s := r.signature(); s != nil {
		return Report{}, s.stands()
	}
	body, err := r.draft(ctx)
	if err != nil {
		return Report{}, err
	}
	// Drafting takes a while, and each signature must rest on all before it.
	before, err := d.signaturesFor(ctx, r.Period)
	switch {
	case err != nil:
		return Report{}, err
	case body.Report.CannotSign != "":
		return Report{}, Refusal(ErrConflict, "%s", body.Report.CannotSign)
	case body.Report.Digest != request.Expect, !slices.EqualFunc(before, r.signed, func(a, b signature) bool { return a.id == b.id }):
		return Report{}, Refusal(ErrConflict, "the report has changed since you looked, so nothing was signed: look again")
	}
	decision.About, decision.Body, decision.At = r.name, body.encode(), d.Now().Truncate(time.Microsecond)
	for _, s := range before {
		if at := s.Report.Signature.At; !decision.At.After(at) { // another replica's clock may be ahead
			decision.At = at.Add(time.Microsecond)
		}
	}
	if err := d.Record(ctx, []reconcile.Decision{decision}); err != nil {
		return Report{}, err
	}
	if r.signed, err = d.signaturesFor(ctx, r.Period); err != nil {
		return Report{}, fmt.Errorf("%s is signed, but: %w", r.name, err)
	}
	s := r.signature()
	if s.id != decision.ID() {
		return Report{}, s.stands()
	}
	return s.Report, nil
}

func (s *signature) stands() error {
	by := s.Report.Signature
	return Refusal(ErrConflict, "%s signed %s at %s, and a signed period never changes", by.Name, s.Report.Period, by.At.Format(time.RFC3339))
}

// signature returns that of the very period, or nil.
func (r *reporting) signature() *signature {
	if i := slices.IndexFunc(r.signed, func(s signature) bool { return s.Snapshot.Period == r.Period }); i >= 0 {
		return &r.signed[i]
	}
	return nil
}

// signaturesFor returns those that a report needs, in the order of signing.
func (d *Desk) signaturesFor(ctx context.Context, p balance.Period) (signed []signature, err error) {
	var (
		periods       []balance.Period
		names, needed []string
		name, id      string
		body          string
		by            Signature
	)
	err = d.DB.Query(ctx, "SELECT about FROM decision_rows WHERE verb = 'sign' GROUP BY about ORDER BY min(at), about", nil, []any{&name}, func() error {
		period, _ := balance.ParsePeriod(name)
		periods, names = append(periods, period), append(names, name)
		return nil
	})
	for _, i := range p.Needs(periods) {
		needed = append(needed, names[i])
	}
	if err != nil || len(needed) == 0 {
		return nil, err
	}
	err = d.DB.Query(ctx, "SELECT about, id, author, via, at, note, body FROM signature_rows WHERE about IN (?) ORDER BY at, about", []any{needed},
		[]any{&name, &id, &by.Name, &by.Via, &by.At, &by.Note, &body}, func() error {
			s := signature{id: id}
			if err := json.Unmarshal([]byte(body), &s.signedBody); err != nil {
				return fmt.Errorf("the snapshot of %s cannot be read: %w", name, err)
			}
			s.Report.Signature = new(by)
			signed = append(signed, s)
			return nil
		})
	return signed, err
}

// mostBehind is how far the tie-out may trail while a report is signed.
const mostBehind = time.Minute

func (r *reporting) whyNotSign(ctx context.Context, fits bool) (string, error) {
	for _, s := range r.signed {
		if s.Snapshot.Has(r.From) && s.Snapshot.Has(r.Until) {
			return fmt.Sprintf("%s is signed already, as part of %s", r.name, s.Report.Period), nil
		}
	}
	now, err := r.DB.Now(ctx)
	if err != nil {
		return "", err
	}
	importing, err := r.DB.Importing(ctx, r.tied.Until, reconcile.ImportPatience)
	switch behind := now.Sub(r.tied.Until); {
	case r.Now().Before(r.end()):
		return fmt.Sprintf("%s has not ended in %s", r.name, r.report.Zone), err
	case r.tied.Until.Unix() == 0:
		return "the service has not yet tied anything out: see that it runs", err
	case importing:
		return "a file is being imported, so the figures may not be whole: wait for it", err
	case behind > mostBehind || r.Now().Add(-behind).Before(r.end()):
		return fmt.Sprintf("the service is %s behind, so the figures may not be whole: wait for it", words.Duration(behind)), err
	case !fits:
		return "there are too many accounts and currencies for one snapshot: sign the days one by one", err
	}
	return "", err
}
