package desk

import (
	"context"
	"time"

	"github.com/tieout/tieout/feeds/status"
	"github.com/tieout/tieout/reconcile"
)

// Checked is a payment after its provider was to be asked about it.
type Checked struct {
	Payment
	Call Call `json:"call"`
}

// Call is what came of asking. It is never advice.
type Call struct {
	Result  status.Result `json:"result"`
	Summary string        `json:"summary"`
}

// Calls has one for each result.
var Calls = map[status.Result]string{
	status.Answered:      "The provider answered.",
	status.Unusable:      "The provider answered with nothing that can be believed.",
	status.Failed:        "The call failed, which says nothing of the payment.",
	status.UnderWay:      "The provider has yet to answer. What it says will still be recorded.",
	status.BreakerOpen:   "The provider was not asked, since its latest calls have failed.",
	status.RateLimited:   "The provider was not asked, since its rate allows no call now.",
	status.NoClient:      "The provider cannot be asked: no status client is set for this account and operation.",
	status.AskedRecently: "The provider was not asked again so soon.",
	status.NotAsked:      "The provider was not asked, since Tieout is behind or does not know which payment is meant.",
}

// longestCall is how long Check waits for a provider.
const longestCall = 10 * time.Second

// Check asks the provider about a payment that Tieout knows, and answers like Payment once what it said is stored. That takes
// at most 20 seconds. It spends the provider's rate and adds to the record, so a reader is refused. A call that
// is not made, or fails, is no error: Call says what came of it.
func (d *Desk) Check(ctx context.Context, query PaymentQuery) (Checked, error) {
	if d.mayDecide() != nil && !d.mayCheck {
		return Checked{}, Refusal(ErrForbidden, "you may only read: this needs the checker or resolver role")
	}
	if d.Replica == nil {
		return Checked{}, Refusal(ErrInvalid, "only the running service asks providers: use its API")
	}
	// Whether a not_found can be believed depends on our latest attempt, which the caller may have just published.
	p, q, err := d.payment(ctx, query, true)
	if err != nil {
		return Checked{}, err
	}
	result := status.NotAsked
	if len(q.keys) > 0 && q.isProven {
		result = d.ask(ctx, q.keys[0], q.Request(q.keys[0]))
	}
	if result != status.NotAsked && result != status.NoClient && result != status.AskedRecently {
		p, _, err = d.payment(ctx, query, true)
	}
	if result == status.UnderWay && p.Retry.Ground.AllowsRetry() {
		p.Retry.Counsel = reconcile.GroundAwaitingProvider.Counsel()
	}
	return Checked{p, Call{result, Calls[result]}}, err
}

func (d *Desk) ask(ctx context.Context, key reconcile.Key, r reconcile.Request) status.Result {
	if reconcile.TimeOf(d.Now()) < r.NotBefore {
		return status.AskedRecently
	}
	ctx, cancel := context.WithTimeout(ctx, longestCall)
	defer cancel()
	return d.Replica.Ask(ctx, key, r)
}
