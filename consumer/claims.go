package consumer

import (
	"context"

	"github.com/tieout/tieout/reconcile"
)

// announceClaims tells the judges of each account whose payments have all claimed their ids, so that an id which none has
// claimed may be reported. It looks only at the accounts that it listed before the last proof: by now every judge has heard of those.
func (t *tier) announceClaims(ctx context.Context) (err error) {
	out := t.newOutbox()
	for _, account := range t.claiming {
		unclaimed, err := t.Store.HasUnclaimed(ctx, account)
		if err != nil {
			return err
		}
		if !unclaimed {
			out.Forward(new(reconcile.AllClaimed(account)))
		}
	}
	if err := out.Flush(ctx); err != nil {
		return err
	}
	t.claiming, err = t.Store.Claiming(ctx)
	return err
}
