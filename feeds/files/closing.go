package files

import (
	"fmt"
	"strings"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// closing holds the events that follow a table's rows: a payout must not be judged before its lines are there.
type closing struct {
	events []reconcile.Event
	// statements holds where in events each bank account's statement is.
	statements map[bankAccount]int
}

type bankAccount struct {
	name     string
	currency reconcile.Currency
}

const maxHeld = 50_000

func (c *closing) hold(e reconcile.Event, origin reconcile.Origin) error {
	if e.Origin = origin; len(c.events) == maxHeld {
		return fmt.Errorf("it has over the limit of %d payouts or bank accounts: split it", maxHeld)
	}
	c.events = append(c.events, e)
	return nil
}

// noteEntry takes a table's entries for a statement that starts with the earliest.
func (c *closing) noteEntry(entry *reconcile.Event, origin reconcile.Origin) error {
	day := reconcile.TimeOf(entry.At.UTC().Truncate(24 * time.Hour))
	if i, known := c.statements[bankAccount{entry.Account, entry.Currency}]; known {
		c.events[i].At = min(c.events[i].At, day)
		return nil
	}
	if c.statements == nil {
		c.statements = map[bankAccount]int{}
	}
	account := bankAccount{strings.Clone(entry.Account), entry.Currency}
	c.statements[account] = len(c.events)
	return c.hold(reconcile.Event{
		Identity: reconcile.Identity{Account: account.name},
		Fact:     reconcile.Fact{Type: reconcile.TypeStatement, Currency: account.currency, At: day, DateOnly: true},
	}, origin)
}

func (c *closing) release(f *reading) error {
	for i := range c.events {
		f.deliver(&c.events[i], c.events[i].Origin)
	}
	return f.stopped
}
