package traffic

import (
	"iter"

	"github.com/tieout/tieout/reconcile"
)

// Orders gives each order's events together, in a slice that is valid until the next. Whoever publishes
// them in this order, and each at once, never shows the service a finding that was not planted.
func (t Traffic) Orders() iter.Seq[[]reconcile.Event] {
	return func(yield func([]reconcile.Event) bool) {
		for s := range t.stories() {
			if !yield(s.events) {
				return
			}
		}
	}
}
