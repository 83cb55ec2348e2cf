package status

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/reconcile"
)

// tilopayRow is one transaction in an answer to consult.
type tilopayRow struct{ mapping.Value }

func (row tilopayRow) get(field string) decode.Scalar {
	return decode.Scalar(strings.TrimSpace(mapping.TextAt(row.Value, field)))
}

const tilopayApproved, tilopayRefunded = "1", "1101"

const largestAmount = 1e18 - 1

// tilopayPrefix matches what Tilopay puts before our order number: the
// merchant's code, and C- on a capture or R- or Re- on a refund, in either order.
var tilopayPrefix = regexp.MustCompile(`^(?:(C|R|Re)-)?(?:PFC\d+-)?(?:(C|R|Re)-)?$`)

// readTilopayRows turns the rows for one order into statuses. Captures and
// refunds are rows of their own, and are folded into the charge that they change.
func readTilopayRows(rows []mapping.Value, reference string, testMode bool) ([]reconcile.Fact, error) {
	if len(rows) == 0 {
		return []reconcile.Fact{{Status: reconcile.StatusNotFound}}, nil
	}
	var charges, captures, refunds []reconcile.Fact
	ignored := "no row is a payment with this order number"
	for _, value := range rows {
		row := tilopayRow{value}
		prefix, isOurs := strings.CutSuffix(string(row.get("orderNumber")), reference)
		marks := tilopayPrefix.FindStringSubmatch(prefix)
		if !isOurs || marks == nil {
			continue
		}
		if row.get("environment").Is("Test") && !testMode {
			ignored = "the rows are from Tilopay's test mode; set test_mode in the policy if that is meant"
			continue
		}
		status, err := row.status()
		if err != nil {
			return nil, err
		}
		switch mark := marks[1] + marks[2]; {
		case row.get("code") == tilopayRefunded:
			refunds = append(refunds, status)
		case mark == "":
			charges = append(charges, status)
		case mark == "C" && row.get("code") == tilopayApproved:
			captures = append(captures, status)
		}
	}
	if len(captures) > 0 && sumOf(captures, captures[0].Currency).Exceeds(reconcile.Minor(largestAmount)) {
		return nil, unusable("the sum of the captures %v", reconcile.ErrTooLarge)
	}
	if charges = withCaptures(charges, captures); len(charges) == 0 {
		return nil, unusable("%s", ignored)
	}
	return withRefunds(charges, refunds), nil
}

// status reads a row. An approval that is not captured is pending, and is the only pending with an amount.
func (row tilopayRow) status() (reconcile.Fact, error) {
	s := reconcile.Fact{ProviderID: string(row.get("id_tilopay")), Status: reconcile.StatusFailed}
	if len(s.ProviderID) > reconcile.MaxTextBytes || !utf8.ValidString(s.ProviderID) {
		return s, unusable("id_tilopay is not an id")
	}
	// Tilopay's dates have no zone, and which one it means is not published.
	s.At, _ = decode.ParseTime(string(row.get("date")), nil)

	code := row.get("code")
	if code.Is("", "Pending") {
		s.Status = reconcile.StatusPending
	}
	if !code.Is(tilopayApproved, tilopayRefunded) {
		return s, nil
	}
	currency, known := reconcile.ParseCurrency(string(row.get("currency")))
	amount, err := reconcile.ParseDecimal(string(row.get("amount")), currency.Decimals())
	if !known || err != nil || amount < 0 && code == tilopayApproved {
		return s, unusable("%s %s is not an amount", decode.Quote(string(row.get("amount"))), decode.Quote(string(row.get("currency"))))
	}
	s.Status, s.Amount, s.Currency = reconcile.StatusPending, reconcile.Some(max(amount, -amount)), currency
	if row.get("capture").Is("", "1", "true", "Capture", "Captured") {
		s.Status = reconcile.StatusSucceeded
	}
	s.Fee = row.sum(currency, "commission", "iva_commission", "retention_iva", "retention_rent", "cost", "cost_iva")
	s.Net = row.sum(currency, "net_to_liquidate")
	return s, nil
}

// sum adds the fields that the row has. It gives nothing if one is not exact, since a fee is never rounded.
func (row tilopayRow) sum(currency reconcile.Currency, fields ...string) (total reconcile.Optional) {
	for _, field := range fields {
		if text := string(row.get(field)); text != "" {
			amount, err := reconcile.ParseDecimal(text, currency.Decimals())
			if err != nil {
				return reconcile.Optional{}
			}
			total = reconcile.Some(total.Value + amount)
		}
	}
	return total
}

func sumOf(statuses []reconcile.Fact, currency reconcile.Currency) reconcile.Amount {
	var sum reconcile.Amount
	for _, s := range statuses {
		if s.Currency == currency {
			sum = sum.Plus(reconcile.Minor(s.Amount.Value))
		}
	}
	return sum
}

// withCaptures makes the first approval succeed for what was captured of it.
func withCaptures(charges, captures []reconcile.Fact) []reconcile.Fact {
	if len(captures) == 0 {
		return charges
	}
	approval := slices.IndexFunc(charges, func(s reconcile.Fact) bool { return s.Amount.Given && s.Status == reconcile.StatusPending })
	if approval < 0 {
		approval = slices.IndexFunc(charges, func(s reconcile.Fact) bool { return s.Amount.Given })
	}
	if approval < 0 {
		approval, charges = len(charges), append(charges, captures[0])
	}
	s := &charges[approval]
	s.Status, s.At, s.Currency = reconcile.StatusSucceeded, captures[0].At, captures[0].Currency
	s.Fee, s.Net = reconcile.Optional{}, reconcile.Optional{} // the approval's were for another amount
	s.Amount = reconcile.Some(sumOf(captures, s.Currency).Big().Int64())
	return charges
}

// withRefunds reverses the approvals that were refunded in full, the last first.
// A partial refund leaves its charge standing.
func withRefunds(charges, refunds []reconcile.Fact) []reconcile.Fact {
	if len(refunds) == 0 {
		return charges
	}
	last := refunds[len(refunds)-1]
	left := sumOf(refunds, last.Currency)
	for _, s := range slices.Backward(charges) {
		if amount := reconcile.Minor(s.Amount.Value); s.Amount.Given && s.Currency == last.Currency && !amount.Exceeds(left) {
			left = left.Minus(amount)
			s.Status, s.At, s.Fee, s.Net = reconcile.StatusReversed, last.At, last.Fee, last.Net
			charges = append(charges, s)
		}
	}
	return charges
}
