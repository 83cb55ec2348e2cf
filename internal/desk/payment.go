package desk

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// PaymentQuery names a payment as its events do.
type PaymentQuery struct {
	Provider, Reference string
	// Account is nil if it is left out. That means the provider's usual account, or its only one, if no other has the reference.
	Account *string
	// Operation is payment unless given.
	Operation string
}

// Payment is where a payment stands, and whether it may be sent again.
type Payment struct {
	Brief
	Parked bool `json:"parked"`
	// Findings are those that hold now, resolved or not, with those of its order.
	Findings []Finding `json:"findings"`
	Retry    Retry     `json:"retry"`
	// Accounts lists those that have the reference, if the reason is account_needed.
	Accounts []string `json:"accounts,omitempty"`
}

// Brief names a payment and gives its state.
type Brief struct {
	Provider  string `json:"provider"`
	Account   string `json:"account"`
	Operation string `json:"operation"`
	Reference string `json:"reference"`
	OrderID   string `json:"order_id,omitempty"`
	// State is unknown for one that Tieout has not heard of, too. It is never advice.
	State    string `json:"state"`
	Amount   Amount `json:"amount,omitempty"`
	Currency string `json:"currency,omitempty"`
}

// Retry is advice on sending a payment again, and how fresh that is.
type Retry struct {
	reconcile.Counsel
	// AsOf is a time before which all input is accounted for, and AgeMS how long ago that was. Both are left out if no time is proven.
	AsOf  *time.Time `json:"as_of,omitempty"`
	AgeMS *int64     `json:"age_ms,omitempty"`
	// ProviderHeardAt dates the latest that the provider has said of the payment.
	ProviderHeardAt *time.Time `json:"provider_heard_at,omitempty"`
	// NextCheckAt is when Tieout will next ask the provider.
	NextCheckAt *time.Time `json:"next_check_at,omitempty"`
}

// longestLook bounds an answer when ClickHouse hangs.
const longestLook = longestProof + 2*time.Second

// Payment says where a payment stands. It advises a retry only by what was read once all input from before the call had
// been stored, which can take two seconds. A payment that is not known, and a store that is away, are no errors: the advice is to wait.
func (d *Desk) Payment(ctx context.Context, query PaymentQuery) (Payment, error) {
	p, _, err := d.payment(ctx, query, false)
	return p, err
}

// payment also returns its reading, which has no key unless the query names one payment that is known.
func (d *Desk) payment(ctx context.Context, query PaymentQuery, mustProve bool) (Payment, *inquiry, error) {
	id, err := d.identify(query)
	if err != nil {
		return Payment{}, nil, err
	}
	limited, cancel := context.WithTimeout(ctx, longestLook)
	defer cancel()
	var rivals []string
	q, err := d.look(limited, mustProve, func(q *inquiry) (keys []reconcile.Key) {
		keys, rivals = q.meantBy(id, query.Account != nil)
		return keys
	})
	p := Payment{Brief: briefOf(id, reconcile.Verdict{}), Findings: []Finding{}}
	switch {
	case err != nil:
	case len(q.keys) > 0:
		var found Payment
		if found, err = q.paymentWithFindings(limited, q.keys[0]); err == nil {
			p = found
		}
	case q.isBehind:
		p.Retry = q.retry(reconcile.GroundBehind)
	case len(rivals) > 0:
		p.Retry, p.Accounts = q.retry(reconcile.GroundAccountNeeded), rivals
	default:
		p.Retry = q.retry(reconcile.GroundNotHeardOf)
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, reconcile.ErrNewerFormat) || errors.Is(err, reconcile.ErrCorrupt) {
		return p, q, err
	}
	p.Retry = Retry{Counsel: reconcile.GroundUnavailable.Counsel()}
	return p, &inquiry{}, nil
}

// identify reads a query as an event's fields are read.
func (d *Desk) identify(query PaymentQuery) (id reconcile.Identity, err error) {
	provider, providerErr := named("the provider", strings.ToLower(query.Provider))
	reference, referenceErr := named("the reference", query.Reference)
	operation, isKnown := reconcile.Operations.Parse(cmp.Or(strings.ToLower(strings.TrimSpace(query.Operation)), "payment"))
	if !isKnown {
		return id, Refusal(ErrInvalid, "operation is %s: choose from %s", decode.Quote(query.Operation), strings.Join(reconcile.Operations, ", "))
	}
	id = reconcile.Identity{Subject: reconcile.SubjectPayment, Operation: operation, Provider: provider, Reference: reference}
	if query.Account != nil {
		id.Account, err = typed("the account", *query.Account, reconcile.MaxTextBytes)
	}
	id.Account = cmp.Or(id.Account, d.Policy.For(provider).Account)
	return id, cmp.Or(providerErr, referenceErr, err)
}

func named(what, text string) (string, error) {
	text, err := typed(what, text, reconcile.MaxTextBytes)
	if err == nil && text == "" {
		err = Refusal(ErrInvalid, "%s is empty", what)
	}
	return text, err
}

// meantBy returns the one payment that is meant, if it is known, or else the accounts that the caller must choose from.
func (q *inquiry) meantBy(id reconcile.Identity, hasAccount bool) (keys []reconcile.Key, rivals []string) {
	usual, others := id.Account, map[string]bool{}
	for account := range q.Coverage {
		if !hasAccount && account.Provider == id.Provider {
			others[account.Account] = true
		}
	}
	isOnlyAccount := len(others) == 1
	others[usual] = true
	for _, id.Account = range slices.Sorted(maps.Keys(others)) {
		if q.Review(id.Key()).State != 0 {
			keys, rivals = append(keys, id.Key()), append(rivals, id.Account)
		}
	}
	if len(keys) == 1 && (rivals[0] == usual || isOnlyAccount) {
		return keys, nil
	}
	return nil, rivals
}

func (q *inquiry) paymentWithFindings(ctx context.Context, key reconcile.Key) (p Payment, err error) {
	var ids []string
	err = q.complete(ctx, func() {
		p, ids = q.payment(key), nil
		for _, of := range slices.DeleteFunc([]reconcile.Key{key, q.Review(key).Order}, func(k reconcile.Key) bool { return k == "" }) {
			for _, open := range q.Record(of).Open {
				ids = append(ids, open.ID(of))
			}
		}
	})
	if err != nil {
		return p, err
	}
	p.Findings, err = q.desk.findingsWith(ctx, ids)
	p.Findings = slices.DeleteFunc(p.Findings, isCleared)
	return p, err
}

func isCleared(f Finding) bool { return f.Status == "cleared" }

func (q *inquiry) payment(key reconcile.Key) Payment {
	r := q.Review(key)
	p := Payment{Brief: briefOf(key.Identity(), r.Verdict), Parked: r.Parked, Findings: []Finding{}, Retry: q.retry(q.ground(key))}
	p.Retry.ProviderHeardAt, p.Retry.NextCheckAt = timeOrNone(r.ProviderHeard), timeOrNone(r.Check.Due)
	return p
}

func briefOf(id reconcile.Identity, v reconcile.Verdict) Brief {
	return Brief{
		Provider: id.Provider, Account: id.Account, Operation: id.Operation.String(), Reference: id.Reference, OrderID: v.OrderID,
		State: cmp.Or(v.State, reconcile.StateUnknown).String(), Amount: minorOrNone(v.Amount, v.Currency), Currency: v.Currency.String(),
	}
}

func (q *inquiry) retry(ground reconcile.Ground) Retry {
	r := Retry{Counsel: ground.Counsel(), AsOf: timeOrNone(q.asOf)}
	if r.AsOf != nil {
		r.AgeMS = new(q.desk.Now().Sub(*r.AsOf).Milliseconds())
	}
	return r
}

func timeOrNone(t reconcile.Time) *time.Time {
	if t == 0 || t == reconcile.Never {
		return nil
	}
	return new(t.UTC().Truncate(time.Millisecond))
}

func minorOrNone(minor reconcile.Optional, currency reconcile.Currency) Amount {
	if !minor.Given {
		return ""
	}
	return Amount(reconcile.Money{Amount: reconcile.Minor(minor.Value), Currency: currency}.Decimal())
}
