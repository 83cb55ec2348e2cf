package desk

import (
	"cmp"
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

// Sign stores a period's report, which is then never worked out again.
func (d *Desk) Sign(ctx context.Context, request SignRequest) (Report, error) {
	decision, err := d.newDecision(reconcile.VerbSign, request.Note)
	if err != nil {
		return Report{}, err
	}
	if request.Expect == "" {
		return Report{}, Refusal(ErrInvalid, "signing needs the digest of the report that you saw, as expect")
	}
	restsOn, err := d.signatureIDs(ctx)
	if err != nil {
		return Report{}, err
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
	standing, err := d.signatureIDs(ctx)
	switch {
	case err != nil:
		return Report{}, err
	case body.Report.CannotSign != "":
		return Report{}, Refusal(ErrConflict, "%s", body.Report.CannotSign)
	case body.Report.Digest != request.Expect, !slices.Equal(standing, restsOn):
		return Report{}, Refusal(ErrConflict, "the report has changed since you looked, so nothing was signed: look again")
	}
	decision.About, decision.Body, decision.At = r.name, body.encode(), d.Now().Truncate(time.Microsecond)
	for _, s := range r.signed {
		if at := s.Report.Signature.At; !decision.At.After(at) { // another replica's clock may be ahead
			decision.At = at.Add(time.Microsecond)
		}
	}
	if err := d.recordSignature(ctx, decision, restsOn); err != nil {
		return Report{}, err
	}
	body.Report.Signature = &Signature{decision.Author, decision.At.UTC(), decision.Note}
	return body.Report, nil
}

// recordSignature voids it if another has been stored meanwhile, whose signer may have been told that it stands.
// Their snapshots need not agree, even if their periods differ.
func (d *Desk) recordSignature(ctx context.Context, decision reconcile.Decision, restsOn []string) error {
	if err := d.Record(ctx, []reconcile.Decision{decision}); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	standing, err := d.signatureIDs(ctx)
	if err != nil {
		return fmt.Errorf("%s is signed, but: %w", decision.About, err)
	}
	id := decision.ID()
	if slices.Equal(slices.DeleteFunc(standing, func(other string) bool { return other == id }), restsOn) {
		return nil
	}
	void := reconcile.Decision{
		Verb: reconcile.VerbReopen, About: id, Author: decision.Author, At: decision.At,
		Note: "This signature of " + decision.About + " is void: another was made at the same moment.",
	}
	return cmp.Or(d.Record(ctx, []reconcile.Decision{void}), Refusal(ErrConflict, "someone else signed a report at the same moment, so you have signed nothing: look again"))
}

// standingSignatures leaves out those that are void, as signature_rows does, without reading their snapshots.
const standingSignatures = "decision_rows WHERE verb = 'sign' AND id NOT IN (SELECT about FROM decision_rows WHERE verb = 'reopen')"

func (d *Desk) signatureIDs(ctx context.Context) (ids []string, err error) {
	var id string
	err = d.DB.Query(ctx, "SELECT DISTINCT id FROM "+standingSignatures+" ORDER BY id", nil, []any{&id}, func() error {
		ids = append(ids, id)
		return nil
	})
	return ids, err
}

func (b signedBody) stands() error {
	by := b.Report.Signature
	return Refusal(ErrConflict, "%s signed %s at %s, and a signed period never changes", by.Name, b.Report.Period, by.At.Format(time.RFC3339))
}

// signature returns that of the very period, or nil.
func (r *reporting) signature() *signedBody {
	if i := slices.IndexFunc(r.signed, func(s signedBody) bool { return s.Snapshot.Period == r.Period }); i >= 0 {
		return &r.signed[i]
	}
	return nil
}

// signaturesFor returns those that a report needs, in the order of signing.
func (d *Desk) signaturesFor(ctx context.Context, p balance.Period) (signed []signedBody, err error) {
	var (
		periods       []balance.Period
		names, needed []string
		name, body    string
		by            Signature
	)
	err = d.DB.Query(ctx, "SELECT about FROM "+standingSignatures+" GROUP BY about ORDER BY min(at), about", nil, []any{&name}, func() error {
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
	err = d.DB.Query(ctx, "SELECT about, author, via, at, note, body FROM signature_rows WHERE about IN (?) ORDER BY at, about", []any{needed},
		[]any{&name, &by.Name, &by.Via, &by.At, &by.Note, &body}, func() error {
			var s signedBody
			if err := json.Unmarshal([]byte(body), &s); err != nil {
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
	switch importing, err := r.DB.Importing(ctx, r.tied.Until, reconcile.ImportPatience); {
	case err != nil:
		return "", err
	case r.began.Before(r.end()):
		return fmt.Sprintf("%s has not ended in %s", r.name, r.report.Zone), nil
	case r.tied.Until.Unix() == 0:
		return "the service has not yet tied anything out: see that it runs", nil
	case importing:
		return "a file is being imported, so the figures may not be whole: wait for it", nil
	case r.behind > mostBehind || r.began.Add(-r.behind).Before(r.end()):
		return fmt.Sprintf("the service is %s behind, so the figures may not be whole: wait for it", words.Duration(r.behind)), nil
	case r.untied:
		return "a match by hand or a file's withdrawal has yet to be tied out: wait for it", nil
	case !fits:
		return "there are too many accounts and currencies for one snapshot: sign the days one by one", nil
	}
	return "", nil
}
