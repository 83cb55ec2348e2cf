package status

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/tieout/tieout/feeds/call"
	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/reconcile"
)

// Mapped is a client that is made of a request and a mapping, for any provider with a JSON API.
type Mapped struct {
	API     *call.API
	Request call.Request
	Mapping *mapping.Mapping
	// NotFound holds for an answer that proves the payment absent, and Error for
	// an error that comes with HTTP 200. Either may be nil.
	NotFound, Error *mapping.Expression
	Policy          *reconcile.Policy
	// NeedsID means that without the provider's id, the request would be about something else.
	NeedsID bool
}

// undated stands in for the time of a status that has none, which the caller then dates.
var undated = reconcile.Earliest.UTC()

// Lookup implements Client.
func (m *Mapped) Lookup(ctx context.Context, q Question) ([]reconcile.Fact, error) {
	if m.NeedsID && q.ProviderID == "" {
		return nil, unusable("the provider's id for the payment is not known")
	}
	return m.lookUp(ctx, q, call.Values{"reference": q.Reference, "provider_id": q.ProviderID, "operation": q.Operation.String()})
}

func (m *Mapped) lookUp(ctx context.Context, q Question, values call.Values) ([]reconcile.Fact, error) {
	answer, err := m.API.Do(ctx, m.Request, values, call.Unauthorised)
	if errors.Is(err, call.ErrUnfitValue) {
		return nil, unusable("%v", err)
	} else if err != nil {
		return nil, err
	}

	holds := func(condition *mapping.Expression) bool {
		if condition == nil {
			return false
		}
		holds, conditionErr := answer.Scope().Holds(condition)
		if conditionErr != nil {
			err = unusable("%s %s", condition, answer.Redact(conditionErr.Error()))
		}
		return holds
	}
	// An error is never evidence, so not_found is not even asked of one.
	missing := answer.Status == http.StatusNotFound || answer.Status == http.StatusGone
	if !answer.OK() && !missing || answer.OK() && holds(m.Error) {
		return nil, answer.Refusal()
	}
	switch absent := holds(m.NotFound); {
	case err != nil:
		return nil, err
	case absent:
		return []reconcile.Fact{{Status: reconcile.StatusNotFound}}, nil
	case missing:
		// The provider is up and has nothing to show, which is not proof unless the policy says so.
		return nil, unusable("%v", answer.Refusal())
	}
	return m.read(answer, q)
}

// read keeps the statuses that are about the payment in question.
func (m *Mapped) read(answer call.Answer, q Question) (statuses []reconcile.Fact, err error) {
	var stray error
	reader := mapping.Reader{
		Decoder: decode.Decoder{Policy: m.Policy, Defaults: q.Identity},
		Mapping: m.Mapping,
		Event: func(e *reconcile.Event) {
			if e.Identity != q.Identity || e.Type != reconcile.TypeStatus {
				stray = errors.New("it is not a status of this payment")
				return
			}
			if e.Borrowed {
				e.At, e.Borrowed = 0, false
			}
			statuses = append(statuses, e.Fact)
		},
	}
	if err = reader.ReadValue(answer.Body, undated); len(statuses) == 0 {
		err = cmp.Or(err, stray)
	}
	if err != nil {
		return nil, unusable("%s", answer.Redact(err.Error()))
	}
	return statuses, nil
}

// ByOperation passes each question to the client for its operation.
type ByOperation map[reconcile.Operation]Client

// Lookup implements Client.
func (clients ByOperation) Lookup(ctx context.Context, q Question) ([]reconcile.Fact, error) {
	return clients[q.Operation].Lookup(ctx, q)
}
