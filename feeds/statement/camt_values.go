package statement

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// camtAmount is the Amt and CdtDbtInd of an entry or a balance.
type camtAmount struct {
	digits, currency, direction string
	repeated                    bool
}

func (a *camtAmount) take(e element) {
	switch e.path {
	case "Amt":
		a.repeated = a.repeated || a.digits != ""
		a.digits, a.currency = e.value(), e.currency
	case "CdtDbtInd":
		a.repeated = a.repeated || a.direction != ""
		a.direction = e.value()
	}
}

func (a *camtAmount) debit() bool { return a.direction == "DBIT" }

func (a *camtAmount) money(accountCurrency string) (reconcile.Money, error) {
	if a.repeated {
		return reconcile.Money{}, errors.New("there is more than one Amt or CdtDbtInd")
	}
	if !a.debit() && a.direction != "CRDT" {
		return reconcile.Money{}, errors.New("CdtDbtInd is neither CRDT nor DBIT")
	}
	currency, err := parseCurrency(cmp.Or(a.currency, accountCurrency))
	if err != nil {
		return reconcile.Money{}, fmt.Errorf("in Amt, %w", err)
	}
	money, err := parseMoney(a.digits, currency, a.debit())
	if err != nil {
		return money, fmt.Errorf("the amount in Amt %w", err)
	}
	return money, nil
}

var isoDate = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)($|[TZ +-])`)

// camtDate returns the day as the bank wrote it, whatever time or zone follows, or "".
func camtDate(text string) string {
	match := isoDate.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	date, err := time.Parse(time.DateOnly, match[1])
	if err != nil {
		return ""
	}
	return date.Format(time.DateOnly)
}
